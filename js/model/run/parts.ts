/** The parts into which a survey divides a segment. */
import type { Value } from '../../graph/types';
import { isToBeFilled } from '../../graph/value';
import { isConstant } from '../known';
import type { Operator, Tensor } from '../types';
import { Forecast } from './forecast';
import type { Held } from './held';
import type { Interpreter } from './interpreter';
import { phasesOf } from './phases';
import { bodyFrom, type Program } from './program';
import { Segment } from './segment';
import { Structures } from './structure';
import { operatorsOf, type Finding } from './survey';
import { planTableFor } from './tracing';

export interface Part {
  readonly segment: Segment;
  /**
   * Whether it runs from a plan. One that would be used once costs more than it saves, but without
   * one an op that checks its data would block the thread until its operands are ready.
   */
  readonly isPlanned: 'always' | 'unless ready' | 'never';
  /** Of the first of the varying parts that share plans. */
  readonly forecast?: Forecast;
}

/** The elements of all the weights that these steps apply. */
const weightsIn = (findings: readonly Finding[]): number =>
  [...new Map(findings.flatMap(({ weights }) => weights)).values()].reduce((a, b) => a + b, 0);

/** A segment for each group that has operators. The groups have all of `whole`'s, in an order that works. */
function segmentsOf(program: Program, whole: Segment, groups: readonly Operator[][]): Segment[] {
  const spent = new Set(whole.spent);
  const body = bodyFrom(program, {
    inputs: whole.reads,
    outputs: [...whole.writes, ...whole.reads.filter((tensor) => !spent.has(tensor))],
    operators: groups.flat(),
  });
  let end = 0;
  return groups.flatMap(({ length }) =>
    length > 0 ? new Segment(program, body, body.steps.slice(end, (end += length))) : [],
  );
}

/** A step that does most of the work in a subgraph runs by itself, so the subgraph can be divided. */
function around(program: Program, whole: Segment, index: number): Part[] {
  const operators = whole.steps.map(({ operator }) => operator);
  const groups = [operators.slice(0, index), [operators[index]], operators.slice(index + 1)];
  return segmentsOf(program, whole, groups).map((segment) => ({
    segment,
    isPlanned: segment.steps[0].operator === operators[index] ? 'never' : 'always',
  }));
}

/** Null if dividing would gain little. */
export function partsOf(
  program: Program,
  whole: Segment,
  findings: readonly Finding[],
): Part[] | null {
  const ops = findings.reduce((sum, { nestedOps }) => sum + nestedOps, findings.length);
  const nest = findings.findIndex(({ varies, nestedOps }) => varies && nestedOps > ops / 2);
  if (nest >= 0) return around(program, whole, nest);
  if (2 * weightsIn(findings.filter(({ varies }) => !varies)) <= weightsIn(findings)) return null;

  const segments = segmentsOf(program, whole, phasesOf(findings));
  const varying = operatorsOf(findings.filter(({ varies }) => varies));
  // Only a plan appends in place, or keeps weights packed.
  const needingPlans = operatorsOf(
    findings.filter(
      ({ step, weights }) => step.operator.extendsCache === true || weights.length > 0,
    ),
  );
  const structures = new Structures(program);
  const alike = new Map<unknown, Segment[]>();
  for (const segment of segments) {
    if (!segment.steps.some(({ operator }) => varying.has(operator))) continue;
    const key = structures.of(segment) ?? segment;
    alike.set(key, [...(alike.get(key) ?? []), segment]);
  }
  const [brief, firsts] = [new Set<Segment>(), new Set<Segment>()];
  for (const sharing of alike.values()) {
    const { steps } = sharing[0];
    firsts.add(sharing[0]);
    const plans = planTableFor(program, sharing.length * steps.length);
    for (const segment of sharing) segment.plans = plans;
    const needsPlan = steps.some(({ operator }) => needingPlans.has(operator));
    if (sharing.length === 1 && !needsPlan) brief.add(sharing[0]);
  }
  return segments.map((segment) => ({
    segment,
    isPlanned: brief.has(segment) ? 'unless ready' : 'always',
    forecast: firsts.has(segment) ? new Forecast() : undefined,
  }));
}

const isReady = (x: Value | undefined): boolean => !x || isConstant(x) || !isToBeFilled(x.storage);

export function runPart(
  { segment, isPlanned, forecast }: Part,
  outer: Interpreter,
  live: Held<Tensor>,
): void {
  const hasPlan =
    isPlanned === 'unless ready'
      ? !segment.operandsIn(live).every(isReady)
      : isPlanned === 'always';
  const next = hasPlan && forecast?.next(segment.operandsIn(live));
  if (next) outer.pass.spareWork?.set(segment, segment.planningFor(outer, next));
  // An op may need data for some shapes only.
  if (!hasPlan || segment.run(outer, live)) outer.runSteps(segment.steps, live);
}
