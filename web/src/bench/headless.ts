// The browser's half of `npm run bench`; scripts/bench.mjs is the other.
import { threadsInWords } from '../shared/words.ts';
import { cases, casesMatching } from './cases.ts';
import { Bench } from './measure.ts';
import { chosenModel } from './own/files.ts';
import type { OwnModel } from './own/ports.ts';
import { fieldsOf, ownWorkload } from './own/workload.ts';
import { profile } from './profile.ts';
import { allThreads, reportJson, reportMarkdown, reportOf } from './report.ts';
import { contestsFor, peersOf, type Request } from './request.ts';
import type { Result } from './result.ts';
import type { Sessions } from './sessions.ts';
import { sum } from '../shared/statistics.ts';
import { jobsTable, resultTable, textLine, toMarkdown, totalsTable, toText } from './tables.ts';
import { verdictsOf, verdictTable } from './verdicts.ts';
import type { Task } from './workloads/index.ts';

export interface Response {
  failed: boolean;
  json?: string;
  markdown?: string;
}

type Print = (text: string) => Promise<void>;

/** Seconds for one run. The longest, a thousand tokens of a decoder, takes minutes. */
const PATIENCE = 900;

const threadCounts = ({ threads }: Request): number[] => [
  ...new Set({ 1: [1], all: [allThreads()] }[threads] ?? [1, allThreads()]),
];

function downloadResults({ downloads, filter = '' }: Request): Result[] {
  return downloads
    .map(({ name, isThreaded, lanes, peer, other }): Result => ({
      id: `download/${name}, gzipped`,
      group: 'download',
      measure: 'download',
      peer,
      threads: isThreaded ? allThreads() : 1,
      unit: 'KB',
      lanes: { value: lanes },
      other: { value: other },
      ratio: other / lanes,
    }))
    .filter(({ id }) => new RegExp(filter, 'i').test(id));
}

async function runCases(bench: Bench, request: Request, print: Print): Promise<Response> {
  const contests = contestsFor(request, threadCounts(request));
  const downloads = downloadResults(request);
  const ids = [...contests.map((contest) => contest.case.id), ...downloads.map(({ id }) => id)];
  if (!ids.length)
    throw new Error(
      'No case matches that filter and those engines; see --list, --models and --onnx.',
    );

  // Rows are printed as they come, so the widths are fixed beforehand.
  const widths = [Math.max(...ids.map((id) => id.length)), 7, 15, 7, 11, 15, 7, 7];
  await print(textLine(resultTable([]).header, widths));
  const results: Result[] = [];
  for (const next of [...contests, ...downloads]) {
    const result = 'case' in next ? await bench.measure(next) : next;
    results.push(result);
    await print(textLine(resultTable([result]).rows[0], widths));
  }
  const report = reportOf(results, request.wide);
  const verdicts = verdictsOf(results, request.wide);
  if (verdicts.length) await print(`\n${toText(verdictTable(verdicts))}`);
  await print(`\n${report.cores} cores; ${report.engines.join('; ')}`);
  const failed = results.some(
    ({ lanes }) => lanes.failure !== undefined || lanes.matched === false,
  );
  const targets = verdicts.length ? `\n## Targets\n\n${toMarkdown(verdictTable(verdicts))}\n` : '';
  return {
    failed,
    json: reportJson({ ...report, verdicts }),
    markdown: reportMarkdown(report) + targets,
  };
}

async function taskToProfile(sessions: Sessions, request: Request): Promise<Task> {
  if (!request.files) {
    const [first] = casesMatching(request.profile);
    if (!first) throw new Error(`"${request.profile}" is neither a file nor a case; see --list.`);
    return first.task;
  }
  const decode = (content: string) => fetch(`data:;base64,${content}`).then((data) => data.blob());
  const files = request.files.map(
    async ({ name, content }) => new File([await decode(content)], name),
  );
  const chosen = await chosenModel(await Promise.all(files));
  const model = await sessions.spawn().call<OwnModel>((api) => api.openModel(chosen));
  const texts = fieldsOf(model).map(({ text }, i) => request.shapes[i] ?? text);
  return { workload: ownWorkload(model, texts) };
}

async function runProfile({ sessions }: Bench, request: Request, print: Print): Promise<Response> {
  const task = await taskToProfile(sessions, request);
  const name = typeof task.workload === 'string' ? task.workload : task.workload.name;
  const profiles = [];
  const markdown = [];
  for (const engine of ['lanes', ...(peersOf(request) ?? [])] as const) {
    if (engine !== 'lanes' && engine !== 'wasm' && engine !== 'cpu') {
      throw new Error(`${engine} cannot be profiled: only lanes, wasm and cpu can.`);
    }
    for (const threads of threadCounts(request)) {
      const result = await profile(
        sessions,
        { engine, threads, binary: request.binary, task },
        request.ms,
      );
      const inJobs = sum(result.jobs.map(({ ms }) => ms));
      const title = `${name} on ${engine}, ${threadsInWords(threads)}`;
      const summary = `${title}: ${result.runMs.toFixed(3)} ms a run, ${inJobs.toFixed(3)} ms in jobs`;
      const tables = [jobsTable(result), totalsTable(result)];
      await print([...tables.map(toText), summary, ''].join('\n\n'));
      markdown.push(`## ${summary}`, ...tables.map(toMarkdown));
      profiles.push({ name, engine, threads, ...result });
    }
  }
  return {
    failed: false,
    json: JSON.stringify(profiles, null, 2),
    markdown: markdown.join('\n\n'),
  };
}

async function runBenchmark(request: Request, print: Print): Promise<Response> {
  if (request.list) {
    const rows = (request.filter ? casesMatching(request.filter) : cases).map(({ id, peers }) => [
      id,
      peers.join(', '),
    ]);
    await print(toText({ header: ['Case', 'Peers'], rows }));
    return { failed: false };
  }
  const run = request.profile === undefined ? runCases : runProfile;
  return run(new Bench({ contestMs: request.ms, patience: PATIENCE }), request, print);
}

Object.assign(window, { runBenchmark });
