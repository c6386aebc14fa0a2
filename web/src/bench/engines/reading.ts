// A yardstick: the time that a decoder's token would take if it did nothing but read its weights.
import type { Workload } from '../workloads/workload.ts';
import {
  BRANCH_IF,
  constant,
  END,
  get,
  LOAD,
  LOOP,
  moduleOf,
  set,
  simd,
  STORE,
  TEE,
  vectorAt,
} from './assembly.ts';
import { timed, type Engine, type EngineOptions, type Prepared } from './engine.ts';

/** How many places are read side by side. CPUs differ in what they like, so the fastest is taken. */
const STREAMS = [1, 2, 4, 8, 12];
const TRIALS = 4;
/** The vectors of a cache line. */
const LINE = 4;
const PAGE_BYTES = 65536;
const [ADD, BELOW, XOR] = [0x6a, 0x49, 0x51];

/** `run(bytes)` reads so many bytes of each stream. The streams begin `stride` bytes apart. */
function assemble(streams: number, stride: number): Uint8Array<ArrayBuffer> {
  const [bytes, at] = [0, streams + 1];
  const sums = Array.from({ length: streams }, (_, i) => i + 1);
  const line = (sum: number, stream: number) => [
    get(sum),
    Array.from({ length: LINE }, (_, i) => [
      [get(at), vectorAt(LOAD, (stream * stride) / 16 + i)],
      simd(XOR),
    ]),
    set(sum),
  ];
  return moduleOf(streams, [
    [LOOP, 0x40, sums.map(line)],
    [get(at), constant(16 * LINE), ADD, TEE, at, get(bytes), BELOW, BRANCH_IF, 0, END],
    sums.map((sum) => [constant(0), get(sum), vectorAt(STORE, sum)]),
  ]);
}

/** Gives a function that reads `bytes` of a memory of its own. */
async function readerOf(bytes: number, streams: number): Promise<() => void> {
  // An odd number of lines, so that the streams do not compete for one set of a cache.
  const stride = 16 * LINE * (Math.floor(bytes / streams / (16 * LINE)) | 1);
  const { instance } = await WebAssembly.instantiate(assemble(streams, stride));
  const { run, memory } = instance.exports as {
    run(bytes: number): void;
    memory: WebAssembly.Memory;
  };
  memory.grow(Math.ceil(bytes / PAGE_BYTES));
  // Pages that were never written would all be one page of zeros.
  new Uint8Array(memory.buffer).fill(1);
  return () => run(stride);
}

/** One copy of it runs on each thread, and reads that thread's share. */
export async function start({ threads }: EngineOptions): Promise<Engine> {
  async function prepare(workload: Workload): Promise<Prepared> {
    if (workload.kind !== 'decoder') throw new Error('it is no decoder');
    let best = { ms: Infinity, read: () => {} };
    for (const streams of STREAMS) {
      const read = await readerOf(workload.file.weightBytes / threads, streams);
      for (let trial = 0; trial < TRIALS; trial++) {
        const ms = await timed(read);
        if (ms < best.ms) best = { ms, read };
      }
    }
    return { run: async () => threads * (await timed(best.read)) };
  }
  return { description: 'SIMD loads', prepare };
}
