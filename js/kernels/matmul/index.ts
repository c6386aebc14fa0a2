import type { BatchMatMulAttrs, EinsumAttrs } from '@tensorflow/tfjs-core';
import type { Inputs, KernelTable } from '../../backend/kernel';
import type { Value } from '../../backend/value';
import { einsum } from './einsum';
import { followersOf, type FusedAttrs, type FusedInputs } from './fused';
import { matMul } from './matmul';

const fusedMatMul = (
  inputs: Inputs<'a' | 'b'> & FusedInputs,
  attrs: BatchMatMulAttrs & FusedAttrs,
): Value =>
  matMul(
    inputs.a,
    inputs.b,
    Boolean(attrs.transposeA),
    Boolean(attrs.transposeB),
    followersOf(inputs, attrs),
  );

export const matMulKernels: KernelTable = {
  BatchMatMul: fusedMatMul,
  _FusedMatMul: fusedMatMul,
  Einsum: (inputs: Value[], { equation }: EinsumAttrs) => einsum(inputs, equation),
};
