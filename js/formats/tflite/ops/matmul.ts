/** Matrix products. */
import type { Value } from '../../../graph/types';
import { reshaped, sizeOf } from '../../../graph/value';
import { roundedToBytes } from '../../../model/dynamic-quantization';
import { gridOf } from '../../../model/quantization';
import { realWeights } from '../../../model/weights';
import { cast } from '../../../ops/common/elementwise';
import { fill } from '../../../ops/common/fill';
import { FLAT_AXIS } from '../../../ops/common/window';
import { matMul } from '../../../ops/matmul/matmul';
import { split } from '../../../ops/movement/join';
import { BatchMatMulOptions, FullyConnectedOptions } from '../schema/options';
import { optionsOf, type Call, type Op } from './call';
import { layer, mismatch, shapeOf } from './layer';
import { timesNibbles } from './matrices';

export const fullyConnected: Op = (call) => {
  const { graph } = call;
  const options = optionsOf(call, FullyConnectedOptions);
  const shape = call.shape(0);
  const size = sizeOf(shape);
  const [channels, depth] = shapeOf(call, 1, 'the weights', 2);
  // LiteRT gives zeros for this, whatever the bias.
  if (depth === 0) {
    const rows = options.keep_num_dims ? shape.slice(0, -1) : [sizeOf(shape.slice(0, -1))];
    return fill(graph, [...rows, channels], 'float32', 0);
  }
  if (size % depth !== 0) mismatch(shape, [channels, depth]);
  const batch = size / depth;
  const [height, width] = [FLAT_AXIS, FLAT_AXIS];
  const plain = {
    window: { batch, depth: FLAT_AXIS, height, width, inChannels: depth, outChannels: channels },
    outShape: [batch, channels],
  };
  const result = layer(
    call,
    { channels, activation: options.fused_activation_function, span: depth, plain },
    (x, weights, followers) =>
      matMul(graph, reshaped(x, [batch, depth]), weights, false, true, followers),
  );
  return options.keep_num_dims ? reshaped(result, [...shape.slice(0, -1), channels]) : result;
};

/** So many products of two int8 add up exactly in float32. */
const EXACT_DEPTH = 2 ** 10;

/** The sums of the products of the stored integers, which no scale or zero point touches. */
function integerMatMul(call: Call): Value {
  const { graph } = call;
  const { adj_x, adj_y } = optionsOf(call, BatchMatMulOptions);
  const operands = [0, 1].map((index) => {
    const x = cast(graph, call.onIntegers().input(index), 'float32');
    const isDepthLast = index === 0 ? !adj_x : adj_y;
    const axis = x.shape.length - (isDepthLast ? 1 : 2);
    const depth = x.shape[axis];
    const lengths = Array.from({ length: Math.ceil(depth / EXACT_DEPTH) || 1 }, (_, part) =>
      Math.min(EXACT_DEPTH, depth - part * EXACT_DEPTH),
    );
    return split(graph, x, lengths, axis);
  });
  if (operands[0].length !== operands[1].length) mismatch(call.shape(0), call.shape(1));
  return operands[0]
    .map((part, i) => matMul(graph, part, operands[1][i], adj_x, adj_y))
    .map((sums) => cast(graph, sums, 'int32'))
    .reduce((total, sums) => call.apply('Add', total, sums));
}

export const batchMatMul: Op = (call) => {
  const { graph } = call;
  const { adj_x, adj_y } = optionsOf(call, BatchMatMulOptions);
  if (call.output.type === 'int32' && call.tensor(0).type === 'int8') return integerMatMul(call);
  const given = call.input(0);
  const depthAxis = given.shape.length - (adj_x ? 2 : 1);
  const isHybrid = gridOf(call.tensor(1)) && !gridOf(call.tensor(0)) && depthAxis >= 0;
  const x = isHybrid ? roundedToBytes(graph, given, [depthAxis], false) : given;
  const isPlain = !adj_x && depthAxis > 0 && call.shape(1).length === 2;
  return (
    (isPlain && timesNibbles(call, x, adj_y ? 0 : 1)) ||
    matMul(graph, x, realWeights(call, 1), adj_x, adj_y)
  );
};
