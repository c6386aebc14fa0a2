// Whether a run's results meet the targets. Only the command line tells that.
import { geometricMean } from '../shared/statistics.ts';
import { milliseconds, percent, rounded } from '../shared/words.ts';
import { cases, type Peer } from './cases.ts';
import type { Result } from './result.ts';
import type { Table } from './tables.ts';
import { downloadLimitKb, TARGETS, type Target } from './targets.ts';

export interface Verdict {
  name: string;
  peer: Peer;
  threads: number;
  wanted: string;
  measured: string;
  met: boolean;
  /** Set when only some of the target's cases ran. */
  partial?: string;
}

type Figures = Pick<Target, 'mean' | 'each' | 'most' | 'mostMs'>;

/** Those of the figures that the target sets a bound on. */
const describe = (
  target: Target,
  { mean, each, most, mostMs }: Figures,
  [low, high]: string[],
): string =>
  [
    target.mean && `mean ${rounded(mean!)}x`,
    target.each && `${low} ${rounded(each!)}x`,
    target.most && `${high} ${percent(most!)}`,
    target.mostMs && milliseconds(mostMs!),
  ]
    .filter(Boolean)
    .join(', ');

function judge(target: Target, threads: number, results: Result[]): Verdict[] {
  const { name, ids, peer, mean = 0, each = 0, most = Infinity, mostMs = Infinity, only } = target;
  if (only && (only === 'one thread') !== (threads === 1)) return [];
  const own = results.filter((r) => r.threads === threads && r.peer === peer && ids.test(r.id));
  const hasDot = own.some(({ lanes }) => lanes.engine?.includes('8-bit dot'));
  if ((target.dot ?? hasDot) !== hasDot) return [];
  const failed = own.filter(({ lanes }) => lanes.failure !== undefined || lanes.matched === false);
  const ratios = own.flatMap(({ ratio, lanes: { value = 0 } }) =>
    ratio && target.spareMb ? (ratio * value) / Math.max(value - target.spareMb, 0) : (ratio ?? []),
  );
  if (!ratios.length && !failed.length) return [];

  const found = {
    mean: geometricMean(ratios),
    each: Math.min(...ratios),
    most: 1 / Math.min(...ratios),
    mostMs: Math.max(...own.map(({ lanes }) => lanes.value ?? 0)),
  };
  const expected = cases.filter(({ id, peers }) => ids.test(id) && peers.includes(peer)).length;
  const measured = failed.length
    ? `lanes failed or was wrong in ${failed.length}`
    : describe(target, found, ['lowest', 'highest']);
  const met =
    !failed.length &&
    found.mean >= mean &&
    found.each >= each &&
    found.most <= most &&
    found.mostMs <= mostMs;
  const partial = ratios.length < expected ? `${ratios.length} of ${expected} cases` : undefined;
  const wanted = describe(target, target, ['each', 'at most']);
  return [{ name, peer, threads, wanted, measured, met, partial }];
}

function judgeDownload({ id, peer, threads, lanes: { value = Infinity } }: Result): Verdict {
  const [wanted, measured] = [`at most ${downloadLimitKb(id)} KB`, `${rounded(value)} KB`];
  return {
    name: id.replace('download/', 'Download of '),
    peer,
    threads,
    wanted,
    measured,
    met: value <= downloadLimitKb(id),
  };
}

/** A verdict for each target that has results, on each number of threads. */
export function verdictsOf(results: Result[], isWide = false): Verdict[] {
  const targets = TARGETS.filter(({ wide = isWide }) => wide === isWide);
  const threadCounts = [...new Set(results.map(({ threads }) => threads))];
  return [
    ...threadCounts.flatMap((threads) =>
      targets.flatMap((target) => judge(target, threads, results)),
    ),
    ...results.filter(({ group }) => group === 'download').map(judgeDownload),
  ];
}

export const verdictTable = (verdicts: Verdict[]): Table => ({
  header: ['Target', 'Threads', 'Against', 'Wanted', 'Measured', 'Verdict'],
  rows: verdicts.map(({ name, threads, peer, wanted, measured, met, partial }) => [
    name,
    String(threads),
    peer,
    wanted,
    measured,
    `${met ? 'met' : 'MISSED'}${partial ? ` (${partial})` : ''}`,
  ]),
});
