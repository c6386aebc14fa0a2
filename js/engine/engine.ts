/** Owns the pending graph, the heap, the weight store and the kept plans. There is one for each loaded binary. */
import { Heap, type NumericArray } from '../graph/heap';
import { Operators } from '../graph/operators';
import type { Storage, Value } from '../graph/types';
import { clock } from '../loader/platform';
import type { Loaded } from '../loader/realm';
import { Planner } from '../plan/planner';
import type { JobListener } from '../plan/run';
import { WeightStore } from '../plan/store';
import { GraphBuilder } from './graph-builder';
import { PlanCache } from './plan-cache';
import { Scheduler } from './scheduler';

export interface Timing<Result> {
  readonly result: Result;
  readonly jobs: readonly Parameters<JobListener>[];
  readonly totalMs: number;
}

export class Engine {
  readonly heap: Heap;
  readonly planner: Planner;
  readonly scheduler: Scheduler;
  readonly store: WeightStore;
  readonly plans: PlanCache;
  readonly graph: GraphBuilder;

  constructor({ instance, workers }: Loaded) {
    const operators = new Operators(instance);
    this.heap = new Heap(instance);
    this.planner = new Planner(instance, this.heap);
    this.store = new WeightStore(this.heap);
    this.scheduler = new Scheduler(this.planner, this.store, operators, workers);
    this.plans = new PlanCache(this.scheduler, this.store);
    this.graph = new GraphBuilder(operators, this.heap, this.scheduler);
  }

  /** A copy of the elements of a numeric value. */
  read(value: Value): NumericArray {
    this.scheduler.fill(value.storage, 'all');
    return this.heap.read(value);
  }

  /** `read`, which leaves the thread free while long work runs. */
  async readLater(value: Value): Promise<NumericArray> {
    const { storage } = value;
    this.heap.retain(storage);
    try {
      const filling = this.scheduler.fillLater(storage);
      if (filling) await filling;
      return this.heap.read(value);
    } finally {
      this.heap.release(storage);
    }
  }

  /** Drops the reference of a tensor that its user has disposed of. */
  dispose(storage: Storage): void {
    this.heap.release(storage);
    this.scheduler.pending.backlog.noteDisposed(storage);
  }

  /**
   * Times the jobs of `action`, and of what it leaves pending. If it gives no promise, all that
   * is over when this returns, and an error is thrown at once.
   */
  timeJobs<Result>(action: () => Result): Promise<Timing<Awaited<Result>>> {
    const { scheduler } = this;
    const jobs: Parameters<JobListener>[] = [];
    const listener: JobListener = (...job) => jobs.push(job);
    const stop = (): void =>
      void (scheduler.listeners = scheduler.listeners.filter((each) => each !== listener));
    const finish = (result: Awaited<Result>): Timing<Awaited<Result>> => {
      const shortage = scheduler.flush();
      if (shortage) throw shortage;
      return { result, jobs, totalMs: clock.now() - start };
    };
    scheduler.flush();
    scheduler.listeners = [...scheduler.listeners, listener];
    const start = clock.now();
    let later: Promise<Timing<Awaited<Result>>> | undefined;
    try {
      const result = action();
      if (result instanceof Promise) later = result.then(finish).finally(stop);
      return later ?? Promise.resolve(finish(result as Awaited<Result>));
    } finally {
      if (!later) stop();
    }
  }
}
