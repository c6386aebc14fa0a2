/** Constants of 4 bits, which stay two to a byte in the heap. */
import type { Builder } from '../graph/builder';
import type { Value } from '../graph/types';
import { reshaped, sizeOf } from '../graph/value';
import { slice } from '../ops/common/rearrange';
import { stack } from '../ops/movement/join';
import { weighBytes } from '../ops/quantized/bytes';
import type { ByteForm, Call } from './call';
import { withNumber } from './quantization';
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

/** As int32, the first `count` nibbles along the last axis of `bytes`, the low half of a byte first. */
export function widenedNibbles(graph: Builder, bytes: Value, count: number): Value {
  const { shape } = bytes;
  const whole = weighBytes(graph, bytes, 1, 0);
  const halves = [
    withNumber(graph, 'BitwiseAnd', whole, 15),
    withNumber(graph, 'FloorDiv', whole, 16),
  ];
  const lead = shape.slice(0, -1);
  const all = reshaped(stack(graph, halves, shape.length), [...lead, 2 * shape[lead.length]]);
  const origin = shape.map(() => 0);
  return slice(graph, all, origin, [...lead, count]);
}
