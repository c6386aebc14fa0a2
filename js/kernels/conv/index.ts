import type { Inputs, Kernel, KernelTable } from '../../backend/kernel';
import { followersOf, type FusedAttrs, type FusedInputs } from '../matmul/fused';
import { convolve, filterGradient, inputGradient } from './conv';
import { depthwise, depthwiseFilterGradient, depthwiseInputGradient } from './depthwise';
import { geometryOf, gradientGeometry, type ConvAttrs, type ConvKind } from './geometry';

function forward(kind: ConvKind, run: typeof convolve): Kernel {
  return (inputs: Inputs<'x' | 'filter'> & FusedInputs, attrs: ConvAttrs & FusedAttrs) => {
    const { x, filter } = inputs;
    return run(
      x,
      filter,
      geometryOf(kind, x.shape, filter.shape, attrs),
      followersOf(inputs, attrs),
    );
  };
}

function backpropInput(kind: ConvKind, run: typeof inputGradient): Kernel {
  return ({ dy, filter }: Inputs<'dy' | 'filter'>, attrs: ConvAttrs & { inputShape: number[] }) =>
    run(dy, filter, gradientGeometry(kind, attrs.inputShape, filter.shape, dy.shape, attrs));
}

function backpropFilter(kind: ConvKind, run: typeof filterGradient): Kernel {
  return ({ x, dy }: Inputs<'x' | 'dy'>, attrs: ConvAttrs & { filterShape: number[] }) =>
    run(x, dy, gradientGeometry(kind, x.shape, attrs.filterShape, dy.shape, attrs));
}

export const convKernels: KernelTable = {
  Conv2D: forward('2d', convolve),
  FusedConv2D: forward('2d', convolve),
  Conv2DBackpropInput: backpropInput('2d', inputGradient),
  Conv2DBackpropFilter: backpropFilter('2d', filterGradient),
  Conv3D: forward('3d', convolve),
  Conv3DBackpropInputV2: backpropInput('3d', inputGradient),
  Conv3DBackpropFilterV2: backpropFilter('3d', filterGradient),
  DepthwiseConv2dNative: forward('depthwise', depthwise),
  FusedDepthwiseConv2D: forward('depthwise', depthwise),
  DepthwiseConv2dNativeBackpropInput: backpropInput('depthwise', depthwiseInputGradient),
  DepthwiseConv2dNativeBackpropFilter: backpropFilter('depthwise', depthwiseFilterGradient),
};
