/** Kernels that make a tensor from attributes alone. */
import { util, type FillAttrs, type LinSpaceAttrs, type RangeAttrs } from '@tensorflow/tfjs-core';
import { fromStrings } from '../../backend/compute';
import type { Inputs, KernelTable } from '../../backend/kernel';
import { checkedSize } from '../../backend/value';
import { fill } from './fill';
import { linSpace, range } from './range';

export const generateKernels: KernelTable = {
  Fill(_: Inputs<never>, { shape, value, dtype }: FillAttrs) {
    const type = dtype ?? util.inferDtype(value);
    if (type !== 'string') return fill([...shape], type, value as number);
    const strings = new Array<Uint8Array>(checkedSize(shape, type));
    const bytes = util.isTypedArray(value) ? (value as Uint8Array) : util.encodeString(`${value}`);
    return fromStrings([...shape], strings.fill(bytes));
  },

  ZerosLike: ({ x }: Inputs<'x'>) => fill(x.shape, x.dtype, 0),
  OnesLike: ({ x }: Inputs<'x'>) => fill(x.shape, x.dtype, 1),

  Range: (_: Inputs<never>, { start, stop, step, dtype }: RangeAttrs) =>
    range(start, stop, step, dtype),
  LinSpace: (_: Inputs<never>, { start, stop, num }: LinSpaceAttrs) => linSpace(start, stop, num),
};
