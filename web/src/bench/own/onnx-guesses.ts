// Guesses what an ONNX file's inputs should be, from the names and the layouts that exporters use.
// A guess is the text of a field, so the visitor can correct it.
import type { OnnxInput } from './onnx-file.ts';

/** Tokens of a text, or of a decoder's cache. Every text model has room for twice as many. */
const TOKENS = 32;
/** Also a multiple of 32, which detectors need. */
const IMAGE_SIDE = 224;
const SAMPLE_RATE = 16000;
/** What a detector of speech takes at a time. */
const SOUND_CHUNK = 512;
/** transformers calls a mel spectrogram `input_features`. This is 30 s of it. */
const SPECTROGRAM = [1, 80, 3000];

export const isFloat = ({ type }: OnnxInput): boolean => type.startsWith('float');

/** The axis that counts the tokens in a decoder's cache, among these names of axes. */
export const pastAxis = (axes: string[]): string | undefined =>
  axes.find((axis) => /past|cache/i.test(axis));

/** The axis that counts the tokens of a call. */
function tokenAxis(inputs: OnnxInput[], axes: string[]): string | undefined {
  const ids = inputs.filter((input) => input.dims?.length === 2 && !isFloat(input));
  const { dims } = ids.find(({ name }) => !/mask/i.test(name)) ?? {};
  return axes.find((axis) => axis === dims?.[1]) ?? axes.find((axis) => /^seq/i.test(axis));
}

function byLayout(input: OnnxInput, index: number): number {
  const [name, dims] = [input.name, input.dims!];
  if (index === 0 && dims.length > 1) return 1;
  if (/past|cache/i.test(name)) return TOKENS;
  if (dims.length === 4) {
    const hasChannelsLast = typeof dims[3] === 'number' && dims[3] <= 4;
    return index === 1 && !hasChannelsLast ? 3 : IMAGE_SIDE;
  }
  if (!isFloat(input)) return TOKENS;
  if (name === 'input_features' && dims.length === 3) return SPECTROGRAM[index];
  if (dims.length <= 2) return /audio|wav|input_values/i.test(name) ? SAMPLE_RATE : SOUND_CHUNK;
  // A recurrent state is [layers, batch, units].
  return index === 1 && Number(dims[0]) > 1 ? 1 : TOKENS;
}

/** A decoder gets one new token after a cache. @param axes are the names that have a field. */
export function guessLength(axis: string, inputs: OnnxInput[], axes: string[]): string {
  const [past, tokens] = [pastAxis(axes), tokenAxis(inputs, axes)];
  if (/batch|^[nb]$/i.test(axis)) return '1';
  if (past && tokens && /total/i.test(axis)) return `${past} + ${tokens}`;
  if (past && axis === tokens) return '1';
  if (axis === past) return String(TOKENS);
  const input = inputs.find(({ dims }) => dims?.includes(axis))!;
  if (input.dims!.length === 4 && /channel/i.test(axis)) return '3';
  if (/height|width/i.test(axis)) return String(IMAGE_SIDE);
  return String(byLayout(input, input.dims!.indexOf(axis)));
}

/** Whether it gives the length of each example in a batch. */
export const isLengths = (input: OnnxInput): boolean =>
  !isFloat(input) && input.dims?.length === 1 && /len(gth)?s?$/i.test(input.name);

/** The value of an input that is a setting: a switch, a rate, a length or a scale. */
export function guessValue(input: OnnxInput, inputs: OnnxInput[], axes: string[]): string {
  if (input.type === 'bool') return 'true';
  if (/^sr$|sampl\w*rate/i.test(input.name)) return String(SAMPLE_RATE);
  const sequences = inputs.flatMap(({ dims }) => dims?.slice(1) ?? []);
  const length = isLengths(input) && axes.find((axis) => sequences.includes(axis));
  return length || '1';
}

/** What fills any other input, if not noise. @param past is the number of tokens in the cache. */
export function guessContent(
  { name }: OnnxInput,
  shape: number[],
  past: number,
): number[] | undefined {
  if (/mask/i.test(name)) return [1];
  if (/token_type|segment_ids/i.test(name)) return [0];
  if (/position_ids|cache_position/i.test(name))
    return Array.from({ length: shape.at(-1) ?? 1 }, (_, i) => past + i);
  return undefined;
}
