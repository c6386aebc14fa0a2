/**
 * What all the attention ops share. It is written with plain ops, in the form that
 * js/passes/attention.ts makes one kernel of.
 */
import { refuse } from '../../../../../graph/errors';
import type { Value } from '../../../../../graph/types';
import { expectDType, expectRank, expectShape, reshaped } from '../../../../../graph/value';
import { broadcastTo, slice, transpose } from '../../../../../ops/common/rearrange';
import { select } from '../../../../../ops/elementwise/compound';
import { matMul } from '../../../../../ops/matmul/matmul';
import { concat } from '../../../../../ops/movement/join';
import { softmax } from '../../../../../ops/reduce/normalize';
import { attribute, type Call } from '../../call';
import { floatOf, positionsUpTo } from '../../operands';

/** Queries, keys and values, each as [batch, heads, positions, depth]. */
export type Heads = readonly [queries: Value, keys: Value, values: Value];

/** `count` positions from `first` on, which is a number or has one for each row of the result. */
export function positionsFrom(call: Call, first: Value | number, count: number): Value {
  const offsets = typeof first === 'number' ? first : reshaped(first, [first.size, 1]);
  return call.apply('Add', reshaped(positionsUpTo(call, count), [1, count]), offsets);
}

/** From [batch, positions, heads * depth]. */
export function splitHeads({ graph }: Call, x: Value, heads: number): Value {
  expectRank(x, 'an input with its heads side by side', 3);
  const [batch, positions, width] = x.shape;
  if (heads < 1 || width % heads !== 0) refuse(`[${x.shape.join()}] has no ${heads} equal heads`);
  return transpose(graph, reshaped(x, [batch, positions, heads, width / heads]), [0, 2, 1, 3]);
}

export function joinHeads({ graph }: Call, x: Value): Value {
  const [batch, heads, positions, depth] = x.shape;
  return reshaped(transpose(graph, x, [0, 2, 1, 3]), [batch, positions, heads * depth]);
}

/**
 * Whether each query sees each key, if it sees `before` keys before its own position and `after`
 * after it. Either may be infinite; if both are, this gives null.
 * @param places The int32 positions of the queries, as [batch or 1, queries].
 */
export function windowMask(
  call: Call,
  places: Value,
  keys: number,
  before: number,
  after: number,
): Value | null {
  const columns = positionsUpTo(call, keys);
  const own = reshaped(places, [places.shape[0], 1, places.shape[1], 1]);
  // No axis is longer, and the sums stay within int32.
  const moved = (by: number): Value =>
    call.apply('Add', own, Math.sign(by) * Math.min(Math.abs(by), 2 ** 29));
  return allOf(call, [
    before === Infinity ? null : call.apply('GreaterEqual', columns, moved(-before)),
    after === Infinity ? null : call.apply('LessEqual', columns, moved(after)),
  ]);
}

/** Whether each key is among the first `lengths` of its sequence, as [batch, 1, 1, keys]. */
export const lengthMask = (call: Call, lengths: Value, keys: number): Value =>
  call.apply('Less', positionsUpTo(call, keys), reshaped(lengths, [lengths.size, 1, 1, 1]));

export const allOf = (call: Call, masks: readonly (Value | null)[]): Value | null =>
  masks.reduce((all, mask) => (all && mask ? call.apply('LogicalAnd', all, mask) : (all ?? mask)));

/** The tensors broadcast to the scores, which are [batch, heads, queries, keys]. */
interface Scoring {
  readonly biases: readonly (Value | null)[];
  /** False where a query does not see a key. */
  readonly mask: Value | null;
  /** For each head, the score of one more key, whose value is zeros. */
  readonly sinks?: Value | null;
}

/** All but `output` are stages of the scores. */
type Attended = Record<'output' | 'scaled' | 'capped' | 'masked' | 'weights', Value>;

function withSinks({ graph }: Call, scores: Value, sinks: Value): Value {
  const column = broadcastTo(graph, reshaped(sinks, [sinks.size, 1, 1]), [
    ...scores.shape.slice(0, 3),
    1,
  ]);
  const weights = softmax(graph, concat(graph, [scores, column], 3), 3);
  return slice(graph, weights, [0, 0, 0, 0], scores.shape);
}

/**
 * Reads the attributes `scale` and `softcap`, for which 0 is the default. Several heads of queries
 * may share one of keys and values.
 */
export function attend(call: Call, heads: Heads, { biases, mask, sinks }: Scoring): Attended {
  const { graph } = call;
  for (const x of heads) {
    expectRank(x, 'each of the queries, the keys and the values', 4);
    expectDType(x, 'each of the queries, the keys and the values', 'float32');
  }
  const [queries, keys, values] = heads;
  const [batch, count, positions, depth] = queries.shape;
  const [, groups, total, width] = values.shape;
  expectShape(keys, 'the keys', [batch, groups, total, depth]);
  expectShape(values, 'the values', [batch, groups, total, width]);
  if (count % groups !== 0) refuse(`${count} heads of queries cannot share ${groups} of keys`);
  const members = count / groups;

  const grouped = (x: Value, each: number): Value =>
    reshaped(x, [batch, groups, each, ...x.shape.slice(2)]);
  const shape = [batch, count, positions, total];
  const products = matMul(graph, grouped(queries, members), grouped(keys, 1), false, true);
  const scale = attribute(call, 'scale', 'float', 0) || 1 / Math.sqrt(depth);
  const scaled = call.apply('Multiply', reshaped(products, shape), scale);
  const cap = attribute(call, 'softcap', 'float', 0);
  const capped =
    cap > 0
      ? call.apply('Multiply', call.apply('Tanh', call.apply('RealDiv', scaled, cap)), cap)
      : scaled;
  let masked = biases.reduce<Value>((x, bias) => (bias ? call.apply('Add', x, bias) : x), capped);
  if (mask) masked = select(graph, withRank4(mask), masked, floatOf(call, -Infinity));
  expectShape(masked, 'the scores broadcast with their masks', shape);
  const weights = sinks ? withSinks(call, masked, sinks) : softmax(graph, masked, 3);
  const sums = matMul(graph, grouped(weights, members), grouped(values, 1), false, false);
  return {
    output: reshaped(sums, [batch, count, positions, width]),
    scaled,
    capped,
    masked,
    weights,
  };
}

export const withRank4 = (x: Value): Value =>
  x.shape.length < 4 ? reshaped(x, [1, 1, 1, 1, ...x.shape].slice(-4)) : x;
