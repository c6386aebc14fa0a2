/** Constants of 4 bits, which stay two to a byte in the heap. */
import type { Builder } from '../graph/builder';
import type { Value } from '../graph/types';
import { reshaped, sizeOf } from '../graph/value';
import { slice } from '../ops/common/rearrange';
import { weighBytes } from '../ops/quantized/bytes';
import type { ByteForm, Call } from './call';
import type { Tensor } from './types';

export const hasNibbles = ({ type }: Tensor): boolean => type === 'int4' || type === 'uint4';

/** What `nibbleRows` adds to the integers. */
export const nibbleOffsetOf = ({ type }: Tensor): number => (type === 'int4' ? 8 : 0);

/** `rows` of `length` nibbles, each of which starts a byte. A transposed source has them as columns. */
function inRows(rows: number, length: number, offset: number, isTransposed: boolean): ByteForm {
  const rowBytes = Math.ceil(length / 2);
  const [rowStride, stride] = isTransposed ? [1, rows] : [length, 1];
  const from = (data: Uint8Array): Uint8Array => {
    const bytes = new Uint8Array(rows * rowBytes);
    const flips = offset * 0x11;
    if (!isTransposed && length % 2 === 0) {
      for (let i = 0; i < bytes.length; i++) bytes[i] = data[i] ^ flips;
      return bytes;
    }
    const nibbleAt = (i: number): number => (data[i >>> 1] >> (4 * (i & 1))) & 15;
    for (let row = 0, to = 0; row < rows; row++) {
      for (let at = row * rowStride, end = to + rowBytes; to < end; at += 2 * stride)
        bytes[to++] = (nibbleAt(at) | (nibbleAt(at + stride) << 4)) ^ flips;
    }
    return bytes;
  };
  return { name: isTransposed ? 'nibble columns' : 'nibble rows', bytes: rows * rowBytes, from };
}

/**
 * A dense constant, or the transpose of a matrix, as unsigned nibbles. The last axis counts bytes.
 * Products and look-ups read this one form.
 */
export function nibbleRows({ context }: Call, tensor: Tensor, isTransposed = false): Value {
  const shape = isTransposed ? [...tensor.shape].reverse() : tensor.shape;
  const [lead, length] = [shape.slice(0, -1), shape[shape.length - 1]];
  const offset = nibbleOffsetOf(tensor);
  const isAsStored = offset === 0 && length % 2 === 0 && !isTransposed;
  const form = isAsStored ? undefined : inRows(sizeOf(lead), length, offset, isTransposed);
  return reshaped(context.packed(tensor, form), [...lead, Math.ceil(length / 2)]);
}

/** A byte for each of the first `count` nibbles along the last axis of `bytes`, plus `offset`. */
export function nibblesAsBytes(
  graph: Builder,
  bytes: Value,
  count: number,
  offset: number,
  op: 'widenNibbles' | 'widenWeights' = 'widenNibbles',
): Value {
  const { shape, size } = bytes;
  const lead = shape.slice(0, -1);
  const all = graph.compute(
    op,
    [bytes],
    [2 * size, offset],
    [...lead, 2 * shape[lead.length]],
    'uint8',
  );
  const origin = shape.map(() => 0);
  return slice(graph, all, origin, [...lead, count]);
}

/** The same as int32, without an offset. */
export const widenedNibbles = (graph: Builder, bytes: Value, count: number): Value =>
  weighBytes(graph, nibblesAsBytes(graph, bytes, count, 0), 1, 0);

/**
 * The integers of a dense constant plus `offset`, as bytes that each run makes anew. So does it all
 * that is made of them, such as packed panels, and the heap keeps only the nibbles.
 */
export function widenedWeights(call: Call, tensor: Tensor, offset: number): Value {
  const [rows, length] = [nibbleRows(call, tensor), tensor.shape[tensor.shape.length - 1]];
  return nibblesAsBytes(call.graph, rows, length, offset - nibbleOffsetOf(tensor), 'widenWeights');
}
