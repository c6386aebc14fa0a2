/** SparseReshape: the same entries, indexed in another dense shape. */
import { backend_util } from '@tensorflow/tfjs-core';
import { allocate, fromElements, runNow } from '../../backend/compute';
import { refuse } from '../../backend/errors';
import type { Inputs } from '../../backend/kernel';
import { explain, ints, native } from '../../backend/native';
import { expectDType, expectShape, sizeOf, type Value } from '../../backend/value';
import { integersIn, outsideError } from '../scatter/indices';

/** `target` with its -1, if any, replaced so that it holds as many elements as `from`. */
function resolved(from: number[], target: number[]): number[] {
  const open = target.indexOf(-1);
  const shape = target.map((length, axis) => {
    if (length >= 0 || axis === open) return Math.abs(length);
    throw new Error(
      length === -1
        ? backend_util.getSparseReshapeMultipleNegativeOneOutputDimErrorMessage(open, axis)
        : backend_util.getSparseReshapeNegativeOutputDimErrorMessage(axis, length),
    );
  });
  const size = sizeOf(from);
  const known = sizeOf(shape);
  if (open < 0) {
    if (known !== size)
      throw new Error(backend_util.getSparseReshapeInputOutputMismatchErrorMessage(from, shape));
    return shape;
  }
  if (known === 0)
    throw new Error(backend_util.getSparseReshapeEmptyTensorZeroOutputDimErrorMessage());
  if (size % known !== 0)
    throw new Error(backend_util.getSparseReshapeInputOutputMultipleErrorMessage(from, shape));
  shape[open] = size / known;
  if (shape[open] >= 2 ** 31) refuse(`a length of ${shape[open]} does not fit in int32`);
  return shape;
}

export function sparseReshape({
  inputIndices,
  inputShape,
  newShape,
}: Inputs<'inputIndices' | 'inputShape' | 'newShape'>): Value[] {
  const from = integersIn(inputShape, 'inputShape');
  if (from.some((length) => length < 0) || !Number.isSafeInteger(sizeOf(from))) {
    refuse(`[${from.join()}] is not a shape of fewer than 2^53 elements`);
  }
  const to = resolved(from, integersIn(newShape, 'newShape'));
  const [count] = inputIndices.shape;
  expectDType(inputIndices, 'inputIndices', 'int32');
  expectShape(inputIndices, 'inputIndices', [count, from.length]);
  const indices = allocate([count, to.length], 'int32');
  runNow([inputIndices, indices], ([tuples, out]) =>
    explain(native.sparseReshape(tuples, count, ints(from), ints(to), out), (entry) =>
      outsideError(inputIndices, entry, from),
    ),
  );
  return [indices, fromElements([to.length], 'int32', to)];
}
