/** Finds the operators that cc/kernels/elementwise defines. */
import { check, ints, native, Status } from '../../backend/native';
import type { DType } from '../../backend/value';

/** `Element` in cc/kernels/elementwise/operator.h, with uint8 under the name of its dtype. */
// prettier-ignore
const ELEMENT_TYPES = [
  'float32', 'int32', 'bool', 'complex64',
  'float64', 'int64', 'uint64', 'uint32', 'int16', 'uint16', 'int8',
] as const;

export type OperandType = (typeof ELEMENT_TYPES)[number];

export interface Operator {
  readonly address: number;
  /** The type of its last operand, and of its parameters. */
  readonly type: OperandType;
  readonly result: DType;
}

const found = new Map<string, Partial<Record<OperandType, Operator | null>>>();

function lookUp(name: string, type: OperandType): Operator | null {
  const letters = Array.from(name, (letter) => letter.charCodeAt(0));
  const address = native.findOperator(ints(letters), ELEMENT_TYPES.indexOf(type));
  check(Status.ok);
  if (address === 0) return null;
  return { address, type, result: ELEMENT_TYPES[native.resultTypeOf(address)] as DType };
}

export function findOperator(name: string, type: OperandType): Operator | null {
  let byType = found.get(name);
  if (byType === undefined) found.set(name, (byType = {}));
  const known = byType[type];
  return known === undefined ? (byType[type] = lookUp(name, type)) : known;
}
