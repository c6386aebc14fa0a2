/** The C++ functions, and the way to hand them lists and to read their status. */
import type { Instance, Native } from '../loader/instance';
import { OutOfMemoryError, refuse } from './errors';

/** The values of `Status` in cc/runtime/status.h. */
export const Status = { ok: 0, outOfMemory: 1, badValue: 2 } as const;

/** Holds the lists of any ordinary call; a longer list gets a block of its own. */
const ARENA_WORDS = 4096;

export let native: Native;
export let memory: WebAssembly.Memory;

let arena = new Int32Array();
let arenaAddress = 0;
let arenaUsed = 0;
const spilledLists: number[] = [];

/** Makes a loaded instance the one that all kernels use. */
export function attach(instance: Instance): void {
  if (native === instance.native) return;
  ({ native, memory } = instance);
  arenaAddress = native.allocate(ARENA_WORDS * 4);
  arena = new Int32Array();
}

export function outOfMemory(): OutOfMemoryError {
  return new OutOfMemoryError(native.bytesRefused(), native.bytesInUse());
}

/** Copies a list of int32 into the heap, where it lasts until the next `check`. */
export function ints(list: readonly number[]): number {
  const words = list.length + 1;
  if (arenaUsed + words > ARENA_WORDS) return spill(list);
  // Growing an unshared memory detaches its views.
  if (arena.length === 0) arena = new Int32Array(memory.buffer, arenaAddress, ARENA_WORDS);
  const start = arenaUsed + 1;
  arena[arenaUsed] = list.length;
  for (let i = 0; i < list.length; i++) arena[start + i] = list[i];
  arenaUsed += words;
  return arenaAddress + start * 4;
}

function spill(list: readonly number[]): number {
  const address = native.allocate((list.length + 1) * 4);
  if (address === 0) throw outOfMemory();
  spilledLists.push(address);
  const words = new Int32Array(memory.buffer, address, list.length + 1);
  words[0] = list.length;
  words.set(list, 1);
  return address + 4;
}

const floatWord = new Float32Array(1);
const floatWordBits = new Int32Array(floatWord.buffer);

/** The int32 that stands for a float32 in a list. */
export function floatBits(value: number): number {
  floatWord[0] = value;
  return floatWordBits[0];
}

/** Ends a native call: drops its lists, and throws unless it succeeded. */
export function check(status: number): void {
  arenaUsed = 0;
  if (spilledLists.length > 0) spilledLists.splice(0).forEach((list) => native.release(list));
  if (status === Status.outOfMemory) throw outOfMemory();
  if (status !== Status.ok) refuse(`the data holds the bad value ${native.faultDetail(0)}`);
}

/** Passes a status on, but throws `describe`'s error for the details of C++'s `badValue(...)`. */
export function explain(
  status: number,
  describe: (first: number, second: number, third: number) => Error,
): number {
  if (status !== Status.badValue) return status;
  check(Status.ok);
  throw describe(native.faultDetail(0), native.faultDetail(1), native.faultDetail(2));
}
