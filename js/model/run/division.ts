/**
 * A decoder's cache is longer at each call, so no plan of the whole would be used twice. Such a
 * segment is _divided_: its parts with the weights keep their plans, and the small parts between them
 * are planned at each call, once for all layers that are alike.
 */
import { PlanTable } from '../../engine/plan-table';
import { isConstant } from '../known';
import type { Operator, Tensor } from '../types';
import { Held } from './held';
import type { Interpreter } from './interpreter';
import { partsOf, runPart, type Part } from './parts';
import type { Program } from './program';
import { identityOf, type Operands, type Segment } from './segment';
import { operatorsOf, survey, type Finding } from './survey';

/** A survey costs two traces. A decoder needs one, and one with an encoder two: its inputs vary too. */
const MAX_SURVEYS = 6;

/** A segment that runs as a whole, until it is seen to need a new plan for only some of its operands. */
export class DivisibleSegment {
  private parts: readonly Part[] = [];
  /** Of the operands, and of the operators: those that the parts expect to vary. */
  private varyingReads = new Set<number>();
  private varyingOps = new Set<Operator>();
  /** The settings of the other operands for which it runs in parts. */
  private readonly steady = new PlanTable<{ dispose(): void }>();
  /** Each is a list of the operands that differed. */
  private readonly surveyed = new Set<string>();
  private surveysLeft = MAX_SURVEYS;
  /** Of the last call that the whole had no plan for. Only their forms and constants are still good. */
  private lastNew: Operands | null = null;
  private readonly lastConstants: Held<number>;

  constructor(
    private readonly program: Program,
    readonly whole: Segment,
  ) {
    this.lastConstants = new Held(program.engine.heap);
  }

  /** As `Segment.run`. */
  run(outer: Interpreter, live: Held<Tensor>): Operator | null {
    const operands = this.whole.operandsIn(live);
    if (!this.hasPartsFor(operands) && !this.divides(outer, operands))
      return this.whole.run(outer, live);
    for (const part of this.parts) runPart(part, outer, live);
    return null;
  }

  dispose(): void {
    this.whole.dispose();
    this.replaceParts([]);
    this.lastConstants.clear();
  }

  private steadyKeyOf(operands: Operands): string {
    let key = '';
    operands.forEach((x, i) => this.varyingReads.has(i) || (key += `;${identityOf(x)}`));
    return key;
  }

  private hasPartsFor(operands: Operands): boolean {
    return this.parts.length > 0 && this.steady.get(this.steadyKeyOf(operands)) !== undefined;
  }

  /** Compares a call that needs a new plan with the last such. Gives whether it is to run in parts. */
  private divides(outer: Interpreter, operands: Operands): boolean {
    const { whole, lastNew, program } = this;
    if (operands.length < 2 || whole.plans.has(whole.keyFor(outer, operands))) return false;
    const changed = operands.flatMap((x, i) =>
      lastNew && identityOf(x) === identityOf(lastNew[i]) ? [] : i,
    );
    const hasSteadyData = operands.some(
      (x, i) => x?.size && !isConstant(x) && !changed.includes(i),
    );
    // Work on an empty tensor folds away, so such a call says little about others.
    const hasEmptied = changed.some((i) => operands[i]?.size === 0 || lastNew?.[i]?.size === 0);
    let isDivided = false;
    if (lastNew && hasSteadyData && changed.length > 0 && !hasEmptied) {
      isDivided = changed.every((i) => this.varyingReads.has(i));
      if (!isDivided && this.surveysLeft > 0 && !this.surveyed.has(changed.join())) {
        this.surveysLeft--;
        const findings = survey(program, whole, outer, [lastNew, operands]);
        // One bad call must not settle it.
        if (findings) this.surveyed.add(changed.join());
        isDivided = findings !== null && this.divide(findings, changed);
      }
    }
    if (isDivided) this.steady.set(this.steadyKeyOf(operands), { dispose() {} });
    this.lastNew = operands;
    this.lastConstants.clear();
    operands.forEach((x, i) => x && isConstant(x) && this.lastConstants.set(i, x));
    return isDivided;
  }

  /** What has varied before is expected to vary again. Gives whether there are new parts. */
  private divide(given: readonly Finding[], changed: readonly number[]): boolean {
    const findings = given.map((finding) =>
      this.varyingOps.has(finding.step.operator) ? { ...finding, varies: true } : finding,
    );
    const parts = partsOf(this.program, this.whole, findings);
    if (parts === null) return false;
    this.replaceParts(parts);
    this.varyingOps = operatorsOf(findings.filter(({ varies }) => varies));
    this.varyingReads = new Set([...this.varyingReads, ...changed]);
    return true;
  }

  private replaceParts(parts: readonly Part[]): void {
    for (const { segment } of this.parts) segment.dispose();
    this.parts = parts;
    this.steady.clear();
  }
}
