/** Quantised constants that enter the heap as bytes, once for all plans. */
import type { WeightGrid } from '#native';
import type { Value } from '../graph/types';
import { reshaped, sizeOf } from '../graph/value';
import { dequantize } from '../ops/quantized/bytes';
import type { ByteForm, Call } from './call';
import { storedElements } from './elements';
import { hasNibbles, widenedWeights } from './nibbles';
import { gridOf, offGrid } from './quantization';
import type { Quantization, Tensor } from './types';

export type QuantizedConstant = Quantization & WeightGrid;

/** A dense constant of bytes or nibbles with one zero point, if `tensor` is that. */
export function quantizedBytes(tensor: Tensor): QuantizedConstant | null {
  const { type, data, shape, sparsity } = tensor;
  const grid = gridOf(tensor);
  if (!grid || !data || sparsity || type.endsWith('16') || sizeOf(shape) === 0) return null;
  const zeroPoint = grid.zeroPoints[0];
  const lowest = type === 'uint8' ? 0 : -128;
  if (zeroPoint < lowest || zeroPoint > lowest + 255) return null;
  if (Array.from(grid.zeroPoints).some((other) => other !== zeroPoint)) return null;
  return { ...grid, zeroPoint, isSigned: lowest < 0 };
}

/** The scale of each channel along `axis`, if `tensor` has one for all or one for each. */
export function channelScales(
  tensor: Tensor,
  { scales, run }: Quantization,
  axis: number,
): number[] | null {
  const length = tensor.shape[axis];
  const isPerChannel = scales.length === length && run === sizeOf(tensor.shape.slice(axis + 1));
  if (scales.length > 1 && !isPerChannel) return null;
  return Array.from({ length }, (_, channel) => scales[channel % scales.length]);
}

/** A byte for each integer of `tensor`, which is `offset` more. */
const bytesPlus = (tensor: Tensor, offset: number): ByteForm => ({
  name: `plus ${offset}`,
  from: (data) =>
    new Uint8Array(storedElements(tensor.type, data, sizeOf(tensor.shape))).map((x) => x + offset),
});

/** The integers of a constant as bytes, whether signed or not. Nibbles are widened at each run. */
export const storedBytes = (call: Call, tensor: Tensor): Value =>
  hasNibbles(tensor)
    ? widenedWeights(call, tensor, 0)
    : reshaped(call.context.packed(tensor), tensor.shape);

/** As `call.input`, for the weights of a float product. Nibbles are widened at each run. */
export function realWeights(call: Call, index: number): Value {
  const { graph } = call;
  const tensor = call.tensor(index);
  const grid = hasNibbles(tensor) && tensor.shape.length > 0 && quantizedBytes(tensor);
  if (!grid) return call.input(index);
  return offGrid(graph, dequantize(graph, widenedWeights(call, tensor, 128), 128, 1), grid);
}

/** `table` as unsigned bytes, and what was added to its integers for that. */
export function unsignedTable(
  call: Call,
  table: Tensor,
  { isSigned }: QuantizedConstant,
): [Value, offset: number] {
  if (!isSigned) return [storedBytes(call, table), 0];
  return [reshaped(call.context.packed(table, bytesPlus(table, 128)), table.shape), 128];
}
