/** com.microsoft's GroupQueryAttention. Each sequence has its own length, and is padded on the right. */
import { refuse } from '../../../../../graph/errors';
import type { Value } from '../../../../../graph/types';
import { expectRank, expectShape } from '../../../../../graph/value';
import { slice } from '../../../../../ops/common/rearrange';
import { select } from '../../../../../ops/elementwise/compound';
import { split } from '../../../../../ops/movement/join';
import { attribute, flag, type Call, type Definition } from '../../call';
import { layerNorm } from '../norms';
import { afterPaddedPast, pastLength, sequenceLengths, type Joined } from '../past';
import { floatOf } from '../../operands';
import {
  attend,
  joinHeads,
  lengthMask,
  positionsFrom,
  splitHeads,
  windowMask,
  type Heads,
} from './heads';
import { anglesAt, rotated } from './rotary';

/** The new queries, keys and values, which may all be in input 0. */
function newHeads(call: Call): Value[] {
  const [count, groups] = ['num_heads', 'kv_num_heads'].map((name) => attribute(call, name, 'int'));
  const counts = [count, groups, groups];
  const first = call.input(0);
  expectRank(first, 'the queries', 3);
  const depth = first.shape[2] / (count + 2 * groups);
  const parts = call.optional(1)
    ? [first, call.input(1), call.input(2)]
    : split(
        call.graph,
        first,
        counts.map((each) => each * depth),
        2,
      );
  return parts.map((x, index) => splitHeads(call, x, counts[index]));
}

/**
 * Queries (0) or keys (1) after their norm and their rotation.
 * @param firsts The position of each sequence's first, as [batch, 1].
 */
function prepared(call: Call, x: Value, index: number, firsts: Value): Value {
  const scale = call.optional(14 + index);
  const common = attribute(call, 'qk_norm_epsilon', 'float', 1e-6);
  const epsilon = attribute(call, `${'qk'[index]}_norm_epsilon`, 'float', common);
  const normed = scale
    ? layerNorm(call, x, { axis: 3, epsilon, isCentred: false, scale, shift: null })
    : x;
  if (!flag(call, 'do_rotary')) return normed;
  const positions = call.optional(9) ?? positionsFrom(call, firsts, x.shape[2]);
  return rotated(call, normed, 1, anglesAt(call, 7, positions), flag(call, 'rotary_interleaved'));
}

function run(call: Call): Value[] {
  const { graph } = call;
  const [newQueries, newKeys, newValues] = newHeads(call);
  const [batch, count, positions] = newQueries.shape;
  const room = pastLength(call, 3);
  const total = call.integer(6);
  const added = newKeys.shape[2];
  if (added !== 0 && added !== positions)
    refuse(`${added} new keys do not suit ${positions} queries`);
  if (total < positions || total > room + added)
    refuse(`a total length of ${total} does not suit ${room} past positions and ${added} new ones`);
  const counts = sequenceLengths(call, batch, total);
  const starts = counts.map((each) => Math.max(each - positions, 0));
  const [lengths, lasts, firsts] = [counts, counts.map((each) => each - 1), starts].map((numbers) =>
    graph.fromElements([batch, 1], 'int32', numbers),
  );
  const [keys, values] = [prepared(call, newKeys, 1, firsts), newValues].map((x, index) =>
    afterPaddedPast(call, 3 + index, x, starts, Math.max(total, room)),
  );
  const used = ({ all }: Joined): Value => slice(graph, all, [0, 0, 0, 0], [-1, -1, total, -1]);
  const heads: Heads = [prepared(call, newQueries, 0, firsts), used(keys), used(values)];
  const window = attribute(call, 'local_window_size', 'int', -1);
  // The queries that are padding stand where the last real one does, so that none sees nothing.
  const places = call.apply('Minimum', positionsFrom(call, firsts, positions), lasts);
  const before = window > 0 ? window - 1 : Infinity;
  const causal = flag(call, 'causal', true) ? windowMask(call, places, total, before, 0) : null;
  const mask = causal ?? lengthMask(call, lengths, total);
  const bias = call.optional(10);
  const sinks =
    call.optional(11) ??
    (attribute(call, 'smooth_softmax', 'int', 0) === 1 ? floatOf(call, 0) : null);
  if (call.optional(11) && sinks) expectShape(sinks, 'head_sink', [count]);
  const { output, masked, weights } = attend(call, heads, {
    biases: [bias && slice(graph, bias, [0, 0, 0, 0], [-1, -1, -1, total])],
    mask,
    sinks,
  });
  return [
    joinHeads(call, output),
    keys.present,
    values.present,
    attribute(call, 'qk_output', 'int', 0) === 2
      ? weights
      : select(graph, mask, masked, floatOf(call, 0)),
  ];
}

export const groupQueryAttention: Definition = {
  run,
  unsupported(operator) {
    const [keyScales, valueScales, , , queryLengths] = operator.inputs.slice(12);
    if (keyScales ?? valueScales) return 'with a quantised cache';
    if (queryLengths) return 'with query_seqlens';
    return flag(operator, 'sliding_window_cache') && 'with sliding_window_cache';
  },
};
