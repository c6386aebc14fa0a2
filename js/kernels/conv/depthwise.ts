/** Depthwise convolution and its gradients. With a multiplier, each input channel is repeated. */
import { compute } from '../../backend/compute';
import type { Follower } from '../../backend/fusion/epilogue';
import type { Product } from '../../backend/fusion/product';
import { ints, native } from '../../backend/native';
import { expectShape, reshaped, type Value } from '../../backend/value';
import { computeProduct } from '../matmul/fused';
import { broadcastTo } from '../movement/rearrange';
import { asFloat } from '../reduce/operands';
import { reduce } from '../reduce/reduce';
import { windowFields, type Window } from '../window';
import { beforePadding, type Geometry } from './geometry';

function repeatedChannels(x: Value, { filterShape }: Geometry): Value {
  const data = asFloat(x, 'x');
  if (filterShape[3] === 1) return data;
  const [batch, height, width, channels] = x.shape;
  const repeated = broadcastTo(reshaped(data, [x.size, 1]), [x.size, filterShape[3]]);
  return reshaped(repeated, [batch, height, width, channels * filterShape[3]]);
}

function repeatedWindow({ window }: Geometry): Window {
  return { ...window, inChannels: window.outChannels };
}

function depthwiseProduct(x: Value, filter: Value, window: Window): Product {
  return {
    channels: window.outChannels,
    operands: [x, filter],
    depthwise: { data: x, filter, window },
    launch: (out, [data, weights], epilogue) =>
      native.depthwise(data, weights, ints(windowFields(window)), epilogue, out),
    beforePadding(data, paddings) {
      const wider = beforePadding(window, paddings);
      return wider && depthwiseProduct(data, filter, wider);
    },
  };
}

export function depthwise(
  x: Value,
  filter: Value,
  geometry: Geometry,
  followers: Follower[],
): Value {
  const product = depthwiseProduct(
    repeatedChannels(x, geometry),
    asFloat(filter, 'filter'),
    repeatedWindow(geometry),
  );
  return computeProduct(geometry.outShape, product, followers);
}

export function depthwiseInputGradient(dy: Value, filter: Value, geometry: Geometry): Value {
  const { inShape, filterShape, outShape } = geometry;
  expectShape(dy, 'dy', outShape);
  const inputs = [asFloat(dy, 'dy'), asFloat(filter, 'filter')];
  const repeated = compute(
    [...inShape, filterShape[3]],
    'float32',
    inputs,
    (out, [gradient, weights]) =>
      native.depthwiseInputGradient(
        gradient,
        weights,
        ints(windowFields(repeatedWindow(geometry))),
        out,
      ),
  );
  return filterShape[3] === 1 ? reshaped(repeated, inShape) : reduce('Sum', repeated, [4]);
}

export function depthwiseFilterGradient(x: Value, dy: Value, geometry: Geometry): Value {
  expectShape(dy, 'dy', geometry.outShape);
  const inputs = [repeatedChannels(x, geometry), asFloat(dy, 'dy')];
  return compute(geometry.filterShape, 'float32', inputs, (out, [data, gradient]) =>
    native.depthwiseFilterGradient(
      data,
      gradient,
      ints(windowFields(repeatedWindow(geometry))),
      out,
    ),
  );
}
