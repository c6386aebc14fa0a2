import type { Value } from '../../../graph/types';
import { cacheAxisOf, extended, type Cache } from '../../../model/cache';
import { inputType, type Call } from './call';

/**
 * Input `index` and then `added`, if the operator `extendsCache` and they make one.
 * @param givenAxis may count from the end.
 */
export function extendedCache(
  call: Call,
  index: number,
  added: Value,
  givenAxis: number,
): Cache | null {
  const { extendsCache, inputs } = call.operator;
  const rank = added.shape.length;
  const axis = givenAxis < 0 ? givenAxis + rank : givenAxis;
  if (!extendsCache || !inputs[index] || axis < 0 || axis >= rank) return null;
  // A cache comes back without being read, which is when other outputs are rounded.
  const isHalf = inputType(call, index) === 'float16';
  const rounded = (x: Value): Value => (isHalf ? call.apply('RoundToFloat16', x) : x);
  const passed = call.passed(index);
  const past = cacheAxisOf(passed) === axis ? passed : rounded(call.input(index));
  return extended(call.graph, past, rounded(added), axis);
}
