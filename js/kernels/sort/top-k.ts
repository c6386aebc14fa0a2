import type { TopKAttrs } from '@tensorflow/tfjs-core';
import { allocate, runNow } from '../../backend/compute';
import { refuse } from '../../backend/errors';
import type { Inputs } from '../../backend/kernel';
import { native } from '../../backend/native';
import type { Value } from '../../backend/value';
import { cast } from '../elementwise/elementwise';
import { asNumber } from '../reduce/operands';

/** Always sorts, which `sorted: false` allows. */
export function topK({ x }: Inputs<'x'>, { k }: TopKAttrs): Value[] {
  if (x.shape.length === 0) refuse('x must have rank 1 or more');
  const length = x.shape[x.shape.length - 1];
  if (!Number.isInteger(k) || k < 0 || k > length)
    refuse(`k must be an integer from 0 to ${length}, not ${k}`);
  const numbers = asNumber(x, 'x');
  const shape = [...x.shape.slice(0, -1), k];
  const values = allocate(shape, numbers.dtype);
  const indices = allocate(shape, 'int32');
  if (values.size > 0) {
    runNow([numbers, values, indices], ([from, toValues, toIndices]) =>
      native.topK(from, x.dtype === 'float32', x.size / length, length, k, toValues, toIndices),
    );
  }
  return [cast(values, x.dtype), indices];
}
