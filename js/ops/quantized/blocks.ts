/** Products with quantised weights that stay as a file has them: see cc/kernels/blocks/blocks.h. */
import type { BlockWeights, IntegerRows } from '#native';
import type { Builder } from '../../graph/builder';
import { NO_EPILOGUE, type Follower } from '../../graph/epilogue';
import { refuse } from '../../graph/errors';
import type { Value } from '../../graph/types';
import { expectDType, reshaped } from '../../graph/value';
import { cast, elementwise } from '../common/elementwise';
import { applyFollowers, computeProduct } from '../common/product';
import { slice } from '../common/rearrange';
import type { Activations } from './products';

/** The longest block whose products of integers are sure to add up in 32 bits. */
const MAX_INTEGER_BLOCK = 2 ** 15;

export interface RowWeights extends Pick<
  BlockWeights,
  'depth' | 'bits' | 'isSigned' | 'blockDepth'
> {
  /** [columns, the bytes of a row]. */
  readonly bytes: Value;
  /** As float32: one for all, or one for each block of each row. */
  readonly scales: Value;
  /**
   * One for all, or one for each scale: as float32, or as bytes that are packed as the weights are.
   * They are for the unsigned integers, which are 128 more than signed bytes.
   */
  readonly zeroPoints: number | Value;
  /** Of zero points in bytes, unless they have as many as the weights. */
  readonly zeroPointBits?: number;
}

const hasWholeSteps = (depth: number, blockDepth: number): boolean =>
  blockDepth === depth || (blockDepth > 0 && blockDepth % 16 === 0);

/** Whether `bytesTimesBlocks` takes such blocks. */
export const suitsIntegers = (depth: number, blockDepth: number): boolean =>
  hasWholeSteps(depth, blockDepth) && blockDepth <= MAX_INTEGER_BLOCK;

/** Adds the scales and the zero points to `inputs`. */
function formOf(weights: RowWeights, inputs: Value[]): BlockWeights {
  const { bytes, depth, scales, zeroPoints, bits, isSigned, blockDepth } = weights;
  const [columns, rowBytes] = bytes.shape;
  expectDType(scales, 'the scales', 'float32');
  if (!hasWholeSteps(depth, blockDepth))
    refuse(`a block must be a multiple of 16 weights, not ${blockDepth}`);
  const blocks = Math.ceil(depth / blockDepth);
  const rows = scales.size === 1 && blocks === 1 ? 1 : columns;
  const expectSize = ({ size }: Value, perRow: number): void => {
    if (size !== rows * perRow)
      refuse(`${size} scales or zero points do not suit ${columns} rows of ${blocks} blocks`);
  };
  expectSize(scales, blocks);
  const isUniform = typeof zeroPoints === 'number';
  const areFloats = !isUniform && zeroPoints.dtype === 'float32';
  const zeroPointBits = areFloats ? 32 : (weights.zeroPointBits ?? bits);
  const zeroPointBytes = Math.ceil((blocks * zeroPointBits) / 8);
  if (!isUniform) expectSize(zeroPoints, areFloats ? blocks : zeroPointBytes);
  return {
    depth,
    columns,
    bits,
    isSigned,
    rowBytes,
    blockDepth: Math.min(blockDepth, depth),
    scales: inputs.push(scales) - 1,
    scaleStride: rows > 1 ? blocks : 0,
    zeroPoints: isUniform ? null : inputs.push(zeroPoints) - 1,
    zeroPointBits,
    zeroPointStride: rows > 1 ? zeroPointBytes : 0,
    zeroPoint: isUniform ? zeroPoints : 0,
  };
}

/** @param inputs are the data, the weights' bytes, and those that `integers` names. */
function product(
  graph: Builder,
  inputs: Value[],
  weights: RowWeights,
  integers: IntegerRows | null,
  followers: readonly Follower[],
): Value {
  const [{ shape, size }, { depth, bits }] = [inputs[0], weights];
  const [channels, rowBytes] = weights.bytes.shape;
  if (shape[shape.length - 1] !== depth || !(depth > 0) || 8 * rowBytes < bits * depth)
    refuse(`cannot multiply [${shape.join()}] by weights of [${depth},${channels}]`);
  const form = formOf(weights, inputs);
  const attributes = { channels, epilogue: NO_EPILOGUE, rows: size / depth, form, integers };
  const node = { op: 'blockProduct', inputs, attributes } as const;
  return computeProduct(graph, [...shape.slice(0, -1), channels], node, followers);
}

/**
 * The last axis of `x` is the depth, which must not be empty.
 * @param mayRound allows rounding `x` to 8 bits, on a scale for each block.
 */
export function floatsTimesBlocks(
  graph: Builder,
  x: Value,
  weights: RowWeights,
  mayRound = false,
): Value {
  expectDType(x, 'the data', 'float32');
  const rounds = mayRound && suitsIntegers(weights.depth, weights.blockDepth);
  const integers = rounds
    ? { areFloats: true, scales: null, zeroPoints: null, zeroPoint: 0 }
    : null;
  return product(graph, [x, weights.bytes], weights, integers, []);
}

/** The same for bytes, with one grid or one for each row, and then `followers`. */
export function bytesTimesBlocks(
  graph: Builder,
  { bytes, scales, zeroPoint }: Activations,
  weights: RowWeights,
  followers: readonly Follower[],
): Value {
  const inputs = [bytes, weights.bytes];
  const isUniform = typeof zeroPoint === 'number';
  const integers = {
    areFloats: false,
    scales: scales ? inputs.push(scales) - 1 : null,
    zeroPoints: isUniform ? null : inputs.push(zeroPoint) - 1,
    zeroPoint: isUniform ? zeroPoint : 0,
  };
  return product(graph, inputs, weights, integers, followers);
}

/** Nibbles with one zero point, and one block a row. */
type PlainNibbles = RowWeights & { readonly zeroPoints: number };

/** So many products of bytes and such nibbles add up exactly in float32, which the kernels give. */
function exactDepth({ zeroPoints }: PlainNibbles): number {
  const largest = Math.max(15, zeroPoints, 15 - zeroPoints);
  return 2 * Math.floor(2 ** 23 / (255 * largest));
}

/** The exact sums of a matrix of bytes times `weights`, as int32. No scale touches them. */
export function sumsWithNibbles(
  graph: Builder,
  { bytes, zeroPoint }: Activations,
  weights: PlainNibbles,
): Value {
  const [most, scales] = [exactDepth(weights), graph.fromElements([1], 'float32', [1])];
  const parts = Array.from({ length: Math.ceil(weights.depth / most) }, (_, part) => {
    const depth = Math.min(most, weights.depth - part * most);
    const x = { bytes: slice(graph, bytes, [0, part * most], [-1, depth]), zeroPoint };
    const nibbles = slice(graph, weights.bytes, [0, (part * most) / 2], [-1, Math.ceil(depth / 2)]);
    const piece = { ...weights, bytes: nibbles, depth, blockDepth: depth, scales };
    return cast(graph, bytesTimesBlocks(graph, x, piece, []), 'int32');
  });
  return parts.reduce((total, sums) => elementwise(graph, 'Add', [total, sums]));
}

/** `bytesTimesBlocks` of a matrix at any depth, with sums that are exact before they are scaled. */
export function bytesTimesNibbles(
  graph: Builder,
  x: Activations,
  weights: PlainNibbles,
  followers: readonly Follower[],
): Value {
  if (weights.depth <= exactDepth(weights)) return bytesTimesBlocks(graph, x, weights, followers);
  const sums = cast(graph, sumsWithNibbles(graph, x, weights), 'float32');
  const times = (y: Value, factors: Value): Value => elementwise(graph, 'Multiply', [y, factors]);
  const scaled = times(sums, weights.scales);
  const reals = x.scales ? times(scaled, reshaped(x.scales, [x.scales.size, 1])) : scaled;
  return applyFollowers(graph, reals, followers);
}
