import type { KernelTable } from '../../backend/kernel';
import { multinomial, searchSorted } from './search';
import { suppressV3, suppressV4, suppressV5 } from './suppress';
import { topK } from './top-k';
import { unique } from './unique';

export const sortKernels: KernelTable = {
  TopK: topK,
  Unique: unique,
  SearchSorted: searchSorted,
  Multinomial: multinomial,
  NonMaxSuppressionV3: suppressV3,
  NonMaxSuppressionV4: suppressV4,
  NonMaxSuppressionV5: suppressV5,
};
