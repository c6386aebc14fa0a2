import type { KernelTable } from '../backend/kernel';
import { elementwiseKernels } from './elementwise';
import { generateKernels } from './generate';
import { imageKernels } from './image';
import { movementKernels } from './movement';
import { spectralKernels } from './spectral';
import { viewKernels } from './view';

export const kernels: KernelTable = {
  ...elementwiseKernels,
  ...generateKernels,
  ...imageKernels,
  ...movementKernels,
  ...spectralKernels,
  ...viewKernels,
};
