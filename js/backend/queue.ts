/** The jobs that wait, in the order of their calls. A flush fuses them, then runs them. */
import { KernelError, OutOfMemoryError } from './errors';
import { fuse } from './fusion/fuse';
import { execute, type Job } from './job';
import { native } from './native';
import { dropDerivedBlocks, type Storage } from './storage';
import type { Shape } from './value';

// Training reads few results, so these bound what waits. Each is far above what one fusion spans.
const MAX_JOBS = 1024;
const MAX_OUTPUT_BYTES = 256 * 2 ** 20;
/** Of tensors that were disposed of, and that only pending jobs keep in the heap. */
const MAX_HELD_BYTES = 16 * 2 ** 20;

export interface JobTiming {
  name: string;
  shape: Shape;
  ms: number;
}

let jobs: Job[] = [];
let outputBytes = 0;
let heldBytes = 0;
let timings: JobTiming[] | null = null;

/** Adds each job that runs to `log`, until the next call. Returns the previous log. */
export function logTimings(log: JobTiming[] | null): JobTiming[] | null {
  const previous = timings;
  timings = log;
  return previous;
}

/** Runs `action`, and once more without the packed weights and FFT plans if memory is short. */
export function retryingWithoutCaches<Argument, Result>(
  action: (argument: Argument) => Result,
  argument: Argument,
): Result {
  try {
    return action(argument);
  } catch (error) {
    if (!(error instanceof OutOfMemoryError)) throw error;
    const hadPlans = native.dropPlans();
    if (dropDerivedBlocks() || hadPlans) return action(argument);
    throw error;
  }
}

export function runJob(job: Job): void {
  const start = timings === null ? 0 : performance.now();
  retryingWithoutCaches(execute, job);
  timings?.push({ name: job.name, shape: job.shape, ms: performance.now() - start });
}

export function enqueue(job: Job): void {
  jobs.push(job);
  outputBytes += job.output.bytes;
}

/** Notes that a tensor was disposed of while its storage lives on. */
export function noteHeld(storage: Storage): void {
  if (jobs.length > 0 && storage.address !== 0) heldBytes += storage.bytes;
}

export function isOverBudget(): boolean {
  return jobs.length > MAX_JOBS || outputBytes > MAX_OUTPUT_BYTES || heldBytes > MAX_HELD_BYTES;
}

const isPending = (job: Job): boolean => job.output.job === job;

/** What kept `job` from running, or null. */
function attempt(job: Job, failures: Map<Storage, unknown>): unknown {
  if (failures.size > 0) {
    const missing = job.work.inputs.find(({ storage }) => failures.has(storage));
    if (missing) return failures.get(missing.storage);
  }
  try {
    runJob(job);
    return null;
  } catch (error) {
    if (error instanceof KernelError) error.blame(job.name);
    return error;
  }
}

/**
 * Runs every pending job that can run. One that fails stays pending, with those that need it, and
 * can succeed later; its error is thrown if it kept one of `needed` from being filled.
 */
export function flush(needed?: readonly Storage[]): void {
  for (const job of jobs) if (isPending(job)) fuse(job);
  // Drops the fused jobs while they are in the cache; the kernels will soon have filled it.
  const batch = jobs.filter(isPending);
  jobs = [];
  outputBytes = heldBytes = 0;
  const failures = new Map<Storage, unknown>();
  for (const job of batch) {
    const failure = isPending(job) ? attempt(job, failures) : null;
    if (failure === null) continue;
    failures.set(job.output, failure);
    enqueue(job);
  }
  for (const [storage, failure] of failures) {
    if (needed?.includes(storage) ?? true) throw failure;
  }
}
