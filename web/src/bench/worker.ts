// Hosts one engine, apart from the page and from every other engine.
import { expose } from 'comlink';
import type { BackendName } from '../shared/backends.ts';
import { echo, longestBlock } from './blocking.ts';
import type { Engine, EngineOptions, Prepared } from './engines/engine.ts';
import { firstResult } from './first-result.ts';
import { openModel } from './own/ports.ts';
import { workloadOf, type Task } from './workloads/index.ts';
import { inputValues } from './workloads/inputs.ts';

const tfjs = (name: BackendName) => async (options: EngineOptions) =>
  (await import('./engines/tfjs.ts')).start(name, options);

const starters = {
  lanes: tfjs('lanes'),
  released: tfjs('released'),
  wasm: tfjs('wasm'),
  cpu: tfjs('cpu'),
  ort: async (options: EngineOptions) => (await import('./engines/ort.ts')).start(options),
  litert: async (options: EngineOptions) => (await import('./engines/litert.ts')).start(options),
  pffft: async () => (await import('./engines/pffft.ts')).start(),
  copy: async () => (await import('./engines/copy.ts')).start(),
  file: async () => (await import('./engines/file.ts')).start(),
  reading: async (options: EngineOptions) => (await import('./engines/reading.ts')).start(options),
  peak: async () => (await import('./engines/peak.ts')).start(),
};

export type EngineName = keyof typeof starters;

/** A run shorter than this is repeated before the clock starts, to refill the caches. */
const SHORT_RUN_MS = 5;

let engine: Engine;
const loaded = new Map<number, Prepared & { lastMs?: number }>();
let nextId = 0;

const api = {
  async start(name: EngineName, options: EngineOptions) {
    engine = await starters[name](options);
    return { description: engine.description, startMs: engine.startMs };
  },

  async prepare(task: Task): Promise<number> {
    const prepared = await engine.prepare(workloadOf(task), task);
    loaded.set(nextId, prepared);
    return nextId++;
  },

  /** Runs for `duration` milliseconds, at least once, and gives the mean time of a run. */
  async turn(id: number, duration: number): Promise<number> {
    const prepared = loaded.get(id)!;
    if ((prepared.lastMs ?? Infinity) < SHORT_RUN_MS) await prepared.run();
    const end = performance.now() + duration;
    let [total, runs] = [0, 0];
    do {
      total += await prepared.run();
      runs++;
    } while (performance.now() < end);
    return (prepared.lastMs = total / runs);
  },

  /** The time of so many runs together. */
  async total(id: number, runs: number): Promise<number> {
    let ms = 0;
    for (let i = 0; i < runs; i++) ms += await loaded.get(id)!.run();
    return ms;
  },

  echo,

  /** Like a turn, but gives the longest that a run blocks this thread. */
  watchedTurn: (id: number, duration: number, port: MessagePort): Promise<number> =>
    longestBlock(port, loaded.get(id)!.run, duration).finally(() => port.close()),

  async heapAfter(id: number, runs: number) {
    for (let i = 0; i < runs; i++) await loaded.get(id)!.run();
    if (!engine.heap) throw new Error('it has no heap to measure');
    return engine.heap();
  },

  outputs: async (id: number) => loaded.get(id)!.outputs?.(),

  jobs: async (id: number) => (await loaded.get(id)!.jobs?.()) ?? { jobs: [] },

  whyNotReplayed: (id: number) => loaded.get(id)!.whyNotReplayed?.(),

  async release(id: number): Promise<void> {
    await loaded.get(id)!.dispose?.();
    loaded.delete(id);
  },

  openModel,

  firstResult: (name: EngineName, task: Task, threads: number) =>
    firstResult(name, workloadOf(task), threads),

  async exactOutputs(task: Task) {
    const workload = workloadOf(task);
    if (workload.kind !== 'op' || !workload.exact) throw new Error('it has no float64 form');
    const [values] = await inputValues(workload);
    return [workload.exact(values)];
  },
};

export type WorkerApi = typeof api;

// In an iframe it has a port: see in-frame.ts.
expose(api, (globalThis as { port?: MessagePort }).port);
