/** What an op sees of the engine: the way to make values, and to read them. */
import type { KernelName } from '../loader/instance';
import type { NumericArray } from './elements';
import type { Scalar } from './int64';
import type { Attributes, Op } from './operations';
import type { Operators } from './operators';
import type { DType, Shape, Value } from './types';

export type Form = readonly [shape: Shape, dtype: DType];

/**
 * All that an op makes is released when its kernel returns or throws, but for the results. So ops
 * call each other freely, and dispose of nothing.
 *
 * A node runs later, or never if it is empty or nobody reads it. So check the arguments first, and
 * give it no array that the caller could still change.
 */
export interface Builder {
  readonly operators: Operators;

  /** A node with one output. Inputs that the kernel can do without are left off the end. */
  compute<Name extends Op>(
    op: Name,
    inputs: readonly Value[],
    attributes: Attributes<Name>,
    shape: Shape,
    dtype: DType,
  ): Value;

  computeAll<Name extends KernelName>(
    kernel: Name,
    inputs: readonly Value[],
    attributes: Attributes<Name>,
    outputs: readonly Form[],
  ): Value[];

  /**
   * A kernel that checks its data. It runs at once, even with no outputs, and throws a
   * BadValueError in the words of `complaint`: see `Node`.
   */
  verify<Name extends KernelName>(
    kernel: Name,
    inputs: readonly Value[],
    attributes: Attributes<Name>,
    outputs: readonly Form[],
    complaint: string,
  ): Value[];

  /**
   * A numeric value with a copy of `elements`, which must not be a view of the heap; or zeros. Only
   * int64 takes bigints, and it takes numbers as `toInt64` does.
   */
  fromElements(shape: Shape, dtype: DType, elements: ArrayLike<Scalar> | null): Value;
  fromStrings(shape: Shape, strings: Uint8Array[]): Value;

  /**
   * A view of a numeric value, complex parts interleaved. Any other call here outdates it. It runs
   * the work that the value needs, and a function that reads its arguments so cannot be replayed.
   */
  elementsOf(x: Value): NumericArray;
  stringsOf(x: Value): Uint8Array[];
}

/** A copy of `elements` outside the heap. */
export function copyOf(elements: NumericArray): NumericArray {
  // Unlike `slice`, the constructor does not zero the memory first.
  return new (elements.constructor as new (from: NumericArray) => NumericArray)(elements);
}
