/** What kernels take and return: a typed, contiguous run of a storage. Values never change. */
import { OutOfMemoryError, refuse } from './errors';
import { native } from './native';
import type { Storage } from './storage';

export type DType = 'float32' | 'int32' | 'bool' | 'complex64' | 'string';
export type Shape = readonly number[];

export const BYTES_PER_ELEMENT: Readonly<Record<DType, number>> = {
  float32: 4,
  int32: 4,
  bool: 1,
  complex64: 8,
  string: 0,
};

/** `kMaxRank` in cc/layout/shape.h. */
export const MAX_RANK = 32;
/** Keeps every offset in a tensor within an int32. */
export const MAX_BYTES = 2 ** 31 - 1;

export interface Value {
  readonly shape: Shape;
  readonly size: number;
  readonly dtype: DType;
  readonly storage: Storage;
  /** Bytes from the start of the storage; not always a multiple of 16. */
  readonly offset: number;
  /** The tfjs data id of these very elements, if they have one. */
  readonly dataId: object | null;
}

export function sizeOf(shape: Shape): number {
  let size = 1;
  for (const length of shape) size *= length;
  return size;
}

export function sameShape(a: Shape, b: Shape): boolean {
  if (a.length !== b.length) return false;
  for (let axis = 0; axis < a.length; axis++) if (a[axis] !== b[axis]) return false;
  return true;
}

/** The number of elements in a tensor that is within the limits. */
export function checkedSize(shape: Shape, dtype: DType): number {
  if (shape.length > MAX_RANK) refuse(`rank ${shape.length} is above the limit of ${MAX_RANK}`);
  let size = 1;
  for (const length of shape) {
    if ((length | 0) !== length || length < 0) refuse(`[${shape.join()}] is not a valid shape`);
    size *= length;
  }
  if (!(dtype in BYTES_PER_ELEMENT)) refuse(`${dtype} is not a dtype`);
  // A string takes the room of a reference.
  const bytes = size * (dtype === 'string' ? 8 : BYTES_PER_ELEMENT[dtype]);
  if (bytes > MAX_BYTES) {
    throw new OutOfMemoryError(
      bytes,
      native.bytesInUse(),
      `A tensor is limited to ${MAX_BYTES} bytes.`,
    );
  }
  return size;
}

/** The same elements in another shape, with no copy. */
export function reshaped(x: Value, shape: Shape): Value {
  const { size, dtype, storage, offset, dataId } = x;
  if (checkedSize(shape, dtype) !== size) {
    refuse(`cannot reshape [${x.shape.join()}] to [${shape.join()}]`);
  }
  return { shape, size, dtype, storage, offset, dataId };
}

/** Numeric elements from element `start` on, with no copy, perhaps read as another dtype. */
export function viewOf(x: Value, start: number, shape: Shape, dtype: DType = x.dtype): Value {
  const offset = x.offset + start * BYTES_PER_ELEMENT[x.dtype];
  return { shape, size: sizeOf(shape), dtype, storage: x.storage, offset, dataId: null };
}

/** Whether `x` is all of its storage. */
export function fillsStorage(x: Value): boolean {
  return x.size * BYTES_PER_ELEMENT[x.dtype] === x.storage.bytes;
}

export function expectDType(x: Value, name: string, ...allowed: DType[]): void {
  if (!allowed.includes(x.dtype)) refuse(`${name} must be ${allowed.join(' or ')}, not ${x.dtype}`);
}

export function expectRank(x: Value, name: string, rank: number): void {
  if (x.shape.length !== rank)
    refuse(`${name} must have rank ${rank}, not shape [${x.shape.join()}]`);
}

export function expectShape(x: Value, name: string, shape: Shape): void {
  if (!sameShape(x.shape, shape)) {
    refuse(`${name} must have shape [${shape.join()}], not [${x.shape.join()}]`);
  }
}
