import type { KernelTable } from '../backend/kernel';
import { viewKernels } from './view';

export const kernels: KernelTable = {
  ...viewKernels,
};
