/** The elementwise kernels. */
import type {
  CastAttrs,
  ClipByValueAttrs,
  FusedBatchNormAttrs,
  LeakyReluAttrs,
  StepAttrs,
} from '@tensorflow/tfjs-core';
import { refuse } from '../../backend/errors';
import type { Inputs, Kernel, KernelTable } from '../../backend/kernel';
import { expectDType, expectShape, reshaped, type Value } from '../../backend/value';
import { expectNumber, fill } from '../generate/fill';
import { broadcastShape } from './broadcast';
import { compareStrings, COMPARISONS, type Comparison } from './compare';
import { applyOperator, cast, commonDType, elementwise } from './elementwise';

// A new op is a functor in cc/kernels/elementwise and its name in one of these lists.
// prettier-ignore
const UNARY = [
  'Abs', 'Acos', 'Acosh', 'Asin', 'Asinh', 'Atan', 'Atanh', 'Cos', 'Cosh', 'Elu', 'Erf', 'Exp',
  'Expm1', 'IsFinite', 'IsInf', 'IsNan', 'Log', 'Log1p', 'LogicalNot', 'Neg', 'Reciprocal', 'Relu',
  'Relu6', 'Rsqrt', 'Selu', 'Sigmoid', 'Sign', 'Sin', 'Sinh', 'Softplus', 'Sqrt', 'Square', 'Tan',
  'Tanh',
];
// prettier-ignore
const BINARY = [
  'Add', 'Atan2', 'BitwiseAnd', 'FloorDiv', 'LogicalAnd', 'LogicalOr', 'LogicalXor', 'Maximum',
  'Minimum', 'Mod', 'Multiply', 'Pow', 'RealDiv', 'SquaredDifference', 'Sub',
];

function family<Name extends string>(
  names: Name[],
  kernelFor: (name: Name) => Kernel,
): KernelTable {
  return Object.fromEntries(names.map((name) => [name, kernelFor(name)]));
}

const isWhole = ({ dtype }: Value): boolean => dtype === 'int32' || dtype === 'bool';

function select({ condition, t, e }: Inputs<'condition' | 't' | 'e'>): Value {
  expectDType(condition, 'condition', 'bool');
  const dtype = commonDType([t, e]);
  const branchShape = broadcastShape('Select', t.shape, e.shape);
  // As in TensorFlow, a vector of conditions picks along the first axis.
  const picksRows = condition.shape.length === 1 && branchShape.length > 1;
  const rowShape = (): number[] => branchShape.map((_, axis) => (axis > 0 ? 1 : condition.size));
  const mask = picksRows ? reshaped(condition, rowShape()) : condition;
  const shape = broadcastShape('Select', branchShape, mask.shape);
  return applyOperator('Select', dtype, shape, [mask, cast(t, dtype), cast(e, dtype)]);
}

/** In the form that folds into a convolution: only the last three ops touch all of x. */
function batchNorm(
  { x, mean, variance, scale, offset }: Inputs<'x' | 'mean' | 'variance', 'scale' | 'offset'>,
  { varianceEpsilon }: Partial<FusedBatchNormAttrs>,
): Value {
  const epsilon = fill([], 'float32', varianceEpsilon ?? 0.001);
  const deviation = elementwise('Sqrt', [elementwise('Add', [variance, epsilon])]);
  const factor = scale
    ? elementwise('RealDiv', [scale, deviation])
    : elementwise('Reciprocal', [deviation]);
  const scaled = elementwise('Multiply', [elementwise('Sub', [cast(x, 'float32'), mean]), factor]);
  const result = offset ? elementwise('Add', [scaled, offset]) : scaled;
  expectShape(result, 'x broadcast with its statistics', x.shape);
  return result;
}

export const elementwiseKernels: KernelTable = {
  ...family(UNARY, (name) => (inputs: Inputs<'x'>) => elementwise(name, [inputs.x])),
  ...family(
    BINARY,
    (name) => (inputs: Inputs<'a' | 'b'>) => elementwise(name, [inputs.a, inputs.b]),
  ),
  ...family(
    ['Ceil', 'Floor', 'Round'],
    (name) =>
      ({ x }: Inputs<'x'>) =>
        isWhole(x) ? x : elementwise(name, [x]),
  ),
  ...family(
    Object.keys(COMPARISONS) as Comparison[],
    (name) =>
      ({ a, b }: Inputs<'a' | 'b'>) =>
        a.dtype === 'string' ? compareStrings(name, a, b) : elementwise(name, [a, b]),
  ),

  Prelu: ({ x, alpha }: Inputs<'x' | 'alpha'>) => elementwise('Prelu', [x, alpha]),
  EluGrad: ({ dy, y }: Inputs<'dy' | 'y'>) => elementwise('EluGrad', [dy, y]),
  LeakyRelu: ({ x }: Inputs<'x'>, { alpha }: LeakyReluAttrs) =>
    elementwise('LeakyRelu', [x], [expectNumber(alpha, 'alpha')]),
  Step: ({ x }: Inputs<'x'>, { alpha }: StepAttrs) =>
    elementwise('Step', [x], [expectNumber(alpha, 'alpha')]),

  ClipByValue({ x }: Inputs<'x'>, { clipValueMin, clipValueMax }: ClipByValueAttrs) {
    if (!(clipValueMin <= clipValueMax)) {
      refuse(`the minimum ${clipValueMin} must be at most the maximum ${clipValueMax}`);
    }
    const bounds = [clipValueMin, clipValueMax];
    const intoInt32 = (bound: number): number => Math.min(Math.max(bound, -(2 ** 31)), 2 ** 31 - 1);
    return elementwise('ClipByValue', [x], isWhole(x) ? bounds.map(intoInt32) : bounds);
  },

  AddN(inputs: Value[]) {
    if (inputs.length === 0) refuse('there must be at least one tensor');
    for (const x of inputs) expectShape(x, 'every tensor', inputs[0].shape);
    return inputs.reduce((sum, x) => elementwise('Add', [sum, x]));
  },

  Cast: ({ x }: Inputs<'x'>, { dtype }: CastAttrs) => cast(x, dtype),
  Select: select,
  FusedBatchNorm: batchNorm,

  Complex({ real, imag }: Inputs<'real' | 'imag'>) {
    expectShape(imag, 'imag', real.shape);
    return elementwise('Complex', [real, imag]);
  },
  ComplexAbs: ({ x }: Inputs<'x'>) => elementwise('ComplexAbs', [cast(x, 'complex64')]),
  ...family(
    ['Real', 'Imag'],
    (name) =>
      ({ input }: Inputs<'input'>) =>
        elementwise(name, [cast(input, 'complex64')]),
  ),
};
