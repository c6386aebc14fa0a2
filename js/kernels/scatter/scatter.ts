/** Writing and adding rows of numeric values at indices. */
import { compute, computeWork } from '../../backend/compute';
import { refuse } from '../../backend/errors';
import { ints, native } from '../../backend/native';
import {
  checkedSize,
  expectDType,
  expectShape,
  sameShape,
  sizeOf,
  type Shape,
  type Value,
} from '../../backend/value';
import { cast } from '../elementwise/elementwise';
import { elementBytes } from '../movement/strided';
import { splitAt } from '../reduce/axes';
import { flatIndices } from './indices';

/**
 * `base` with the rows at the checked `positions` replaced; a row is all that lies inside its first
 * `depth` axes. `updates` has a row for each position, or one for all.
 */
export function replaceRows(base: Value, depth: number, positions: Value, updates: Value): Value {
  expectDType(updates, 'the new values', base.dtype);
  const [, rows, width] = splitAt(base.shape, 0, depth);
  const rowBytes = width * elementBytes(base);
  const fields = [rows, positions.size, rowBytes, updates.size === width ? 0 : rowBytes];
  return computeWork(base.shape, base.dtype, {
    inputs: [base, positions, updates],
    run: (out, inputs) => native.scatter(inputs[0], inputs[1], inputs[2], ints(fields), out),
    overwritable: [0],
  });
}

/** The fields of `SegmentShape` in cc/kernels/scatter/segment_sum.h, for data that is not bool. */
export function segmentFields(
  { dtype }: Value,
  count: number,
  segments: number,
  width: number,
): number[] {
  return [count, segments, (dtype === 'complex64' ? 2 : 1) * width, Number(dtype !== 'int32')];
}

/** `x` in a dtype that can be added up. */
export function summable(x: Value): Value {
  expectDType(x, 'the data', 'float32', 'int32', 'bool', 'complex64');
  return x.dtype === 'bool' ? cast(x, 'int32') : x;
}

function sumRows(data: Value, ids: Value, shape: Shape, depth: number): Value {
  const x = summable(data);
  const [, segments, width] = splitAt(shape, 0, depth);
  const fields = segmentFields(x, ids.size, segments, width);
  return compute(shape, x.dtype, [x, ids], (out, inputs) =>
    native.unsortedSegmentSum(inputs[0], inputs[1], ints(fields), out),
  );
}

export function unsortedSegmentSum(x: Value, ids: Value, segments: number): Value {
  expectDType(ids, 'segmentIds', 'int32');
  if (!sameShape(ids.shape, x.shape.slice(0, ids.shape.length))) {
    refuse(
      `the shape [${x.shape.join()}] must begin with that of segmentIds, [${ids.shape.join()}]`,
    );
  }
  return sumRows(x, ids, [segments, ...x.shape.slice(ids.shape.length)], 1);
}

/** How many axes of `shape` the indices span, and the rows that they name. A vector holds 1-tuples. */
function targetsOf(
  indices: Value,
  updates: Value,
  shape: Shape,
): [depth: number, positions: Value] {
  const rank = indices.shape.length;
  const depth = rank > 1 ? indices.shape[rank - 1] : 1;
  if (rank === 0 || depth > shape.length) {
    refuse(
      `indices of shape [${indices.shape.join()}] do not suit a tensor of shape [${shape.join()}]`,
    );
  }
  const outer = rank > 1 ? indices.shape.slice(0, -1) : indices.shape;
  expectShape(updates, 'updates', outer.concat(shape.slice(depth)));
  return [depth, flatIndices(indices, sizeOf(outer), shape.slice(0, depth))];
}

/** Updates of one place add up; bools combine by "or". */
export function scatterNd(indices: Value, updates: Value, shape: Shape): Value {
  checkedSize(shape, updates.dtype);
  const [depth, positions] = targetsOf(indices, updates, shape);
  return cast(sumRows(updates, positions, [...shape], depth), updates.dtype);
}

/** Of several updates of one place, the last wins. */
export function scatterUpdate(base: Value, indices: Value, updates: Value): Value {
  return replaceRows(base, ...targetsOf(indices, updates, base.shape), updates);
}
