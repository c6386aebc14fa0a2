import type { Tensor4D } from '@tensorflow/tfjs-core';
import { sizeOf, type Input, type OpWorkload } from './workload.ts';

/** Leaves room for another order of summation, and for Winograd's transforms. */
const common = { kind: 'op', tolerance: 1e-4 } as const;

export const image = (size: number, channels: number): Input => ({
  shape: [1, size, size, channels],
  onnxAxes: [0, 3, 1, 2],
});

const matMul = (m: number, k: number, n: number): OpWorkload => ({
  ...common,
  name: `matMul ${m}x${k}x${n}`,
  inputs: [{ shape: [m, k] }, { shape: [k, n], weight: true }],
  flops: 2 * m * k * n,
  run: (tf, a, b) => tf.matMul(a, b),
  onnx: { op: 'MatMul' },
});

function conv(window: number, stride: number, size: number, from: number, to: number): OpWorkload {
  const filter = [window, window, from, to];
  return {
    ...common,
    name: `conv ${window}x${window}${stride > 1 ? ` stride ${stride}` : ''}, ${size}x${size}, ${from} to ${to}`,
    inputs: [image(size, from), { shape: filter, weight: true, onnxAxes: [3, 2, 0, 1] }],
    flops: 2 * sizeOf(filter) * (size / stride) ** 2,
    run: (tf, x, w) => tf.conv2d(x as Tensor4D, w as Tensor4D, stride, 'same'),
    onnx: {
      op: 'Conv',
      attributes: { strides: [stride, stride], auto_pad: 'SAME_UPPER' },
      channelsFirst: true,
    },
  };
}

function depthwise(window: number, size: number, channels: number): OpWorkload {
  const filter = [window, window, channels, 1];
  return {
    ...common,
    name: `depthwise ${window}x${window}, ${size}x${size}x${channels}`,
    inputs: [image(size, channels), { shape: filter, weight: true, onnxAxes: [2, 3, 0, 1] }],
    flops: 2 * sizeOf(filter) * size ** 2,
    run: (tf, x, w) => tf.depthwiseConv2d(x as Tensor4D, w as Tensor4D, 1, 'same'),
    onnx: {
      op: 'Conv',
      attributes: { group: channels, auto_pad: 'SAME_UPPER' },
      channelsFirst: true,
    },
  };
}

export const squareMatMul = matMul(1024, 1024, 1024);
export const wideConv = conv(3, 1, 56, 64, 64);
export const smallDepthwise = depthwise(3, 112, 32);

export const batchedMatMul: OpWorkload = {
  ...common,
  name: 'matMul batched [12,128,64], transposeB',
  inputs: [{ shape: [12, 128, 64] }, { shape: [12, 128, 64] }],
  flops: 2 * 12 * 128 * 64 * 128,
  run: (tf, a, b) => tf.matMul(a, b, false, true),
  onnx: { op: 'FusedMatMul', domain: 'com.microsoft', attributes: { transB: 1 } },
};

export const transposedConv: OpWorkload = {
  ...common,
  name: 'conv2dTranspose 4x4 stride 2, 32x32, 64 to 32',
  inputs: [image(32, 64), { shape: [4, 4, 32, 64], weight: true, onnxAxes: [3, 2, 0, 1] }],
  flops: 2 * 4 * 4 * 32 * 64 * 32 * 32,
  run: (tf, x, w) =>
    tf.conv2dTranspose(x as Tensor4D, w as Tensor4D, [x.shape[0], 64, 64, 32], 2, 'same'),
  onnx: {
    op: 'ConvTranspose',
    attributes: { strides: [2, 2], pads: [1, 1, 1, 1] },
    channelsFirst: true,
  },
};

export const dense: OpWorkload[] = [
  squareMatMul,
  matMul(128, 768, 3072),
  matMul(1, 2048, 1000),
  batchedMatMul,
  wideConv,
  conv(3, 2, 224, 3, 32),
  conv(1, 1, 56, 24, 144),
  smallDepthwise,
  depthwise(5, 28, 240),
  transposedConv,
];
