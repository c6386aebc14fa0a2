import type { Inputs, KernelTable } from '../../backend/kernel';
import { fft } from './fft';

export const spectralKernels: KernelTable = {
  FFT: ({ input }: Inputs<'input'>) => fft(input, false),
  IFFT: ({ input }: Inputs<'input'>) => fft(input, true),
};
