/** Evenly spaced numbers. Element i is start + i * step, computed in float64 and converted once. */
import { compute } from '../../backend/compute';
import { refuse } from '../../backend/errors';
import { native } from '../../backend/native';
import { BYTES_PER_ELEMENT, type Value } from '../../backend/value';

function expectFinite(numbers: Record<string, number>): void {
  for (const [name, value] of Object.entries(numbers)) {
    if (!Number.isFinite(value)) refuse(`${name} must be a finite number, not ${value}`);
  }
}

/** From `start` up to, but without, `stop`. A step of 1 becomes -1 when stop < start. */
export function range(
  start: number,
  stop: number,
  step: number,
  dtype: 'float32' | 'int32',
): Value {
  expectFinite({ start, stop, step });
  if (step === 0) refuse('Cannot have a step of zero');
  if (!['float32', 'int32'].includes(dtype)) refuse(`dtype must be float32 or int32, not ${dtype}`);
  const signedStep = step === 1 && stop < start ? -1 : step;
  const count = Math.max(0, Math.ceil((stop - start) / signedStep));
  const write = dtype === 'int32' ? native.rangeInt32 : native.rangeFloat32;
  return compute([count], dtype, [], (out) => write(start, signedStep, count, out));
}

/** `count` float32 from `start` to exactly `stop`; only `start`, if the count is 1. */
export function linSpace(start: number, stop: number, count: number): Value {
  expectFinite({ start, stop });
  const last = count - 1;
  return compute([count], 'float32', [], (out) => {
    native.rangeFloat32(last > 0 ? stop : start, 0, 1, out + last * BYTES_PER_ELEMENT.float32);
    return native.rangeFloat32(start, (stop - start) / last, last, out);
  });
}
