/** Two-dimensional convolutions of quantised tensors: see cc/kernels/quantized/quantized.h. */
import type { ByteRange, Quantization, WeightGrid, Window, WindowAxis } from '#native';
import type { Builder } from '../../graph/builder';
import { NO_EPILOGUE, type Follower } from '../../graph/epilogue';
import type { Value } from '../../graph/types';
import { computeProduct } from '../common/product';
import type { Geometry } from '../common/window';

export interface Activations {
  readonly bytes: Value;
  /** A number, or as int32 one for each of some equal runs of output pixels. */
  readonly zeroPoint: number | Value;
  /** As float32, one for each such run. Without them, the weights' factors hold the scale. */
  readonly scales?: Value;
}

export interface Weights extends WeightGrid {
  /** A row for each output channel. For a depthwise convolution, a row for each tap. */
  readonly bytes: Value;
  /** As int32, what each output channel adds to the zero point. Not for a result of bytes. */
  readonly channelZeroPoints?: Value;
  /** As float32, one for each output channel. */
  readonly factors?: Value;
  /** As int32, one for each output channel. */
  readonly bias?: Value;
}

/** A node's inputs, and the record that names them. */
function operandsOf(
  x: Activations,
  { bytes, factors, bias, isSigned, zeroPoint, channelZeroPoints }: Weights,
  { batch, height, width }: Window,
  result: ByteRange | 'floats' | 'integers',
): [inputs: Value[], Quantization] {
  const inputs = [x.bytes, bytes];
  const indexOf = (value: Value | undefined): number | null =>
    value ? inputs.push(value) - 1 : null;
  const zeroPoints = typeof x.zeroPoint === 'number' ? undefined : x.zeroPoint;
  const quantization = {
    zeroPoint: typeof x.zeroPoint === 'number' ? x.zeroPoint : 0,
    zeroPoints: indexOf(zeroPoints),
    scales: indexOf(x.scales),
    rowsPerGrid: (batch * height.output * width.output) / ((zeroPoints ?? x.scales)?.size ?? 1),
    weights: { isSigned, zeroPoint },
    bias: indexOf(bias),
    factors: indexOf(factors),
    channelZeroPoints: indexOf(channelZeroPoints),
    ...(typeof result === 'string'
      ? { result, range: { zeroPoint: 0, lowest: 0, highest: 0 } }
      : { result: 'bytes' as const, range: result }),
  };
  return [inputs, quantization];
}

type OnFixedGrid = Activations & { readonly zeroPoint: number; readonly scales?: undefined };

export function convolveToBytes(
  graph: Builder,
  x: OnFixedGrid,
  weights: Weights,
  { window, outShape }: Geometry,
  range: ByteRange,
): Value {
  const [inputs, quantization] = operandsOf(x, weights, window, range);
  const channels = window.outChannels;
  const attributes = { window, channels, epilogue: NO_EPILOGUE, quantization };
  return graph.compute('quantizedConvolution', inputs, attributes, outShape, 'uint8');
}

/** The sums themselves, as int32. A bias and a cast to float32 after them fuse with the product. */
export function convolveToIntegers(
  graph: Builder,
  x: Activations,
  weights: Weights,
  { window, outShape }: Geometry,
): Value {
  const [inputs, quantization] = operandsOf(x, weights, window, 'integers');
  const channels = window.outChannels;
  const attributes = { window, channels, epilogue: NO_EPILOGUE, quantization };
  return graph.compute('quantizedConvolution', inputs, attributes, outShape, 'int32');
}

export function convolveToFloats(
  graph: Builder,
  x: Activations,
  weights: Weights,
  { window, outShape }: Geometry,
  followers: readonly Follower[],
): Value {
  const [inputs, quantization] = operandsOf(x, weights, window, 'floats');
  const channels = window.outChannels;
  const attributes = { window, channels, epilogue: NO_EPILOGUE, quantization };
  return computeProduct(
    graph,
    outShape,
    { op: 'quantizedConvolution', inputs, attributes },
    followers,
  );
}

/** The kernel lays out the padding beside the input, so it may not be far larger than that. */
export function suitsDepthwise({ width }: Window): boolean {
  const reachOf = ({ output, stride, taps, dilation }: WindowAxis): number =>
    (output + 1) * stride + (taps - 1) * dilation;
  return reachOf(width) <= 4 * width.input + 1024;
}

/** With a multiplier of 1. */
export function depthwiseToBytes(
  graph: Builder,
  x: OnFixedGrid,
  weights: Weights,
  { window, outShape }: Geometry,
  range: ByteRange,
): Value {
  const [inputs, quantization] = operandsOf(x, weights, window, range);
  return graph.compute('quantizedDepthwise', inputs, { window, quantization }, outShape, 'uint8');
}
