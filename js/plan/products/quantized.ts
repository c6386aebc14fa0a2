/**
 * The routes of quantised products: one for each method of cc/kernels/quantized/method.h that the
 * engine has. They read the same packed weights, and give the same bits.
 */
import { tapsOf, type NodeOf } from '../../graph/operations';
import type { Value } from '../../graph/types';
import { METHOD_NAMES, type Method } from '../../loader/quantized-methods';
import type { Native } from '../../loader/instance';
import type { Lowering } from '../command';
import { outputPixelsOf } from './convolution';
import { UNSUITED, VECTOR_OP, withWeights, type Route } from './route';

/** For each multiply-add of four lanes, by the instructions that each method takes. */
const VECTOR_OPS: Record<Method, number> = {
  shortDot: 1 / 2,
  widening: 3 / 8,
  unsignedDot: 1 / 4,
  signedDot: 1 / 4,
};

const METHODS = Object.keys(VECTOR_OPS) as Method[];

/** The 16-bit dot product is the one that every engine has. */
function priceOf(method: Method, multiplyAdds: number, native: Native): number {
  const isThere = method === 'shortDot' || method === native.fastestMethod();
  return isThere ? (multiplyAdds / 4) * VECTOR_OPS[method] * VECTOR_OP : UNSUITED;
}

function withPanels(
  { attributes, inputs }: NodeOf<'quantizedConvolution'>,
  to: Lowering,
): readonly Value[] {
  const { window, quantization, channels } = attributes;
  const { weights: grid } = quantization;
  const depth = tapsOf(window) * window.inChannels;
  const { native } = to;
  const packed = to.made({
    kernel: 'packByteWeights',
    source: inputs[1],
    attributes: [grid, depth, channels],
    key: [Number(grid.isSigned), grid.zeroPoint, depth, channels],
    bytes: native.packedByteWeightsBytes(depth, channels),
    unpackers: [
      {
        bytes: depth * channels,
        read: (at, ...piece) => native.unpackByteWeights(at, grid.isSigned, depth, ...piece),
      },
    ],
  });
  return withWeights(inputs, packed);
}

export const quantizedTiles = METHODS.map((method): Route<'quantizedConvolution'> => ({
  name: `GEMM by ${METHOD_NAMES[method]}`,
  price({ window }, native) {
    const terms = outputPixelsOf(window) * tapsOf(window) * window.inChannels;
    return priceOf(method, terms * window.outChannels, native);
  },
  lower(node, to) {
    const { window, quantization, epilogue } = node.attributes;
    // A failed probe has the output written twice, so it cannot go over a residual.
    to.call('convolveBytes', withPanels(node, to), [method, window, quantization, epilogue]);
  },
}));

export const quantizedStrips = METHODS.filter((method) => method !== 'widening').map(
  (method): Route<'quantizedDepthwise'> => ({
    name: `depthwise strips by ${METHOD_NAMES[method]}`,
    price({ window, quantization: { weights } }, native) {
      // Less their zero point, such weights need nine bits.
      const isCentred = weights.zeroPoint === (weights.isSigned ? 0 : 128);
      if (method !== 'shortDot' && !isCentred) return UNSUITED;
      return priceOf(method, outputPixelsOf(window) * tapsOf(window) * window.inChannels, native);
    },
    lower({ attributes: { window, quantization }, inputs }, to) {
      to.call('depthwiseBytes', inputs, [method, window, quantization]);
    },
  }),
);
