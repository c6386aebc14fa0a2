/** How long a node takes, to within a few times: enough to tell small work from large. */
import type { Window } from '#native';
import { is, tapsOf, type NodeOf, type Op } from './operations';
import type { Node, Value } from './types';
import { bytesOf } from './value';

// In cycles of one core with 128-bit vectors, from timings of large tensors.
const CALL = 500;
export const BYTE = 1 / 4;
export const MULTIPLY_ADD = 1 / 6;
/** One element under one tap of a window, or one term of a sum that no tile computes. */
const TAP = 1 / 2;
/** One element of an elementwise op: from 0.5 for a sum to 15 for a power. */
const INSTRUCTION = 2;
/** One round of a search or of a heap, whose branches cannot be predicted. */
const COMPARISON = 8;
/** One element that is interpolated, or sent where its index says; or one pair of boxes. */
const LOOK_UP = 10;
/** One point in one of the log2(length) rounds of a transform. */
const BUTTERFLY = 1;

const log2 = (count: number): number => Math.log2(count + 1);
const lastAxisOf = ({ shape }: Value): number => Math.max(shape[shape.length - 1], 1);

/** Those of one window that can lie on the input. A pool's may be far larger than that. */
const tapsInside = ({ depth, height, width }: Window): number =>
  [depth, height, width].reduce((all, { taps, input }) => all * Math.min(taps, input), 1);

const pooling = ({ size }: Value, window: Window): number => size * tapsInside(window) * TAP;
const perTap = ({ size }: Value, window: Window): number => size * tapsOf(window) * MULTIPLY_ADD;
const gradient = (dy: Value, filter: Value): number =>
  ((dy.size * filter.size) / lastAxisOf(dy)) * MULTIPLY_ADD;
const perInput = ({ inputs }: Node): number => inputs[0].size * LOOK_UP;
const perIndex = ({ inputs: [, indices] }: Node): number => indices.size * LOOK_UP;
const perOutput = ({ outputs }: Node): number => outputs[0].size * LOOK_UP;

/** A scan, and a radix sort of the best. */
const topK = ({ inputs, outputs }: Node): number => inputs[0].size + 4 * outputs[0].size * LOOK_UP;

function localResponse({
  attributes: [{ rows, length, radius }],
}: NodeOf<'localResponse'>): number {
  return rows * length * (LOOK_UP + radius * TAP);
}

/** The work beyond reading the inputs and writing the outputs, of the ops that have much. */
const WORK: { readonly [Name in Op]?: (node: NodeOf<Name>) => number } = {
  elementwise: ({ outputs, attributes }) => outputs[0].size * (attributes.length - 1) * INSTRUCTION,

  matrixProduct: ({ outputs, attributes }) =>
    outputs[0].size * attributes.product.depth * MULTIPLY_ADD,
  resizedProduct: ({ inputs, attributes }) => inputs[0].size * attributes.channels * MULTIPLY_ADD,
  matMulInt64: ({ outputs, attributes }) => outputs[0].size * attributes[0].depth * TAP,
  matMulInt32: ({ outputs, attributes }) => outputs[0].size * attributes[0].depth * TAP,
  attention: ({ attributes: [{ batches, queries, keys, depth, width }] }) =>
    batches * queries * keys * ((depth + width) * MULTIPLY_ADD + INSTRUCTION),
  // A step is a call's work at the least, and few rows wait for their weights.
  recur: ({ inputs: [sums], attributes: [{ sequences, width }] }) =>
    sequences.steps * CALL + sums.size * (2 * width * MULTIPLY_ADD + 4 * INSTRUCTION),

  convolution: ({ inputs, outputs, attributes }) =>
    ((outputs[0].size * inputs[1].size) / attributes.channels) * MULTIPLY_ADD,
  quantizedConvolution: ({ outputs, attributes: { window } }) =>
    perTap(outputs[0], window) * window.inChannels,
  // Unpacking the weights takes as long as one more row.
  blockProduct: ({ attributes: { rows, form } }) =>
    (rows + 1) * form.depth * form.columns * MULTIPLY_ADD,
  transposedConvolution: ({ inputs }) => gradient(inputs[0], inputs[1]),
  convolveFilterGradient: ({ inputs, outputs }) => gradient(inputs[1], outputs[0]),
  depthwiseConvolution: ({ outputs, attributes }) => perTap(outputs[0], attributes.window),
  quantizedDepthwise: ({ outputs, attributes }) => perTap(outputs[0], attributes.window),
  depthwiseInputGradient: ({ inputs, attributes }) => perTap(inputs[0], attributes[0]),
  depthwiseFilterGradient: ({ inputs, attributes }) => perTap(inputs[1], attributes[0]),
  bottleneck({ outputs, attributes: { window, before, after, channels } }) {
    const terms = tapsOf(window) + (before?.depth ?? 0) + (after ? channels : 0);
    return (outputs[0].size / channels) * window.outChannels * terms * MULTIPLY_ADD;
  },

  windowMax: ({ outputs, attributes }) => pooling(outputs[0], attributes[1]),
  windowArgMax: ({ outputs, attributes }) => pooling(outputs[0], attributes[1]),
  windowMean: ({ outputs, attributes }) => pooling(outputs[0], attributes[0]),
  windowSum: ({ outputs, attributes }) => pooling(outputs[0], attributes[0]),
  windowMeanOfSums: ({ outputs, attributes }) => pooling(outputs[0], attributes[0]),
  windowMeanGradient: ({ inputs, attributes }) => pooling(inputs[0], attributes[0]),
  poolBytes: ({ outputs, attributes }) => pooling(outputs[0], attributes[0]),
  localResponse,
  localResponseGradient: (node) => 2 * localResponse(node),

  topK,
  topKInt64: topK,
  searchSorted: ({ inputs, outputs }) => outputs[0].size * log2(lastAxisOf(inputs[0])) * COMPARISON,
  multinomial: ({ inputs, outputs }) => outputs[0].size * log2(lastAxisOf(inputs[0])) * COMPARISON,
  // At worst, each box meets all that are kept.
  suppressBoxes: ({ attributes: [count, limit] }) =>
    count * (log2(count) * COMPARISON + Math.min(count, limit) * LOOK_UP),
  fourier: ({ attributes: { rows, length } }) => rows * length * log2(length) * BUTTERFLY,

  numberSlices: (node) => 4 * perInput(node),
  scatter: perIndex,
  unsortedSegmentSum: perIndex,
  unsortedSegmentSumInt64: perIndex,
  bincount: perInput,
  resizeGradient: perInput,
  cropAndResize: perOutput,
  transformImages: perOutput,
  rotateImages: perOutput,
  sparseSegmentReduce: ({ attributes: [, { count, width }] }) => count * width * TAP,
};

export function cyclesOf(node: Node): number {
  if (is(node, 'replay')) return node.attributes.cycles;
  let bytes = 0;
  for (const value of node.inputs) bytes += bytesOf(value);
  for (const value of node.outputs) bytes += bytesOf(value);
  const work = WORK[node.op as Op] as ((node: Node) => number) | undefined;
  return CALL + bytes * BYTE + (work?.(node) ?? 0);
}

export const totalCycles = (nodes: readonly Node[]): number =>
  nodes.reduce((sum, node) => sum + cyclesOf(node), 0);
