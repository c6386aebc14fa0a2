// Shows what is known so far of a visitor's model: its times, the headline and the profile.
import { milliseconds, percent, rounded } from '../../shared/words.ts';
import { byId, element, showRatio, showWarning, tableElement } from '../../ui/dom.ts';
import type { Agreement } from '../own/agreement.ts';
import type { Profile } from '../profile.ts';
import type { Figure } from '../result.ts';
import type { Timing } from '../series.ts';
import { amount, jobsTable, totalsTable } from '../tables.ts';
import type { EngineName } from '../worker.ts';

export const COMPILED = 'lanes, compiled';

export type Entry = Timing & { name: string; engine: EngineName };

/** A time from the warm-up is shown, but no ratio is made of it. */
export const timeOf = ({ value, isRough }: Figure): number | undefined =>
  isRough ? undefined : value;

export function clearResults(): void {
  byId('model-times').hidden = byId('model-profile').hidden = true;
  byId('model-note').textContent = '';
  byId('model-headline').textContent = 'Its time on each backend will appear here.';
}

function showHeadline(entries: Entry[], { dissent, unproven, drift }: Agreement): void {
  const headline = byId('model-headline');
  if (entries[0].figure.failure !== undefined)
    return showWarning(headline, 'lanes cannot run it', '');
  if (dissent) return showWarning(headline, 'Outputs differ:', dissent);
  const ours = timeOf(entries[0].figure);
  if (!ours) return headline.replaceChildren();
  const peer = entries.find(({ engine, figure }) => engine !== 'lanes' && timeOf(figure));
  if (!peer)
    return headline.replaceChildren(element('b', {}, milliseconds(ours)), ' a run, on lanes');
  if (unproven) return showWarning(headline, 'Outputs not compared:', unproven);
  const theirs = peer.figure.value!;
  const compiled = entries.find(({ name }) => name === COMPILED)?.figure;
  const whenCompiled =
    compiled?.value && !compiled.notReplayed
      ? `. Compiled, it has ${rounded(theirs / compiled.value, 2)}× the speed of ${peer.name}`
      : '';
  const doubt = drift
    ? `. The outputs differ by up to ${percent(drift)} of the largest: a quantised model can magnify rounding that far`
    : '';
  showRatio(headline, theirs / ours, `${peer.name}, on your model${whenCompiled}${doubt}`);
}

/** Every ratio is the quotient of two times in the table. The first entry is that of lanes. */
export function showTimes(entries: Entry[], agreement: Agreement): void {
  const { verdicts } = agreement;
  const ours = timeOf(entries[0].figure);
  const rows = entries.map(({ name, figure }) => [
    name,
    amount(figure, 'ms'),
    ours && timeOf(figure) ? `${rounded(figure.value! / ours)}x` : '',
    figure.failure ?? verdicts.get(name)?.text ?? (timeOf(figure) ? 'no other backend ran it' : ''),
  ]);
  const table = tableElement(
    { header: ['Backend', 'Time', 'Over lanes', 'Outputs'], rows },
    (row, heading) =>
      heading === 'Outputs' && verdicts.get(entries[row].name)?.differs ? 'loss' : '',
  );
  byId('model-times').replaceChildren(table);
  byId('model-times').hidden = false;
  showHeadline(entries, agreement);
}

export function addNote(note: string): void {
  byId('model-note').append(`${note} `);
}

export function showProfile(jobs: Profile): void {
  byId('model-kernels').replaceChildren(tableElement(totalsTable(jobs)));
  byId('model-jobs').replaceChildren(tableElement(jobsTable(jobs)));
  byId('model-profile').hidden = false;
}
