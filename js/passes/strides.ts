/** Where the elements of a dense tensor come from, as nested loops over another's elements. */
import type { MatrixLayout, StridedAxis } from '#native';
import { is, type NodeOf } from '../graph/operations';
import type { Shape, Value } from '../graph/types';
import { BYTES_PER_ELEMENT, viewOf } from '../graph/value';

/** Innermost first. None has a length of 1, and no two could be one. */
export type Axes = readonly StridedAxis[];

/** `strideAt` is asked from the last axis to the first. */
export function merged(shape: Shape, strideAt: (axis: number) => number): Axes {
  const axes: StridedAxis[] = [];
  for (let axis = shape.length - 1; axis >= 0; axis--) {
    const length = shape[axis];
    const stride = strideAt(axis);
    const inner = axes.length > 0 ? axes[axes.length - 1] : null;
    if (inner && inner.length * inner.stride === stride) inner.length *= length;
    else if (length > 1) axes.push({ length, stride });
  }
  return axes;
}

export const axesOfCopy = ({ attributes: [, sizes, strides] }: NodeOf<'stridedCopy'>): Axes =>
  merged(sizes, (axis) => strides[axis]);

export function axesOfBroadcast(from: Shape, to: Shape): Axes {
  let inner = 1;
  return merged(to, (axis) => {
    const length = from[axis - to.length + from.length] ?? 1;
    inner *= length;
    return length === 1 ? 0 : inner / length;
  });
}

/** The axes that undo these, if they visit each of the first so many elements once. */
export function inverted(axes: Axes): Axes | null {
  let size = 1;
  const pairs = axes.map(({ length, stride }) => ({
    length,
    from: stride,
    stride: (size *= length) / length,
  }));
  pairs.sort((a, b) => a.from - b.from);
  size = 1;
  return pairs.every(({ length, from }) => from * length === (size *= length)) ? pairs : null;
}

export const denseLayout = (count: number, rows: number, columns: number): MatrixLayout => ({
  batches: [{ length: count, stride: rows * columns }],
  rowStride: columns,
  columnStride: 1,
});

/**
 * What a loop over the dense tensor comes to, unless it runs off the end of one of the axes midway.
 * @param reached The highest index on each axis so far, to which the loop's is added.
 */
function section(axes: Axes, { length, stride }: StridedAxis, reached: number[]): Axes | null {
  if (length === 1) return [];
  if (stride === 0) return [{ length, stride }];
  const parts: StridedAxis[] = [];
  for (let index = 0; index < axes.length && stride > 0; index++) {
    const axis = axes[index];
    if (stride % axis.length === 0) {
      stride /= axis.length;
      continue;
    }
    const taken = (length - 1) * stride < axis.length ? length : axis.length / stride;
    reached[index] += (taken - 1) * stride;
    if (!Number.isInteger(taken) || length % taken !== 0 || reached[index] >= axis.length) break;
    parts.push({ length: taken, stride: stride * axis.stride });
    if (taken === length) return parts;
    length /= taken;
    stride = 1;
  }
  return null;
}

/**
 * Follows matrices of `rows` by `columns` in the dense tensor to where they come from. Gives null
 * unless their rows and their columns each keep one stride, which is 1 where it does not matter.
 * @param first The index on each axis of their first element.
 */
export function traced(
  layout: MatrixLayout,
  rows: number,
  columns: number,
  axes: Axes,
  first: readonly number[] = axes.map(() => 0),
): MatrixLayout | null {
  const reached = [...first];
  const strideOf = (length: number, stride: number): number | null => {
    const parts = section(axes, { length, stride }, reached);
    return length === 1 ? 1 : parts?.length === 1 ? parts[0].stride : null;
  };
  const rowStride = strideOf(rows, layout.rowStride);
  const columnStride = strideOf(columns, layout.columnStride);
  const batches: StridedAxis[] = [];
  for (const loop of layout.batches) {
    const parts = section(axes, loop, reached);
    if (parts === null) return null;
    batches.push(...parts);
  }
  return rowStride === null || columnStride === null ? null : { batches, rowStride, columnStride };
}

/** Matrices that lie in `x`, from its first element on. */
export interface Matrices {
  readonly x: Value;
  readonly layout: MatrixLayout;
}

/** The same matrices in the input of the strided copy that is to fill their storage, if there is one. */
export function beforeCopy(
  { x, layout }: Matrices,
  rows: number,
  columns: number,
): Matrices | null {
  const copy = x.storage.producer;
  if (copy === null || !is(copy, 'stridedCopy') || copy.outputs[0].dtype !== x.dtype) return null;
  const axes = axesOfCopy(copy);
  let [left, start] = [x.offset / BYTES_PER_ELEMENT[x.dtype], 0];
  const first = axes.map(({ length, stride }) => {
    const index = left % length;
    left = (left - index) / length;
    start += index * stride;
    return index;
  });
  const before = traced(layout, rows, columns, axes, first);
  const [source] = copy.inputs;
  if (before === null || source.dtype !== x.dtype) return null;
  return { x: start === 0 ? source : viewOf(source, start, [source.size - start]), layout: before };
}
