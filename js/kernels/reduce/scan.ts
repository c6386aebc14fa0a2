/** Running sums and products. */
import type { CumsumAttrs } from '@tensorflow/tfjs-core';
import { compute } from '../../backend/compute';
import { ints, native } from '../../backend/native';
import { type Value } from '../../backend/value';
import { checkedAxis, splitAt } from './axes';
import { asNumber } from './operands';

export function scan(
  input: Value,
  { axis, exclusive, reverse }: CumsumAttrs,
  isProduct: boolean,
): Value {
  const x = asNumber(input, 'x');
  const split = splitAt(x.shape, checkedAxis(axis, x.shape.length));
  const mode = [x.dtype === 'float32', isProduct, exclusive, reverse].map((flag) => (flag ? 1 : 0));
  return compute(x.shape, x.dtype, [x], (out, [from]) =>
    native.scan(from, ints(split), ints(mode), out),
  );
}
