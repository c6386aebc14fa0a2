/** com.microsoft's MultiHeadAttention, and its Attention, which also projects its input. */
import { refuse } from '../../../../../graph/errors';
import type { Value } from '../../../../../graph/types';
import { expectRank, expectShape, reshaped } from '../../../../../graph/value';
import { select } from '../../../../../ops/elementwise/compound';
import { matMul } from '../../../../../ops/matmul/matmul';
import { split, unstack } from '../../../../../ops/movement/join';
import { attribute, flag, type Call, type Definition } from '../../call';
import { floatOf } from '../../operands';
import { afterPast, afterStackedPast, pastLength, type Joined } from '../past';
import {
  attend,
  joinHeads,
  lengthMask,
  positionsFrom,
  splitHeads,
  windowMask,
  type Heads,
} from './heads';

/** A padding mask is 0 for the hidden keys. As a vector, it has the ends and then perhaps the starts. */
function isKept(call: Call, mask: Value, batch: number, keys: number): Value {
  const { shape, size } = mask;
  if (shape.length === 2 || shape.length === 3) {
    const rows = shape.length === 2 ? 1 : shape[1];
    return call.apply('Greater', reshaped(mask, [shape[0], 1, rows, shape[shape.length - 1]]), 0);
  }
  if (shape.length !== 1 || ![batch, 2 * batch, 3 * batch + 2].includes(size))
    refuse(`a padding mask of [${shape.join()}] does not suit a batch of ${batch}`);
  const [ends, starts] = split(call.graph, mask, [batch, size - batch], 0);
  const isBeforeEnd = lengthMask(call, ends, keys);
  if (starts.size !== batch) return isBeforeEnd;
  return call.apply(
    'LogicalAnd',
    isBeforeEnd,
    call.apply('LogicalNot', lengthMask(call, starts, keys)),
  );
}

/** The output, the keys and the values with their past, and the scores. */
function attendAfter(
  call: Call,
  queries: Value,
  joined: readonly Joined[],
  before: number,
  padding: Value | null,
): Value[] {
  const [keys, values] = joined.map(({ all }) => all);
  const heads: Heads = [queries, keys, values];
  const [batch, , positions] = queries.shape;
  const hidden = floatOf(call, attribute(call, 'mask_filter_value', 'float', -10000));
  const paddingBias =
    padding &&
    select(call.graph, isKept(call, padding, batch, keys.shape[2]), floatOf(call, 0), hidden);
  const isCausal = flag(call, 'unidirectional') && positions > 1;
  const { output, masked } = attend(call, heads, {
    biases: [call.optional(5), paddingBias],
    mask: isCausal
      ? windowMask(call, positionsFrom(call, before, positions), keys.shape[2], Infinity, 0)
      : null,
  });
  return [joinHeads(call, output), joined[0].present, joined[1].present, masked];
}

/** The queries, keys and values, with their heads side by side unless they are given apart. */
function unpacked(call: Call): Value[] {
  return [0, 1, 2].flatMap((index) => {
    const x = call.optional(index);
    if (x?.shape.length !== 5) return x ?? [];
    const [batch, positions, heads, , depth] = x.shape;
    return unstack(call.graph, x, 3).map((y) => reshaped(y, [batch, positions, heads * depth]));
  });
}

export const multiHeadAttention: Definition = {
  unsupported: ({ inputs }) => inputs.slice(8).some(Boolean) && 'with a cache that it shares',
  run(call) {
    const count = attribute(call, 'num_heads', 'int');
    const parts = unpacked(call);
    if (parts.length !== 3) refuse('it needs queries, keys and values');
    expectRank(parts[0], 'the queries', 3);
    const [bias, width] = [call.optional(3), parts[0].shape[2]];
    const biases = bias && split(call.graph, bias, [width, width, -1], 0);
    const heads = parts.map((x, index) =>
      x.shape.length === 4
        ? x
        : splitHeads(call, biases ? call.apply('Add', x, biases[index]) : x, count),
    );
    const joined = [afterPast(call, 6, heads[1]), afterPast(call, 7, heads[2])];
    return attendAfter(call, heads[0], joined, pastLength(call, 6), call.optional(4));
  },
};

export const projectedAttention: Definition = {
  unsupported: (operator) =>
    (flag(operator, 'do_rotary') && 'with do_rotary') ||
    (flag(operator, 'past_present_share_buffer') && 'with a cache that it shares'),
  run(call) {
    const { graph } = call;
    const [x, weights, bias] = [call.input(0), call.input(1), call.optional(2)];
    expectRank(x, 'the input', 3);
    expectRank(weights, 'the weights', 2);
    const columns = weights.shape[1];
    const widths = attribute(
      call,
      'qkv_hidden_sizes',
      'ints',
      [0, 1, 2].map(() => columns / 3),
    );
    if (widths.length !== 3) refuse('qkv_hidden_sizes must have 3 numbers');
    if (bias) expectShape(bias, 'the bias', [columns]);
    const product = matMul(graph, x, weights, false, false);
    const heads = split(
      graph,
      bias ? call.apply('Add', product, bias) : product,
      [...widths],
      2,
    ).map((part) => splitHeads(call, part, attribute(call, 'num_heads', 'int')));
    const joined = afterStackedPast(call, 4, heads.slice(1));
    return attendAfter(call, heads[0], joined, pastLength(call, 4), call.optional(3));
  },
};
