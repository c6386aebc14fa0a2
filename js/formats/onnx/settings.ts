/** Tells operators that do the same from others. */
import { sizeOf } from '../../graph/value';
import { MAX_KNOWN_SIZE } from '../../model/known';
import type { Attribute, Operator, Tensor } from './types';

const numbers = new WeakMap<Tensor, number>();
let count = 0;

/** A large one is like no other. */
function dataOfTensor(tensor: Tensor): unknown {
  const { elementType, shape, data } = tensor;
  if (sizeOf(shape) <= MAX_KNOWN_SIZE) return [elementType, shape, data?.join()];
  if (!numbers.has(tensor)) numbers.set(tensor, count++);
  return numbers.get(tensor);
}

/** JSON has no word for an infinity or for a negative zero. */
const spelledOut = (x: number): string => `${x}/${1 / x}`;

function dataOf({ type, value }: Attribute): unknown {
  if (type === 'tensor') return dataOfTensor(value);
  if (type === 'graph') return value.index;
  if (type === 'float') return spelledOut(value);
  return type === 'floats' ? Array.from(value, spelledOut) : value;
}

/** As `Format.settingsOf`. */
export const settingsOf = ({ inputs, outputs, attributes }: Operator): unknown => [
  attributes.opset,
  attributes.captures,
  [...attributes.named].map(([name, attribute]) => [name, dataOf(attribute)]),
  [...inputs, ...outputs].map((tensor) => tensor?.elementType),
  // Some ops do other work if an optional output is asked for.
  outputs.map(({ name }) => name === ''),
];
