/** Slices of packed 4-bit values: two in a byte, the low nibble first. Free of tfjs. */
import { compute } from '../../backend/compute';
import { refuse } from '../../backend/errors';
import { ints, native } from '../../backend/native';
import { checkedSize, expectDType, sizeOf, type Shape, type Value } from '../../backend/value';
import { boxOf } from './rearrange';

export interface PackedInt4 {
  /** A bool value that holds the bytes. After an odd count of values, the last high nibble is 0. */
  packed: Value;
  /** Counts 4-bit values. */
  shape: Shape;
}

/** `begin` and `size` are as for `slice`. */
export function sliceInt4(
  packed: Value,
  shape: Shape,
  begin: readonly number[],
  size: readonly number[],
): PackedInt4 {
  expectDType(packed, 'packed data', 'bool');
  const bytes = Math.ceil(checkedSize(shape, 'bool') / 2);
  if (packed.size !== bytes)
    refuse(`int4 data of shape [${shape.join()}] takes ${bytes} bytes, not ${packed.size}`);
  const { start, sizes, strides } = boxOf(shape, begin, size);
  return {
    packed: compute([Math.ceil(sizeOf(sizes) / 2)], 'bool', [packed], (out, [from]) =>
      native.sliceInt4(from, start, ints(sizes), ints(strides), out),
    ),
    shape: sizes,
  };
}
