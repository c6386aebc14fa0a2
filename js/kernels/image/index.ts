import type { KernelTable } from '../../backend/kernel';
import { draw } from './draw';
import { resizeKernels } from './resize';
import { warpKernels } from './warp';

export const imageKernels: KernelTable = { ...resizeKernels, ...warpKernels, Draw: draw };
