/** Binary search, and sampling by it. */
import type { MultinomialAttrs, SearchSortedAttrs } from '@tensorflow/tfjs-core';
import { compute } from '../../backend/compute';
import { refuse } from '../../backend/errors';
import type { Inputs } from '../../backend/kernel';
import { ints, native } from '../../backend/native';
import { expectRank, type Value } from '../../backend/value';
import { softmax } from '../reduce/normalize';
import { asFloat, asNumber } from '../reduce/operands';

export function searchSorted(
  inputs: Inputs<'sortedSequence' | 'values'>,
  { side }: SearchSortedAttrs,
): Value {
  const sequence = asNumber(inputs.sortedSequence, 'sortedSequence');
  const values = asNumber(inputs.values, 'values');
  expectRank(sequence, 'sortedSequence', 2);
  expectRank(values, 'values', 2);
  if (sequence.shape[0] !== values.shape[0]) {
    refuse(`sortedSequence has ${sequence.shape[0]} rows, but values has ${values.shape[0]}`);
  }
  if (!['left', 'right'].includes(side)) refuse(`side must be left or right, not ${side}`);
  const flags = [sequence.dtype === 'float32', values.dtype === 'float32', side === 'right'];
  const search = [...sequence.shape, values.shape[1], ...flags.map(Number)];
  return compute(values.shape, 'int32', [sequence, values], (out, [sorted, wanted]) =>
    native.searchSorted(sorted, wanted, ints(search), out),
  );
}

export function multinomial(
  { logits }: Inputs<'logits'>,
  { numSamples, seed, normalized }: MultinomialAttrs,
): Value {
  expectRank(logits, 'logits', 2);
  const [rows, events] = logits.shape;
  if (events === 0) refuse(`logits [${logits.shape.join()}] has no outcomes`);
  if (typeof seed !== 'number') refuse(`seed must be a number, not ${typeof seed}`);
  const weights = normalized ? asFloat(logits, 'logits') : softmax(logits, 1);
  return compute([rows, numSamples], 'int32', [weights], (out, [from]) =>
    native.multinomial(from, rows, events, numSamples, seed, out),
  );
}
