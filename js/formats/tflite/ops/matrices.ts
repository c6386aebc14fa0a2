/** The weights that a block product reads as they lie: matrices of int4, or with scales for blocks. */
import type { Window } from '#native';
import type { Value } from '../../../graph/types';
import { reshaped, sizeOf } from '../../../graph/value';
import type { Call } from '../../../model/call';
import { hasNibbles, nibbleOffsetOf, nibbleRows } from '../../../model/nibbles';
import { channelScales, quantizedBytes, storedBytes } from '../../../model/weights';
import { floatsTimesBlocks, suitsIntegers, type RowWeights } from '../../../ops/quantized/blocks';

/** By the routes' prices, more pixels repay widening and packing a filter for the tiles of bytes. */
const FEW_PIXELS = 8;

/** Whether a layer is fully connected, or a pointwise convolution that is best taken for that. */
export function isDense(call: Call, { batch, height, width }: Window): boolean {
  if (call.tensor(1).shape.length === 2) return true;
  const isPointwise = [height, width].every(({ taps, stride }) => taps === 1 && stride === 1);
  return isPointwise && batch * height.input * width.input <= FEW_PIXELS;
}

/**
 * Input 1, if it is such a constant.
 * @param axis is that of the output's channels: 0, or 1 if a matrix has a column for each.
 */
export function matrixOf(call: Call, axis = 0): (RowWeights & { zeroPoints: number }) | null {
  const tensor = call.tensor(1);
  const constant = quantizedBytes(tensor);
  if (!constant) return null;
  const { zeroPoint, isSigned, run } = constant;
  const [size, channels] = [sizeOf(tensor.shape), tensor.shape[axis]];
  const depth = size / channels;
  const byChannel = channelScales(tensor, constant, axis);
  const [scales, blockDepth] = byChannel ? [byChannel, depth] : [constant.scales, run];
  const suits = byChannel
    ? hasNibbles(tensor)
    : axis === 0 && scales.length * run === size && depth % run === 0 && suitsIntegers(depth, run);
  if (!suits) return null;
  const [bytes, bits, offset] = hasNibbles(tensor)
    ? [nibbleRows(call, tensor, axis === 1), 4, nibbleOffsetOf(tensor)]
    : [storedBytes(call, tensor), 8, isSigned ? 128 : 0];
  return {
    bytes: reshaped(bytes, [channels, bytes.size / channels]),
    depth,
    bits,
    isSigned: isSigned && bits === 8,
    blockDepth,
    scales: call.graph.fromElements([scales.length], 'float32', scales),
    zeroPoints: zeroPoint + offset,
  };
}

/** The floats `x` times input 1, if that is such a matrix of int4. */
export function timesNibbles(call: Call, x: Value, axis = 0): Value | null {
  const suits = hasNibbles(call.tensor(1)) && x.dtype === 'float32' && x.size > 0;
  const matrix = suits && matrixOf(call, axis);
  return matrix ? floatsTimesBlocks(call.graph, x, matrix) : null;
}
