/** Kernels that move elements to places that follow from shapes and attributes alone. */
import { backend_util, slice_util } from '@tensorflow/tfjs-core';
import type * as tf from '@tensorflow/tfjs-core';
import { fromElements } from '../../backend/compute';
import { refuse } from '../../backend/errors';
import type { Inputs, KernelTable } from '../../backend/kernel';
import { expectRank, type Value } from '../../backend/value';
import { checkedAxes } from '../reduce/axes';
import { integersIn } from '../scatter/indices';
import { batchToSpace, depthToSpace, spaceToBatch } from './blocks';
import { concat, split, stack, unstack } from './join';
import { diag, mirrorPad, pad, type Paddings } from './pad';
import { reverse, slice, tile, transpose } from './rearrange';
import { strided, stridesOf } from './strided';
import { moving, movingOne } from './strings';

/** A kernel of one input, `x`, of any dtype. */
function onX<Attrs>(move: (x: Value, attrs: Attrs) => Value | Value[]) {
  return ({ x }: Inputs<'x'>, attrs: Attrs) => movingOne(x, (data) => move(data, attrs));
}

/** Slice's attributes may be a number, or stop short of the rank. */
function perAxis(given: number | number[] | undefined, rank: number, rest: number): number[] {
  const list = typeof given === 'number' ? [given] : (given ?? []);
  return list.length >= rank
    ? list
    : [...list, ...new Array<number>(rank - list.length).fill(rest)];
}

function sliceKernel(x: Value, attrs: tf.SliceAttrs): Value {
  const begin = perAxis(attrs.begin, x.shape.length, 0);
  if (begin.includes(-1))
    refuse(`slice() does not support negative begin indexing: [${begin.join()}]`);
  return slice(x, begin, perAxis(attrs.size, x.shape.length, -1));
}

function stridedSlice(x: Value, attrs: tf.StridedSliceAttrs): Value {
  const {
    finalShape,
    begin,
    end,
    strides: steps,
  } = slice_util.sliceInfo(
    x.shape as number[],
    attrs.begin,
    attrs.end,
    attrs.strides,
    attrs.beginMask,
    attrs.endMask,
    attrs.ellipsisMask,
    attrs.newAxisMask,
    attrs.shrinkAxisMask,
  );
  const strides = stridesOf(x.shape);
  let start = 0;
  // sliceInfo has clamped the bounds, but it lets fractions and missing entries through.
  const sizes = x.shape.map((_, axis) => {
    if (!(
      Number.isInteger(begin[axis]) &&
      Number.isInteger(end[axis]) &&
      Number.isInteger(steps[axis])
    )) {
      refuse(
        `axis ${axis} cannot go from ${begin[axis]} to ${end[axis]} in steps of ${steps[axis]}`,
      );
    }
    start += begin[axis] * strides[axis];
    strides[axis] *= steps[axis];
    return Math.max(0, Math.ceil((end[axis] - begin[axis]) / steps[axis]));
  });
  return strided(x, start, sizes, strides, finalShape);
}

export const movementKernels: KernelTable = {
  Slice: onX(sliceKernel),
  StridedSlice: onX(stridedSlice),
  Transpose: onX((x, { perm }: tf.TransposeAttrs) => transpose(x, perm)),
  Tile: onX((x, { reps }: tf.TileAttrs) => tile(x, reps)),
  Diag: onX(diag),
  Reverse: onX((x, { dims }: tf.ReverseAttrs) => reverse(x, checkedAxes(dims, x.shape))),

  FlipLeftRight({ image }: Inputs<'image'>) {
    expectRank(image, 'image', 4);
    return movingOne(image, (x) => reverse(x, [2]));
  },

  Concat: (parts: Value[], { axis = 0 }: tf.ConcatAttrs) =>
    moving(parts, (data) => concat(data, axis)),
  Pack: (parts: Value[], { axis = 0 }: tf.PackAttrs) => moving(parts, (data) => stack(data, axis)),
  SplitV: onX((x, { numOrSizeSplits, axis = 0 }: tf.SplitVAttrs) =>
    split(x, numOrSizeSplits, axis),
  ),
  Unpack: ({ value }: Inputs<'value'>, { axis = 0 }: tf.UnpackAttrs) =>
    movingOne(value, (x) => unstack(x, axis)),

  PadV2({ x }: Inputs<'x'>, { paddings, constantValue = 0 }: tf.PadV2Attrs) {
    if (x.dtype === 'string' && constantValue !== 0) {
      refuse(`strings are padded with empty ones, not with ${constantValue}`);
    }
    return movingOne(x, (data) => pad(data, paddings, constantValue));
  },
  MirrorPad: onX((x, { paddings, mode }: tf.MirrorPadAttrs) => mirrorPad(x, paddings, mode)),

  DepthToSpace: onX((x, { blockSize, dataFormat }: tf.DepthToSpaceAttrs) =>
    depthToSpace(x, blockSize, dataFormat),
  ),
  SpaceToBatchND: onX((x, attrs: { blockShape: number[]; paddings: Paddings }) =>
    spaceToBatch(x, attrs.blockShape, attrs.paddings),
  ),
  BatchToSpaceND: onX((x, attrs: { blockShape: number[]; crops: Paddings }) =>
    batchToSpace(x, attrs.blockShape, attrs.crops),
  ),

  BroadcastArgs({ s0, s1 }: Inputs<'s0' | 's1'>) {
    const shape = backend_util.assertAndGetBroadcastShape(
      integersIn(s0, 's0'),
      integersIn(s1, 's1'),
    );
    return fromElements([shape.length], 'int32', shape);
  },
};
