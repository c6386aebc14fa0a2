/** Kernels that move or add up elements at places that an index tensor gives. */
import type * as tf from '@tensorflow/tfjs-core';
import { compute } from '../../backend/compute';
import { refuse } from '../../backend/errors';
import type { Inputs, KernelTable } from '../../backend/kernel';
import { ints, native } from '../../backend/native';
import { BYTES_PER_ELEMENT, expectDType, reshaped, type Value } from '../../backend/value';
import { expectNumber } from '../generate/fill';
import { fillPattern } from '../movement/pad';
import { moving, movingOne } from '../movement/strings';
import { gather, gatherNd } from './gather';
import { expectIndices } from './indices';
import { scatterNd, scatterUpdate, summable, unsortedSegmentSum } from './scatter';

const MAX_INT32 = 2 ** 31 - 1;

function oneHot(
  { indices }: Inputs<'indices'>,
  { depth, onValue = 1, offValue = 0, dtype = 'int32' }: tf.OneHotAttrs,
): Value {
  expectDType(indices, 'indices', 'int32');
  if (dtype === 'string') refuse('dtype must be numeric, not string');
  const fields = [indices.size, depth, BYTES_PER_ELEMENT[dtype]].concat(
    fillPattern(dtype, expectNumber(onValue, 'onValue')),
    fillPattern(dtype, expectNumber(offValue, 'offValue')),
  );
  return compute([...indices.shape, depth], dtype, [indices], (out, [from]) =>
    native.oneHot(from, ints(fields), out),
  );
}

/** A histogram of a vector, or of each row of a matrix. */
function bincount(x: Value, givenWeights: Value, bins: number, isBinary: boolean): Value {
  expectDType(givenWeights, 'weights', 'float32', 'int32', 'bool');
  const weights = summable(givenWeights);
  if (x.shape.length > 2 || (weights.size !== 0 && weights.size !== x.size)) {
    refuse(
      `cannot count x of shape [${x.shape.join()}] with weights of shape [${weights.shape.join()}]`,
    );
  }
  expectIndices(x, MAX_INT32, (value) => `Input x must be non-negative, but it holds ${value}`);
  const batches = x.shape.length === 2 ? x.shape[0] : 1;
  const fields = [
    batches,
    x.size / batches,
    bins,
    Number(weights.dtype === 'float32'),
    Number(isBinary),
  ];
  return compute([...x.shape.slice(0, -1), bins], weights.dtype, [x, weights], (out, [ids, from]) =>
    native.bincount(ids, weights.size === 0 ? 0 : from, ints(fields), out),
  );
}

export const scatterKernels: KernelTable = {
  GatherV2: ({ x, indices }: Inputs<'x' | 'indices'>, { axis, batchDims }: tf.GatherV2Attrs) =>
    movingOne(x, (data) => gather(data, indices, axis ?? 0, batchDims ?? 0)),

  GatherNd: ({ params, indices }: Inputs<'params' | 'indices'>) =>
    movingOne(params, (data) => gatherNd(data, indices)),

  ScatterNd: ({ indices, updates }: Inputs<'indices' | 'updates'>, { shape }: tf.ScatterNdAttrs) =>
    scatterNd(indices, updates, shape),

  TensorScatterUpdate: ({ tensor, indices, updates }: Inputs<'tensor' | 'indices' | 'updates'>) =>
    moving([tensor, updates], ([base, rows]) => scatterUpdate(base, indices, rows)),

  OneHot: oneHot,

  UnsortedSegmentSum: (
    { x, segmentIds }: Inputs<'x' | 'segmentIds'>,
    { numSegments }: tf.UnsortedSegmentSumAttrs,
  ) => unsortedSegmentSum(x, segmentIds, numSegments),

  Bincount: ({ x, weights }: Inputs<'x' | 'weights'>, { size }: tf.BincountAttrs) =>
    bincount(reshaped(x, [x.size]), weights, size, false),

  DenseBincount: (
    { x, weights }: Inputs<'x' | 'weights'>,
    { size, binaryOutput }: tf.DenseBincountAttrs,
  ) => bincount(x, weights, size, Boolean(binaryOutput)),
};
