/** Shapes, limits and views of values. */
import { OutOfMemoryError, refuse } from './errors';
import { Storage, type DType, type Shape, type Value } from './types';

export const BYTES_PER_ELEMENT: Readonly<Record<DType, number>> = {
  float32: 4,
  int64: 8,
  int32: 4,
  uint8: 1,
  bool: 1,
  complex64: 8,
  string: 0,
};

/** A look-up by a varying name is slow, and nearly all tensors are floats. */
const widthOf = (dtype: DType): number => (dtype === 'float32' ? 4 : BYTES_PER_ELEMENT[dtype]);

/** `kMaxRank` in cc/layout/shape.h. */
export const MAX_RANK = 32;
/** Keeps every offset in a tensor within an int32. */
export const MAX_BYTES = 2 ** 31 - 1;

export function sizeOf(shape: Shape): number {
  let size = 1;
  for (let axis = 0; axis < shape.length; axis++) size *= shape[axis];
  return size;
}

export function sameShape(a: Shape, b: Shape): boolean {
  if (a === b) return true;
  if (a.length !== b.length) return false;
  for (let axis = 0; axis < a.length; axis++) if (a[axis] !== b[axis]) return false;
  return true;
}

/** The number of elements in a tensor that is within the limits. */
export function checkedSize(shape: Shape, dtype: DType): number {
  if (shape.length > MAX_RANK) refuse(`rank ${shape.length} is above the limit of ${MAX_RANK}`);
  let size = 1;
  for (let axis = 0; axis < shape.length; axis++) {
    const length = shape[axis];
    if ((length | 0) !== length || length < 0) refuse(`[${shape.join()}] is not a valid shape`);
    size *= length;
  }
  if (!(widthOf(dtype) >= 0)) refuse(`${dtype} is not a dtype`);
  // A string takes the room of a reference.
  const bytes = size * (dtype === 'string' ? 8 : widthOf(dtype));
  if (bytes > MAX_BYTES) {
    throw new OutOfMemoryError(bytes, `A tensor is limited to ${MAX_BYTES} bytes.`);
  }
  return size;
}

/** A value on a storage of its own, which has one reference and no memory yet. */
export function createValue(shape: Shape, dtype: DType): Value {
  const size = checkedSize(shape, dtype);
  const storage = new Storage(size * widthOf(dtype));
  return { shape, size, dtype, storage, offset: 0, dataId: null };
}

const floatWord = new Float32Array(1);
const floatWordBits = new Int32Array(floatWord.buffer);

/** The int32 with the bits of a float32. */
export function floatBits(value: number): number {
  floatWord[0] = value;
  return floatWordBits[0];
}

/** `bytes` that only kernels make sense of, such as packed weights. */
export const createBytes = (bytes: number): Value => createValue([bytes], 'uint8');

/** `x`, with its elements `offset` bytes further into `storage` than they are in its own. */
export function movedTo(x: Value, storage: Storage, offset = 0): Value {
  const { shape, size, dtype } = x;
  return { shape, size, dtype, storage, offset: x.offset + offset, dataId: null };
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

export const bytesOf = ({ size, dtype }: Value): number => size * widthOf(dtype);

/** Whether `x` is all of its storage. */
export function fillsStorage(x: Value): boolean {
  return bytesOf(x) === x.storage.bytes;
}

/** Whether pending work, or work that has begun, is still to write its elements. */
export const isToBeFilled = ({ producer, isBeingFilled }: Storage): boolean =>
  producer !== null || isBeingFilled;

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
