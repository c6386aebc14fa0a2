/** String kernels, on the implementations that tfjs's own backends share. */
import { stringNGramsImpl } from '@tensorflow/tfjs-backend-cpu/dist/kernels/StringNGrams_impl.js';
import { stringSplitImpl } from '@tensorflow/tfjs-backend-cpu/dist/kernels/StringSplit_impl.js';
import { stringToHashBucketFastImpl } from '@tensorflow/tfjs-backend-cpu/dist/kernels/StringToHashBucketFast_impl.js';
import { util } from '@tensorflow/tfjs-core';
import type * as tf from '@tensorflow/tfjs-core';
import { elementsOf, fromElements, fromStrings, stringsOf } from '../../backend/compute';
import { refuse } from '../../backend/errors';
import type { Inputs, KernelTable } from '../../backend/kernel';
import { expectDType, expectRank } from '../../backend/value';
import { expectIntegers } from '../movement/strided';

/** In tokens. The padded n-grams of each sequence take the square of this. */
const MAX_PADDING = 4096;

function expectPadding({ padWidth, nGramWidths }: tf.StringNGramsAttrs): void {
  const padding = padWidth < 0 ? Math.max(...nGramWidths) - 1 : padWidth;
  if (!Number.isInteger(padWidth) || padding > MAX_PADDING) {
    refuse(`padWidth ${padWidth} must be an integer that pads by at most ${MAX_PADDING} tokens`);
  }
}

export const stringKernels: KernelTable = {
  StaticRegexReplace(
    { x }: Inputs<'x'>,
    { pattern, rewrite, replaceGlobal }: tf.StaticRegexReplaceAttrs,
  ) {
    const regex = new RegExp(pattern, replaceGlobal ? 'g' : '');
    const replace = (bytes: Uint8Array): Uint8Array =>
      util.encodeString(util.decodeString(bytes).replace(regex, rewrite));
    return fromStrings(x.shape, stringsOf(x).map(replace));
  },

  StringNGrams({ data, dataSplits }: Inputs<'data' | 'dataSplits'>, attrs: tf.StringNGramsAttrs) {
    expectDType(dataSplits, 'dataSplits', 'int32');
    expectIntegers(attrs.nGramWidths, 'nGramWidths', attrs.nGramWidths.length, 1);
    expectPadding(attrs);
    const [nGrams, splits] = stringNGramsImpl(
      dataSplits.size === 0 ? [] : stringsOf(data),
      elementsOf(dataSplits) as Int32Array,
      attrs.separator,
      attrs.nGramWidths,
      attrs.leftPad,
      attrs.rightPad,
      attrs.padWidth,
      attrs.preserveShortSequences,
    );
    return [fromStrings([nGrams.length], nGrams), fromElements(dataSplits.shape, 'int32', splits)];
  },

  StringSplit(
    { input, delimiter }: Inputs<'input' | 'delimiter'>,
    { skipEmpty }: tf.StringSplitAttrs,
  ) {
    expectRank(input, 'input', 1);
    expectRank(delimiter, 'delimiter', 0);
    const [indices, tokens, shape] = stringSplitImpl(
      stringsOf(input),
      stringsOf(delimiter)[0],
      skipEmpty,
    );
    return [
      fromElements([tokens.length, 2], 'int32', indices),
      fromStrings([tokens.length], tokens),
      fromElements([2], 'int32', shape),
    ];
  },

  StringToHashBucketFast(
    { input }: Inputs<'input'>,
    { numBuckets }: tf.StringToHashBucketFastAttrs,
  ) {
    if (!Number.isInteger(numBuckets) || numBuckets < 1) {
      refuse(`Number of buckets must be at least 1, and whole, not ${numBuckets}`);
    }
    return fromElements(
      input.shape,
      'int32',
      stringToHashBucketFastImpl(stringsOf(input), numBuckets),
    );
  },
};
