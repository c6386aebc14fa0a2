/** The checked geometry of a convolution, always with the channels last. */
import { backend_util, type Conv2DAttrs, type Conv3DAttrs } from '@tensorflow/tfjs-core';
import { refuse } from '../../backend/errors';
import type { ZeroPadOperation } from '../../backend/fusion/operation';
import { checkedSize, type Shape, type Value } from '../../backend/value';
import { transpose } from '../movement/rearrange';
import { roundedToFit, windowOf, type Window, type WindowAxis } from '../window';

export type ConvAttrs = Partial<Conv2DAttrs> | Partial<Conv3DAttrs>;
export type ConvKind = '2d' | '3d' | 'depthwise';

export interface Geometry {
  readonly window: Window;
  readonly channelsFirst: boolean;
  /** These three are as the caller has them. */
  readonly inShape: Shape;
  readonly filterShape: Shape;
  readonly outShape: Shape;
}

export function geometryOf(
  kind: ConvKind,
  input: Shape,
  filter: Shape,
  attrs: ConvAttrs,
): Geometry {
  const inShape = [...input];
  const filterShape = [...filter];
  const rank = kind === '3d' ? 5 : 4;
  // As on every tfjs backend, only the plain 2-D kernels take the channels first.
  const channelsFirst =
    kind === '2d' &&
    backend_util.convertConv2DDataFormat((attrs as Conv2DAttrs).dataFormat ?? 'NHWC') ===
      'channelsFirst';
  if (
    inShape.length !== rank ||
    filterShape.length !== rank ||
    inShape[channelsFirst ? 1 : rank - 1] !== filterShape[rank - 2]
  ) {
    refuse(
      `an input of shape [${inShape.join()}] does not fit a filter of shape [${filterShape.join()}]`,
    );
  }
  checkedSize(inShape, 'float32');
  checkedSize(filterShape, 'float32');
  const { strides, pad, dilations, dimRoundingMode } = attrs as Record<string, never>;
  const info =
    kind === '3d'
      ? backend_util.computeConv3DInfo(
          inShape as never,
          filterShape as never,
          strides,
          dilations ?? 1,
          pad,
        )
      : backend_util.computeConv2DInfo(
          inShape as never,
          filterShape as never,
          strides,
          dilations ?? 1,
          pad,
          dimRoundingMode,
          kind === 'depthwise',
          channelsFirst ? 'channelsFirst' : 'channelsLast',
        );
  const window = windowOf(info);
  // Rounding a small negative length gives -0.
  return {
    window,
    channelsFirst,
    inShape,
    filterShape,
    outShape: info.outShape.map((length) => length + 0),
  };
}

export function gradientGeometry(
  kind: ConvKind,
  input: Shape,
  filter: Shape,
  dy: Shape,
  attrs: ConvAttrs,
): Geometry {
  return roundedToFit(dy, (attrs as Conv2DAttrs).dimRoundingMode, (dimRoundingMode) =>
    geometryOf(kind, input, filter, { ...attrs, dimRoundingMode }),
  );
}

export function channelsLast(x: Value, { channelsFirst }: Geometry): Value {
  return channelsFirst ? transpose(x, [0, 2, 3, 1]) : x;
}

export function channelsLastShape(shape: Shape, { channelsFirst }: Geometry): Shape {
  return channelsFirst ? [shape[0], shape[2], shape[3], shape[1]] : shape;
}

/** A channels-last result in the caller's layout. */
export function inCallersLayout(y: Value, { channelsFirst }: Geometry): Value {
  return channelsFirst ? transpose(y, [0, 3, 1, 2]) : y;
}

/** The window that reads the input as it was before `paddings`; null if they are not all spatial. */
export function beforePadding(
  window: Window,
  paddings: ZeroPadOperation['paddings'],
): Window | null {
  const last = paddings.length - 1;
  if ([...paddings[0], ...paddings[last]].some((length) => length !== 0)) return null;
  const widened = (axis: WindowAxis, [before, after]: readonly number[]): WindowAxis => ({
    ...axis,
    input: axis.input - before - after,
    padBefore: axis.padBefore + before,
  });
  return {
    ...window,
    depth: last === 4 ? widened(window.depth, paddings[1]) : window.depth,
    height: widened(window.height, paddings[last - 2]),
    width: widened(window.width, paddings[last - 1]),
  };
}
