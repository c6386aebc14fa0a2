// Where a workload's time goes, job by job.
import type { Job, Jobs } from './engines/engine.ts';
import type { Sessions, Side } from './sessions.ts';
import { median, sum } from '../shared/statistics.ts';

const WARM_UP_MS = 300;
const LEAST_RUNS = 3;

export interface Profile {
  /** A whole run with profiling off, the JavaScript between the jobs included. */
  runMs: number;
  /** In the order in which they ran, each with its mean time in the faster half of the runs. */
  jobs: Job[];
  /** The rest of a profiled run, where the backend can tell. */
  outsideMs?: number;
  /** The jobs summed by kind, the costliest first. */
  totals: { kind: string; count: number; ms: number }[];
}

function fasterHalf(runs: Jobs[]): Jobs[] {
  const totals = runs.map(({ jobs, outsideMs = 0 }) => sum(jobs.map(({ ms }) => ms)) + outsideMs);
  const middle = median(totals);
  return runs.filter((_, i) => totals[i] <= middle);
}

export function profile(sessions: Sessions, side: Side, duration: number): Promise<Profile> {
  return sessions.using(side, async (contestant) => {
    await contestant.turn(WARM_UP_MS);
    const runs: Jobs[] = [];
    const wholeRuns: number[] = [];
    const end = performance.now() + duration;
    while (runs.length < LEAST_RUNS || performance.now() < end) {
      wholeRuns.push(await contestant.turn(0));
      runs.push(await contestant.jobs());
    }
    const last = runs.at(-1)!.jobs;
    const alike = runs.filter((run) => run.jobs.length === last.length);
    const steady = fasterHalf(alike);
    // The median of a job that is shorter than the clock's tick would be 0.
    const meanOf = (i: number) => sum(steady.map((run) => run.jobs[i].ms)) / steady.length;
    const jobs = last.map((job, i) => ({ ...job, ms: meanOf(i) }));
    const totals = [...new Set(jobs.map(({ kind }) => kind))].map((kind) => {
      const times = jobs.filter((job) => job.kind === kind).map(({ ms }) => ms);
      return { kind, count: times.length, ms: sum(times) };
    });
    const outside = steady.flatMap(({ outsideMs }) => outsideMs ?? []);
    return {
      runMs: median(wholeRuns),
      jobs,
      outsideMs: outside.length ? median(outside) : undefined,
      totals: totals.sort((a, b) => b.ms - a.ms),
    };
  });
}
