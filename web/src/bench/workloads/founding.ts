// The kernels that only make or move values, so their results must be exact.
import type { OpWorkload } from './workload.ts';

const common = { kind: 'op', tolerance: 0, outputSize: 2 ** 20 } as const;
const cube = { shape: [64, 128, 128] };
const PAST_THE_START = -1000;

export const founding: OpWorkload[] = [
  {
    ...common,
    name: 'range of 2^20',
    inputs: [],
    run: (tf) => tf.range(0, 2 ** 20),
    onnx: { op: 'Range', parameters: [0, 2 ** 20, 1] },
  },
  {
    ...common,
    name: 'reverse [64,128,128], axes 0 and 2',
    inputs: [cube],
    run: (tf, x) => tf.reverse(x, [0, 2]),
    onnx: {
      op: 'Slice',
      parameters: [
        [-1, -1],
        [PAST_THE_START, PAST_THE_START],
        [0, 2],
        [-1, -1],
      ],
    },
  },
  {
    ...common,
    name: 'less [64,128,128] by [128,1]',
    inputs: [cube, { shape: [128, 1] }],
    run: (tf, a, b) => tf.less(a, b),
    onnx: { op: 'Less', outputs: ['bool'] },
  },
  {
    ...common,
    name: 'slice [6,12,12,24,24] of [8,16,16,32,32]',
    inputs: [{ shape: [8, 16, 16, 32, 32] }],
    outputSize: 6 * 12 * 12 * 24 * 24,
    run: (tf, x) => tf.slice(x, [1, 2, 2, 4, 4], [6, 12, 12, 24, 24]),
    onnx: {
      op: 'Slice',
      parameters: [
        [1, 2, 2, 4, 4],
        [7, 14, 14, 28, 28],
      ],
    },
  },
];
