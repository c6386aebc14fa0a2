/** Fourier transforms along the last axis. Imports nothing from tfjs: js/arrays uses it too. */
import { compute } from '../../backend/compute';
import { refuse } from '../../backend/errors';
import { native } from '../../backend/native';
import { expectDType, sizeOf, type DType, type Value } from '../../backend/value';

function rowsOf(x: Value, dtype: DType): { outer: number[]; rows: number; length: number } {
  expectDType(x, 'the input', dtype);
  const outer = [...x.shape];
  const length = outer.pop() ?? refuse('the input must have an axis to transform, but is a scalar');
  return { outer, rows: sizeOf(outer), length };
}

const binsOf = (length: number): number => Math.floor(length / 2) + 1;

export function fft(x: Value, inverse: boolean): Value {
  const { rows, length } = rowsOf(x, 'complex64');
  return compute(x.shape, 'complex64', [x], (out, [from]) =>
    native.fft(from, rows, length, inverse, out),
  );
}

/** The bins from 0 to half the length. */
export function realFft(x: Value): Value {
  const { outer, rows, length } = rowsOf(x, 'float32');
  if (length === 0) refuse(`the last axis of shape [${x.shape.join()}] is empty`);
  return compute([...outer, binsOf(length)], 'complex64', [x], (out, [from]) =>
    native.realFft(from, rows, length, out),
  );
}

/** Undoes `realFft`. Two lengths have the same number of bins; the default is the even one. */
export function inverseRealFft(x: Value, signalLength?: number): Value {
  const { outer, rows, length: bins } = rowsOf(x, 'complex64');
  const length = signalLength ?? Math.max(1, 2 * (bins - 1));
  if (length < 1 || binsOf(length) !== bins) {
    refuse(`${bins} bins are not the spectrum of a signal of length ${length}`);
  }
  return compute([...outer, length], 'float32', [x], (out, [from]) =>
    native.inverseRealFft(from, rows, length, out),
  );
}
