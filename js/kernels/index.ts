import type { KernelTable } from '../backend/kernel';
import { elementwiseKernels } from './elementwise';
import { generateKernels } from './generate';
import { convKernels } from './conv';
import { imageKernels } from './image';
import { matMulKernels } from './matmul';
import { movementKernels } from './movement';
import { spectralKernels } from './spectral';
import { poolKernels } from './pool';
import { reduceKernels } from './reduce';
import { sortKernels } from './sort';
import { scatterKernels } from './scatter';
import { sparseKernels } from './sparse';
import { textKernels } from './text';
import { viewKernels } from './view';

export const families: readonly KernelTable[] = [
  elementwiseKernels,
  generateKernels,
  convKernels,
  imageKernels,
  matMulKernels,
  movementKernels,
  spectralKernels,
  poolKernels,
  reduceKernels,
  sortKernels,
  scatterKernels,
  sparseKernels,
  textKernels,
  viewKernels,
];
