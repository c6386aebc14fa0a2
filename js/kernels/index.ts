import type { KernelTable } from '../backend/kernel';
import { movementKernels } from './movement';
import { viewKernels } from './view';

export const kernels: KernelTable = {
  ...movementKernels,
  ...viewKernels,
};
