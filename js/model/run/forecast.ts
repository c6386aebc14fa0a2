/**
 * Tells the operands of a segment's next call, if their lengths and known integers have changed by the
 * same steps twice. Its plan can then be made while a worker computes the present call.
 */
import type { Value } from '../../graph/types';
import { sizeOf } from '../../graph/value';
import { isConstant, isKnown, known } from '../known';
import { identityOf, type Operands } from './segment';

const continued = (before: readonly number[], now: readonly number[]): number[] =>
  now.map((x, i) => (x === before[i] ? x : 2 * x - before[i]));

/** A stand-in that has only the form, or the known elements, of the next value. */
function after(before: Value | undefined, now: Value | undefined): Value | undefined {
  if (!before || !now) return now;
  if (isKnown(before) && isKnown(now))
    return known(
      now.shape,
      now.dtype,
      continued(before.scalars.map(Number), now.scalars.map(Number)),
    );
  if (isConstant(now)) return now;
  const shape = continued(before.shape, now.shape);
  return { ...now, shape, size: sizeOf(shape) };
}

const textOfAll = (operands: Operands): string => operands.map(identityOf).join(';');

export class Forecast {
  private last: Operands | null = null;
  private expected = '';

  /** Notes a call. Gives null unless it is as expected, and is not the last one again. */
  next(operands: Operands): Operands | null {
    const { last, expected } = this;
    this.last = operands;
    if (last === null) return null;
    const next = operands.map((x, i) => after(last[i], x));
    const text = textOfAll(operands);
    this.expected = textOfAll(next);
    const isSound = next.every((x) => !x || x.shape.every((length) => length >= 0));
    return isSound && text === expected && text !== this.expected ? next : null;
  }
}
