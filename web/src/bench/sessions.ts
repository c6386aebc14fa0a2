// The page's side of the engines: starts their workers, loads tasks into them, and ends them.
import { transfer } from 'comlink';
import { pause } from '../shared/pause.ts';
import { startInWorker } from '../shared/remote.ts';
import { siteRoot } from '../shared/site.ts';
import {
  MOST_CALLS_TO_REPLAY,
  type EngineOptions,
  type Heap,
  type Jobs,
} from './engines/engine.ts';
import { EngineWorker } from './engine-worker.ts';
import { workerInFrame } from './in-frame.ts';
import type { EngineName } from './worker.ts';
import workerUrl from './worker.ts?worker&url';
import { workloadOf, type Task } from './workloads/index.ts';
import type { Values } from './workloads/workload.ts';

/** One side of a comparison: an engine, how it is set up, and its work. */
export interface Side extends EngineOptions {
  engine: EngineName;
  task: Task;
}

interface Session {
  worker: EngineWorker;
  description: string;
  startMs?: number;
}

/** A task that is loaded into an engine. */
export interface Contestant {
  description: string;
  /** Its engine has run nothing before, so none of its code is optimised yet. */
  isCold: boolean;
  /** The mean milliseconds of a run, or its longest block, over a turn of `duration` milliseconds. */
  turn(duration: number): Promise<number>;
  outputs(): Promise<Values[] | undefined>;
  heapAfter(runs: number): Promise<Heap>;
  total(runs: number): Promise<number>;
  jobs(): Promise<Jobs>;
  whyNotReplayed(): Promise<string | undefined>;
  release(): Promise<void>;
}

/** How long an engine's threads spin after their work, as seen in its process's CPU time. */
export const SPIN_MS: Partial<Record<EngineName, number>> = {
  lanes: 2,
  released: 2,
  wasm: 10,
  litert: 10,
  ort: 40,
};

export class Sessions {
  private readonly workers = new Set<EngineWorker>();
  private readonly sessions = new Map<string, Promise<Session>>();
  private echoing?: EngineWorker;

  /** @param patience is the seconds that an engine has for one run. */
  constructor(
    private readonly patience: number,
    private readonly signal?: AbortSignal,
  ) {
    signal?.addEventListener('abort', () => this.closeAll());
  }

  /** A worker with no engine in it yet. */
  spawn(isInFrame = false): EngineWorker {
    this.signal?.throwIfAborted();
    const worker = new EngineWorker(
      isInFrame
        ? workerInFrame(workerUrl)
        : new Worker(workerUrl, { type: 'module', name: siteRoot }),
      this.patience,
    );
    this.workers.add(worker);
    return worker;
  }

  /** The side's engine, started on first use, and again if it has crashed. */
  async start(side: Side, copy = 0): Promise<Session> {
    const { engine, threads, binary, timesStart } = side;
    const workload = workloadOf(side.task);
    // A library may change TensorFlow.js for all that comes after it.
    const app = workload.kind === 'app' && workload.name;
    const isInFrame = !!app || (workload.kind === 'pixels' && workload.source === 'video');
    const key = [engine, threads, binary, copy, isInFrame, app].join();
    const known = await this.sessions.get(key);
    if (known && !known.worker.closed) return known;
    const session = startInWorker(
      () => this.spawn(isInFrame),
      (api) => api.start(engine, { threads, binary, timesStart }),
    ).then(({ worker, started }) => ({ worker: worker as EngineWorker, ...started }));
    this.sessions.set(key, session);
    return session;
  }

  async load(side: Side): Promise<Contestant> {
    if (side.engine !== 'peak' && side.engine !== 'reading')
      return this.loadInto(await this.start(side), side);
    // These have no threads of their own: one copy runs on each core, and their rates add up.
    const copies = await Promise.all(
      Array.from({ length: side.threads }, async (_, i) =>
        this.loadInto(await this.start(side, i), side),
      ),
    );
    async function turn(duration: number): Promise<number> {
      const times = await Promise.all(copies.map((copy) => copy.turn(duration)));
      return 1 / times.reduce((rate, ms) => rate + 1 / ms, 0);
    }
    return { ...copies[0], turn };
  }

  /** A port whose messages another worker answers. */
  private async echoPort(): Promise<MessagePort> {
    const { port1, port2 } = new MessageChannel();
    if (!this.echoing || this.echoing.closed) this.echoing = this.spawn();
    await this.echoing.call((api) => api.echo(transfer(port1, [port1])));
    return transfer(port2, [port2]);
  }

  private async loadInto({ worker, description }: Session, side: Side): Promise<Contestant> {
    const id = await worker.call((api) => api.prepare(side.task));
    const spinMs = side.threads > 1 && SPIN_MS[side.engine];
    return {
      description,
      isCold: id === 0,
      turn: async (duration) => {
        const port = side.task.watched && (await this.echoPort());
        const ms = await worker.run(
          (api) => (port ? api.watchedTurn(id, duration, port) : api.turn(id, duration)),
          { duration },
        );
        if (spinMs) await pause(spinMs);
        return ms;
      },
      outputs: () =>
        worker.run((api) => api.outputs(id), {
          runs: side.task.compiled ? MOST_CALLS_TO_REPLAY : 1,
        }),
      heapAfter: (runs) => worker.run((api) => api.heapAfter(id, runs), { runs }),
      total: (runs) => worker.run((api) => api.total(id, runs), { runs }),
      whyNotReplayed: () => worker.call((api) => api.whyNotReplayed(id)),
      jobs: () => worker.run((api) => api.jobs(id)),
      // An engine that cannot clean up is replaced.
      release: () => worker.call((api) => api.release(id)).catch(() => worker.close()),
    };
  }

  /** Loads the side for as long as `work` takes. */
  async using<Result>(side: Side, work: (loaded: Contestant) => Promise<Result>): Promise<Result> {
    const contestant = await this.load(side);
    try {
      return await work(contestant);
    } finally {
      await contestant.release();
    }
  }

  closeAll(): void {
    for (const worker of this.workers) worker.close();
    this.workers.clear();
    this.sessions.clear();
  }
}
