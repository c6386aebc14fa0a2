/** Convolutions, plain and transposed. */
import type { Builder } from '../../../graph/builder';
import { refuse } from '../../../graph/errors';
import type { Shape, Value } from '../../../graph/types';
import { sameShape } from '../../../graph/value';
import { hasNibbles } from '../../../model/nibbles';
import { applyFollowers } from '../../../ops/common/product';
import { slice, transpose } from '../../../ops/common/rearrange';
import { convolve, inputGradient } from '../../../ops/conv/conv';
import { depthwise } from '../../../ops/conv/depthwise';
import type { ConvGeometry } from '../../../ops/conv/geometry';
import { concat, split } from '../../../ops/movement/join';
import { pad } from '../../../ops/movement/pad';
import {
  Conv2DOptions,
  Conv3DOptions,
  DepthwiseConv2DOptions,
  TransposeConvOptions,
} from '../schema/options';
import { clampOf } from './activations';
import { optionsOf, type Call, type Op } from './call';
import { layer, mismatch, shapeOf, type Product } from './layer';
import { integerLayer } from './quantized';
import { geometryOf, paddingAndStrides, type Sliding } from './windows';

/** Each group is a convolution of its own, so their number is limited. */
const MAX_GROUPS = 4096;

type Motion = Omit<Sliding, 'taps'>;

function convGeometry(
  inShape: Shape,
  filterShape: Shape,
  channels: number,
  motion: Motion,
): ConvGeometry {
  const geometry = geometryOf(inShape, channels, { ...motion, taps: filterShape.slice(0, -2) });
  return { ...geometry, inShape, filterShape, channelsFirst: false };
}

/** The shapes of the input `data` and of the filter. */
function shapesOf(call: Call, rank: number, data = 0): [input: Shape, filter: Shape] {
  const [x, filter] = [
    shapeOf(call, data, 'the input', rank),
    shapeOf(call, 1, 'the filter', rank),
  ];
  if (filter.includes(0)) refuse('the filter is empty');
  return [x, filter];
}

const motion2d = (options: ReturnType<typeof Conv2DOptions>): Motion => ({
  ...paddingAndStrides(options),
  dilations: [options.dilation_h_factor, options.dilation_w_factor],
});

export const conv2d: Op = (call) => {
  const { graph } = call;
  const options = optionsOf(call, Conv2DOptions);
  const [inShape, filterShape] = shapesOf(call, 4);
  const [channels, height, width, depth] = filterShape;
  const groups = inShape[3] / depth;
  if (!Number.isInteger(groups) || channels % groups !== 0) mismatch(inShape, filterShape);
  const motion = motion2d(options);
  const plain =
    groups === 1 ? geometryOf(inShape, channels, { ...motion, taps: [height, width] }) : undefined;
  // LiteRT takes such a convolution for a fully connected layer on each pixel, if its weights are int8.
  const isPointwise = groups === 1 && [height, width, ...motion.strides].every((n) => n === 1);
  const isInt8 = !call.operator.attributes.hasMislabelledWeights && !hasNibbles(call.tensor(1));
  const span = isPointwise && isInt8 ? depth : undefined;
  return layer(
    call,
    { channels, activation: options.fused_activation_function, span, plain },
    (x, filter, followers) => {
      const weights = transpose(graph, filter, [1, 2, 3, 0]);
      if (groups === 1)
        return convolve(
          graph,
          x,
          weights,
          convGeometry(inShape, weights.shape, channels, motion),
          followers,
        );
      if (depth === 1) {
        const geometry = convGeometry(
          inShape,
          [height, width, groups, channels / groups],
          channels,
          motion,
        );
        return depthwise(graph, x, weights, geometry, followers);
      }
      if (groups > MAX_GROUPS) refuse(`${groups} groups are above the limit of ${MAX_GROUPS}`);
      const [xs, filters] = [x, weights].map((all) => split(graph, all, groups, -1));
      const geometry = convGeometry(xs[0].shape, filters[0].shape, channels / groups, motion);
      const parts = xs.map((part, i) => convolve(graph, part, filters[i], geometry, []));
      return applyFollowers(graph, concat(graph, parts, 3), followers);
    },
  );
};

export const depthwiseConv2d: Op = (call) => {
  const { graph } = call;
  const options = optionsOf(call, DepthwiseConv2DOptions);
  const [inShape, filterShape] = shapesOf(call, 4);
  const [one, height, width, channels] = filterShape;
  const multiplier = channels / inShape[3];
  if (one !== 1 || !Number.isInteger(multiplier)) mismatch(inShape, filterShape);
  const motion = motion2d(options);
  const geometry = convGeometry(inShape, [height, width, inShape[3], multiplier], channels, motion);
  const activation = options.fused_activation_function;
  return (
    integerLayer(call, geometry, clampOf(activation), true) ??
    layer(call, { channels, activation }, (x, filter, followers) =>
      depthwise(graph, x, filter, geometry, followers),
    )
  );
};

const motion3d = (options: ReturnType<typeof Conv3DOptions>): Motion => ({
  isSame: options.padding === 'SAME',
  strides: [options.stride_d, options.stride_h, options.stride_w],
  dilations: [options.dilation_d_factor, options.dilation_h_factor, options.dilation_w_factor],
});

export const conv3d: Op = (call) => {
  const options = optionsOf(call, Conv3DOptions);
  const [inShape, filterShape] = shapesOf(call, 5);
  const channels = filterShape[4];
  if (filterShape[3] !== inShape[4]) mismatch(inShape, filterShape);
  const geometry = convGeometry(inShape, filterShape, channels, motion3d(options));
  return layer(
    call,
    { channels, activation: options.fused_activation_function },
    (x, filter, followers) => convolve(call.graph, x, filter, geometry, followers),
  );
};

/**
 * A transposed convolution to a shape that does not suit the shape of `given`. It spreads in full the
 * pixels that reach the wanted shape, and then cuts or pads the result.
 */
function cutToShape(graph: Builder, given: Value, filter: Value, wanted: ConvGeometry): Value {
  const { inShape: shape, window } = wanted;
  const axes = [window.depth, window.height, window.width].slice(5 - shape.length);
  const counts = axes.map(({ input, padBefore, stride }, i) =>
    Math.min(given.shape[i + 1], Math.ceil((padBefore + input) / stride)),
  );
  const x = slice(
    graph,
    given,
    shape.map(() => 0),
    [-1, ...counts, -1],
  );
  const reached = axes.map(({ stride, taps }, i) => (counts[i] - 1) * stride + taps);
  const wholeShape = [shape[0], ...reached, window.inChannels];
  const motion = { isSame: false, strides: axes.map(({ stride }) => stride) };
  const geometry = convGeometry(wholeShape, filter.shape, window.outChannels, motion);
  const whole = inputGradient(graph, x, filter, geometry);
  const starts = [0, ...axes.map(({ padBefore }) => padBefore), 0];
  const margins = shape.map((length, i) => [0, Math.max(0, starts[i] + length - wholeShape[i])]);
  return slice(graph, pad(graph, whole, margins, 0), starts, shape);
}

/** In two dimensions, a filter has the result's channels first; in three, after its taps. */
const transposed =
  ({ graph }: Call, shape: Shape, motion: Motion): Product =>
  (x, given, followers) => {
    const filter = given.shape.length === 4 ? transpose(graph, given, [1, 2, 0, 3]) : given;
    const [channels, depth] = filter.shape.slice(-2);
    if (shape.length !== x.shape.length || shape[shape.length - 1] !== channels)
      mismatch(x.shape, given.shape);
    // Converters write a batch of 1 into the shape, whatever the input's is.
    const geometry = convGeometry([x.shape[0], ...shape.slice(1)], filter.shape, depth, motion);
    const sums = sameShape(geometry.outShape, x.shape)
      ? inputGradient(graph, x, filter, geometry)
      : cutToShape(graph, x, filter, geometry);
    return applyFollowers(graph, sums, followers);
  };

export const transposeConv: Op = (call) => {
  const options = optionsOf(call, TransposeConvOptions);
  const [, [channels]] = shapesOf(call, 4, 2);
  const product = transposed(call, call.integers(0), paddingAndStrides(options));
  return layer(call, { data: 2, channels, activation: options.fused_activation_function }, product);
};

export const transposeConv3d: Op = (call) => {
  const options = optionsOf(call, Conv3DOptions);
  const channels = shapesOf(call, 5, 2)[1][3];
  const product = transposed(call, call.integers(0), motion3d(options));
  return layer(call, { data: 2, channels, activation: options.fused_activation_function }, product);
};

/** MediaPipe's op. Its options are a C struct: the padding, where 1 is "same", and the two strides. */
export const transposeConvWithBias: Op = (call) => {
  const [[batch, ...inputs], [channels, ...taps]] = shapesOf(call, 4);
  const bytes = call.operator.attributes.customOptions;
  if (bytes.length < 12) refuse('its options are missing');
  const [padding, across, down] = new Int32Array(bytes.slice(0, 12).buffer);
  const motion = { isSame: padding === 1, strides: [down, across] };
  // Several lengths of the output suit the input's. If the declared one is among them, it is taken.
  const sides = motion.strides.map((stride, i) => {
    const shortest = stride * (inputs[i] - 1) + (motion.isSame ? 1 : taps[i]);
    const [longest, declared] = [shortest + stride - 1, call.output.shape[i + 1]];
    if (declared >= shortest && declared <= longest) return declared;
    return motion.isSame ? longest : shortest;
  });
  return layer(
    call,
    { channels, activation: 'NONE' },
    transposed(call, [batch, ...sides, channels], motion),
  );
};
