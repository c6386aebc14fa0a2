/** How the attention ops join the keys and values of earlier calls with their new ones. */
import { refuse } from '../../../../graph/errors';
import type { Value } from '../../../../graph/types';
import { expectShape } from '../../../../graph/value';
import { elementsIn, itemsIn } from '../../../../model/cache';
import { known } from '../../../../model/known';
import { fill } from '../../../../ops/common/fill';
import { gather } from '../../../../ops/indexing/gather';
import { concat, stack, unstack } from '../../../../ops/movement/join';
import { extendedCache } from '../caches';
import type { Call, Op } from '../call';

export interface Joined {
  /** For the op to give as its output, and for nothing else. */
  readonly present: Value;
  /** The same as [batch, heads, positions, depth], for kernels to read. */
  readonly all: Value;
}

const asItIs = (x: Value): Joined => ({ present: x, all: x });

/** Input `index`, if the operator has that, and then `x`. */
export function afterPast(call: Call, index: number, x: Value): Joined {
  const present = extendedCache(call, index, x, 2);
  if (present) return { present, all: elementsIn(call.graph, present) };
  const past = call.optional(index);
  return asItIs(past ? concat(call.graph, [past, x], 2) : x);
}

/** The same for a past that has the keys and the values along one more axis, in front. */
export function afterStackedPast(call: Call, index: number, added: readonly Value[]): Joined[] {
  const { graph, operator } = call;
  const cache = operator.extendsCache && extendedCache(call, index, stack(graph, added, 0), 3);
  if (cache) return itemsIn(graph, cache).map((all) => ({ present: cache, all }));
  const past = call.optional(index);
  if (past) expectShape(past, 'past', [2, ...past.shape.slice(-4)]);
  const parts = past
    ? unstack(graph, past, 0).map((x, i) => concat(graph, [x, added[i]], 2))
    : added;
  const present = operator.outputs[1]?.name ? stack(graph, parts, 0) : parts[0];
  return parts.map((all) => ({ present, all }));
}

/** The number of positions in input `index`, which is 0 if it is left out. */
export function pastLength(call: Call, index: number): number {
  if (!call.operator.inputs[index]) return 0;
  const shape = call.shape(index);
  if (shape.length < 4) refuse(`a past of [${shape.join()}] has too few axes`);
  return shape[shape.length - 2];
}

/**
 * GroupQueryAttention's cache of `length` positions: for each sequence its `firsts` of input `index`,
 * then `x`, then zeros. Without new positions, it is the cache of another layer.
 */
export function afterPaddedPast(
  call: Call,
  index: number,
  x: Value,
  firsts: readonly number[],
  length: number,
): Joined {
  const { graph } = call;
  const [batch, groups, added, depth] = x.shape;
  const room = pastLength(call, index);
  if (added === 0) return { present: call.passed(index), all: call.input(index) };
  if (length === room + added && firsts.every((first) => first === room))
    return afterPast(call, index, x);
  const zeros = fill(graph, [batch, groups, 1, depth], 'float32', 0);
  const rows = concat(graph, room > 0 ? [call.input(index), x, zeros] : [x, zeros], 2);
  const sources = firsts.flatMap((first) =>
    Array.from({ length }, (_, at) => (at < first ? at : room + Math.min(at - first, added))),
  );
  return asItIs(gather(graph, rows, graph.fromElements([batch, length], 'int32', sources), 2, 1));
}

/** GroupQueryAttention's number of positions in each sequence, with the new ones. It makes no cut. */
export function sequenceLengths(call: Call, batch: number, total: number): number[] {
  const lasts = call.integers(5);
  if (lasts.length !== batch) refuse(`seqlens_k has ${lasts.length} numbers, not ${batch}`);
  return lasts.map((last) =>
    last >= 0 && last < total
      ? last + 1
      : refuse(`seqlens_k holds ${last}, which is not in [0, ${total - 1}]`),
  );
}

/** Its input as a known value. One cut then serves all the ops that need these numbers. */
export const knownIntegers: Op = (call) =>
  known(call.shape(0), call.passed(0).dtype, call.integers(0));
