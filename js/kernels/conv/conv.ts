/** Convolution in two and three dimensions, and its gradients. */
import { compute } from '../../backend/compute';
import { refuse } from '../../backend/errors';
import type { Follower } from '../../backend/fusion/epilogue';
import type { Product } from '../../backend/fusion/product';
import { ints, native } from '../../backend/native';
import { Layout, matrixPacking, withPacked, type Packing } from '../../backend/packed';
import { expectShape, reshaped, sizeOf, type Value } from '../../backend/value';
import { applyFollowers, computeProduct } from '../matmul/fused';
import { matrixProduct } from '../matmul/matmul';
import { slice } from '../movement/rearrange';
import { asFloat } from '../reduce/operands';
import { windowFields, type Window, type WindowAxis } from '../window';
import {
  beforePadding,
  channelsLast,
  channelsLastShape,
  inCallersLayout,
  type Geometry,
} from './geometry';
import { suitsWinograd, winogradPacking } from './winograd';

const axesOf = ({ depth, height, width }: Window): WindowAxis[] => [depth, height, width];
const tapsOf = ({ depth, height, width }: Window): number => depth.taps * height.taps * width.taps;

const isPointwise = ({ input, output, taps, stride, padBefore }: WindowAxis): boolean =>
  taps === 1 && padBefore === 0 && output === input && (stride === 1 || input === 1);
const coversInput = ({ input, output, taps, dilation, padBefore }: WindowAxis): boolean =>
  taps === input && padBefore === 0 && output === 1 && dilation === 1;

/** The rows of the matrix product that a convolution is, if its patches tile the input; or null. */
function rowsAsMatrix({ batch, depth, height, width }: Window): number | null {
  if (isPointwise(width) && isPointwise(height) && isPointwise(depth)) {
    return batch * depth.input * height.input * width.input;
  }
  return coversInput(width) && coversInput(height) && coversInput(depth) ? batch : null;
}

function convProduct(x: Value, filter: Value, window: Window): Product {
  const depth = tapsOf(window) * window.inChannels;
  const channels = window.outChannels;
  const rows = rowsAsMatrix(window);
  if (rows !== null) return matrixProduct(x, filter, [rows, depth, channels]);
  return {
    channels,
    operands: [x, filter],
    launch(out, [data, weights], epilogue) {
      const fields = ints(windowFields(window));
      // Winograd's differences would turn an infinity into NaN.
      if (suitsWinograd(window) && native.allFinite(data, x.size)) {
        return withPacked(filter, weights, winogradPacking(window), (packed) =>
          native.convolveWinograd(data, packed, fields, epilogue, out),
        );
      }
      return withPacked(filter, weights, matrixPacking(1, depth, channels, false), (packed) =>
        native.convolve(data, packed, fields, epilogue, out),
      );
    },
    beforePadding(data, paddings) {
      const wider = beforePadding(window, paddings);
      return wider && convProduct(data, filter, wider);
    },
  };
}

export function convolve(
  x: Value,
  filter: Value,
  geometry: Geometry,
  followers: Follower[],
): Value {
  const data = channelsLast(asFloat(x, 'x'), geometry);
  const product = convProduct(data, asFloat(filter, 'filter'), geometry.window);
  const shape = channelsLastShape(geometry.outShape, geometry);
  // In either layout, a vector has one value for each channel.
  const isVector = ({ other }: Follower): boolean => (other?.shape.length ?? 0) <= 1;
  if (!geometry.channelsFirst || followers.every(isVector)) {
    return inCallersLayout(computeProduct(shape, product, followers), geometry);
  }
  const alongChannels = followers.map((follower) => {
    const { other } = follower;
    return other && isVector(follower)
      ? { ...follower, other: reshaped(other, [other.size, 1, 1]) }
      : follower;
  });
  return applyFollowers(
    inCallersLayout(computeProduct(shape, product, []), geometry),
    alongChannels,
  );
}

function transposedProduct(dy: Value, filter: Value, window: Window): Product {
  const depth = tapsOf(window) * window.outChannels;
  const channels = window.inChannels;
  const rows = rowsAsMatrix(window);
  if (rows !== null && tapsOf(window) === 1)
    return matrixProduct(dy, filter, [rows, depth, channels], true);
  const fields = windowFields(window);
  const phases = axesOf(window).map(({ input, taps, stride, padBefore }) => [
    Math.min(input, stride),
    taps,
    stride,
    padBefore,
  ]);
  const packing: Packing = {
    key: [Layout.phases, depth, channels, ...phases.flat()],
    floats: depth * native.packedWidth(channels),
    pack: (from, to) => native.packTransposedFilter(from, ints(fields), to),
  };
  return {
    channels,
    operands: [dy, filter],
    launch: (out, [data, weights], epilogue) =>
      withPacked(filter, weights, packing, (packed) =>
        native.convolveTransposed(data, packed, ints(fields), epilogue, out),
      ),
  };
}

function checkedGradient(dy: Value, geometry: Geometry): Value {
  expectShape(dy, 'dy', geometry.outShape);
  return channelsLast(asFloat(dy, 'dy'), geometry);
}

/** One of tfjs-core's specs passes a larger image than the output's, and expects its corner. */
function cropped(dy: Value, { outShape, channelsFirst }: Geometry): Value {
  const channelAxis = channelsFirst ? 1 : outShape.length - 1;
  const covers = (length: number, axis: number): boolean =>
    axis === 0 || axis === channelAxis ? dy.shape[axis] === length : dy.shape[axis] >= length;
  const isLarger =
    dy.shape.length === outShape.length && dy.size > sizeOf(outShape) && outShape.every(covers);
  return isLarger
    ? slice(
        dy,
        outShape.map(() => 0),
        outShape,
      )
    : dy;
}

export function inputGradient(dy: Value, filter: Value, geometry: Geometry): Value {
  const { window, inShape } = geometry;
  if (axesOf(window).some(({ dilation }) => dilation !== 1)) refuse('dilations must be 1');
  const gradient = checkedGradient(cropped(dy, geometry), geometry);
  const product = transposedProduct(gradient, asFloat(filter, 'filter'), window);
  return inCallersLayout(
    computeProduct(channelsLastShape(inShape, geometry), product, []),
    geometry,
  );
}

export function filterGradient(x: Value, dy: Value, geometry: Geometry): Value {
  const inputs = [channelsLast(asFloat(x, 'x'), geometry), checkedGradient(dy, geometry)];
  return compute(geometry.filterShape, 'float32', inputs, (out, [data, gradient]) =>
    native.convolveFilterGradient(data, gradient, ints(windowFields(geometry.window)), out),
  );
}
