/**
 * Sorts the steps of a segment into _phases_ that take turns. The even ones have the weights, and
 * nothing that varies from call to call. The odd ones have all that does.
 */
import type { Operator, Tensor } from '../types';
import type { Finding } from './survey';

const isOdd = (phase: number): boolean => phase % 2 === 1;

/** Whether it must be in an odd phase, or in an even one. Null if either will do. */
const mustBeOdd = ({ varies, weights }: Finding): boolean | null =>
  varies || (weights.length > 0 ? false : null);

/** The indices of the steps whose results each step reads. */
function producersIn(findings: readonly Finding[]): number[][] {
  const writers = new Map<Tensor | null, number>();
  return findings.map(({ step: { operator } }, index) => {
    const producers = operator.inputs.flatMap((tensor) => writers.get(tensor) ?? []);
    for (const tensor of operator.outputs) writers.set(tensor, index);
    return producers;
  });
}

/** The operators of each phase, or of each half of one, in an order in which they can run. */
export function phasesOf(findings: readonly Finding[]): Operator[][] {
  const producers = producersIn(findings);
  const phases: number[] = [];
  const earliestOf = (index: number): number => {
    const phase = producers[index].reduce((last, each) => Math.max(last, phases[each]), 0);
    return mustBeOdd(findings[index]) === !isOdd(phase) ? phase + 1 : phase;
  };

  // First each step goes as early as it can, which gives the fewest phases.
  findings.forEach((_, index) => phases.push(earliestOf(index)));

  // Then it moves up to its first reader, with which it may fuse. Every layer so gets its own steps,
  // even those that need no earlier layer. Work on data prefers a phase whose plan is kept.
  const firstReads: (number | undefined)[] = [];
  for (let index = findings.length - 1; index >= 0; index--) {
    const { varies, isFolded } = findings[index];
    const latest = firstReads[index] ?? phases[index];
    const suits = varies ? isOdd(latest) : isFolded || !isOdd(latest);
    const phase = (phases[index] = Math.max(phases[index], suits ? latest : latest - 1));
    for (const each of producers[index])
      firstReads[each] = Math.min(firstReads[each] ?? phase, phase);
  }

  // A shape is taken where its tensor is made, which then need not leave that phase.
  findings.forEach(({ isFolded }, index) => {
    if (isFolded && producers[index].some((each) => !findings[each].isFolded))
      phases[index] = earliestOf(index);
  });

  // What several layers share, such as a mask, goes apart, so that the first layer is like the others.
  const shared = new Set<number>();
  for (let index = findings.length - 1; index >= 0; index--) {
    for (const each of producers[index]) {
      const distance = phases[index] - phases[each];
      if (isOdd(phases[each]) && (distance > 1 || (distance === 0 && shared.has(index))))
        shared.add(each);
    }
  }

  const groups: Operator[][] = [];
  findings.forEach(({ step }, index) =>
    (groups[2 * phases[index] + Number(!shared.has(index))] ??= []).push(step.operator),
  );
  return groups.filter(Boolean);
}
