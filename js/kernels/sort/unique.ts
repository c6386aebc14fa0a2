import type { UniqueAttrs } from '@tensorflow/tfjs-core';
import {
  allocate,
  compute,
  elementsOf,
  fromElements,
  fromStrings,
  runNow,
  stringsOf,
} from '../../backend/compute';
import type { Inputs } from '../../backend/kernel';
import { ints, native } from '../../backend/native';
import type { Value } from '../../backend/value';
import { cast } from '../elementwise/elementwise';
import { checkedAxis, splitAt, type AxisSplit } from '../reduce/axes';

/** Stays well below any engine's limit on the arguments of a call. */
const BYTES_PER_CALL = 4096;

/** One character for each byte: decoding as UTF-8 would merge different invalid sequences. */
function keyOf(bytes: Uint8Array): string {
  let key = '';
  for (let start = 0; start < bytes.length; start += BYTES_PER_CALL) {
    const part =
      bytes.length > BYTES_PER_CALL ? bytes.subarray(start, start + BYTES_PER_CALL) : bytes;
    key += Reflect.apply(String.fromCharCode, null, part) as string;
  }
  return key;
}

/** For each string, the index of the first that equals it. */
function firstEquals(strings: Uint8Array[]): number[] {
  const firsts = new Map<string, number>();
  return strings.map((bytes, index) => {
    const key = keyOf(bytes);
    const first = firsts.get(key);
    if (first === undefined) firsts.set(key, index);
    return first ?? index;
  });
}

function uniqueNumbers(x: Value, axis: number): Value[] {
  const [outer, length, inner] = splitAt(x.shape, axis);
  const words = x.dtype === 'complex64' ? 2 * inner : inner;
  const split: AxisSplit = x.size > 0 ? [outer, length, words] : [0, length, 0];
  const [ids, firsts, counted] = [[length], [length], []].map((shape) => allocate(shape, 'int32'));
  runNow([x, ids, firsts, counted], ([from, toIds, toFirsts, toCount]) =>
    native.numberSlices(from, x.dtype !== 'int32', ints(split), toIds, toFirsts, toCount),
  );
  const count = elementsOf(counted)[0];
  const shape = [...x.shape].fill(count, axis, axis + 1);
  const values = compute(shape, x.dtype, [x, firsts], (out, [from, taken]) =>
    native.takeSlices(from, ints(split), taken, count, out),
  );
  return [values, ids];
}

export function unique({ x }: Inputs<'x'>, { axis = 0 }: UniqueAttrs): Value[] {
  const along = checkedAxis(axis, x.shape.length);
  if (x.dtype === 'string') {
    const strings = stringsOf(x);
    const [kept, ids] = uniqueNumbers(fromElements(x.shape, 'int32', firstEquals(strings)), along);
    return [
      fromStrings(
        kept.shape,
        Array.from(elementsOf(kept), (index) => strings[index]),
      ),
      ids,
    ];
  }
  if (x.dtype !== 'bool') return uniqueNumbers(x, along);
  const [kept, ids] = uniqueNumbers(cast(x, 'int32'), along);
  return [cast(kept, 'bool'), ids];
}
