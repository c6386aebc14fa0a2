// A yardstick: the time that a workload's FLOPs would take if a core did nothing but multiply-add.
import type { Workload } from '../workloads/workload.ts';
import { join, sized, utf8, varint, type Bytes } from './bytes.ts';
import { timed, type Engine, type Prepared } from './engine.ts';

/** Enough independent chains to hide the latency, and few enough for x86's 16 registers. */
const CHAINS = 12;
const UNROLL = 4;
const FLOPS_PER_PASS = CHAINS * UNROLL * 4 * 2;
/** About a millisecond: an engine only swaps in optimised code between calls. */
const PASSES = 100_000;

const simd = (opcode: number): Bytes => [0xfd, varint(opcode)];
const get = (local: number): Bytes => [0x20, local];
const set = (local: number): Bytes => [0x21, local];
const constant = (value: number): Bytes => [0x41, value];
const vectorAt = (opcode: number, slot: number): Bytes => [simd(opcode), 4, varint(16 * slot)];
const [LOAD, STORE, ADD, MUL, RELAXED_MADD] = [0x00, 0x0b, 0xe4, 0xe6, 0x105];
const [I32, V128, LOOP, TEE, SUB, BRANCH_IF, END] = [0x7f, 0x7b, 0x03, 0x22, 0x6b, 0x0d, 0x0b];

/** `spin(passes)` repeats x = x * a + b on each chain. Vectors come from memory and go back. */
function assemble(relaxed: boolean): Uint8Array<ArrayBuffer> {
  const chains = Array.from({ length: CHAINS }, (_, i) => i + 1);
  const [passes, a, b] = [0, CHAINS + 1, CHAINS + 2];
  const multiplyAdd = relaxed
    ? [get(a), get(b), simd(RELAXED_MADD)]
    : [get(a), simd(MUL), get(b), simd(ADD)];
  const body = [
    [1, CHAINS + 2, V128],
    [...chains, a, b].map((local) => [constant(0), vectorAt(LOAD, local), set(local)]),
    [LOOP, 0x40],
    Array(UNROLL).fill(chains.map((x) => [get(x), multiplyAdd, set(x)])),
    [get(passes), constant(1), SUB, TEE, passes, BRANCH_IF, 0, END],
    chains.map((x) => [constant(0), get(x), vectorAt(STORE, x)]),
    END,
  ];
  return join(
    [utf8('\0asm'), 1, 0, 0, 0],
    [1, sized(1, 0x60, 1, I32, 0)], // types
    [3, sized(1, 0)], // functions
    [5, sized(1, 0, 1)], // memory
    [7, sized(1, sized(utf8('spin')), 0, 0)], // exports
    [10, sized(1, sized(body))], // code
  );
}

export async function start(): Promise<Engine> {
  const relaxed = WebAssembly.validate(assemble(true));
  const { instance } = await WebAssembly.instantiate(assemble(relaxed));
  const spin = instance.exports.spin as (passes: number) => void;

  async function prepare({ flops }: Workload): Promise<Prepared> {
    if (!flops) throw new Error('the FLOPs are not known');
    return {
      run: async () => ((await timed(() => spin(PASSES))) * flops) / (PASSES * FLOPS_PER_PASS),
    };
  }
  return { description: relaxed ? 'relaxed_madd' : 'mul and add', prepare };
}
