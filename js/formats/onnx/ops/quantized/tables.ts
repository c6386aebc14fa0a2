/** Look-ups in quantised tables, of which only the rows that are picked are widened. */
import { refuse } from '../../../../graph/errors';
import type { Shape, Value } from '../../../../graph/types';
import { reshaped } from '../../../../graph/value';
import { hasNibbles, nibbleOffsetOf, nibbleRows, widenedNibbles } from '../../../../model/nibbles';
import { withNumber } from '../../../../model/quantization';
import { checkedAxis } from '../../../../ops/common/axes';
import { cast } from '../../../../ops/common/elementwise';
import { gatherSigned } from '../../../../ops/indexing/signed';
import { weighBytes } from '../../../../ops/quantized/bytes';
import { attribute, likeInput, type Call, type Definition, type Op } from '../call';
import { withOtherBits } from './blocks';
import { overBlocks, perTensor } from './conversions';
import { bytesAt, centred, unsigned, withZeroPoints } from './operands';

/** The attribute of GatherBlockQuantized that stands for a Reshape of its table. */
export const TABLE_SHAPE = 'lanes.shape';

/** The integers of an input as int32, after `pick`. Those in bytes have `length` along the last axis. */
function pickedIntegers(
  call: Call,
  index: number,
  length: number,
  pick: (all: Value) => Value,
): Value {
  const { graph } = call;
  const tensor = call.tensor(index);
  if (tensor.type === 'uint8') {
    const bytes = pick(reshaped(bytesAt(call, index).bytes, storedShape(call, index)));
    return attribute(call, 'bits', 'int', 4) === 4
      ? widenedNibbles(graph, bytes, length)
      : weighBytes(graph, bytes, 1, 0);
  }
  if (!tensor.data || !hasNibbles(tensor)) return pick(call.input(index));
  const nibbles = widenedNibbles(graph, pick(nibbleRows(call, tensor)), length);
  return withNumber(graph, 'Sub', nibbles, nibbleOffsetOf(tensor));
}

const storedShape = (call: Call, index: number): Shape =>
  index === 0 ? attribute(call, TABLE_SHAPE, 'ints', [...call.shape(0)]) : call.shape(index);

/**
 * Gather from a table of bytes. With a scale and a zero point for all rows or each, it gives reals,
 * and the table may have nibbles, unless they are picked along its last axis.
 */
export const gatherBytes: Op = (call) => {
  const { graph } = call;
  const [shape, indices, scale] = [call.shape(0), call.input(1), call.optional(2)];
  const axis = checkedAxis(attribute(call, 'axis', 'int', 0), shape.length);
  const pick = (all: Value): Value => gatherSigned(graph, all, indices, axis);
  const ofRows = (grid: Value): Value => {
    if (grid.size === 1) return perTensor(grid);
    const picked = gatherSigned(graph, reshaped(grid, [shape[axis]]), indices, 0);
    return reshaped(picked, [...indices.shape, ...shape.slice(axis + 1).fill(1)]);
  };
  if (scale && hasNibbles(call.tensor(0))) {
    const [integers, zeroPoint] = [
      pickedIntegers(call, 0, shape[shape.length - 1], pick),
      call.optional(3),
    ];
    const multiples = zeroPoint ? call.apply('Sub', integers, ofRows(zeroPoint)) : integers;
    return call.apply('Multiply', cast(graph, multiples, 'float32'), ofRows(scale));
  }
  const table = bytesAt(call, 0, 3);
  const rows = { ...table, bytes: pick(table.bytes) };
  if (!scale) return unsigned(graph, rows).bytes;
  return call.apply('Multiply', centred(graph, withZeroPoints(rows, ofRows)), ofRows(scale));
};

export const gatherBlockQuantized: Definition = {
  run(call) {
    const { graph } = call;
    const [indices, scales] = [call.input(1), call.input(2)];
    const bits = attribute(call, 'bits', 'int', 4);
    const isPacked = call.tensor(0).type === 'uint8';
    const shape = [...storedShape(call, 0)];
    const last = shape.length - 1;
    const axis = checkedAxis(attribute(call, 'gather_axis', 'int', 0), shape.length);
    const blockAxis = checkedAxis(attribute(call, 'quantize_axis', 'int', 1), shape.length);
    if (isPacked) shape[last] *= 8 / bits;
    const blockSize = attribute(call, 'block_size', 'int', 128);
    if (blockSize < 1) refuse(`block_size must be positive, not ${blockSize}`);
    const pick = (all: Value): Value => gatherSigned(graph, all, indices, axis);
    // Packed rows and blocks are whole only along the other axes.
    const picksFirst = axis !== last && axis !== blockAxis;
    const early = picksFirst ? pick : (all: Value): Value => all;

    const integers = pickedIntegers(call, 0, shape[last], early);
    const along = picksFirst && blockAxis > axis ? blockAxis + indices.shape.length - 1 : blockAxis;
    const spread = (grid: Value): Value =>
      overBlocks(graph, grid, integers.shape, along, blockSize);
    const zeroPoints = call.operator.inputs[3]
      ? spread(pickedIntegers(call, 3, scales.shape[last], early))
      : Number(isPacked) * 2 ** (bits - 1);
    const multiples = cast(graph, call.apply('Sub', integers, zeroPoints), 'float32');
    const reals = call.apply('Multiply', multiples, spread(early(scales)));
    return picksFirst ? reals : pick(reals);
  },
  resultType: likeInput(2),
  unsupported: withOtherBits,
};
