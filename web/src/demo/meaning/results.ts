// Shows the ranking, and what each engine took for it.
import { median } from '../../shared/statistics.ts';
import { megabytes, milliseconds } from '../../shared/words.ts';
import { byId, showRatio, tableElement } from '../../ui/dom.ts';
import type { EngineName, Started } from './worker.ts';

/** What is known of an engine so far. */
export interface Entry {
  name: EngineName;
  started?: Started;
  scores?: number[];
  warmUpMs?: number;
  /** Of the turns after the warm-up. */
  times: number[];
}

/** The development server adds them to all that it transforms, and ONNX Runtime is not among that. */
const DOWNLOAD = import.meta.env.DEV ? 'Download (lanes has source maps here)' : 'Download';

const FIGURES: Record<string, (entry: Entry) => string | undefined> = {
  [DOWNLOAD]: ({ started }) => started && megabytes(started.bytes),
  Threads: ({ started }) => started && String(started.threads),
  'Start, with the download': ({ started }) => started && milliseconds(started.ms),
  'Warm-up: the first turn': ({ warmUpMs }) =>
    warmUpMs === undefined ? undefined : milliseconds(warmUpMs),
  'Time to rank': ({ times }) => (times.length ? milliseconds(median(times)) : undefined),
};

function showTable(id: string, header: string[], rows: string[][]): void {
  byId(id).hidden = !rows.length;
  byId(id).replaceChildren(tableElement({ header, rows }));
}

export function clearResults(): void {
  byId('meaning-headline').textContent =
    'The ranking will appear here, with the time and the download of each engine.';
  for (const id of ['meaning-ranking', 'meaning-figures']) showTable(id, [], []);
}

/** The order is by the scores of the first entry, which is ours. */
export function showResults(sentences: string[], entries: Entry[]): void {
  const names = entries.map(({ name }) => name);
  const [ours, theirs] = entries;
  const ranked = [...(ours.scores ?? []).entries()].sort(([, a], [, b]) => b - a);
  const scoresOf = (i: number) => entries.map(({ scores }) => scores?.[i].toFixed(2) ?? '…');
  showTable(
    'meaning-ranking',
    ['Closest first', ...names],
    ranked.map(([i]) => [sentences[i], ...scoresOf(i)]),
  );
  showTable(
    'meaning-figures',
    ['Engine', ...names],
    Object.entries(FIGURES).map(([name, of]) => [name, ...entries.map((each) => of(each) ?? '…')]),
  );
  const headline = byId('meaning-headline');
  if (!theirs.times.length) return headline.replaceChildren();
  const ratio = median(theirs.times) / median(ours.times);
  showRatio(headline, ratio, `${theirs.name}, both warm`);
}
