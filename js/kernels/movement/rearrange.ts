/**
 * Rearrangements of numeric values, free of tfjs. Each checks its arguments.
 *
 * Elements of a type that tfjs lacks ride as a bool value with one more, innermost, axis that holds
 * each element's bytes. Leave that axis whole, and the copy is as fast as for a native dtype.
 */
import { compute } from '../../backend/compute';
import { refuse } from '../../backend/errors';
import { ints, native } from '../../backend/native';
import { BYTES_PER_ELEMENT, sizeOf, type Shape, type Value } from '../../backend/value';

export type Paddings = readonly (readonly [before: number, after: number])[];

function stridesOf(shape: Shape): number[] {
  return shape.map((_, axis) => sizeOf(shape.slice(axis + 1)));
}

function copyView(x: Value, start: number, shape: Shape, strides: number[]): Value {
  const bytes = BYTES_PER_ELEMENT[x.dtype];
  return compute(shape, x.dtype, [x], (out, [from]) =>
    native.stridedCopy(from + start * bytes, bytes, ints(shape), ints(strides), out),
  );
}

export function transpose(x: Value, perm: readonly number[]): Value {
  const strides = stridesOf(x.shape);
  return copyView(x, 0, perm.map((axis) => x.shape[axis]), perm.map((axis) => strides[axis]));
}

/** `begin` and `size` have an entry for each axis; a size of -1 reaches to the end. */
export function slice(x: Value, begin: readonly number[], size: readonly number[]): Value {
  const strides = stridesOf(x.shape);
  const shape = size.map((length, axis) => (length === -1 ? x.shape[axis] - begin[axis] : length));
  if (x.shape.some((length, axis) => !(begin[axis] >= 0 && begin[axis] + shape[axis] <= length))) {
    refuse(`a slice of [${size.join()}] at [${begin.join()}] does not fit in [${x.shape.join()}]`);
  }
  return copyView(x, begin.reduce((sum, at, axis) => sum + at * strides[axis], 0), shape, strides);
}

/** A negative axis counts from the end. */
export function reverse(x: Value, axes: readonly number[]): Value {
  const strides = stridesOf(x.shape);
  let start = 0;
  x.shape.forEach((length, axis) => {
    if (!axes.includes(axis) && !axes.includes(axis - x.shape.length)) return;
    start += (length - 1) * strides[axis];
    strides[axis] *= -1;
  });
  return copyView(x, start, x.shape, strides);
}

export function broadcastTo(x: Value, shape: Shape): Value {
  const strides = stridesOf(x.shape);
  const added = shape.length - x.shape.length;
  return copyView(x, 0, [...shape], shape.map((_, axis) => (x.shape[axis - added] > 1 ? strides[axis - added] : 0)));
}

export function pad(x: Value, paddings: Paddings, value: number): Value {
  const bytes = BYTES_PER_ELEMENT[x.dtype];
  const element = x.dtype === 'int32' || x.dtype === 'bool' ? Int32Array.of(value) : Float32Array.of(value, 0);
  const pattern = [...new Uint8Array(element.buffer, 0, bytes)];
  return paddings.reduce((input, [before, after], axis) => {
    if (before + after === 0) return input;
    const shape = input.shape.map((length, i) => (i === axis ? before + length + after : length));
    const rows = sizeOf(shape.slice(0, axis));
    const step = sizeOf(shape.slice(axis + 1)) * bytes;
    return compute(shape, x.dtype, [input], (out, [from]) =>
      native.padAxis(from, rows, before * step, input.shape[axis] * step, after * step, ints(pattern), out),
    );
  }, x);
}

/** The elements whose indices along two axes of equal length agree. Drops `axisB`. */
export function diagonal(x: Value, axisA: number, axisB: number): Value {
  const strides = stridesOf(x.shape);
  strides[axisA] += strides[axisB];
  strides.splice(axisB, 1);
  return copyView(x, 0, x.shape.filter((_, axis) => axis !== axisB), strides);
}
