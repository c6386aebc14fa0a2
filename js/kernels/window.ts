/** The geometry of a sliding window, as `Window` in cc/layout/window.h reads it. */
import type { backend_util } from '@tensorflow/tfjs-core';
import { refuse } from '../backend/errors';
import { sameShape, type Shape } from '../backend/value';

export interface WindowAxis {
  readonly input: number;
  readonly output: number;
  readonly taps: number;
  readonly stride: number;
  readonly dilation: number;
  readonly padBefore: number;
}

export interface Window {
  readonly batch: number;
  readonly inChannels: number;
  readonly outChannels: number;
  readonly depth: WindowAxis;
  readonly height: WindowAxis;
  readonly width: WindowAxis;
}

export const FLAT_AXIS: WindowAxis = {
  input: 1,
  output: 1,
  taps: 1,
  stride: 1,
  dilation: 1,
  padBefore: 0,
};

/** Keeps every position that C++ computes along an axis within an int32. */
const MAX_REACH = 2 ** 30;

function checked(name: string, axis: WindowAxis, padType: string): WindowAxis {
  const { input, output, taps, stride, dilation } = axis;
  // tfjs-core lets `same` padding go negative in places; TensorFlow's definition stops at 0.
  const padBefore = padType === 'SAME' ? Math.max(axis.padBefore, 0) : axis.padBefore;
  const sensible =
    [output, taps, stride, dilation, padBefore].every(Number.isInteger) &&
    output >= 0 &&
    Math.min(taps, stride, dilation) >= 1 &&
    output * stride + taps * dilation + Math.abs(padBefore) <= MAX_REACH;
  if (!sensible) {
    refuse(
      `a window of ${name} ${taps} (stride ${stride}, dilation ${dilation}, padding ${padBefore}) ` +
        `does not fit an input of ${name} ${input}: the output's would be ${output}`,
    );
  }
  return { input, output, taps, stride, dilation, padBefore };
}

/** The checked window of one of `backend_util`'s convolution or pooling descriptions. */
export function windowOf(info: backend_util.Conv2DInfo | backend_util.Conv3DInfo): Window {
  const { type, top, left } = info.padInfo;
  const depth =
    'inDepth' in info
      ? {
          input: info.inDepth,
          output: info.outDepth,
          taps: info.filterDepth,
          stride: info.strideDepth,
          dilation: info.dilationDepth,
          padBefore: info.padInfo.front,
        }
      : null;
  const height = {
    input: info.inHeight,
    output: info.outHeight,
    taps: info.filterHeight,
    stride: info.strideHeight,
    dilation: info.dilationHeight,
    padBefore: top,
  };
  const width = {
    input: info.inWidth,
    output: info.outWidth,
    taps: info.filterWidth,
    stride: info.strideWidth,
    dilation: info.dilationWidth,
    padBefore: left,
  };
  return {
    batch: info.batchSize,
    inChannels: info.inChannels,
    outChannels: info.outChannels,
    depth: depth ? checked('depth', depth, type) : FLAT_AXIS,
    height: checked('height', height, type),
    width: checked('width', width, type),
  };
}

type Rounding = 'floor' | 'round' | 'ceil';

/** tfjs-core does not tell every gradient how the output's size was rounded, but `dy` does. */
export function roundedToFit<Geometry extends { readonly outShape: Shape }>(
  dyShape: Shape,
  given: Rounding | undefined,
  geometryFor: (rounding?: Rounding) => Geometry,
): Geometry {
  const fits = ({ outShape }: Geometry): boolean => sameShape(outShape, dyShape);
  const geometry = geometryFor(given);
  if (given != null || fits(geometry)) return geometry;
  return [geometryFor('ceil'), geometryFor('round')].find(fits) ?? geometry;
}

/** The fields of the C++ record, for `ints`. */
export function windowFields({
  batch,
  inChannels,
  outChannels,
  depth,
  height,
  width,
}: Window): number[] {
  // prettier-ignore
  return [
    batch, inChannels, outChannels,
    depth.input, depth.output, depth.taps, depth.stride, depth.dilation, depth.padBefore,
    height.input, height.output, height.taps, height.stride, height.dilation, height.padBefore,
    width.input, width.output, width.taps, width.stride, width.dilation, width.padBefore,
  ];
}
