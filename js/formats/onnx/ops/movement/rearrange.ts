/** Ops that are a view, one strided copy or a join. */
import { refuse } from '../../../../graph/errors';
import type { Shape, Value } from '../../../../graph/types';
import { checkedAxes, checkedAxis } from '../../../../ops/common/axes';
import { broadcastTo, tile, transpose } from '../../../../ops/common/rearrange';
import { strided, stridesOf } from '../../../../ops/common/strided';
import { concat, split } from '../../../../ops/movement/join';
import { attribute, listOf, type Op, type OpTable } from '../call';
import { extendedCache } from '../caches';

/** The `count` different axes that `given` names, or the first ones. */
export function distinctAxes(
  given: readonly number[] | null,
  count: number,
  shape: Shape,
): number[] {
  const axes = checkedAxes(given ?? Array.from({ length: count }, (_, axis) => axis), shape);
  if (axes.length !== count || new Set(axes).size !== count)
    refuse(`there must be ${count} different axes, not [${axes.join()}]`);
  return axes;
}

const slice: Op = (call) => {
  const x = call.input(0);
  const [starts, ends] = ['starts', 'ends'].map(
    (name, i) => listOf(call, 1 + i, name) ?? refuse(`the ${name} are missing`),
  );
  const steps = listOf(call, 4, 'steps') ?? starts.map(() => 1);
  if (ends.length !== starts.length || steps.length !== starts.length)
    refuse('there must be as many starts, ends and steps');
  const [sizes, strides] = [[...x.shape], stridesOf(x.shape)];
  let offset = 0;
  distinctAxes(listOf(call, 3, 'axes'), starts.length, x.shape).forEach((axis, i) => {
    const [length, step] = [x.shape[axis], steps[i] || refuse('a step cannot be 0')];
    const clamped = (index: number, lowest: number): number =>
      Math.min(
        Math.max(index < 0 ? index + length : index, lowest),
        step > 0 ? length : length - 1,
      );
    const [start, end] = [clamped(starts[i], 0), clamped(ends[i], step > 0 ? 0 : -1)];
    sizes[axis] = Math.max(0, Math.ceil((end - start) / step));
    offset += start * strides[axis];
    // A step that is never taken may not fit an int32.
    if (sizes[axis] > 1) strides[axis] *= step;
  });
  return strided(call.graph, x, sizes.includes(0) ? 0 : offset, sizes, strides);
};

/** Without lengths, the parts are equal but for the last, which may be shorter. */
const splitUp: Op = (call) => {
  const x = call.input(0);
  const axis = checkedAxis(attribute(call, 'axis', 'int', 0), x.shape.length);
  const [total, count] = [x.shape[axis], call.operator.outputs.length];
  const given = listOf(call, 1, 'split') ?? [];
  const most = Math.ceil(total / count);
  const lengths =
    given.length > 0
      ? given
      : Array.from({ length: count }, (_, i) => Math.min(most, Math.max(0, total - i * most)));
  if (lengths.length !== count || lengths.includes(-1))
    refuse(`[${lengths.join()}] are not the lengths of ${count} parts`);
  const areEqual = lengths.every((length) => length * count === total);
  return split(call.graph, x, areEqual ? count : lengths, axis);
};

/** As in ONNX Runtime, an empty part need not fit the others. Decoders' first caches rely on that. */
const join: Op = (call) => {
  const axis = attribute(call, 'axis', 'int', 1);
  const joined = (parts: Value[]): Value => {
    const filled = parts.filter(({ size }) => size > 0);
    return concat(call.graph, filled.length > 0 ? filled : parts, axis);
  };
  const { extendsCache, inputs } = call.operator;
  const added = extendsCache ? inputs.slice(1).map((_, i) => call.input(i + 1)) : [];
  return (added.length > 0 && extendedCache(call, 0, joined(added), axis)) || joined(call.inputs);
};

/** The shape is broadcast too: it may have fewer axes than the input, and 1 for any length. */
const expand: Op = (call) => {
  const [x, given] = [call.input(0), call.integers(1)];
  const rank = Math.max(x.shape.length, given.length);
  const shape = Array.from({ length: rank }, (_, axis) => {
    const length = given[axis - rank + given.length] ?? 1;
    return length === 1 ? (x.shape[axis - rank + x.shape.length] ?? 1) : length;
  });
  return broadcastTo(call.graph, x, shape);
};

export const REARRANGING_OPS: OpTable = {
  Concat: join,
  Expand: expand,
  Slice: slice,
  Split: splitUp,
  Tile: (call) => tile(call.graph, call.input(0), call.integers(1)),
  Transpose(call) {
    const x = call.input(0);
    return transpose(call.graph, x, attribute(call, 'perm', 'ints', [...x.shape.keys()].reverse()));
  },
};
