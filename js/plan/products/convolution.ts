/** The routes of a convolution, and of a transposed one, that transform nothing. */
import type { Window, WindowAxis } from '#native';
import { NO_EPILOGUE } from '../../graph/epilogue';
import { isFlat, tapsOf } from '../../graph/operations';
import { depthwiseStrips } from './depthwise';
import { tileOps } from './matrix';
import {
  pixelStride,
  residualOf,
  UNSUITED,
  VECTOR_OP,
  withEpilogueApart,
  withWeights,
  type Route,
} from './route';
import { panelsOf } from './weights';

/**
 * Fetching a filter from memory, or packing it as training does at each step, takes as long as
 * multiplying so many more rows by it.
 */
export const ROWS_PER_FETCH = 10;

// In vector ops, fitted to timings on x86-64.
/** Putting together a segment of a patch that is partly padding. */
const EDGE_SEGMENT = 120;
/** Of a transposed convolution: finding a pixel's patch, and starting a row of a phase. */
const [PHASE_PIXEL, PHASE_ROW] = [8, 500];
/** Moving one float of a patch into place, and starting a run of them. */
const [MOVE, RUN] = [1.3, 6];

export const outputPixelsOf = ({ batch, depth, height, width }: Window): number =>
  batch * depth.output * height.output * width.output;

/** The GEMM microkernel reads each patch where it lies, so there is no im2col. */
export const direct: Route<'convolution'> = {
  name: 'direct',
  price({ window }, native) {
    const { inChannels, outChannels, height, width } = window;
    // An undilated row of taps is one segment. An image of one column is read as a row.
    const along = width.input === 1 && width.taps === 1 ? height : width;
    const run = along.dilation === 1 ? along.taps : 1;
    const [rows, segments] = [outputPixelsOf(window), tapsOf(window) / run];
    const atEdges = Math.min((Math.max(along.padBefore, 0) * 2) / along.stride / along.output, 1);
    const tiles = tileOps(native, rows + ROWS_PER_FETCH, segments, run * inChannels, outChannels);
    return (tiles + rows * atEdges * segments * EDGE_SEGMENT) * VECTOR_OP;
  },
  lower({ attributes, inputs }, to) {
    const { window, epilogue } = attributes;
    const depth = tapsOf(window) * window.inChannels;
    const packed = to.kept(panelsOf(to, inputs[1], depth, window.outChannels));
    to.call(
      'convolve',
      withWeights(inputs, packed),
      [packed !== null, window, epilogue, pixelStride(attributes, to)],
      residualOf(epilogue),
    );
  },
};

/** With one input channel, a convolution is a depthwise one. */
export const oneChannel: Route<'convolution'> = {
  name: depthwiseStrips.name,
  price(product, native) {
    const { window } = product;
    const suits = window.inChannels === 1 && isFlat(window) && native.isNarrow(window.outChannels);
    return suits ? depthwiseStrips.price(product, native) : UNSUITED;
  },
  lower: (node, to) => depthwiseStrips.lower(node, to),
};

/** A plain convolution for each phase of the stride, which multiplies no zeros. */
export const phases: Route<'transposedConvolution'> = {
  name: 'direct, by phases',
  price({ window }, native) {
    const { batch, inChannels, outChannels, depth, height, width } = window;
    const pixels = batch * depth.input * height.input * width.input;
    const taps = tapsOf(window) / (depth.stride * height.stride * width.stride);
    const finding = pixels * (PHASE_PIXEL + (PHASE_ROW * width.stride) / width.input);
    return (tileOps(native, pixels, taps, outChannels, inChannels) + finding) * VECTOR_OP;
  },
  lower({ attributes, inputs }, to) {
    const { window, epilogue } = attributes;
    const { inChannels, outChannels, depth, height, width } = window;
    const axes = [depth, height, width].flatMap(({ input, taps, stride, padBefore }) => [
      Math.min(input, stride),
      taps,
      stride,
      padBefore,
    ]);
    const hasAllPhases = [depth, height, width].every(({ input, stride }) => input >= stride);
    const bytes = 4 * tapsOf(window) * inChannels * outChannels;
    const packed = to.kept({
      kernel: 'packTransposedFilter',
      source: inputs[1],
      attributes: [window],
      key: [inChannels, outChannels, ...axes],
      bytes: to.native.transposedFilterBytes(tapsOf(window), inChannels, outChannels),
      unpackers: hasAllPhases ? [{ bytes, read: to.native.unpackTransposedFilter }] : [],
    });
    to.call(
      'convolveTransposed',
      withWeights(inputs, packed),
      [packed !== null, window, epilogue, pixelStride(attributes, to)],
      residualOf(epilogue),
    );
  },
};

const tilesInput = ({ input, output, taps, stride, padBefore }: WindowAxis): boolean =>
  taps === stride && padBefore === 0 && output * stride === input;

/**
 * Where the patches do not overlap, a matrix product makes each whole patch, and a transpose moves
 * its pixels into place. That fills the vectors when there are few channels.
 */
export const spreadPatches: Route<'transposedConvolution'> = {
  name: 'GEMM and transpose',
  price({ window }, native) {
    const { inChannels, outChannels, height, width } = window;
    if (!isFlat(window) || !tilesInput(height) || !tilesInput(width)) return UNSUITED;
    const [rows, columns] = [outputPixelsOf(window), tapsOf(window) * inChannels];
    const moving = rows * (columns * MOVE + height.taps * RUN);
    return (tileOps(native, rows, 1, outChannels, columns) + moving) * VECTOR_OP;
  },
  lower(node, to) {
    const { window } = node.attributes;
    const { batch, inChannels, outChannels: depth, height, width } = window;
    const [rows, columns] = [outputPixelsOf(window), tapsOf(window) * inChannels];
    const packed = to.kept(panelsOf(to, node.inputs[1], depth, columns, 1, true));
    const product = { rows, depth, columns, transposeA: false, transposeB: true, batches: [] };
    const patches = to.temporary(node.outputs[0].storage.bytes);
    const operands = [node.inputs[0], packed ?? node.inputs[1]];
    to.call('matMul', operands, [packed !== null, product, NO_EPILOGUE, columns], 0, [patches]);
    const run = width.taps * inChannels;
    const sizes = [batch * height.output, height.taps, width.output, run];
    const strides = [width.output * columns, run, columns, 1];
    withEpilogueApart(node, width.input * inChannels, to, (sums) =>
      to.call('stridedCopy', [patches], [4, sizes, strides], 0, [sums]),
    );
  },
};
