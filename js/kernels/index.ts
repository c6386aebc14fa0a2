import type { KernelTable } from '../backend/kernel';
import { imageKernels } from './image';
import { movementKernels } from './movement';
import { viewKernels } from './view';

export const kernels: KernelTable = {
  ...imageKernels,
  ...movementKernels,
  ...viewKernels,
};
