// What a visitor fills in about a model's inputs, and the checks that all formats share.
import { sizeOf } from '../workloads/workload.ts';

export interface Field {
  name: string;
  /** What it is, such as the type of an input. */
  note: string;
  /** A suggestion. A question mark stands for what must be filled in. */
  text: string;
}

/** 1 GB of floats; far more is a slip of the keyboard, and would take the tab down. */
export const MOST_INPUT_ELEMENTS = 2 ** 28;

/** @param declared has null for a size, or for a whole shape, that the model leaves open. */
export function parseShape(
  text: string,
  name: string,
  declared: (number | null)[] | null,
): number[] {
  const shape = text
    .split(/[\s,;x×[\]()]+/i)
    .filter(Boolean)
    .map(Number);
  const refuse = (why: string) => new Error(`The input "${name}" cannot be [${text}]: ${why}.`);
  if (!shape.every((size) => Number.isInteger(size) && size > 0)) {
    throw refuse('fill in each size with a whole number above 0');
  }
  const fits =
    declared?.length === shape.length &&
    declared.every((size, i) => (size ?? shape[i]) === shape[i]);
  if (declared && !fits)
    throw refuse(`the model takes [${declared.map((size) => size ?? '?').join(', ')}]`);
  if (sizeOf(shape) > MOST_INPUT_ELEMENTS)
    throw refuse(`that is over ${MOST_INPUT_ELEMENTS} elements`);
  return shape;
}
