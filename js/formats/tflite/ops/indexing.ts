/** Ops that read or write at indices. */
import { refuse } from '../../../graph/errors';
import type { Shape, Value } from '../../../graph/types';
import { expectDType, expectRank, expectShape, reshaped, sizeOf } from '../../../graph/value';
import { outerDType } from '../../../model/quantization';
import { checkedAxis } from '../../../ops/common/axes';
import { cast, saturatingCast } from '../../../ops/common/elementwise';
import { fill } from '../../../ops/common/fill';
import { MAX_INT32, MIN_INT32 } from '../../../ops/common/indices';
import { positionsAlong } from '../../../ops/common/positions';
import { broadcastTo, slice } from '../../../ops/common/rearrange';
import { reduce, type ReductionName } from '../../../ops/common/reduce';
import { replaceRows } from '../../../ops/common/rows';
import { stridesOf } from '../../../ops/common/strided';
import { select } from '../../../ops/elementwise/compound';
import * as gathering from '../../../ops/indexing/gather';
import { nonZero } from '../../../ops/indexing/non-zero';
import { reversedSequences } from '../../../ops/indexing/reverse-sequences';
import * as scattering from '../../../ops/indexing/scatter';
import { searchSorted } from '../../../ops/sort/search';
import { topK } from '../../../ops/sort/top-k';
import { unique as uniqueValues } from '../../../ops/sort/unique';
import {
  BucketizeOptions,
  GatherOptions,
  OneHotOptions,
  ReverseSequenceOptions,
} from '../schema/options';
import { optionsOf, type Call, type Op } from './call';
import { lookedUp } from './quantized';
import { moving } from './unscaled';

const gatherAlong = moving((call) => {
  const { axis, batch_dims } = optionsOf(call, GatherOptions);
  return gathering.gather(call.graph, call.input(0), call.input(1), axis, batch_dims);
});
export const gather: Op = (call) => {
  const { axis, batch_dims } = optionsOf(call, GatherOptions);
  const picksRows = axis === 0 && batch_dims === 0;
  return (picksRows && lookedUp(call, 0, call.input(1))) || gatherAlong(call);
};

export const gatherNd: Op = (call) => gathering.gatherNd(call.graph, call.input(0), call.input(1));

const rowsAt: Op = (call) => gathering.gather(call.graph, call.input(1), call.input(0), 0);
/** A float output gets the real values of a quantised table. */
export const embeddingLookup: Op = (call) =>
  lookedUp(call, 1, call.input(0)) ??
  (outerDType(call.output) === 'float32' ? rowsAt : moving(rowsAt))(call);

/** A vector of indices is one tuple. */
export const scatterNd: Op = (call) => {
  const [indices, updates] = [call.input(0), call.input(1)].map((x) =>
    reshaped(x, [1, ...x.shape]),
  );
  return scattering.scatterNd(call.graph, indices, updates, call.integers(2));
};

export const sparseToDense: Op = (call) => {
  const { graph } = call;
  const given = call.input(0);
  const indices = given.shape.length < 2 ? reshaped(given, [given.size, 1]) : given;
  const base = broadcastTo(graph, reshaped(call.input(3), []), call.integers(1));
  return scattering.scatterUpdate(
    graph,
    base,
    indices,
    broadcastTo(graph, call.input(2), [indices.shape[0]]),
  );
};

export const oneHot: Op = (call) => {
  const indices = call.input(0);
  const axis = checkedAxis(optionsOf(call, OneHotOptions).axis, indices.shape.length + 1);
  const withAxis = (length: number): Shape => [
    ...indices.shape.slice(0, axis),
    length,
    ...indices.shape.slice(axis),
  ];
  const positions = positionsAlong(call.graph, withAxis(call.integer(1)), axis);
  const isHot = call.apply('Equal', reshaped(indices, withAxis(1)), positions);
  return select(call.graph, isHot, reshaped(call.input(2), []), reshaped(call.input(3), []));
};

export const segmentSum: Op = (call) => {
  const ids = call.input(1);
  expectDType(ids, 'the ids', 'int32');
  const last = Number(call.graph.elementsOf(ids)[ids.size - 1] ?? -1);
  return scattering.unsortedSegmentSum(call.graph, call.input(0), ids, last + 1);
};

export const unsortedSegmentSum: Op = (call) =>
  scattering.unsortedSegmentSum(call.graph, call.input(0), call.input(1), call.integer(2));

const FLOAT_MAX = 3.4028234663852886e38;

/** It masks the data once for each segment, so it needs memory for that many copies of the data. */
export const unsortedSegments =
  (name: ReductionName): Op =>
  (call) => {
    const { graph } = call;
    const [x, ids, count] = [call.input(0), call.input(1), call.integer(2)];
    const inner = x.shape.slice(ids.shape.length);
    const [lowest, highest] =
      x.dtype === 'int32' ? [MIN_INT32, MAX_INT32] : [-FLOAT_MAX, FLOAT_MAX];
    const neutral = graph.fromElements([], x.dtype, [
      name === 'Prod' ? 1 : name === 'Max' ? lowest : highest,
    ]);
    const isMember = call.apply(
      'Equal',
      positionsAlong(call.graph, [count, 1, 1], 0),
      reshaped(ids, [ids.size, 1]),
    );
    const masked = select(graph, isMember, reshaped(x, [ids.size, sizeOf(inner)]), neutral);
    return reshaped(reduce(graph, name, masked, [1]), [count, ...inner]);
  };

/** The start is moved as far as the update needs to fit. */
export const dynamicUpdateSlice: Op = (call) => {
  const { graph } = call;
  const [x, update, starts] = [0, 1, 2].map((index) => call.input(index));
  expectRank(update, 'the update', x.shape.length);
  expectShape(starts, 'the start', [x.shape.length]);
  const rooms = x.shape.map((length, axis) => length - update.shape[axis]);
  if (rooms.some((room) => room < 0))
    refuse(`[${update.shape.join()}] does not fit in [${x.shape.join()}]`);
  // The axes after these are written whole, as rows.
  const depth = rooms.reduce((count, room, axis) => (room > 0 ? axis + 1 : count), 0);
  const outer = update.shape.slice(0, depth);
  const positions = stridesOf(x.shape.slice(0, depth)).reduce(
    (sum, stride, axis) => {
      let along = positionsAlong(graph, outer, axis);
      if (rooms[axis] > 0) {
        const start = saturatingCast(graph, slice(graph, starts, [axis], [1]), 'int32');
        along = call.apply('Add', along, call.clip(start, 0, rooms[axis]));
      }
      return call.apply('Add', sum, call.apply('Multiply', along, stride));
    },
    fill(graph, [], 'int32', 0),
  );
  return update.size > 0 ? replaceRows(graph, x, depth, positions, update) : x;
};

export const reverseSequence: Op = (call) => {
  const { seq_dim, batch_dim } = optionsOf(call, ReverseSequenceOptions);
  return reversedSequences(call.graph, call.input(0), call.input(1), seq_dim, batch_dim);
};

function withDiagonal(call: Call, diagonal: Value, others: Value, matrix: Shape): Value {
  const [rows, columns] = matrix;
  if (matrix.length !== 2 || diagonal.shape[diagonal.shape.length - 1] !== Math.min(rows, columns))
    refuse(`a diagonal of [${diagonal.shape.join()}] does not suit [${matrix.join()}]`);
  const isDiagonal = call.apply(
    'Equal',
    positionsAlong(call.graph, matrix, 0),
    positionsAlong(call.graph, matrix, 1),
  );
  const line = reshaped(diagonal, [
    ...diagonal.shape.slice(0, -1),
    ...(rows <= columns ? [rows, 1] : [1, columns]),
  ]);
  return select(call.graph, isDiagonal, line, others);
}

export const matrixDiag: Op = (call) => {
  const x = call.input(0);
  const side = x.shape.slice(-1);
  return withDiagonal(call, x, fill(call.graph, [], x.dtype, 0), [...side, ...side]);
};

export const matrixSetDiag: Op = (call) =>
  withDiagonal(call, call.input(1), call.input(0), call.input(0).shape.slice(-2));

/** The coordinates of the elements that are not zero. */
export const where: Op = (call) => nonZero(call.graph, call.input(0), 1);

export const top: Op = (call) => topK(call.graph, call.input(0), call.integer(1));
export const unique: Op = (call) => uniqueValues(call.graph, call.input(0), 0);

export const bucketize: Op = (call) => {
  const [x, bounds] = [call.input(0), optionsOf(call, BucketizeOptions).boundaries];
  const sorted = call.graph.fromElements([1, bounds.length], 'float32', bounds);
  const row = reshaped(cast(call.graph, x, 'float32'), [1, x.size]);
  return reshaped(searchSorted(call.graph, sorted, row, 'right'), x.shape);
};
