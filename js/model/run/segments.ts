/**
 * Runs a model in which some ops need data to know what to do. Those _cuts_ run on their own, and
 * the _segments_ between them run from plans, as do the subgraphs that a cut calls.
 */
import type { Value } from '../../graph/types';
import { isConstant } from '../known';
import type { Operator, Tensor } from '../types';
import { DivisibleSegment } from './division';
import type { Held } from './held';
import type { Interpreter } from './interpreter';
import type { Body, Program } from './program';
import { Segment } from './segment';

export class Segments {
  /**
   * An op is known to be a cut once a trace has stopped at it. So is one that would take a sequence
   * into a plan or out of it, as the plan would suit only one length.
   */
  private readonly cuts = new Set<Operator>();
  /** By the index of their first op. */
  private readonly segments = new Map<Body, Map<number, DivisibleSegment>>();

  constructor(private readonly program: Program) {}

  /** Does what `interpreter.runSteps` would do for all of the body's. */
  run(interpreter: Interpreter, body: Body, live: Held<Tensor>): void {
    for (let next = 0; next < body.operators.length;)
      next = this.step(interpreter, body, live, next);
  }

  /** `run`, outside any kernel. Before each cut it yields that op's inputs, which are to be computed. */
  *steps(interpreter: Interpreter, body: Body, live: Held<Tensor>): Generator<Value[], void> {
    for (let next = 0; next < body.operators.length;) {
      const operator = body.operators[next];
      if (this.cuts.has(operator)) {
        const inputs = operator.inputs.flatMap((tensor) => (tensor && live.get(tensor)) ?? []);
        yield inputs.filter((x) => !isConstant(x));
      }
      next = this.step(interpreter, body, live, next);
    }
  }

  /** Drops the plans of a body that will not run again. */
  forget(body: Body): void {
    for (const segment of this.segments.get(body)?.values() ?? []) segment.dispose();
    this.segments.delete(body);
  }

  dispose(): void {
    for (const body of this.segments.keys()) this.forget(body);
  }

  /**
   * Runs the cut or the segment that begins with operator `start`, unless it finds a new cut in it.
   * Gives the index from which to go on.
   */
  private step(interpreter: Interpreter, body: Body, live: Held<Tensor>, start: number): number {
    const first = body.steps[start];
    if (this.cuts.has(first.operator)) return (interpreter.runSteps([first], live), start + 1);
    const known = this.segments.get(body) ?? new Map<number, DivisibleSegment>();
    this.segments.set(body, known);
    const segment = known.get(start) ?? this.segmentFrom(body, start);
    known.set(start, segment);
    const cut = segment.run(interpreter, live);
    if (cut === null) return start + segment.whole.steps.length;
    this.cuts.add(cut);
    segment.dispose();
    known.delete(start);
    return start;
  }

  private segmentFrom(body: Body, start: number): DivisibleSegment {
    const { operators } = body;
    let end = start;
    while (end < operators.length && !this.cuts.has(operators[end])) end++;
    const whole = new Segment(this.program, body, body.steps.slice(start, end));
    return new DivisibleSegment(this.program, whole);
  }
}
