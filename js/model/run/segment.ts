/** Some steps of a subgraph that run together, from a plan for each form of what they read. */
import type { PlanTable } from '../../engine/plan-table';
import type { Value } from '../../graph/types';
import { constantOf } from '../../plan/store';
import { isConstant, isKnown, textOf } from '../known';
import { isSequence } from '../sequence';
import type { Operator, Tensor } from '../types';
import { Held } from './held';
import type { Interpreter } from './interpreter';
import type { Body, Program, Step } from './program';
import {
  formOf,
  keyOf,
  planIfPossible,
  plannedIn,
  planTableFor,
  textOfForm,
  type Job,
  type Planned,
} from './tracing';

/** The value of each tensor that a segment reads. State and empty tensors have none. */
export type Operands = readonly (Value | undefined)[];

/**
 * All that a plan takes for granted about an operand. What an earlier segment has worked out stays a
 * constant, so a shape that it holds makes no cut.
 */
export function identityOf(x: Value | undefined): string {
  if (x === undefined) return '';
  if (isKnown(x)) return textOf(x);
  const form = textOfForm(formOf(x));
  return isConstant(x) ? `${constantOf(x.storage).id}+${x.offset} ${form}` : form;
}

const isVarying = (x: Value | undefined): x is Value => x !== undefined && !isConstant(x);

export class Segment {
  /** What its ops read, what they read for the last time, and what they write for later ops. */
  readonly reads: readonly Tensor[];
  readonly spent: readonly Tensor[];
  readonly writes: readonly Tensor[];
  /** May be shared by segments that differ only in which tensors they read and write. */
  plans: PlanTable<Planned>;
  private isDisposed = false;

  constructor(
    private readonly program: Program,
    { lastReaders }: Pick<Body, 'lastReaders'>,
    readonly steps: readonly Step[],
  ) {
    this.plans = planTableFor(program, steps.length);
    const [reads, writes, spent] = [new Set<Tensor>(), new Set<Tensor>(), new Set<Tensor>()];
    for (const step of steps) {
      for (const x of step.operator.inputs) if (x && !x.data && !writes.has(x)) reads.add(x);
      for (const x of step.operator.outputs) if (lastReaders.has(x)) writes.add(x);
      for (const x of step.spent) if (reads.has(x)) spent.add(x);
      for (const x of step.spent) writes.delete(x);
    }
    [this.reads, this.spent, this.writes] = [[...reads], [...spent], [...writes]];
  }

  operandsIn(live: Held<Tensor>): Operands {
    return this.reads.map((tensor) => live.get(tensor));
  }

  keyFor(outer: Interpreter, operands: Operands): string {
    let key = outer.state.isEmpty ? '' : keyOf({ forms: [], state: outer.state.entries });
    for (const x of operands) key += `;${identityOf(x)}`;
    return key;
  }

  /** If it finds a cut among its steps, it gives that, and has run nothing. */
  run(outer: Interpreter, live: Held<Tensor>): Operator | null {
    const { program, reads, spent, writes, plans } = this;
    const operands = this.operandsIn(live);
    const sequence = operands.findIndex(isSequence);
    if (sequence >= 0) return this.firstWith('inputs', reads[sequence]);
    const planned = plannedIn(plans, this.keyFor(outer, operands), program, () =>
      this.jobFor(outer, operands, (...given) => this.trace(...given)),
    );
    if (planned.cut) return planned.cut;
    if (planned.plan === null) return (outer.runSteps(this.steps, live), null);

    outer.pass.budget.runNested(planned.nestedOps);
    // A kernel of its own, so that only `live` and the state keep the results.
    outer.graph.runKernel('model', true, () => {
      const [inputs, checksAtOnce] = [operands.filter(isVarying), !outer.pass.checksLater];
      const [results, state] = planned.replay(inputs, outer.state.entries, checksAtOnce);
      for (const tensor of spent) live.delete(tensor);
      let next = 0;
      writes.forEach((tensor, i) => live.set(tensor, planned.constants.get(i) ?? results[next++]));
      for (const entry of state) outer.assign(...entry);
      return [];
    });
    return null;
  }

  /** Gives the work of planning for operands that are only expected. If it fails, they have no plan. */
  planningFor(outer: Interpreter, operands: Operands): () => void {
    const key = this.keyFor(outer, operands);
    const job = this.jobFor(outer, operands, (...given) => this.trace(...given));
    return () => {
      if (!this.isDisposed) planIfPossible(this.plans, key, this.program, job);
    };
  }

  dispose(): void {
    this.isDisposed = true;
    this.plans.clear();
  }

  /** @param work finds what the segment reads in `traced`. */
  jobFor(
    outer: Interpreter,
    operands: Operands,
    work: (interpreter: Interpreter, traced: Held<Tensor>, constants: Held<number>) => Value[],
  ): Job {
    return {
      forms: operands.filter(isVarying).map(formOf),
      state: outer.state.entries,
      hasDeclaredShapes: false,
      depth: outer.depth,
      work: (interpreter, inputs, constants) => {
        const traced = new Held<Tensor>(this.program.engine.heap);
        try {
          let next = 0;
          operands.forEach(
            (x, i) => x && traced.set(this.reads[i], isVarying(x) ? inputs[next++] : x),
          );
          return work(interpreter, traced, constants);
        } finally {
          traced.clear();
        }
      },
    };
  }

  private trace(interpreter: Interpreter, traced: Held<Tensor>, constants: Held<number>): Value[] {
    interpreter.runSteps(this.steps, traced);
    return this.writes.flatMap((tensor, i) => {
      const value = traced.get(tensor) as Value;
      if (isSequence(value)) {
        interpreter.operator = this.firstWith('outputs', tensor);
        interpreter.expectToRun();
      }
      return isConstant(value) ? (constants.set(i, value), []) : value;
    });
  }

  private firstWith(side: 'inputs' | 'outputs', tensor: Tensor): Operator | null {
    return this.steps.find(({ operator }) => operator[side].includes(tensor))?.operator ?? null;
  }
}
