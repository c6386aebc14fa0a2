/** Moves between spatial blocks and the batch or the channels. */
import { refuse } from '../../backend/errors';
import { expectRank, reshaped, sizeOf, type Value } from '../../backend/value';
import { pad, type Paddings } from './pad';
import { slice, transpose } from './rearrange';
import { expectIntegers } from './strided';

export function depthToSpace(x: Value, block: number, dataFormat: string): Value {
  expectRank(x, 'x', 4);
  const channelsLast = dataFormat === 'NHWC';
  if (!channelsLast && dataFormat !== 'NCHW')
    refuse(`dataFormat must be NHWC or NCHW, not ${dataFormat}`);
  const [batch, height, width, channels] = (channelsLast ? [0, 1, 2, 3] : [0, 2, 3, 1]).map(
    (axis) => x.shape[axis],
  );
  const depth = channels / block ** 2;
  if (!Number.isInteger(block) || block < 1 || !Number.isInteger(depth)) {
    refuse(`${channels} channels do not fill blocks of size ${block}`);
  }
  if (channelsLast) {
    const rows = transpose(
      reshaped(x, [batch * height, width, block, block * depth]),
      [0, 2, 1, 3],
    );
    return reshaped(rows, [batch, height * block, width * block, depth]);
  }
  const planes = transpose(
    reshaped(x, [batch, block, block, depth, height, width]),
    [0, 3, 4, 1, 5, 2],
  );
  return reshaped(planes, [batch, depth, height * block, width * block]);
}

/** One pair for each axis of `x`, from those of the spatial axes. */
function allMargins(x: Value, blockShape: readonly number[], margins: Paddings): Paddings {
  const spatial = blockShape.length;
  expectIntegers(blockShape, 'blockShape', spatial, 1);
  if (x.shape.length <= spatial || margins.length !== spatial) {
    refuse(
      `blocks of [${blockShape.join()}] do not suit [${x.shape.join()}] and ${margins.length} margins`,
    );
  }
  for (const margin of margins) expectIntegers(margin, 'a padding or crop', 2, 0);
  return x.shape.map((_, axis) => margins[axis - 1] ?? [0, 0]);
}

export function spaceToBatch(
  input: Value,
  blockShape: readonly number[],
  paddings: Paddings,
): Value {
  const x = pad(input, allMargins(input, blockShape, paddings), 0);
  const [batch] = x.shape;
  const blocks = Array.from(blockShape);
  const grid = blocks.map((block, i) => x.shape[i + 1] / block);
  if (!grid.every(Number.isInteger))
    refuse(`blocks of [${blocks.join()}] do not tile [${x.shape.join()}]`);
  const rest = x.shape.slice(blocks.length + 1);
  const divided = reshaped(x, [
    batch,
    ...grid.flatMap((count, i) => [count, blocks[i]]),
    sizeOf(rest),
  ]);
  const perm = [
    ...grid.map((_, i) => 2 * i + 2),
    0,
    ...grid.map((_, i) => 2 * i + 1),
    2 * grid.length + 1,
  ];
  return reshaped(transpose(divided, perm), [batch * sizeOf(blocks), ...grid, ...rest]);
}

export function batchToSpace(x: Value, blockShape: readonly number[], crops: Paddings): Value {
  const margins = allMargins(x, blockShape, crops);
  const spatial = blockShape.length;
  const batch = x.shape[0] / sizeOf(blockShape);
  if (!Number.isInteger(batch))
    refuse(`a batch of ${x.shape[0]} does not fill blocks of [${blockShape.join()}]`);
  const grid = x.shape.slice(1, spatial + 1);
  const rest = x.shape.slice(spatial + 1);
  const divided = reshaped(x, [...blockShape, batch, ...grid, sizeOf(rest)]);
  const perm = [spatial, ...grid.flatMap((_, i) => [spatial + 1 + i, i]), 2 * spatial + 1];
  const whole = [batch, ...grid.map((count, i) => count * blockShape[i]), ...rest];
  const size = margins.map(([before, after], axis) => whole[axis] - before - after);
  if (size.some((length) => length < 0))
    refuse(`crops of [${crops.join('],[')}] exceed [${whole.join()}]`);
  return slice(
    reshaped(transpose(divided, perm), whole),
    margins.map(([before]) => before),
    size,
  );
}
