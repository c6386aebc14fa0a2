// A yardstick: the time that a workload's FLOPs would take if a core did nothing but multiply-add.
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
  SUB,
  TEE,
  vectorAt,
} from './assembly.ts';
import { timed, type Engine, type Prepared } from './engine.ts';

/** Enough independent chains to hide the latency, and few enough for x86's 16 registers. */
const CHAINS = 12;
const UNROLL = 4;
const FLOPS_PER_PASS = CHAINS * UNROLL * 4 * 2;
/** About a millisecond: an engine only swaps in optimised code between calls. */
const PASSES = 100_000;

const [ADD, MUL, RELAXED_MADD] = [0xe4, 0xe6, 0x105];

/** `run(passes)` repeats x = x * a + b on each chain. Vectors come from memory and go back. */
function assemble(relaxed: boolean): Uint8Array<ArrayBuffer> {
  const chains = Array.from({ length: CHAINS }, (_, i) => i + 1);
  const [passes, a, b] = [0, CHAINS + 1, CHAINS + 2];
  const multiplyAdd = relaxed
    ? [get(a), get(b), simd(RELAXED_MADD)]
    : [get(a), simd(MUL), get(b), simd(ADD)];
  return moduleOf(CHAINS + 2, [
    [...chains, a, b].map((local) => [constant(0), vectorAt(LOAD, local), set(local)]),
    [LOOP, 0x40],
    Array(UNROLL).fill(chains.map((x) => [get(x), multiplyAdd, set(x)])),
    [get(passes), constant(1), SUB, TEE, passes, BRANCH_IF, 0, END],
    chains.map((x) => [constant(0), get(x), vectorAt(STORE, x)]),
  ]);
}

export async function start(): Promise<Engine> {
  const relaxed = WebAssembly.validate(assemble(true));
  const { instance } = await WebAssembly.instantiate(assemble(relaxed));
  const spin = instance.exports.run as (passes: number) => void;

  async function prepare({ flops }: Workload): Promise<Prepared> {
    if (!flops) throw new Error('the FLOPs are not known');
    return {
      run: async () => ((await timed(() => spin(PASSES))) * flops) / (PASSES * FLOPS_PER_PASS),
    };
  }
  return { description: relaxed ? 'relaxed_madd' : 'mul and add', prepare };
}
