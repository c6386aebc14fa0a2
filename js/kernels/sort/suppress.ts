/** Non-max suppression. */
import type {
  NonMaxSuppressionV3Attrs,
  NonMaxSuppressionV4Attrs,
  NonMaxSuppressionV5Attrs,
} from '@tensorflow/tfjs-core';
import { allocate, elementsOf, runNow } from '../../backend/compute';
import { refuse } from '../../backend/errors';
import type { Inputs } from '../../backend/kernel';
import { native } from '../../backend/native';
import { expectRank, expectShape, type Value } from '../../backend/value';
import { slice } from '../movement/rearrange';
import { asFloat } from '../reduce/operands';

type Boxes = Inputs<'boxes' | 'scores'>;

/** The indices of the boxes that stay, their scores, and their number. */
function suppress(
  { boxes, scores }: Boxes,
  attrs: NonMaxSuppressionV3Attrs,
  sigma: number,
  padded: boolean,
): Value[] {
  const { maxOutputSize, iouThreshold, scoreThreshold } = attrs;
  expectRank(scores, 'scores', 1);
  expectShape(boxes, 'boxes', [scores.size, 4]);
  const settings = { maxOutputSize, iouThreshold, scoreThreshold, softNmsSigma: sigma };
  for (const [name, value] of Object.entries(settings)) {
    if (typeof value !== 'number' || Number.isNaN(value))
      refuse(`${name} must be a number, not ${value}`);
  }
  const limit = Math.max(
    0,
    Math.ceil(padded ? maxOutputSize : Math.min(maxOutputSize, scores.size)),
  );
  const lists = [allocate([limit], 'int32'), allocate([limit], 'float32')];
  const count = allocate([], 'int32');
  runNow(
    [asFloat(boxes, 'boxes'), asFloat(scores, 'scores'), ...lists, count],
    ([corners, from, toIndices, toScores, toCount]) =>
      native.suppressBoxes(
        corners,
        from,
        scores.size,
        limit,
        iouThreshold,
        scoreThreshold,
        sigma,
        toIndices,
        toScores,
        toCount,
      ),
  );
  const length = padded ? limit : elementsOf(count)[0];
  return [...lists.map((list) => slice(list, [0], [length])), count];
}

export function suppressV3(inputs: Boxes, attrs: NonMaxSuppressionV3Attrs): Value {
  return suppress(inputs, attrs, 0, false)[0];
}

export function suppressV4(inputs: Boxes, attrs: NonMaxSuppressionV4Attrs): Value[] {
  const [indices, , count] = suppress(inputs, attrs, 0, attrs.padToMaxOutputSize);
  return [indices, count];
}

export function suppressV5(inputs: Boxes, attrs: NonMaxSuppressionV5Attrs): Value[] {
  return suppress(inputs, attrs, attrs.softNmsSigma, false).slice(0, 2);
}
