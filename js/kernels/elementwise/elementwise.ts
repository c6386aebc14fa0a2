/** Elementwise ops and casts on values, with broadcasting and promotion of dtypes. */
import { computeWork } from '../../backend/compute';
import { refuse } from '../../backend/errors';
import type { Operation } from '../../backend/fusion/operation';
import { sizeOf, type DType, type Shape, type Value } from '../../backend/value';
import { broadcastShape } from './broadcast';
import { findOperator, type Operator } from './operator';
import { CHAIN, Program } from './program';

type Numeric = Exclude<DType, 'string'>;

/** Each holds the values of those before it. */
const PROMOTIONS: readonly Numeric[] = ['bool', 'int32', 'float32', 'complex64'];
const CASTS = new Map<DType, string>([
  ['bool', 'ToBool'],
  ['int32', 'ToInt32'],
  ['float32', 'ToFloat32'],
  ['complex64', 'ToComplex64'],
]);
/** The comparisons that are another with the operands swapped. */
export const MIRRORS = new Map([
  ['Greater', 'Less'],
  ['GreaterEqual', 'LessEqual'],
]);
const NONE: readonly number[] = [];

/** Applies the operator `name` for `type` to operands of the very dtypes that it takes. */
export function applyOperator(
  name: string,
  type: DType,
  shape: Shape,
  operands: readonly Value[],
  parameters = NONE,
): Value {
  const operator = type === 'string' ? null : findOperator(name, type);
  return apply(name, operator ?? refuse(`${type} is not supported`), shape, operands, parameters);
}

function apply(
  name: string,
  operator: Operator,
  shape: Shape,
  operands: readonly Value[],
  parameters: readonly number[],
): Value {
  const onFloats = operator.result === 'float32' && operands[0]?.dtype === 'float32';
  const operation: Operation = onFloats ? { kind: 'elementwise', name, parameters } : CHAIN;
  const step = { operator, operands, parameters, shape, result: null };
  const program = new Program([step], operands, parameters.length, sizeOf(shape), operation);
  return computeWork(shape, operator.result, program);
}

/** Floats go to int32 as in a store into an Int32Array; complex numbers lose their imaginary part. */
export function cast(x: Value, dtype: DType): Value {
  if (x.dtype === dtype) return x;
  const name = CASTS.get(dtype);
  if (name === undefined || x.dtype === 'string') refuse(`cannot cast ${x.dtype} to ${dtype}`);
  if (x.dtype === 'complex64') return cast(applyOperator('Real', x.dtype, x.shape, [x]), dtype);
  const from = dtype === 'complex64' ? cast(x, 'float32') : x;
  return applyOperator(name, from.dtype, x.shape, [from]);
}

/** The narrowest dtype that holds the values of all inputs. */
export function commonDType(inputs: readonly Value[]): Numeric {
  let widest = 0;
  for (const { dtype } of inputs) {
    if (dtype === 'string') refuse('string tensors are not supported');
    widest = Math.max(widest, PROMOTIONS.indexOf(dtype));
  }
  return PROMOTIONS[widest];
}

/** Bools are promoted to int32, and int32 to float32, until the op is defined. */
function operatorFor(name: string, dtype: Numeric): Operator {
  return (
    findOperator(name, dtype) ??
    (dtype === 'bool' ? findOperator(name, 'int32') : null) ??
    (dtype === 'complex64' ? null : findOperator(name, 'float32')) ??
    refuse(`${dtype} tensors are not supported`)
  );
}

/**
 * The unary or binary tfjs kernel `name` on numeric inputs. `parameters` are its attributes:
 * LeakyRelu's or Step's alpha, or ClipByValue's minimum and maximum.
 */
export function elementwise(name: string, inputs: readonly Value[], parameters = NONE): Value {
  const a = inputs[0];
  const b = inputs.length > 1 ? inputs[1] : a;
  const shape = a === b ? a.shape : broadcastShape(name, a.shape, b.shape);
  const mirror = MIRRORS.get(name);
  if (mirror !== undefined) return elementwise(mirror, [b, a]);
  const floats = a.dtype === 'float32' && b.dtype === 'float32';
  const operator = operatorFor(name, floats ? 'float32' : commonDType(inputs));
  const operands = floats ? inputs : inputs.map((x) => cast(x, operator.type as DType));
  return apply(name, operator, shape, operands, parameters);
}
