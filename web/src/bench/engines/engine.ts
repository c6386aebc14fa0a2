// What the benchmark asks of a runtime. Each engine lives in a worker of its own.
import type { Profile } from 'tfjs-backend-lanes';
import type { BackendOptions } from '../../shared/backends.ts';
import type { Manner, Values, Workload } from '../workloads/workload.ts';

export type Job = Profile<unknown>['jobs'][number];

export interface Jobs {
  jobs: Job[];
  /** The rest of the run. Only lanes can tell. */
  outsideMs?: number;
}

export interface Heap {
  /** The size of the WebAssembly memory, which never shrinks. */
  bytes: number;
  bytesInUse?: number;
  peakBytesInUse?: number;
}

/** Compiled work that is not replayed by this call is taken never to be. */
export const MOST_CALLS_TO_REPLAY = 5;

/** A workload that is loaded and ready to run. */
export interface Prepared {
  /** Does the work once, and gives the milliseconds that count. */
  run(): number | Promise<number>;
  /** Does the work for its results, in the layout of TensorFlow.js. A yardstick has none. */
  outputs?(): Values[] | Promise<Values[]>;
  /** Does the work once, and times each job. */
  jobs?(): Promise<Jobs>;
  /** Of compiled work: why its last run was not replayed, if it was not. */
  whyNotReplayed?(): string | undefined;
  dispose?(): void | Promise<void>;
}

export interface Engine {
  /** The build and the threads that it really got. */
  description: string;
  /** From importing it to the end of its start. */
  startMs?: number;
  /** Throws, with the reason, if it cannot run the workload. */
  prepare(workload: Workload, manner: Manner): Promise<Prepared>;
  heap?(): Heap;
}

export interface EngineOptions extends BackendOptions {
  threads: number;
  /** Its start includes a first result. Otherwise no kernel has run when it has started. */
  timesStart?: boolean;
}

export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
