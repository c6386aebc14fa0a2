/** Reductions over any set of axes: one pass for each run of adjacent ones, and no transpose. */
import { compute } from '../../backend/compute';
import { refuse } from '../../backend/errors';
import { ints, native } from '../../backend/native';
import {
  expectDType,
  reshaped,
  sizeOf,
  type DType,
  type Shape,
  type Value,
} from '../../backend/value';
import { checkedAxis, splitAt, type AxisSplit } from './axes';
import { asFloat, asNumber } from './operands';

export type ReductionName = 'Sum' | 'Mean' | 'Prod' | 'Max' | 'Min' | 'All' | 'Any';

/** The values of `Reduction` in cc/kernels/reduce/reduce.h. */
const REDUCTIONS: Record<ReductionName, Partial<Record<DType, number>>> = {
  Sum: { float32: 0, int32: 1 },
  Mean: { float32: 0 },
  Prod: { int32: 2 },
  Max: { float32: 3, int32: 4, bool: 5 },
  Min: { float32: 6, int32: 7, bool: 8 },
  Any: { bool: 5 },
  All: { bool: 8 },
};

/** `x` in the dtype of the result. */
function operandOf(name: ReductionName, x: Value): Value {
  if (name === 'All' || name === 'Any') expectDType(x, 'x', 'bool');
  if (name === 'Mean') return asFloat(x, 'x');
  return x.dtype === 'bool' && 'bool' in REDUCTIONS[name] ? x : asNumber(x, 'x');
}

/** The longest run of axes in `mask` (bit i for axis i) that only axes of length 1 interrupt. */
function longestRun(shape: Shape, mask: number): [begin: number, end: number] {
  const longest: [number, number] = [0, 0];
  for (let axis = 0, begin = 0, length = 1, most = 0; axis < shape.length; axis++) {
    if (shape[axis] !== 1 && !(mask & (1 << axis))) {
      begin = axis + 1;
      length = 1;
    } else if ((length *= shape[axis]) > most) {
      most = length;
      longest[0] = begin;
      longest[1] = axis + 1;
    }
  }
  return longest;
}

function pass(name: ReductionName, x: Value, split: AxisSplit, shape: Shape, divisor = 1): Value {
  const reduction = REDUCTIONS[name][x.dtype];
  return compute(shape, x.dtype, [x], (out, [from]) => {
    if (divisor !== 1) return native.mean(from, ints(split), divisor, out);
    if (reduction === undefined) return native.productOfFloats(from, ints(split), out);
    return native.reduce(reduction, from, ints(split), out);
  });
}

/** Reduces `axes`, which must be in range and not negative, and drops them unless `keepDims`. */
export function reduce(
  name: ReductionName,
  input: Value,
  axes: readonly number[],
  keepDims = false,
): Value {
  let x = operandOf(name, input);
  let mask = 0;
  for (const axis of axes) mask |= 1 << axis;
  const shape: number[] = [];
  let count = 1;
  for (let axis = 0; axis < x.shape.length; axis++) {
    if (!(mask & (1 << axis))) {
      shape.push(x.shape[axis]);
    } else {
      count *= x.shape[axis];
      if (keepDims) shape.push(1);
    }
  }
  if (count === 1) return reshaped(x, shape);
  const divisor = name === 'Mean' ? count : 1;
  const size = sizeOf(shape);
  if (x.size === 0) return pass(name, x, [size, 0, 1], shape, divisor);
  for (;;) {
    const [begin, end] = longestRun(x.shape, mask);
    const split = splitAt(x.shape, begin, end);
    if (split[0] * split[2] === size) return pass(name, x, split, shape, divisor);
    x = pass(name, x, split, [...x.shape].fill(1, begin, end));
  }
}

/** The index of the largest or the smallest element along an axis. */
export function argExtreme(input: Value, axis: number, smallest: boolean): Value {
  const x = asNumber(input, 'x');
  const along = checkedAxis(axis, x.shape.length);
  const split = splitAt(x.shape, along);
  const shape = x.shape.filter((_, index) => index !== along);
  if (split[1] === 0 && sizeOf(shape) > 0) refuse(`axis ${axis} of [${x.shape.join()}] is empty`);
  return compute(shape, 'int32', [x], (out, [from]) =>
    native.argExtreme(from, x.dtype === 'float32', smallest, ints(split), out),
  );
}
