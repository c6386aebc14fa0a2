// The fields for an ONNX file, and the inputs that they describe. Axes of one name share one length,
// so a decoder with sixty inputs has three fields.
import { sum } from '../../shared/statistics.ts';
import { canMakeUp } from '../engines/own-onnx.ts';
import { sizeOf, type MadeUpFeed } from '../workloads/workload.ts';
import { MOST_INPUT_ELEMENTS, parseShape, type Field } from './fields.ts';
import type { OnnxInput } from './onnx-file.ts';
import {
  guessContent,
  guessLength,
  guessValue,
  isFloat,
  isLengths,
  pastAxis,
} from './onnx-guesses.ts';

/** What exporters write for an axis that has no name. Two such axes need not be alike. */
const NO_NAME = /^(|\?|-1|none|unk)$/i;
/** An input with no more elements is taken for a setting, whose value matters. */
const MOST_SETTING_ELEMENTS = 4;

const termsOf = (text: string): string[] => text.split('+').map((term) => term.trim());
const isCount = (term: string): boolean => /^\d+$/.test(term);

function isSetting(input: OnnxInput): boolean {
  const size = input.dims?.every((dim) => typeof dim === 'number') && sizeOf(input.dims);
  return isLengths(input) || (!!size && size <= MOST_SETTING_ELEMENTS);
}

export class OnnxFeeds {
  /** With a name for every dynamic axis. */
  readonly inputs: OnnxInput[];
  /** In this order: the lengths of axes, the shapes that the file leaves out, and the settings. */
  readonly fields: Field[];
  /** Those that have a field. An axis such as `past + new` follows from others. */
  private readonly axes: string[];
  private readonly shapeless: OnnxInput[];
  private readonly settings: OnnxInput[];

  constructor(declared: OnnxInput[]) {
    const odd = declared.find(({ type }) => !canMakeUp(type));
    if (odd)
      throw new Error(`The input "${odd.name}" is of type ${odd.type}, which cannot be made up.`);
    const inputs = (this.inputs = declared.map(({ name, type, dims }) => ({
      name,
      type,
      dims:
        dims &&
        dims.map((dim, i) =>
          typeof dim === 'string' && NO_NAME.test(dim) ? `${name}[${i}]` : dim,
        ),
    })));
    const names = new Set(
      inputs.flatMap(({ dims }) => dims ?? []).filter((dim) => typeof dim === 'string'),
    );
    const isSum = (axis: string) =>
      axis.includes('+') && termsOf(axis).every((term) => isCount(term) || names.has(term));
    const axes = (this.axes = [...names].filter((axis) => !isSum(axis)));
    this.shapeless = inputs.filter(({ dims }) => !dims);
    this.settings = inputs.filter(isSetting);
    this.fields = [
      ...axes.map((name) => ({ name, note: 'length', text: guessLength(name, inputs, axes) })),
      ...this.shapeless.map(({ name }) => ({ name, note: 'shape', text: '?' })),
      ...this.settings.map((input) => ({
        name: input.name,
        note: `${input.type} value`,
        text: guessValue(input, inputs, axes),
      })),
    ];
  }

  /** @param texts has what was given for each field. */
  feedsFor(texts: string[]): MadeUpFeed[] {
    const rest = [...texts];
    const take = <Key>(keys: Key[]) => new Map(keys.map((key) => [key, rest.shift()!.trim()]));
    const [lengths, shapes, values] = [take(this.axes), take(this.shapeless), take(this.settings)];
    const lengthOf = (dim: number | string) =>
      typeof dim === 'number' ? dim : evaluate(dim, lengths);
    const shaped = this.inputs.map((input) => ({
      input,
      shape: input.dims?.map(lengthOf) ?? parseShape(shapes.get(input)!, input.name, null),
    }));
    // An empty axis must not hide a huge one.
    if (sum(shaped.map(({ shape }) => sizeOf(shape.filter(Boolean)))) > MOST_INPUT_ELEMENTS)
      throw new Error(`At these lengths the inputs have over ${MOST_INPUT_ELEMENTS} elements.`);
    const past = lengthOf(pastAxis(this.axes) ?? 0);
    return shaped.map(({ input, shape }) => ({
      name: input.name,
      type: input.type,
      shape,
      values: values.has(input)
        ? parseValues(values.get(input)!, input, sizeOf(shape), lengths)
        : guessContent(input, shape, past),
    }));
  }
}

/** The length of an axis. Its field may have a sum of whole numbers and of other axes. */
function evaluate(axis: string, lengths: Map<string, string>, within: string[] = []): number {
  const text = lengths.get(axis) ?? axis;
  const path = [...within, axis];
  return sum(
    termsOf(text).map((term) => {
      if (isCount(term)) return Number(term);
      if (lengths.has(term) && !path.includes(term)) return evaluate(term, lengths, path);
      throw new Error(
        `The length "${axis}" cannot be "${text}": give a whole number, or a sum of other lengths.`,
      );
    }),
  );
}

function wordsFor(input: OnnxInput): { wanted: string; fits: (value: number) => boolean } {
  if (input.type === 'bool')
    return { wanted: 'true or false', fits: (value) => value === 0 || value === 1 };
  if (isFloat(input)) return { wanted: 'a number', fits: Number.isFinite };
  const bits = Number(/\d+/.exec(input.type)![0]);
  const lowest = input.type.startsWith('u') ? 0 : -(2 ** (bits - 1));
  return {
    wanted: `a whole number that fits ${input.type}`,
    fits: (value) => Number.isSafeInteger(value) && value >= lowest && value < lowest + 2 ** bits,
  };
}

function parseValues(
  text: string,
  input: OnnxInput,
  size: number,
  lengths: Map<string, string>,
): number[] {
  const values = text.split(',').map((each) => {
    const word = each.trim();
    if (lengths.has(word)) return evaluate(word, lengths);
    return /^(true|false)$/i.test(word) ? Number(/true/i.test(word)) : Number(word || NaN);
  });
  const { wanted, fits } = wordsFor(input);
  if (values.every(fits) && [1, size].includes(values.length)) return values;
  const several = size > 1 ? `, or ${size} with commas between them` : '';
  throw new Error(`The input "${input.name}" cannot be "${text}": give ${wanted}${several}.`);
}
