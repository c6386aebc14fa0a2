/** Padding of numeric values with a constant or a mirror image. */
import { computeWork } from '../../backend/compute';
import { refuse } from '../../backend/errors';
import type { ZeroPadOperation } from '../../backend/fusion/operation';
import { floatBits, ints, native } from '../../backend/native';
import { checkedSize, viewOf, type DType, type Value } from '../../backend/value';
import { expectNumber, fill } from '../generate/fill';
import { elementBytes, expectIntegers } from './strided';

export type Paddings = ZeroPadOperation['paddings'];

/** The values of `PadMode` in cc/kernels/movement/pad.h. */
const PadMode = { constant: 0, reflect: 1, symmetric: 2 };

/** The fields of `FillPattern` in cc/layout/runs.h for a number, converted as `cast` would. */
export function fillPattern(dtype: DType, value: number): number[] {
  if (dtype === 'complex64') return [floatBits(value), 0];
  const word =
    dtype === 'float32'
      ? floatBits(value)
      : dtype === 'int32'
        ? value | 0
        : value === 0
          ? 0
          : 0x01010101;
  return [word, word];
}

function padded(x: Value, given: Paddings, mode: number, value: number): Value {
  const { dtype } = x;
  if (given.length !== x.shape.length) {
    refuse(`shape [${x.shape.join()}] needs ${x.shape.length} paddings, not ${given.length}`);
  }
  const axes: number[] = [];
  const paddings: [number, number][] = [];
  const shape = x.shape.map((length, axis) => {
    expectIntegers(given[axis], 'a padding', 2, 0);
    const [before, after] = given[axis];
    const longest = mode === PadMode.reflect ? Math.max(0, length - 1) : length;
    if (mode !== PadMode.constant && Math.max(before, after) > longest) {
      refuse(`axis ${axis} of [${x.shape.join()}] is too short to mirror by [${before},${after}]`);
    }
    axes.push(before, length, after);
    paddings.push([before, after]);
    return before + length + after;
  });
  const bytes = elementBytes(x);
  if (x.size === 0) return fill(shape, dtype, value);
  if (checkedSize(shape, dtype) === x.size) return viewOf(x, 0, shape);
  const isZeroPad = mode === PadMode.constant && dtype === 'float32' && value === 0;
  return computeWork(shape, dtype, {
    inputs: [x],
    run: (out, inputs) =>
      native.pad(inputs[0], bytes, ints(axes), mode, ints(fillPattern(dtype, value)), out),
    operation: isZeroPad ? { kind: 'zeroPad', paddings } : undefined,
  });
}

export function pad(x: Value, paddings: Paddings, value: number): Value {
  return padded(x, paddings, PadMode.constant, expectNumber(value, 'constantValue'));
}

export function mirrorPad(x: Value, paddings: Paddings, mode: string): Value {
  if (mode !== 'reflect' && mode !== 'symmetric')
    refuse(`mode must be reflect or symmetric, not ${mode}`);
  return padded(x, paddings, PadMode[mode], 0);
}

/** Zeros in the shape of `x` twice over, with `x` on the diagonal. */
export function diag(x: Value): Value {
  const shape = [...x.shape, ...x.shape];
  checkedSize(shape, x.dtype);
  // Each element is followed by `x.size` zeros, of which the last element's are left out.
  const column = viewOf(x, 0, [x.size, 1]);
  return viewOf(
    pad(
      column,
      [
        [0, 0],
        [0, x.size],
      ],
      0,
    ),
    0,
    shape,
  );
}
