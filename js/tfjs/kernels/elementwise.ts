/** The elementwise kernels. */
import type {
  CastAttrs,
  ClipByValueAttrs,
  FusedBatchNormAttrs,
  LeakyReluAttrs,
  StepAttrs,
} from '@tensorflow/tfjs-core';
import type { Value } from '../../graph/types';
import { expectShape } from '../../graph/value';
import { cast, elementwise } from '../../ops/common/elementwise';
import { compareStrings, COMPARISONS, type Comparison } from '../../ops/elementwise/compare';
import {
  addAll,
  batchNorm,
  clip,
  isWhole,
  select,
  type Statistics,
} from '../../ops/elementwise/compound';
import type { Inputs, Kernel, KernelTable } from '../kernel';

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

export const elementwiseKernels: KernelTable = {
  ...family(UNARY, (name) => (graph, inputs: Inputs<'x'>) => elementwise(graph, name, [inputs.x])),
  ...family(
    BINARY,
    (name) => (graph, inputs: Inputs<'a' | 'b'>) => elementwise(graph, name, [inputs.a, inputs.b]),
  ),
  ...family(
    ['Ceil', 'Floor', 'Round'],
    (name) =>
      (graph, { x }: Inputs<'x'>) =>
        isWhole(x) ? x : elementwise(graph, name, [x]),
  ),
  ...family(
    Object.keys(COMPARISONS) as Comparison[],
    (name) =>
      (graph, { a, b }: Inputs<'a' | 'b'>) =>
        a.dtype === 'string' ? compareStrings(graph, name, a, b) : elementwise(graph, name, [a, b]),
  ),

  Prelu: (graph, { x, alpha }: Inputs<'x' | 'alpha'>) => elementwise(graph, 'Prelu', [x, alpha]),
  EluGrad: (graph, { dy, y }: Inputs<'dy' | 'y'>) => elementwise(graph, 'EluGrad', [dy, y]),
  LeakyRelu: (graph, { x }: Inputs<'x'>, { alpha }: LeakyReluAttrs) =>
    elementwise(graph, 'LeakyRelu', [x], [alpha]),
  Step: (graph, { x }: Inputs<'x'>, { alpha }: StepAttrs) =>
    elementwise(graph, 'Step', [x], [alpha]),

  ClipByValue: (graph, { x }: Inputs<'x'>, { clipValueMin, clipValueMax }: ClipByValueAttrs) =>
    clip(graph, x, clipValueMin, clipValueMax),

  AddN: (graph, inputs: Value[]) => addAll(graph, inputs),

  Cast: (graph, { x }: Inputs<'x'>, { dtype }: CastAttrs) => cast(graph, x, dtype),
  Select: (graph, { condition, t, e }: Inputs<'condition' | 't' | 'e'>) =>
    select(graph, condition, t, e),
  FusedBatchNorm: (
    graph,
    inputs: Inputs<'x'> & Statistics,
    { varianceEpsilon }: FusedBatchNormAttrs,
  ) => batchNorm(graph, inputs.x, inputs, varianceEpsilon ?? 0.001),

  Complex(graph, { real, imag }: Inputs<'real' | 'imag'>) {
    expectShape(imag, 'imag', real.shape);
    return elementwise(graph, 'Complex', [real, imag]);
  },
  ComplexAbs: (graph, { x }: Inputs<'x'>) =>
    elementwise(graph, 'ComplexAbs', [cast(graph, x, 'complex64')]),
  ...family(
    ['Real', 'Imag'],
    (name) =>
      (graph, { input }: Inputs<'input'>) =>
        elementwise(graph, name, [cast(graph, input, 'complex64')]),
  ),
};
