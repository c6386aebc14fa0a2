/**
 * Ragged kernels, on the implementations that tfjs's own backends share. Those move only the
 * positions of the values, which are then gathered: so every dtype works.
 */
import { raggedGatherImpl } from '@tensorflow/tfjs-backend-cpu/dist/kernels/RaggedGather_impl.js';
import { raggedRangeImpl } from '@tensorflow/tfjs-backend-cpu/dist/kernels/RaggedRange_impl.js';
import { raggedTensorToTensorImpl } from '@tensorflow/tfjs-backend-cpu/dist/kernels/RaggedTensorToTensor_impl.js';
import { backend_util, type RaggedTensorToTensorAttrs } from '@tensorflow/tfjs-core';
import { elementsOf, fromElements, type NumericArray } from '../../backend/compute';
import type { Inputs, KernelTable } from '../../backend/kernel';
import { expectDType, reshaped, type Value } from '../../backend/value';
import { concat } from '../movement/join';
import { broadcastTo } from '../movement/rearrange';
import { moving, movingOne } from '../movement/strings';
import { gather } from '../scatter/gather';
import { integersIn } from '../scatter/indices';

const shapeOf = (x: Value): number[] => [...x.shape];
const positionsTo = (count: number): Int32Array => new Int32Array(count).map((_, i) => i);
const vector = (elements: NumericArray): Value =>
  fromElements([elements.length], 'int32', elements);

/** A copy, since reading the next input may move the heap. */
function copyOf(x: Value): NumericArray {
  expectDType(x, 'an index or a bound', 'int32', 'float32');
  return elementsOf(x).slice();
}

function raggedGather(
  inputs: Inputs<'paramsDenseValues' | 'indices'> & { paramsNestedSplits: Value[] },
): Value[] {
  const { paramsNestedSplits: splits, paramsDenseValues: values, indices } = inputs;
  const [outputSplits, rows] = raggedGatherImpl(
    splits.map(copyOf),
    splits.map(shapeOf),
    positionsTo(values.shape[0] ?? 0),
    values.shape.slice(0, 1),
    'int32',
    copyOf(indices),
    shapeOf(indices),
    0,
  );
  return [...outputSplits.map(vector), movingOne(values, (x) => gather(x, vector(rows), 0))];
}

function raggedRange({ starts, limits, deltas }: Inputs<'starts' | 'limits' | 'deltas'>): Value[] {
  const [splits, values] = raggedRangeImpl(
    copyOf(starts),
    shapeOf(starts),
    starts.dtype,
    copyOf(limits),
    shapeOf(limits),
    copyOf(deltas),
    shapeOf(deltas),
  );
  return [vector(splits), fromElements([values.length], starts.dtype, values)];
}

function raggedToDense(
  inputs: Inputs<'shape' | 'values' | 'defaultValue'> & { rowPartitionTensors: Value[] },
  { rowPartitionTypes }: RaggedTensorToTensorAttrs,
): Value {
  const { shape, values, defaultValue, rowPartitionTensors: partitions } = inputs;
  backend_util.validateDefaultValueShape(shapeOf(defaultValue), shapeOf(values));
  const [count = 0, ...inner] = values.shape;
  const raggedRank = backend_util.getRaggedRank(
    backend_util.getRowPartitionTypesHelper(rowPartitionTypes),
  );
  // The scalar -1 leaves every length open.
  const isOpen = shape.shape.length === 0 && elementsOf(shape)[0] === -1;
  const asked = isOpen
    ? new Array<number>(raggedRank + values.shape.length).fill(-1)
    : integersIn(shape, 'shape');
  backend_util.combineRaggedTensorToTensorShapes(raggedRank, asked, shapeOf(values));
  // The default is one more row, after those of the values.
  const [outer, rows] = raggedTensorToTensorImpl(
    Int32Array.from(asked.slice(0, raggedRank + 1)),
    [raggedRank + 1],
    positionsTo(count),
    [count],
    'int32',
    Int32Array.of(count),
    [],
    partitions.map(copyOf),
    partitions.map(shapeOf),
    rowPartitionTypes,
  );
  return moving([values, defaultValue], ([data, background]) => {
    const table = concat([data, broadcastTo(background, [1, ...inner])], 0);
    return gather(table, reshaped(vector(rows), outer), 0);
  });
}

export const raggedKernels: KernelTable = {
  RaggedGather: raggedGather,
  RaggedRange: raggedRange,
  RaggedTensorToTensor: raggedToDense,
};
