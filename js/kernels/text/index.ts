/** Kernels on strings and on ragged tensors, which run in JavaScript. */
import type { KernelTable } from '../../backend/kernel';
import { raggedKernels } from './ragged';
import { stringKernels } from './strings';

export const textKernels: KernelTable = { ...raggedKernels, ...stringKernels };
