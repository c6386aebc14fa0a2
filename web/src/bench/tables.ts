// Results as rows of text, which the terminal, Markdown and the page all show.
import { percent, rounded } from '../shared/words.ts';
import type { Profile } from './profile.ts';
import type { Figure, Result } from './result.ts';
import { sum } from '../shared/statistics.ts';

export interface Table {
  header: string[];
  rows: string[][];
}

/** A concatenation can have thousands. */
const SHOWN_INPUTS = 4;

export function amount({ value, spread, isRough }: Figure, unit: string): string {
  if (value === undefined) return isRough ? '…' : 'cannot run';
  if (isRough) return `about ${rounded(value, 2)} ${unit}`;
  return `${rounded(value)} ${unit}${spread === undefined ? '' : ` ±${percent(spread)}`}`;
}

function outcome({ lanes, other, peer }: Result): string {
  const problems = Object.entries({ lanes, [peer]: other }).flatMap(([name, figure]) => {
    if (figure.failure !== undefined) return `${name}: ${figure.failure.split('\n')[0]}`;
    if (figure.matched !== false) return [];
    return `${name} DIFFERS by ${figure.difference!.relative.toExponential(1)}`;
  });
  const verdict =
    problems.join('; ') ||
    (lanes.unproven ? `not compared: ${lanes.unproven}` : lanes.matched ? 'match' : '');
  return lanes.notReplayed ? `${verdict}; not replayed: ${lanes.notReplayed}` : verdict;
}

/** What follows a ratio that is not one of speeds, so that it is not taken for one. */
export const subjectOf = ({ measure }: Result): string =>
  measure === 'time' ? '' : ` (${measure})`;

export function resultTable(results: Result[]): Table {
  const gflops = ({ gflops }: Figure) => (gflops ? rounded(gflops) : '');
  return {
    header: [
      'Case',
      'Threads',
      'lanes',
      'GFLOP/s',
      'Peer',
      'Its figure',
      'GFLOP/s',
      'Ratio',
      'Output',
    ],
    rows: results.map((result) => [
      result.id,
      String(result.threads),
      amount(result.lanes, result.unit),
      gflops(result.lanes),
      result.peer,
      amount(result.other, result.unit),
      gflops(result.other),
      result.ratio === undefined ? '' : `${rounded(result.ratio)}x${subjectOf(result)}`,
      outcome(result),
    ]),
  };
}

export function totalsTable({ totals, outsideMs }: Profile): Table {
  const all = sum(totals.map(({ ms }) => ms)) + (outsideMs ?? 0);
  const row = (kind: string, count: string, ms: number) => [
    kind,
    count,
    ms.toFixed(3),
    percent(all && ms / all),
  ];
  const rows = totals.map(({ kind, count, ms }) => row(kind, String(count), ms));
  if (outsideMs !== undefined) rows.push(row('Outside jobs', '', outsideMs));
  return { header: ['Kind', 'Jobs', 'ms', 'Share'], rows };
}

export const jobsTable = ({ jobs }: Profile): Table => ({
  header: ['Job', 'Kernels', 'Output', 'ms', 'Inputs and attributes'],
  rows: jobs.map(({ name, shape, ms, inputs, attributes }, i) => [
    String(i + 1),
    name,
    `[${shape}]`,
    ms.toFixed(3),
    [
      ...inputs.slice(0, SHOWN_INPUTS).map((sizes) => `[${sizes}]`),
      ...(inputs.length > SHOWN_INPUTS ? ['…'] : []),
      ...Object.entries(attributes).map(([key, value]) => `${key}=${value}`),
    ].join(' '),
  ]),
});

/** Pads each cell to its column's width; the last column stays ragged. */
export const textLine = (cells: string[], widths: number[]): string =>
  cells
    .map((cell, i) => cell.padEnd(widths[i] ?? 0))
    .join('  ')
    .trimEnd();

export function toText({ header, rows }: Table): string {
  const lines = [header, ...rows];
  const widths = header.map((_, i) => Math.max(...lines.map((cells) => cells[i].length)));
  return lines.map((cells) => textLine(cells, widths)).join('\n');
}

export function toMarkdown({ header, rows }: Table): string {
  const line = (cells: string[]) =>
    `| ${cells.map((cell) => cell.replace(/[|<\\]/g, '\\$&')).join(' | ')} |`;
  return [header, header.map(() => '---'), ...rows].map(line).join('\n');
}
