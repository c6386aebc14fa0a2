import type { PadV2Attrs, ReverseAttrs, SliceAttrs, TransposeAttrs } from '@tensorflow/tfjs-core';
import { slice_util } from '@tensorflow/tfjs-core';
import type { Inputs, KernelTable } from '../../backend/kernel';
import { pad, reverse, slice, transpose } from './rearrange';

export const movementKernels: KernelTable = {
  Transpose: ({ x }: Inputs<'x'>, { perm }: TransposeAttrs) => transpose(x, perm),
  Reverse: ({ x }: Inputs<'x'>, { dims }: ReverseAttrs) => reverse(x, dims == null ? [...x.shape.keys()] : [dims].flat()),
  PadV2: ({ x }: Inputs<'x'>, { paddings, constantValue }: PadV2Attrs) => pad(x, paddings, constantValue),
  Slice({ x }: Inputs<'x'>, { begin, size }: SliceAttrs) {
    const [starts, lengths] = slice_util.parseSliceParams(x as never, begin, size);
    return slice(x, starts, lengths);
  },
};
