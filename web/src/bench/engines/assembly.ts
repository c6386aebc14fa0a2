// Just enough of WebAssembly's binary format for the yardsticks' loops.
import { join, sized, utf8, varint, type Bytes } from './bytes.ts';

export const [LOOP, TEE, SUB, BRANCH_IF, END] = [0x03, 0x22, 0x6b, 0x0d, 0x0b];
export const [LOAD, STORE] = [0x00, 0x0b];
const [I32, V128] = [0x7f, 0x7b];

export const simd = (opcode: number): Bytes => [0xfd, varint(opcode)];
export const get = (local: number): Bytes => [0x20, local];
export const set = (local: number): Bytes => [0x21, local];
/** From 0 to 127. The second byte keeps it positive. */
export const constant = (value: number): Bytes => [0x41, value | 128, 0];
/** A load or a store, so many vectors after the address on the stack. */
export const vectorAt = (opcode: number, slot: number): Bytes => [
  simd(opcode),
  4,
  varint(16 * slot),
];

/**
 * A module that exports `memory` and `run`. Its locals are an integer parameter, so many vectors, and
 * one more integer.
 */
export const moduleOf = (vectors: number, code: Bytes): Uint8Array<ArrayBuffer> =>
  join(
    [utf8('\0asm'), 1, 0, 0, 0],
    [1, sized(1, 0x60, 1, I32, 0)], // types
    [3, sized(1, 0)], // functions
    [5, sized(1, 0, 1)], // memory
    [7, sized(2, sized(utf8('run')), 0, 0, sized(utf8('memory')), 2, 0)], // exports
    [10, sized(1, sized(2, vectors, V128, 1, I32, code, END))], // code
  );
