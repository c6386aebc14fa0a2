import type { MaxPoolWithArgmaxAttrs } from '@tensorflow/tfjs-core';
import type { Inputs, KernelTable } from '../../backend/kernel';
import { dilation, dilationFilterGradient, dilationInputGradient } from './dilation';
import {
  avgPool,
  avgPoolGradient,
  maxPool,
  maxPoolGradient,
  maxPoolWithArgmax,
  type PoolAttrs,
} from './pool';

type GradientInputs = Inputs<'dy' | 'input'>;

export const poolKernels: KernelTable = {
  MaxPool: ({ x }: Inputs<'x'>, attrs: PoolAttrs) => maxPool(x, attrs, 4),
  MaxPool3D: ({ x }: Inputs<'x'>, attrs: PoolAttrs) => maxPool(x, attrs, 5),
  AvgPool: ({ x }: Inputs<'x'>, attrs: PoolAttrs) => avgPool(x, attrs, 4),
  AvgPool3D: ({ x }: Inputs<'x'>, attrs: PoolAttrs) => avgPool(x, attrs, 5),
  MaxPoolGrad: ({ dy, input }: GradientInputs, attrs: PoolAttrs) =>
    maxPoolGradient(dy, input, attrs, 4),
  MaxPool3DGrad: ({ dy, input }: GradientInputs, attrs: PoolAttrs) =>
    maxPoolGradient(dy, input, attrs, 5),
  AvgPoolGrad: ({ dy, input }: GradientInputs, attrs: PoolAttrs) =>
    avgPoolGradient(dy, input, attrs, 4),
  AvgPool3DGrad: ({ dy, input }: GradientInputs, attrs: PoolAttrs) =>
    avgPoolGradient(dy, input, attrs, 5),
  MaxPoolWithArgmax: ({ x }: Inputs<'x'>, attrs: MaxPoolWithArgmaxAttrs) =>
    maxPoolWithArgmax(x, attrs),
  Dilation2D: dilation,
  Dilation2DBackpropInput: dilationInputGradient,
  Dilation2DBackpropFilter: dilationFilterGradient,
};
