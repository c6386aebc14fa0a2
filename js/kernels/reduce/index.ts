import type {
  ArgMaxAttrs,
  CumsumAttrs,
  MaxAttrs,
  SoftmaxAttrs,
  SumAttrs,
} from '@tensorflow/tfjs-core';
import type { Inputs, Kernel, KernelTable } from '../../backend/kernel';
import { checkedAxes } from './axes';
import { localResponse, localResponseGradient, softmax } from './normalize';
import { argExtreme, reduce, type ReductionName } from './reduce';
import { scan } from './scan';

function reduction(name: ReductionName): Kernel {
  return ({ x }: Inputs<'x'>, { axis, keepDims }: SumAttrs) =>
    reduce(name, x, checkedAxes(axis, x.shape), keepDims);
}

/** Graph models may give the axis as a list of one. */
function search(smallest: boolean): Kernel {
  return ({ x }: Inputs<'x'>, { axis }: ArgMaxAttrs) =>
    argExtreme(x, checkedAxes(axis, x.shape)[0], smallest);
}

export const reduceKernels: KernelTable = {
  Sum: reduction('Sum'),
  Mean: reduction('Mean'),
  Prod: reduction('Prod'),
  Min: reduction('Min'),
  All: reduction('All'),
  Any: reduction('Any'),
  Max: ({ x }: Inputs<'x'>, { reductionIndices, keepDims }: MaxAttrs) =>
    reduce('Max', x, checkedAxes(reductionIndices, x.shape), keepDims),
  ArgMax: search(false),
  ArgMin: search(true),
  Softmax: ({ logits }: Inputs<'logits'>, { dim }: SoftmaxAttrs) => softmax(logits, dim),
  LRN: localResponse,
  LRNGrad: localResponseGradient,
  Cumsum: ({ x }: Inputs<'x'>, attrs: CumsumAttrs) => scan(x, attrs, false),
  Cumprod: ({ x }: Inputs<'x'>, attrs: CumsumAttrs) => scan(x, attrs, true),
};
