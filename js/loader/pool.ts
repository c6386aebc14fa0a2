/** Starts a threaded binary, with as many of its workers as answer. */
import type { Compiled } from './compile';
import { within } from './deadline';
import { causeOf, NoThreadsError } from './errors';
import { createHeap } from './heap';
import type { Assignment, Thread } from './instance';
import { instantiate } from './instantiate';
import type { Loaded } from './realm';
import { spawn, type PoolWorker } from './spawn';

/** Counted from the arrival of the binary, which is over a hundred times the worker's size. */
const ANSWER_SECONDS = 4;
const SILENT = `it did not answer within ${ANSWER_SECONDS} seconds`;

export interface PoolPlan {
  /** Including the caller's. */
  readonly threads: number;
  /** Where to look for the worker's script, in order. */
  readonly locations: readonly string[];
  /** Whether to go on with one thread, rather than throw, if no worker starts. */
  readonly mayRunAlone: boolean;
}

/** A worker from the first location where one loads, or null and a note in `problems`. */
async function recruit(
  locations: readonly string[],
  compiling: Promise<unknown>,
  problems: Set<string>,
): Promise<PoolWorker | null> {
  const failures: string[] = [];
  for (const location of locations) {
    let worker: PoolWorker | undefined;
    try {
      worker = spawn(location);
      const build = await within(ANSWER_SECONDS, SILENT, worker.ask(), compiling);
      if (build === BUILD_ID) return worker;
      throw new Error(`it is of version ${String(build)}, not ${BUILD_ID}`);
    } catch (error) {
      worker?.terminate();
      failures.push(`The worker ${location} did not start: ${causeOf(error)}.`);
    }
  }
  problems.add(failures.join(' '));
  return null;
}

/** Gives whether the worker runs the thread. The pool never waits for one that does not. */
async function assign(
  worker: PoolWorker,
  work: Assignment,
  problems: Set<string>,
): Promise<boolean> {
  try {
    await within(ANSWER_SECONDS, SILENT, worker.ask(work));
    return true;
  } catch (error) {
    worker.terminate();
    problems.add(`A worker could not run its thread: ${causeOf(error)}.`);
    return false;
  }
}

/** `compile` is called only once there is a shared memory; the workers load meanwhile. */
export async function loadThreaded(
  compile: () => Promise<Compiled>,
  plan: PoolPlan,
): Promise<Loaded> {
  const { memory, reasons } = createHeap(true);
  const problems = new Set<string>();
  const expectSome = (workers: unknown[]): void => {
    if (workers.length === 0 && !plan.mayRunAlone)
      throw new NoThreadsError([...problems].join(' '));
  };
  const compiling = compile();
  const recruiting = Promise.all(
    Array.from({ length: plan.threads - 1 }, () => recruit(plan.locations, compiling, problems)),
  ).then((found) => found.filter((worker) => worker !== null));
  try {
    const threads: Thread[] = [];
    const [compiled, instance, workers] = await Promise.all([
      compiling,
      compiling.then(({ module }) => instantiate(module, memory, (thread) => threads.push(thread))),
      recruiting.then((found) => (expectSome(found), found)),
    ]);
    const assigned = workers.map((worker, index) => {
      const stackTop = instance.native.startWorker();
      if (stackTop === 0) throw new NoThreadsError('No memory for a thread.');
      const work = { ...threads[index], stackTop, module: compiled.module, memory };
      return assign(worker, work, problems);
    });
    const running = (await Promise.all(assigned)).filter(Boolean);
    expectSome(running);
    reasons.push(...problems);
    return { instance, binary: compiled.binary, threads: 1 + running.length, reasons };
  } catch (error) {
    void recruiting.then((workers) => workers.forEach((worker) => worker.terminate()));
    throw error;
  }
}
