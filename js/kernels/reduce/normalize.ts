/** Softmax and local response normalisation. */
import type { LRNAttrs } from '@tensorflow/tfjs-core';
import { compute } from '../../backend/compute';
import { refuse } from '../../backend/errors';
import type { Inputs } from '../../backend/kernel';
import { floatBits, ints, native } from '../../backend/native';
import { expectRank, expectShape, reshaped, type Value } from '../../backend/value';
import { transpose } from '../movement/rearrange';
import { checkedAxis, splitAt } from './axes';
import { asFloat } from './operands';

export function softmax(logits: Value, axis: number): Value {
  const x = asFloat(logits, 'logits');
  if (x.size === 0) return x;
  // tf.softmax passes -1 for a scalar.
  const shape = x.shape.length === 0 ? [1] : x.shape;
  const [outer, length, inner] = splitAt(shape, checkedAxis(axis, shape.length));
  if (inner === 1)
    return compute(x.shape, 'float32', [x], (out, [from]) =>
      native.softmax(from, outer, length, out),
    );
  const rows = transpose(reshaped(x, [outer, length, inner]), [0, 2, 1]);
  return reshaped(transpose(softmax(rows, 2), [0, 2, 1]), x.shape);
}

/** The fields of `LocalResponse` in cc/kernels/reduce/normalize.h. */
function responseFields(x: Value, { depthRadius, bias, alpha, beta }: LRNAttrs): number[] {
  expectRank(x, 'x', 4);
  if (!Number.isInteger(depthRadius) || depthRadius < 0) {
    refuse(`depthRadius must be an integer of 0 or more, not ${depthRadius}`);
  }
  const factors = [bias, alpha, beta];
  if (factors.some((factor) => typeof factor !== 'number')) {
    refuse(`bias, alpha and beta must be numbers, not ${factors.map(String).join(', ')}`);
  }
  const [rows, length] = splitAt(x.shape, 3);
  return [rows, length, Math.min(depthRadius, length - 1), ...factors.map(floatBits)];
}

export function localResponse({ x }: Inputs<'x'>, attrs: LRNAttrs): Value {
  const fields = responseFields(x, attrs);
  return compute(x.shape, 'float32', [asFloat(x, 'x')], (out, [from]) =>
    native.localResponse(from, ints(fields), out),
  );
}

export function localResponseGradient(
  { x, y, dy }: Inputs<'x' | 'y' | 'dy'>,
  attrs: LRNAttrs,
): Value {
  const fields = responseFields(x, attrs);
  expectShape(y, 'y', x.shape);
  expectShape(dy, 'dy', x.shape);
  const inputs = [asFloat(x, 'x'), asFloat(y, 'y'), asFloat(dy, 'dy')];
  return compute(x.shape, 'float32', inputs, (out, [input, output, upstream]) =>
    native.localResponseGradient(input, output, upstream, ints(fields), out),
  );
}
