/** Real inputs in the dtypes that C++ computes on. */
import { expectDType, type Value } from '../../backend/value';
import { cast } from '../elementwise/elementwise';

export function asFloat(x: Value, name: string): Value {
  if (x.dtype === 'float32') return x;
  expectDType(x, name, 'float32', 'int32', 'bool');
  return cast(x, 'float32');
}

/** float32 and int32 as they are, and booleans as int32. */
export function asNumber(x: Value, name: string): Value {
  if (x.dtype === 'float32' || x.dtype === 'int32') return x;
  expectDType(x, name, 'float32', 'int32', 'bool');
  return cast(x, 'int32');
}
