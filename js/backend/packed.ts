/** Weights in the order that a kernel reads them, kept for as long as the weights live. */
import { native, Status } from './native';
import type { Value } from './value';

export const Layout = { matrices: 0, transposedMatrices: 1, winograd: 2, phases: 3 };

export interface Packing {
  /** A `Layout` and its sizes, which tell this packing from the others of the same elements. */
  readonly key: readonly number[];
  readonly floats: number;
  readonly pack: (from: number, to: number) => void;
}

/**
 * Calls `use` with the packed form of `weights`, which are at `address`, and returns its status.
 * The packed form is kept from the second use on: activations, and weights in training, have one.
 */
export function withPacked(
  { storage, offset }: Value,
  address: number,
  { key, floats, pack }: Packing,
  use: (packed: number) => number,
): number {
  const kept = storage.references > 1 ? storage.derivedAgain(offset, key) : null;
  if (kept && kept.address !== 0) return use(kept.address);
  const packed = native.allocate(floats * 4);
  if (packed === 0) return Status.outOfMemory;
  if (kept) kept.address = packed;
  try {
    pack(address, packed);
    return use(packed);
  } finally {
    if (!kept) native.release(packed);
  }
}

/** The packing of `count` matrices of `depth` x `columns`, or of their transposes. */
export function matrixPacking(
  count: number,
  depth: number,
  columns: number,
  transposed: boolean,
): Packing {
  return {
    key: [transposed ? Layout.transposedMatrices : Layout.matrices, count, depth, columns],
    floats: count * depth * native.packedWidth(columns) + 1,
    pack: (from, to) => native.packMatrices(from, count, depth, columns, transposed, to),
  };
}
