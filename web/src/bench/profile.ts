// Where a workload's time goes, job by job.
import type { Job } from './engines/engine.ts';
import type { Sessions, Side } from './sessions.ts';
import { median, sum } from '../shared/statistics.ts';

const WARM_UP_MS = 300;
const LEAST_RUNS = 3;

export interface Profile {
  /** A whole run with profiling off, the JavaScript between the jobs included. */
  runMs: number;
  /** In the order in which they ran, each with its median time. */
  jobs: Job[];
  /** The jobs summed by name, the costliest first. */
  totals: { name: string; count: number; ms: number }[];
}

export function profile(sessions: Sessions, side: Side, duration: number): Promise<Profile> {
  return sessions.using(side, async (contestant) => {
    await contestant.turn(WARM_UP_MS);
    const runs: Job[][] = [];
    const wholeRuns: number[] = [];
    const end = performance.now() + duration;
    while (runs.length < LEAST_RUNS || performance.now() < end) {
      wholeRuns.push(await contestant.turn(0));
      runs.push(await contestant.jobs());
    }
    const last = runs.at(-1)!;
    const alike = runs.filter((run) => run.length === last.length);
    const jobs = last.map((job, i) => ({ ...job, ms: median(alike.map((run) => run[i].ms)) }));
    const totals = [...new Set(jobs.map(({ name }) => name))].map((name) => {
      const times = jobs.filter((job) => job.name === name).map(({ ms }) => ms);
      return { name, count: times.length, ms: sum(times) };
    });
    return { runMs: median(wholeRuns), jobs, totals: totals.sort((a, b) => b.ms - a.ms) };
  });
}
