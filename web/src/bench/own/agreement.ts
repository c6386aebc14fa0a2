// Which backends agree on the outputs of a model whose right answer nobody knows.
import { sum } from '../../shared/statistics.ts';
import { differenceOf, whyUnproven } from '../reference.ts';
import type { Values } from '../workloads/workload.ts';
import { listed } from './files.ts';

export interface Answer {
  name: string;
  /** Two answers of one engine do not bear each other out. */
  engine: string;
  outputs: Values[];
}

export interface Agreement {
  /** Each answer's standing in words, by its name. */
  verdicts: Map<string, { differs: boolean; text: string }>;
  /** Set if any differs: which, as far as that can be told. */
  dissent?: string;
  /** Set if the outputs cannot show whether anyone is right: why not. */
  unproven?: string;
  /** Set if they neither match nor prove a fault: by how much they differ. */
  drift?: number;
}

export const gapBetween = (a: Values[], b: Values[], ranges: number[]): number =>
  Math.max(...b.map((values, i) => differenceOf(values, a[i], ranges[i]).relative));

function nansIn(outputs: Values[]): string {
  let count = 0;
  for (const values of outputs) for (const value of values) if (Number.isNaN(value)) count++;
  const all = sum(outputs.map(({ length }) => length));
  return count ? `; NaN on both: ${count} of ${all} values` : '';
}

export interface Bounds {
  /** The largest difference that is a match. */
  tolerance: number;
  /** A difference up to this is no match, but no sign of a fault either. */
  explicable: number;
  /** The span of each quantised output, of which its differences are fractions. */
  ranges: number[];
}

export function agreementOf(
  answers: Answer[],
  { tolerance, explicable, ranges }: Bounds,
): Agreement {
  const verdicts: Agreement['verdicts'] = new Map();
  const odd: string[] = [];
  let unproven: string | undefined;
  let drift: number | undefined;
  for (const { name, engine, outputs } of answers) {
    const [nearest] = answers
      .filter((rival) => rival.engine !== engine)
      .map((rival) => ({ name: rival.name, gap: gapBetween(outputs, rival.outputs, ranges) }))
      .sort((a, b) => a.gap - b.gap);
    if (!nearest) continue;
    const size = nearest.gap.toExponential(1);
    if (nearest.gap > tolerance && nearest.gap <= explicable) {
      drift ??= nearest.gap;
      const text = `differs from ${nearest.name} by ${size}, which rounding can cause`;
      verdicts.set(name, { differs: false, text });
      continue;
    }
    if (nearest.gap > tolerance) {
      odd.push(name);
      const by = nearest.gap === Infinity ? 'in size or in NaNs' : `by ${size}`;
      verdicts.set(name, { differs: true, text: `differs from ${nearest.name} ${by}` });
      continue;
    }
    const why = whyUnproven(outputs);
    unproven ??= why;
    const text = why
      ? `not compared: ${why}`
      : `match ${nearest.name}${nearest.gap ? `, within ${size}` : ' exactly'}${nansIn(outputs)}`;
    verdicts.set(name, { differs: false, text });
  }
  if (!odd.length) return { verdicts, unproven, drift };
  if (odd.length === answers.length) return { verdicts, dissent: 'no two backends agree' };
  const are = odd.length > 1 ? 'are the odd ones' : 'is the odd one';
  return { verdicts, dissent: `${listed(odd)} ${are} out` };
}

/** For a model that gives another answer each time. */
export function agreementOnRandom(answers: Answer[]): Agreement {
  const unproven = 'the model draws random numbers';
  const verdict = { differs: false, text: `not compared: ${unproven}` };
  return { verdicts: new Map(answers.map(({ name }) => [name, verdict])), unproven };
}
