// Quantised layers as plain data, as calls of js/ops/quantized, and by their definition.
import fc from 'fast-check';
import { FLAT_AXIS } from '../../js/ops/common/window';
import {
  convolveToBytes,
  convolveToFloats,
  depthwiseToBytes,
} from '../../js/ops/quantized/products';
import { convolveByDefinition, resolveAxes } from './convolution.js';
import { randomSource } from './random.js';

const between = (min, max) => fc.integer({ min, max });
const { fround } = Math;

const axis = (mostInputs, mostTaps) =>
  fc.record({
    input: between(1, mostInputs),
    taps: between(1, mostTaps),
    stride: between(1, 3),
    dilation: between(1, 2),
  });
const pointwise = (input) => ({ input, taps: 1, stride: 1, dilation: 1 });

/** A convolution to bytes, one to floats, and a depthwise one. */
export const KINDS = ['bytes', 'floats', 'depthwise'];

export const layers = (kind) =>
  fc
    .record({
      batch: between(1, 2),
      given: fc.oneof(
        fc.tuple(axis(9, 5), axis(12, 5)),
        fc.tuple(axis(2, 2), axis(300, 3)),
        fc
          .tuple(fc.constantFrom(1, 2), fc.oneof(between(1, 8), between(1, 150)))
          .map((lengths) => lengths.map(pointwise)),
      ),
      channels: fc.oneof(between(1, 9), between(1, 50)),
      filters: fc.oneof(between(1, 9), between(1, 40)),
      isSigned: fc.boolean(),
      weightByte: fc.oneof(fc.constant(128), between(0, 255)),
      zeroPoint: between(0, 255),
      range: fc.tuple(between(0, 255), between(0, 60), between(195, 255)),
      seed: fc.nat(1e6),
    })
    .map(({ weightByte, ...layer }) => ({
      ...layer,
      kind,
      weightZeroPoint: weightByte - (layer.isSigned ? 128 : 0),
    }));

/** Every input and every weight is one of the bytes at which a dot product could go wrong. */
export function extremeLayers(lengths = [7, 4]) {
  const extremes = [0, 127, 128, 255];
  return KINDS.flatMap((kind) =>
    extremes.flatMap((input) =>
      extremes.map((weight) => ({
        kind,
        batch: 1,
        given: lengths.map((length) => ({ ...pointwise(length), taps: 4 })),
        channels: 16,
        filters: 16,
        isSigned: true,
        weightZeroPoint: 0,
        zeroPoint: 255 - input,
        range: [128, 0, 255],
        seed: 1,
        bytes: { input, weight },
      })),
    ),
  );
}

function dataOf({ kind, batch, given, channels, filters, zeroPoint, seed, bytes, outliers }) {
  const next = randomSource(seed);
  const filled = (length, byte) => Array.from({ length }, () => byte ?? Math.floor(256 * next()));
  const axes = resolveAxes(given, 'same');
  const taps = axes[0].taps * axes[1].taps;
  const outChannels = kind === 'depthwise' ? channels : filters;
  const depth = kind === 'depthwise' ? taps : taps * channels;
  const spread = bytes ? 255 * depth : 50 * Math.sqrt(depth);
  // With `outliers`, only that share of the input lies anywhere, and the rest near the zero point.
  const lowest = Math.min(Math.max(zeroPoint - 64, 0), 128);
  const placed = (byte) => (next() < outliers ? byte : lowest + (byte >> 1));
  const x = filled(batch * axes[0].input * axes[1].input * channels, bytes?.input);
  return {
    axes,
    depth,
    outChannels,
    x: outliers === undefined ? x : x.map(placed),
    // As [taps, channels, filters].
    weights: filled(depth * outChannels, bytes?.weight),
    bias: filled(outChannels).map((byte) => 37 * (byte - 128)),
    factors: filled(outChannels).map((byte) => fround((0.5 + byte / 256) / spread)),
    // Floats come from images that each have a grid of their own.
    zeroPoints:
      kind === 'floats' && outliers === undefined ? filled(batch) : Array(batch).fill(zeroPoint),
    scales: filled(batch).map((byte) => (1 + byte) / 64),
  };
}

/** Floats are followed by a ReLU. */
export function byDefinition(layer) {
  const { kind, batch, channels, filters, isSigned, weightZeroPoint, range } = layer;
  const { axes, outChannels, x, weights, bias, factors, zeroPoints, scales } = dataOf(layer);
  const depthwise = kind === 'depthwise';
  const size = batch * axes[0].output * axes[1].output * outChannels;
  const [sums] = convolveByDefinition(
    { batch, channels, filters: depthwise ? 1 : filters, axes, depthwise },
    x.map((byte, i) => byte - zeroPoints[Math.floor((i * batch) / x.length)]),
    weights.map((byte) => (isSigned ? (byte << 24) >> 24 : byte) - weightZeroPoint),
    new Float32Array(size),
  );
  return Array.from(sums, (sum, i) => {
    const real = fround(fround(sum + bias[i % outChannels]) * factors[i % outChannels]);
    if (kind === 'floats')
      return Math.max(fround(real * scales[Math.floor((i * batch) / size)]), 0);
    // Adding this leaves a float32 no fraction, and ties go to even.
    const nearest = fround(real + 1.5 * 2 ** 23) - 1.5 * 2 ** 23;
    return Math.min(Math.max(nearest + range[0], range[1]), range[2]);
  });
}

export function programOf(graph, layer) {
  const { kind, batch, channels, isSigned, weightZeroPoint, zeroPoint } = layer;
  const { axes, depth, outChannels, ...data } = dataOf(layer);
  const upload = (elements, dtype) => graph.fromElements([elements.length], dtype, elements);
  const [height, width] = axes.map((each) => ({ ...each, padBefore: each.before }));
  const geometry = {
    window: { batch, inChannels: channels, outChannels, depth: FLAT_AXIS, height, width },
    outShape: [batch, height.output, width.output, outChannels],
  };
  const byChannel = (_, i) => data.weights[(i % depth) * outChannels + Math.floor(i / depth)];
  const weights = {
    bytes: upload(kind === 'depthwise' ? data.weights : data.weights.map(byChannel), 'uint8'),
    isSigned,
    zeroPoint: weightZeroPoint,
    factors: upload(data.factors, 'float32'),
    bias: upload(data.bias, 'int32'),
  };
  const bytes = upload(data.x, 'uint8');
  if (kind === 'floats') {
    const [zeroPoint, scales] = [upload(data.zeroPoints, 'int32'), upload(data.scales, 'float32')];
    const relu = { name: 'Relu', parameters: [], isFirst: true };
    return convolveToFloats(graph, { bytes, zeroPoint, scales }, weights, geometry, [relu]);
  }
  const range = { zeroPoint: layer.range[0], lowest: layer.range[1], highest: layer.range[2] };
  const convolve = kind === 'depthwise' ? depthwiseToBytes : convolveToBytes;
  return convolve(graph, { bytes, zeroPoint }, weights, geometry, range);
}
