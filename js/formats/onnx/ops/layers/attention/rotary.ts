/** Rotary position embeddings. */
import type { MatrixLayout } from '#native';
import { refuse } from '../../../../../graph/errors';
import type { Shape, Value } from '../../../../../graph/types';
import { expectDType, expectRank, expectShape, reshaped, viewOf } from '../../../../../graph/value';
import { checkedIndices } from '../../../../../ops/common/indices';
import { stridesOf } from '../../../../../ops/common/strided';
import { attribute, flag, type Call, type Op } from '../../call';
import { positionsFrom } from './heads';

/** The cosine and the sine of each pair's angle. */
export interface Angles {
  /** [batch or 1, positions or 1, pairs] */
  readonly shape: Shape;
  /** Each has that shape, or else a row for each number that `positions` may hold. */
  readonly tables: readonly Value[];
  readonly positions: Value | null;
}

function tablesAt(call: Call, first: number, rank: number): Value[] {
  const [cosines, sines] = [call.input(first), call.input(first + 1)];
  expectRank(cosines, 'the cosines', rank);
  expectShape(sines, 'the sines', cosines.shape);
  return [cosines, sines];
}

/** The rows at `given` of the inputs `first` and `first + 1`, which are tables of angles. */
export function anglesAt(call: Call, first: number, given: Value): Angles {
  const tables = tablesAt(call, first, 2);
  const [rows, pairs] = tables[0].shape;
  expectRank(given, 'the positions', 2);
  const complaint = `the position {0} is not in [0, ${rows - 1}]`;
  const positions = checkedIndices(call.graph, given, rows - 1, complaint);
  return { shape: [...given.shape, pairs], tables, positions };
}

/** The same for `count` rows from `start` on, which takes no work. */
export function anglesFrom(call: Call, first: number, start: number, count: number): Angles {
  const tables = tablesAt(call, first, 2);
  const [rows, pairs] = tables[0].shape;
  if (start + count > rows) refuse(`the position ${start + count - 1} is not in [0, ${rows - 1}]`);
  const shape = [1, count, pairs];
  return { shape, tables: tables.map((x) => viewOf(x, start * pairs, shape)), positions: null };
}

/**
 * Turns pairs at the start of each head. A pair is two neighbours if they are interleaved, and
 * otherwise has one element in each half.
 * @param x has 4 axes, of which `headAxis` is 1 or 2.
 */
export function rotated(
  { graph }: Call,
  x: Value,
  headAxis: number,
  { shape, tables, positions }: Angles,
  isInterleaved: boolean,
  pairs = shape[2],
): Value {
  for (const each of [x, ...tables]) expectDType(each, 'the input and its angles', 'float32');
  const [batch, length, columns] = shape;
  const lengths = x.shape.slice(0, 3);
  const depth = x.shape[3];
  if (!Number.isInteger(pairs) || pairs > columns)
    refuse(`${columns} angles cannot turn ${pairs} pairs`);
  if (2 * pairs > depth) refuse(`a head of ${depth} has no ${pairs} pairs`);
  const ofAngles = headAxis === 1 ? [batch, 1, length] : [batch, length, 1];
  if (ofAngles.some((each, axis) => each !== 1 && each !== lengths[axis]))
    refuse(`angles of [${shape.join()}] do not suit an input of [${x.shape.join()}]`);
  if (pairs === 0 || x.size === 0) return x;

  /** Of a tensor with these first axes, which is broadcast to the vectors. */
  const layoutOf = (own: Shape, width: number, rowStride = 0, columnStride = 1): MatrixLayout => {
    const batches = stridesOf(own).map((stride, axis) => ({
      length: lengths[axis],
      stride: own[axis] > 1 ? stride * width : 0,
    }));
    return { batches: batches.reverse(), rowStride, columnStride };
  };
  const ofX = isInterleaved ? layoutOf(lengths, depth, 1, 2) : layoutOf(lengths, depth, pairs);
  const ofTables = layoutOf(ofAngles, positions ? 0 : columns);
  const operands: [Value, MatrixLayout][] = [
    [x, ofX],
    [tables[0], ofTables],
    [tables[1], ofTables],
  ];
  if (positions) operands.push([positions, layoutOf(ofAngles, 1)]);
  const rest = depth - 2 * pairs;
  if (rest > 0)
    operands.push([viewOf(x, 2 * pairs, [x.size - 2 * pairs]), layoutOf(lengths, depth)]);
  const rotation = {
    vectors: x.size / depth,
    pairs,
    rest,
    positionStride: positions ? columns : 0,
    layouts: operands.map(([, layout]) => layout),
    isInterleaved,
  };
  return graph.compute(
    'rotatePairs',
    operands.map(([each]) => each),
    [rotation],
    x.shape,
    'float32',
  );
}

/** Input 0 has its heads along axis 1 of 4, or side by side in the last of 3. */
function rotatedInput(call: Call, angles: Angles): Value {
  const x = call.input(0);
  const isJoined = x.shape.length === 3;
  if (!isJoined) expectRank(x, 'the input', 4);
  const columns = angles.shape[2];
  const span = attribute(call, 'rotary_embedding_dim', 'int', 0);
  const heads = attribute(call, 'num_heads', 'int', 0) || x.shape[2] / (2 * columns);
  const apart = isJoined ? reshaped(x, [...x.shape.slice(0, 2), heads, x.shape[2] / heads]) : x;
  const pairs = span > 0 ? span / 2 : columns;
  return reshaped(
    rotated(call, apart, isJoined ? 2 : 1, angles, flag(call, 'interleaved'), pairs),
    x.shape,
  );
}

export const rotaryEmbedding: Op = (call) => {
  const positions = call.optional(3);
  if (positions) return rotatedInput(call, anglesAt(call, 1, positions));
  const tables = tablesAt(call, 1, 3);
  return rotatedInput(call, { shape: tables[0].shape, tables, positions });
};

/** That of com.microsoft, for which one number is the first of consecutive positions. */
export const contribRotaryEmbedding: Op = (call) => {
  const [{ shape }, given] = [call.input(0), call.input(1)];
  const count = shape[shape.length - 2] ?? 0;
  const positions =
    given.size === 1 && given.shape.length < 2 ? positionsFrom(call, given, count) : given;
  return rotatedInput(call, anglesAt(call, 2, positions));
};
