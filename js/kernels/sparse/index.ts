/** Kernels on sparse tensors. The messages that come from `backend_util` are fixed by tfjs's specs. */
import { backend_util, type SparseToDenseAttrs } from '@tensorflow/tfjs-core';
import { allocate, elementsOf, runNow } from '../../backend/compute';
import { refuse } from '../../backend/errors';
import type { Inputs, KernelTable } from '../../backend/kernel';
import { explain, ints, native } from '../../backend/native';
import { expectDType, expectRank, expectShape, reshaped, type Value } from '../../backend/value';
import { broadcastTo } from '../movement/rearrange';
import { moving } from '../movement/strings';
import { flatIndices, integersIn } from '../scatter/indices';
import { replaceRows } from '../scatter/scatter';
import { sparseReshape } from './reshape';
import { sparseSegmentKernel } from './segment';

function toDense(indices: Value, values: Value, background: Value, shape: number[]): Value {
  const [count = 1, rank = 1] = indices.shape;
  if (indices.shape.length > 2 || rank !== shape.length) {
    refuse(
      `indices of shape [${indices.shape.join()}] do not suit a tensor of shape [${shape.join()}]`,
    );
  }
  if (values.shape.length > 0) expectShape(values, 'sparseValues', [count]);
  const base = broadcastTo(reshaped(background, []), shape);
  return replaceRows(base, rank, flatIndices(indices, count, shape), values);
}

function rowError(entry: number, row: number, rows: number): Error {
  return new Error(
    row < 0
      ? backend_util.getSparseFillEmptyRowsNegativeIndexErrorMessage(entry, row)
      : backend_util.getSparseFillEmptyRowsOutOfRangeIndexErrorMessage(entry, row, rows),
  );
}

function fillEmptyRows(
  indices: Value,
  values: Value,
  background: Value,
  denseShape: number[],
): Value[] {
  expectDType(indices, 'indices', 'int32');
  expectRank(indices, 'indices', 2);
  expectRank(background, 'defaultValue', 0);
  const [count, rank] = indices.shape;
  expectShape(values, 'values', [count]);
  const [rows] = denseShape;
  if (rank === 0 || !(rows >= 0)) {
    refuse(
      `indices of shape [${count},${rank}] in a dense shape of [${denseShape.join()}] have no rows`,
    );
  }
  if (rows === 0 && count > 0)
    throw new Error(backend_util.getSparseFillEmptyRowsIndicesDenseShapeMismatch(count));

  const fields = [count, rank, rows];
  const starts = allocate([rows + 1], 'int32');
  const isEmpty = allocate([rows], 'bool');
  runNow([indices, starts, isEmpty], (at) =>
    explain(native.planFilledRows(at[0], ints(fields), at[1], at[2]), (entry, row) =>
      rowError(entry, row, rows),
    ),
  );
  const total = elementsOf(starts)[rows];
  const filled = allocate([total, rank], 'int32');
  const places = allocate([count], 'int32');
  runNow([indices, starts, isEmpty, filled, places], (at) =>
    native.fillEmptyRows(at[0], ints(fields), at[1], at[2], at[3], at[4]),
  );
  return [
    filled,
    replaceRows(broadcastTo(background, [total]), 1, places, values),
    isEmpty,
    places,
  ];
}

export const sparseKernels: KernelTable = {
  SparseToDense: (
    {
      sparseIndices,
      sparseValues,
      defaultValue,
    }: Inputs<'sparseIndices' | 'sparseValues' | 'defaultValue'>,
    { outputShape }: SparseToDenseAttrs,
  ) =>
    moving([sparseValues, defaultValue], ([values, background]) =>
      toDense(sparseIndices, values, background, outputShape),
    ),

  SparseFillEmptyRows({
    indices,
    values,
    denseShape,
    defaultValue,
  }: Inputs<'indices' | 'values' | 'denseShape' | 'defaultValue'>) {
    const shape = integersIn(denseShape, 'denseShape');
    return moving(
      [values, defaultValue],
      ([data, background]) => fillEmptyRows(indices, data, background, shape),
      1,
    );
  },

  SparseReshape: sparseReshape,
  SparseSegmentMean: sparseSegmentKernel(true),
  SparseSegmentSum: sparseSegmentKernel(false),
};
