/**
 * The ops that run on integer kernels. A deep model magnifies any rounding that goes the other way,
 * so these round as LiteRT does. Each gives null if its tensors do not suit, and floats do the work.
 */
import { boundsOf, type Bounds, type Follower } from '../../../graph/epilogue';
import type { Value } from '../../../graph/types';
import { reshaped, sizeOf } from '../../../graph/value';
import type { Call } from '../../../model/call';
import { quantizedRows } from '../../../model/dynamic-quantization';
import { storedElements } from '../../../model/elements';
import { hasNibbles, nibbleOffsetOf, nibbleRows, nibblesAsBytes } from '../../../model/nibbles';
import {
  byteGridOf,
  fromOuter,
  holdAlike,
  outerDType,
  type ByteGrid,
} from '../../../model/quantization';
import type { Tensor } from '../../../model/types';
import {
  channelScales,
  quantizedBytes,
  storedBytes,
  unsignedTable,
  type QuantizedConstant,
} from '../../../model/weights';
import { cast } from '../../../ops/common/elementwise';
import { tile } from '../../../ops/common/rearrange';
import type { Geometry } from '../../../ops/common/window';
import { gather } from '../../../ops/indexing/gather';
import {
  bytesTimesBlocks,
  bytesTimesNibbles,
  sumsWithNibbles,
} from '../../../ops/quantized/blocks';
import {
  addBytes,
  dequantize,
  poolBytes,
  quantize,
  weighBytes,
} from '../../../ops/quantized/bytes';
import {
  convolveToBytes,
  convolveToFloats,
  depthwiseToBytes,
  suitsDepthwise,
  type Activations,
} from '../../../ops/quantized/products';
import { isDense, matrixOf } from './matrices';

const { fround } = Math;
const roundedAway = (x: number): number => Math.sign(x) * Math.round(Math.abs(x));

/** The output's grid, cut to what `clamp`, a fused activation or none, leaves of it. */
function resultGrid(call: Call, clamp: Follower[]): ByteGrid | null {
  const grid = byteGridOf(call.output);
  const [activation] = clamp;
  if (!grid || !activation) return grid;
  const [lowest, highest] = (boundsOf(activation.name, activation.parameters) as Bounds)
    .map((bound) => roundedAway(fround(bound / grid.scale)) + grid.zeroPoint)
    .map((byte) => Math.min(Math.max(byte, grid.lowest), grid.highest));
  return { ...grid, lowest, highest };
}

function constantBias(bias: Tensor | null, channels: number): ArrayLike<number> | null {
  if (!bias || sizeOf(bias.shape) === 0) return new Int32Array(channels);
  const { type, data, shape, sparsity } = bias;
  const suits = type === 'int32' && data && !sparsity && sizeOf(shape) === channels;
  return suits ? storedElements(type, data, channels) : null;
}

/** A 2-D convolution whose data, weights and result are all quantised. */
export function integerLayer(
  call: Call,
  geometry: Geometry,
  clamp: Follower[],
  isDepthwise = false,
): Value | null {
  const { graph } = call;
  const [data, result] = [byteGridOf(call.tensor(0)), resultGrid(call, clamp)];
  const tensor = call.tensor(1);
  const constant = data && result && quantizedBytes(tensor);
  const scales = constant && channelScales(tensor, constant, isDepthwise ? 3 : 0);
  const bias = scales && constantBias(call.operator.inputs[2], scales.length);
  const { window, outShape } = geometry;
  if (!bias || (isDepthwise && !suitsDepthwise(window))) return null;
  const channels = scales.length;
  const factors = scales.map((scale) => fround(scale * data.scale) / result.scale);
  const x = { bytes: call.bytes(0), zeroPoint: data.zeroPoint };
  const byChannel = {
    factors: graph.fromElements([channels], 'float32', factors),
    bias: graph.fromElements([channels], 'int32', bias),
  };
  const matrix = !isDepthwise && isDense(call, window) && matrixOf(call);
  if (matrix) {
    const rows = { ...x, bytes: reshaped(x.bytes, [x.bytes.size / matrix.depth, matrix.depth]) };
    const sums = call.apply('Add', sumsWithNibbles(graph, rows, matrix), byChannel.bias);
    const multiples = call.apply('Multiply', cast(graph, sums, 'float32'), byChannel.factors);
    return reshaped(quantize(graph, multiples, 1, result), outShape);
  }
  const weights = { ...constant, ...byChannel, bytes: storedBytes(call, tensor) };
  if (!isDepthwise) return convolveToBytes(graph, x, weights, geometry, result);
  const bytes = tile(graph, reshaped(x.bytes, [x.bytes.size, 1]), [
    1,
    channels / window.inChannels,
  ]);
  const repeated = { outShape, window: { ...window, inChannels: channels } };
  return depthwiseToBytes(graph, { ...x, bytes }, weights, repeated, result);
}

/** A 2-D convolution of floats by quantised weights, and `followers`. Each `span` has its own grid. */
export function hybridProduct(
  call: Call,
  geometry: Geometry,
  followers: Follower[],
  span: number,
  isSymmetric: boolean,
): Value | null {
  const { graph } = call;
  const [x, tensor] = [call.input(0), call.tensor(1)];
  const constant = call.tensor(0).type === 'float32' && x.size > 0 && quantizedBytes(tensor);
  if (!constant) return null;
  const rows = (): Activations =>
    quantizedRows(graph, reshaped(x, [x.size / span, span]), isSymmetric);
  const byChannel = channelScales(tensor, constant, 0);
  const matrix = isDense(call, geometry.window) && matrixOf(call);
  if (matrix && matrix.depth === span) {
    const product = byChannel ? bytesTimesNibbles : bytesTimesBlocks;
    return reshaped(product(graph, rows(), matrix, followers), geometry.outShape);
  }
  if (!byChannel) return null;
  const weights = {
    ...constant,
    bytes: storedBytes(call, tensor),
    factors: graph.fromElements([byChannel.length], 'float32', byChannel),
  };
  return convolveToFloats(graph, rows(), weights, geometry, followers);
}

/** Some rows of a table as unsigned bytes, and what was added to their integers for that. */
function pickedBytes(
  call: Call,
  table: Tensor,
  constant: QuantizedConstant,
  ids: Value,
): [Value, offset: number] {
  const { graph } = call;
  const { shape } = table;
  if (!hasNibbles(table) || shape.length < 2) {
    const [unsigned, offset] = unsignedTable(call, table, constant);
    return [gather(graph, unsigned, ids, 0), offset];
  }
  const packed = gather(graph, nibbleRows(call, table), ids, 0);
  const offset = 128 - nibbleOffsetOf(table);
  return [nibblesAsBytes(graph, packed, shape[shape.length - 1], offset), 128];
}

/** Rows of the quantised constant in input `index`, which stays quantised in the heap. */
export function lookedUp(call: Call, index: number, ids: Value): Value | null {
  const { graph } = call;
  const table = call.tensor(index);
  const bytes = quantizedBytes(table);
  if (!bytes) return null;
  const { scales, run } = bytes;
  const [rows, size] = [table.shape[0], sizeOf(table.shape)];
  const scalesPerRow = scales.length / rows;
  if (scales.length > 1 && !(scales.length * run === size && Number.isInteger(scalesPerRow)))
    return null;
  const [found, offset] = pickedBytes(call, table, bytes, ids);
  const zeroPoint = bytes.zeroPoint + offset;
  if (byteGridOf(table) && holdAlike(table, call.output)) return found;
  // Only a float output gets real values. Any other gets the stored integers.
  if (outerDType(call.output) !== 'float32')
    return fromOuter(graph, weighBytes(graph, found, 1, -offset), call.output);
  if (scales.length === 1) return dequantize(graph, found, zeroPoint, scales[0]);
  const factors = gather(
    graph,
    graph.fromElements([rows, scalesPerRow], 'float32', scales),
    ids,
    0,
  );
  const runs = dequantize(graph, reshaped(found, [factors.size, run]), zeroPoint, 1);
  return reshaped(call.apply('Multiply', runs, reshaped(factors, [factors.size, 1])), found.shape);
}

/** `Add`, `Sub` or `Multiply`, with the fused activation. */
export function integerArithmetic(call: Call, name: string, clamp: Follower[]): Value | null {
  const { graph } = call;
  const [a, b] = [0, 1].map((index) => byteGridOf(call.tensor(index)));
  const result = resultGrid(call, clamp);
  if (!a || !b || !result) return null;
  const [left, right] = [a, b].map(({ zeroPoint, scale }, index) => ({
    bytes: call.bytes(index),
    zeroPoint,
    factor: fround((name === 'Sub' && index === 1 ? -scale : scale) / result.scale),
  }));
  if (name !== 'Multiply') return addBytes(graph, left, right, result);
  // Products of whole numbers this small are exact in float32.
  const [x, y] = [left, right].map(({ bytes, zeroPoint }) =>
    dequantize(graph, bytes, zeroPoint, 1),
  );
  const factor = fround(a.scale * b.scale) / result.scale;
  return quantize(graph, call.apply('Multiply', x, y), factor, result);
}

export function integerPool(
  call: Call,
  geometry: Geometry,
  isMaximum: boolean,
  clamp: Follower[],
): Value | null {
  const result = resultGrid(call, clamp);
  if (!result || !holdAlike(call.tensor(0), call.output)) return null;
  // Ties round away from the stored integer 0.
  const range = { ...result, zeroPoint: result.offset };
  return poolBytes(call.graph, call.bytes(0), geometry, isMaximum, range);
}
