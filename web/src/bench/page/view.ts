import { geometricMean } from '../../shared/statistics.ts';
import { threadsInWords } from '../../shared/words.ts';
import type { Activity, View } from '../../ui/activity.ts';
import { byId, download, showRatio, tableElement } from '../../ui/dom.ts';
import { contestsOf, isEngine } from '../cases.ts';
import { reportJson, reportMarkdown, reportOf } from '../report.ts';
import { isMismatch, type Result } from '../result.ts';
import { resultTable } from '../tables.ts';
import { fillForm, readForm } from './form.ts';
import { runOnSubmit, type Step } from './progress.ts';
import { ratioChart } from './ratio-chart.ts';

function cellClass(result: Result, heading: string): string {
  if (heading === 'Output') return isMismatch(result) ? 'loss' : '';
  if (heading !== 'Ratio' || result.ratio === undefined || !isEngine(result.peer)) return '';
  return result.ratio < 1 ? 'loss' : 'win';
}

/** Sums up the times against the first engine that has any. */
function showHeadline(results: Result[]): void {
  const timed = results.filter(({ peer, unit, ratio }) => isEngine(peer) && unit === 'ms' && ratio);
  const ratios = timed.filter(({ peer }) => peer === timed[0].peer).map(({ ratio }) => ratio!);
  const headline = byId('bench-headline');
  if (!ratios.length) return headline.replaceChildren();
  const over = ratios.length > 1 ? `, in the geometric mean of ${ratios.length} results` : '';
  showRatio(headline, geometricMean(ratios), timed[0].peer + over);
}

export function mount(activity: Activity): View {
  const showChart = ratioChart(byId('bench-chart'));
  let results: Result[] = [];

  function show(latest: Result[]): void {
    results = latest;
    showHeadline(results);
    showChart(results);
    byId('bench-results').hidden = !results.length;
    const table = tableElement(resultTable(results), (row, heading) =>
      cellClass(results[row], heading),
    );
    byId('bench-table').replaceChildren(table);
  }

  function plan(): Step[] {
    const contests = contestsOf(readForm(byId('bench-form')));
    if (!contests.length)
      throw new Error(
        'Choose at least one case, and an engine or yardstick that it can be run against.',
      );
    show([]);
    return contests.map((contest) => ({
      label: `${contest.case.id} against ${contest.peer}, ${threadsInWords(contest.ours.threads)}`,
      run: async (bench) => show([...results, await bench.measure(contest)]),
    }));
  }

  fillForm();
  runOnSubmit(activity, 'bench', plan);
  byId('bench-json').onclick = () =>
    download('lanes-benchmark.json', 'application/json', reportJson(reportOf(results)));
  byId('bench-markdown').onclick = () =>
    download('lanes-benchmark.md', 'text/markdown', reportMarkdown(reportOf(results)));
  return {};
}
