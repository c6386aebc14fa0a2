/** The packed forms of float weights that several routes read. C++ says how large each is. */
import type { Value } from '../../graph/types';
import type { Lowering, Recipe } from '../command';

/** `count` matrices in the panels of cc/gemm/pack.h. */
export function panelsOf(
  { native }: Lowering,
  source: Value,
  depth: number,
  columns: number,
  count = 1,
  transposed = false,
): Recipe<'packMatrices'> {
  return {
    kernel: 'packMatrices',
    source,
    attributes: [count, depth, columns, transposed],
    key: [count, depth, columns, Number(transposed)],
    bytes: native.packedBytes(count, depth, columns),
    unpackers: [
      {
        bytes: 4 * count * depth * columns,
        read: (at, ...piece) => native.unpackMatrices(at, depth, columns, transposed, ...piece),
      },
    ],
  };
}

/** One matrix under a header, in panels or in the sparse form if C++ finds that faster. */
export function panelsOrSparseOf(
  { native }: Lowering,
  source: Value,
  depth: number,
  columns: number,
  transposed = false,
): Recipe<'packWeights'> {
  return {
    kernel: 'packWeights',
    source,
    attributes: [depth, columns, transposed],
    key: [depth, columns, Number(transposed)],
    bytes: native.packedWeightsBytes(depth, columns),
    unpackers: [
      {
        bytes: 4 * depth * columns,
        read: (at, ...piece) => native.unpackWeights(at, depth, columns, transposed, ...piece),
      },
    ],
  };
}
