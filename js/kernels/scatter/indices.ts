/** Checks of index tensors. They run at the call, so that the work that trusts them can wait. */
import { allocate, elementsOf, runNow } from '../../backend/compute';
import { KernelError } from '../../backend/errors';
import { explain, ints, native } from '../../backend/native';
import { expectDType, expectRank, type Shape, type Value } from '../../backend/value';

/** A short int32 vector, such as a shape. */
export function integersIn(x: Value, name: string): number[] {
  expectDType(x, name, 'int32');
  expectRank(x, name, 1);
  return Array.from(elementsOf(x));
}

/** Refuses, in the words of `describe`, the first index outside [0, highest]. */
export function expectIndices(
  indices: Value,
  highest: number,
  describe: (index: number) => string,
): void {
  expectDType(indices, 'indices', 'int32');
  runNow([indices], ([address]) =>
    explain(
      native.checkIndices(address, indices.size, highest),
      (_, index) => new KernelError(describe(index)),
    ),
  );
}

/** The error for tuple number `entry` of `tuples`, which lies outside `shape`. */
export function outsideError(tuples: Value, entry: number, shape: Shape): Error {
  const tuple = elementsOf(tuples).subarray(entry * shape.length, (entry + 1) * shape.length);
  return new KernelError(
    `Invalid indices: [${tuple.join()}] does not index into [${shape.join()}]`,
  );
}

/** The row-major positions in `shape` of the `count` index tuples that make up `tuples`. */
export function flatIndices(tuples: Value, count: number, shape: Shape): Value {
  expectDType(tuples, 'indices', 'int32');
  const positions = allocate([count], 'int32');
  runNow([tuples, positions], ([from, out]) =>
    explain(native.flattenIndices(from, count, ints(shape), out), (entry) =>
      outsideError(tuples, entry, shape),
    ),
  );
  return positions;
}
