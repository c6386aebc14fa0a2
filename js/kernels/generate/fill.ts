/** Numeric values whose elements are all alike. */
import { refuse } from '../../backend/errors';
import type { DType, Shape, Value } from '../../backend/value';
import { applyOperator, cast } from '../elementwise/elementwise';

export function expectNumber(value: unknown, name: string): number {
  if (typeof value === 'number' || typeof value === 'boolean') return Number(value);
  return refuse(`${name} must be a number, not ${String(value)}`);
}

/** The number is converted as `cast` would. It is an elementwise op, so it fuses into its reader. */
export function fill(shape: Shape, dtype: DType, value: number | boolean): Value {
  if (dtype === 'complex64') return cast(fill(shape, 'float32', value), dtype);
  const number = expectNumber(value, 'the value');
  return applyOperator(
    'Fill',
    dtype,
    shape,
    [],
    [dtype === 'bool' ? Number(number !== 0) : number],
  );
}
