import { geometricMean } from '../../shared/statistics.ts';
import { threadsInWords } from '../../shared/words.ts';
import type { Activity, View } from '../../ui/activity.ts';
import { byId, download, element, showRatio, showWarning, tableElement } from '../../ui/dom.ts';
import {
  contestsOf,
  isEngine,
  YARDSTICKS,
  type Case,
  type Contest,
  type Peer,
  type Selection,
} from '../cases.ts';
import { reportJson, reportMarkdown, reportOf } from '../report.ts';
import { isMismatch, type Result } from '../result.ts';
import { resultTable } from '../tables.ts';
import { ENGINE_NAMES, fillForm, readForm } from './form.ts';
import { Progress, type Plan } from './progress.ts';
import { outcomeClass, ratioBars } from './ratio-chart.ts';

function cellClass(result: Result, heading: string): string {
  if (heading === 'Output') return isMismatch(result) ? 'loss' : '';
  return heading === 'Ratio' ? outcomeClass(result) : '';
}

/** Sums up the speeds against the first engine that has any, unless an answer is in doubt. */
function showHeadline(results: Result[]): void {
  const headline = byId('bench-headline');
  const doubted = results.filter(isMismatch).length;
  if (doubted)
    return showWarning(headline, 'Outputs differ', `in ${doubted} of ${results.length} results`);
  const speeds = results.filter(({ peer, measure }) => isEngine(peer) && measure === 'time');
  const rated = speeds.filter(({ ratio, lanes }) => ratio && !lanes.unproven);
  const ratios = rated.filter(({ peer }) => peer === rated[0].peer).map(({ ratio }) => ratio!);
  if (!ratios.length) {
    const hasOthers = !speeds.length && results.some(({ ratio }) => ratio);
    return headline.replaceChildren(
      hasOthers ? 'No case compared the speed of a run with that of another engine.' : '',
    );
  }
  const over = ratios.length > 1 ? `, in the geometric mean of ${ratios.length} results` : '';
  const failed = speeds.filter(({ lanes }) => lanes.failure !== undefined).length;
  const without = failed ? `. That leaves out ${failed} in which lanes failed` : '';
  showRatio(headline, geometricMean(ratios), rated[0].peer + over + without);
}

/** @param running is the contest that has not ended. Only the table shows it. */
function showResults(results: Result[], running?: Result): void {
  const rows = running ? [...results, running] : results;
  showHeadline(results);
  byId('bench-chart').replaceChildren(...ratioBars(results));
  const yardsticks = Object.entries(YARDSTICKS)
    .filter(([name]) => results.some(({ peer }) => peer === name))
    .map(([name, meaning]) =>
      element('li', {}, element('b', {}, name), ` is a yardstick: ${meaning}`),
    );
  byId('bench-yardsticks').replaceChildren(...yardsticks);
  byId('bench-results').hidden = !rows.length;
  byId('bench-table').replaceChildren(
    tableElement(resultTable(rows), (row, heading) => cellClass(rows[row], heading)),
  );
}

/** A case that is meant only for yardsticks gets them, whether or not they are ticked. */
function contestsFor({ cases, threads, peers = [] }: Selection): Contest[] {
  const peersFor = (own: Peer[]) => (own.some(isEngine) ? peers : [...new Set([...own, ...peers])]);
  return threads.flatMap((count) =>
    cases.flatMap((one) =>
      contestsOf({ cases: [one], threads, peers: peersFor(one.peers) }).filter(
        ({ ours }) => ours.threads === count,
      ),
    ),
  );
}

function whyLeftOut({ id, peers }: Case): string {
  const names = Object.entries(ENGINE_NAMES).filter(([name]) =>
    peers.some((peer) => peer === name),
  );
  return `${id} is left out: tick ${names.map(([, text]) => text).join(' or ')} for it.`;
}

export function mount(activity: Activity): View {
  let results: Result[] = [];

  function plan(): Plan {
    showResults((results = []));
    byId('bench-left-out').replaceChildren();
    const selection = readForm(byId('bench-form'));
    if (!selection.cases.length) throw new Error('Choose at least one case.');
    const contests = contestsFor(selection);
    const leftOut = selection.cases.filter((ticked) => !contests.some((c) => c.case === ticked));
    byId('bench-left-out').replaceChildren(...leftOut.map((c) => element('li', {}, whyLeftOut(c))));
    return {
      steps: contests.map((contest) => ({
        label: `${contest.case.id} against ${contest.peer}, ${threadsInWords(contest.ours.threads)}`,
        async run(bench) {
          results.push(await bench.measure(contest, (soFar) => showResults(results, soFar)));
          showResults(results);
        },
      })),
      onEnd: () => showResults(results),
      hasCompared: () => results.some(({ ratio, lanes }) => ratio !== undefined && !lanes.unproven),
    };
  }

  fillForm();
  new Progress(activity, 'bench').runOnSubmit(plan);
  byId('bench-json').onclick = () =>
    download('lanes-benchmark.json', 'application/json', reportJson(reportOf(results)));
  byId('bench-markdown').onclick = () =>
    download('lanes-benchmark.md', 'text/markdown', reportMarkdown(reportOf(results)));
  return {};
}
