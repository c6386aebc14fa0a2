/** com.microsoft's GroupQueryAttention. Each sequence has its own length, and is padded on the right. */
import { refuse } from '../../../../../graph/errors';
import type { Value } from '../../../../../graph/types';
import { expectRank, expectShape, reshaped } from '../../../../../graph/value';
import { select } from '../../../../../ops/elementwise/compound';
import { split } from '../../../../../ops/movement/join';
import { attribute, flag, type Call, type Definition } from '../../call';
import { layerNorm } from '../norms';
import { afterPaddedPast, pastLength, sequenceLengths } from '../past';
import { floatOf, partOf } from '../../operands';
import {
  allOf,
  attend,
  joinHeads,
  lengthMask,
  positionsFrom,
  splitHeads,
  windowMask,
  type Heads,
} from './heads';
import { anglesAt, anglesFrom, rotated, type Angles } from './rotary';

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

/** Of the new positions, which follow each sequence's `starts`. Null if nothing is rotated. */
function newAngles(call: Call, starts: readonly number[], count: number): Angles | null {
  if (!flag(call, 'do_rotary')) return null;
  const given = call.optional(9);
  if (!given && new Set(starts).size === 1) return anglesFrom(call, 7, starts[0], count);
  return anglesAt(call, 7, given ?? positionsFrom(call, columnOf(call, starts), count));
}

/** As [batch, 1]. */
const columnOf = ({ graph }: Call, numbers: readonly number[]): Value =>
  graph.fromElements([numbers.length, 1], 'int32', numbers);

interface Lengths {
  /** For each sequence, its positions before the new ones, and with them. */
  readonly starts: readonly number[];
  readonly counts: readonly number[];
  /** The queries and the keys of the longest. */
  readonly positions: number;
  readonly total: number;
}

interface Sight {
  readonly mask: Value | null;
  /** Whether each query sees a key, as [batch, positions]. Null if all do. */
  readonly seesAny: Value | null;
}

/**
 * For queries that see `before` keys before their own. The spec leaves open what one sees that is
 * padding, but transformers.js reads its result, so this does as ONNX Runtime does: the window moves
 * on past the sequence's end, unless `isWindowHeld`.
 */
function sightOf(
  call: Call,
  { starts, counts, positions, total }: Lengths,
  before: number,
  isWindowHeld: boolean,
): Sight {
  const ends = columnOf(call, counts);
  const own = positionsFrom(call, columnOf(call, starts), positions);
  const places = isWindowHeld ? call.apply('Minimum', own, call.apply('Sub', ends, 1)) : own;
  const mask = allOf(call, [
    windowMask(call, places, total, before, flag(call, 'causal', true) ? 0 : Infinity),
    counts.some((each) => each < total) ? lengthMask(call, ends, total) : null,
  ]);
  const isAnyBlind = !isWindowHeld && counts.some((each) => each + before < positions);
  return {
    mask,
    seesAny: isAnyBlind ? call.apply('Less', call.apply('Sub', places, before), ends) : null,
  };
}

/** Queries (0) or keys (1) after their norm and their rotation. */
function prepared(call: Call, x: Value, index: number, angles: Angles | null): Value {
  const scale = call.optional(14 + index);
  const common = attribute(call, 'qk_norm_epsilon', 'float', 1e-6);
  const epsilon = attribute(call, `${'qk'[index]}_norm_epsilon`, 'float', common);
  const normed = scale
    ? layerNorm(call, x, { axis: 3, epsilon, isCentred: false, scale, shift: null })
    : x;
  return angles && x.size > 0
    ? rotated(call, normed, 1, angles, flag(call, 'rotary_interleaved'))
    : normed;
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
  const angles = newAngles(call, starts, positions);
  const [keys, values] = [prepared(call, newKeys, 1, angles), newValues].map((x, index) =>
    afterPaddedPast(call, 3 + index, x, starts, Math.max(total, room)),
  );
  const window = attribute(call, 'local_window_size', 'int', -1);
  const before = flag(call, 'causal', true) && window > 0 ? window - 1 : Infinity;
  const givesScores = Boolean(call.operator.outputs[3]?.name);
  // A token of full sequences needs no mask: it reads only the keys that it sees.
  const isToken = positions === 1 && !givesScores && counts.every((each) => each === total);
  const first = isToken ? Math.max(total - 1 - before, 0) : 0;
  const used = (x: Value, axis: number): Value => partOf(graph, x, axis, first, total - first);
  const heads: Heads = [
    prepared(call, newQueries, 0, angles),
    used(keys.all, 2),
    used(values.all, 2),
  ];
  const bias = call.optional(10);
  if (bias) expectRank(bias, 'attention_bias', 4);
  const sinks =
    call.optional(11) ??
    (attribute(call, 'smooth_softmax', 'int', 0) === 1 ? floatOf(call, 0) : null);
  if (call.optional(11) && sinks) expectShape(sinks, 'head_sink', [count]);
  // ONNX Runtime has a second kernel for these, which differs in that.
  const isWindowHeld =
    givesScores || sinks !== null || attribute(call, 'softcap', 'float', 0) !== 0;
  const { mask, seesAny } = isToken
    ? { mask: null, seesAny: null }
    : sightOf(call, { starts, counts, positions, total }, before, isWindowHeld);
  const { output, masked, weights } = attend(call, heads, {
    biases: [bias && used(bias, 3)],
    mask,
    sinks,
  });
  const orZeros = (condition: Value | null, x: Value): Value =>
    condition ? select(graph, condition, x, floatOf(call, 0)) : x;
  const isWeights = attribute(call, 'qk_output', 'int', 0) === 2;
  return [
    orZeros(seesAny && reshaped(seesAny, [batch, positions, 1]), joinHeads(call, output)),
    keys.present,
    values.present,
    isWeights ? weights : orZeros(givesScores ? mask : null, masked),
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
