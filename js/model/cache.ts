/**
 * A tensor that grows along one axis from call to call, as a decoder's keys and values do. Its
 * elements lie with that axis first, as _rows_, so that appending to it moves none of them.
 */
import type { Builder } from '../graph/builder';
import type { Shape, Value } from '../graph/types';
import { bytesOf, sameShape, viewOf } from '../graph/value';
import { transpose } from '../ops/common/rearrange';
import { strided, stridesOf } from '../ops/common/strided';
import { isConstant } from './known';

/** Its `shape` is the tensor's, so no kernel can read it as it is. It is float32, and not empty. */
export interface Cache extends Value {
  readonly cacheAxis: number;
}

/** Undefined for any other value. */
export const cacheAxisOf = (x: Value): number | undefined => (x as Partial<Cache>).cacheAxis;

export const isCache = (x: Value | null | undefined): x is Cache =>
  !!x && cacheAxisOf(x) !== undefined;

/** The cache whose shape and rows `x` has. Without an axis, this gives `x`. */
export function asCache(x: Value, cacheAxis: number | undefined, shape = x.shape): Value {
  if (cacheAxis === undefined) return x;
  const { size, dtype, storage, offset } = x;
  const cache: Cache = { shape, size, dtype, storage, offset, dataId: null, cacheAxis };
  return cache;
}

const without = (list: Shape, axis: number): number[] => list.filter((_, i) => i !== axis);

const rowsOf = (x: Cache): Value =>
  viewOf(x, 0, [x.shape[x.cacheAxis], ...without(x.shape, x.cacheAxis)]);

/** The distance in the rows between neighbours on each axis. */
function stridesIn(shape: Shape, axis: number): number[] {
  const [along, ...others] = stridesOf([shape[axis], ...without(shape, axis)]);
  others.splice(axis, 0, along);
  return others;
}

/** As an ordinary value. The copy is one node, which the attention kernel takes into its strides. */
export const elementsIn = (graph: Builder, x: Cache): Value =>
  strided(graph, rowsOf(x), 0, x.shape, stridesIn(x.shape, x.cacheAxis));

/** `elementsIn` for each item along the first axis, which is not the one that grows. */
export function itemsIn(graph: Builder, x: Cache): Value[] {
  const [step, ...strides] = stridesIn(x.shape, x.cacheAxis);
  const [length, ...shape] = x.shape;
  return Array.from({ length }, (_, i) => strided(graph, rowsOf(x), i * step, shape, strides));
}

/** The same in JavaScript, which needs no room in the heap. */
export function copyInOrder(rows: Float32Array, { shape, size, cacheAxis }: Cache): Float32Array {
  const elements = new Float32Array(size);
  const [length, inner] = [shape[cacheAxis], stridesOf(shape)[cacheAxis]];
  const row = size / length;
  for (let to = 0, start = 0; start < row; start += inner)
    for (let from = start; from < size; from += row)
      for (let i = 0; i < inner; i++) elements[to++] = rows[from + i];
  return elements;
}

/**
 * `past` and then `added`, as a cache. Gives null if they make none, and are left to `concat`.
 * @param past may be a cache along this axis. If it is empty, its shape does not matter.
 */
export function extended(graph: Builder, past: Value, added: Value, axis: number): Cache | null {
  const { shape, size, dtype } = added;
  const isFirst = past.size === 0;
  const fits =
    past.dtype === dtype &&
    past.shape.length === shape.length &&
    sameShape(without(past.shape, axis), without(shape, axis));
  const varies = !isConstant(added) || !(isFirst || isConstant(past));
  if (dtype !== 'float32' || size === 0 || !(isFirst || fits) || !varies) return null;
  const order = [axis, ...without([...shape.keys()], axis)];
  const parts = (isFirst ? [added] : [added, past]).map((x) =>
    isCache(x) ? rowsOf(x) : transpose(graph, x, order),
  );
  const joined = shape.map((length, i) =>
    i === axis && !isFirst ? length + past.shape[i] : length,
  );
  const rows = order.map((i) => joined[i]);
  const bytes = [bytesOf(added), bytesOf(past)] as const;
  return asCache(graph.compute('append', parts, [...bytes], rows, dtype), axis, joined) as Cache;
}
