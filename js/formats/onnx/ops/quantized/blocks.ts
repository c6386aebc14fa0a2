/** The ops whose data is float, and whose weights stay quantised in the heap. */
import { refuse } from '../../../../graph/errors';
import type { Value } from '../../../../graph/types';
import { expectShape, reshaped } from '../../../../graph/value';
import { hasNibbles, nibbleOffsetOf, nibbleRows } from '../../../../model/nibbles';
import { byteOffsetOf } from '../../../../model/quantization';
import { storedBytes } from '../../../../model/weights';
import { broadcastTo, transpose } from '../../../../ops/common/rearrange';
import { floatsTimesBlocks } from '../../../../ops/quantized/blocks';
import { wrapToBytes } from '../../../../ops/quantized/bytes';
import { attribute, flag, type Call, type Definition, type Op } from '../call';
import { bytesAt, zeroPointAt } from './operands';

/** The `accuracy_level` that allows data of 8 bits. The others allow only kinds of floats. */
const INT8_LEVEL = 4;

/** A uint8 input as bytes. */
function uint8At(call: Call, index: number): Value {
  const tensor = call.tensor(index);
  if (tensor.type !== 'uint8') refuse(`input ${index} must be uint8, not ${tensor.type}`);
  return bytesAt(call, index).bytes;
}

function withBias(call: Call, product: Value, index: number): Value {
  const bias = call.optional(index);
  const result = bias ? call.apply('Add', product, bias) : product;
  expectShape(result, 'the product broadcast with its bias', product.shape);
  return result;
}

export const withOtherBits: Definition['unsupported'] = (operator) => {
  const bits = attribute(operator, 'bits', 'int', 4);
  return bits !== 4 && bits !== 8 && `with ${bits} bits`;
};

export const matMulNBits: Definition = {
  run(call) {
    const { graph } = call;
    const [depth, columns, blockDepth] = ['K', 'N', 'block_size'].map((name) =>
      attribute(call, name, 'int'),
    );
    const bits = attribute(call, 'bits', 'int', 4);
    if (blockDepth < 16 || blockDepth % 16 !== 0)
      refuse(`block_size must be a multiple of 16, not ${blockDepth}`);
    const blocks = Math.ceil(depth / blockDepth);
    const zeroPointType = call.operator.inputs[3]?.type;
    const hasFloatZeroPoints = Boolean(zeroPointType?.includes('float'));
    const zeroPoints = hasFloatZeroPoints ? call.input(3) : zeroPointType && uint8At(call, 3);
    const weights = {
      bytes: reshaped(uint8At(call, 1), [columns, (blocks * blockDepth * bits) / 8]),
      depth,
      bits,
      isSigned: false,
      blockDepth,
      scales: call.input(2),
      zeroPoints: zeroPoints ?? 2 ** (bits - 1),
    };
    // With float zero points, ONNX Runtime does not round either.
    const mayRound =
      attribute(call, 'accuracy_level', 'int', 0) === INT8_LEVEL && !hasFloatZeroPoints;
    return withBias(call, floatsTimesBlocks(graph, call.input(0), weights, mayRound), 5);
  },
  unsupported: (operator) => (operator.inputs[4] ? 'with g_idx' : withOtherBits(operator)),
};

/**
 * Data times a constant matrix, with the scale and the zero point of its DequantizeLinear, and a
 * bias. Those lie along the result's columns, and with a `block_size` along the depth too.
 */
export const matMulWidened: Op = (call) => {
  const { graph } = call;
  const tensor = call.tensor(1);
  const hasRows = flag(call, 'transB');
  const byRows = (x: Value): Value => (hasRows ? x : transpose(graph, x, [1, 0]));
  const [columns, depth] = hasRows ? tensor.shape : [...tensor.shape].reverse();
  const [bytes, bits, offset] = hasNibbles(tensor)
    ? [nibbleRows(call, tensor, !hasRows), 4, nibbleOffsetOf(tensor)]
    : [byRows(storedBytes(call, tensor)), 8, byteOffsetOf(tensor)];
  const blockSize = attribute(call, 'block_size', 'int');
  const gridOf = (x: Value): Value =>
    blockSize > 0 ? byRows(x) : broadcastTo(graph, reshaped(x, [x.size]), [call.input(2).size]);
  const zeroPoint = zeroPointAt(call, 3);
  const scales = gridOf(call.input(2));
  if (blockSize > 0) expectShape(scales, 'the scale', [columns, Math.ceil(depth / blockSize)]);
  if ((call.operator.inputs[3] ?? tensor).type !== tensor.type)
    refuse('the weights and their zero point must have one type');
  const product = floatsTimesBlocks(graph, call.input(0), {
    bytes,
    depth,
    bits,
    isSigned: tensor.type === 'int8',
    blockDepth: blockSize || depth,
    scales,
    zeroPoints:
      typeof zeroPoint === 'number'
        ? zeroPoint + offset
        : wrapToBytes(graph, gridOf(zeroPoint), offset),
    zeroPointBits: 8,
  });
  return withBias(call, product, 4);
};
