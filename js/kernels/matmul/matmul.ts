/** Batched matrix products, with NumPy's broadcasting of the batch axes. Free of tfjs. */
import { compute } from '../../backend/compute';
import { refuse } from '../../backend/errors';
import type { Follower } from '../../backend/fusion/epilogue';
import type { Product } from '../../backend/fusion/product';
import { ints, native } from '../../backend/native';
import { matrixPacking, withPacked } from '../../backend/packed';
import { expectDType, reshaped, sizeOf, type Shape, type Value } from '../../backend/value';
import { cast } from '../elementwise/elementwise';
import { transpose } from '../movement/rearrange';
import { applyFollowers, computeProduct } from './fused';

/** `ProductSize` in cc/kernels/matmul/matmul.h. */
export type ProductSize = readonly [rows: number, depth: number, columns: number];

function transposeMatrices(x: Value): Value {
  const last = x.shape.length - 1;
  return transpose(
    x,
    x.shape.map((_, axis) => (axis < last - 1 ? axis : 2 * last - 1 - axis)),
  );
}

/** The output's batch axes, and the `batches` list of the C++ functions; null if they clash. */
function broadcastBatches(a: Shape, b: Shape): { shape: number[]; batches: number[] } | null {
  const shape: number[] = [];
  const batches: number[] = [];
  let strideA = 1;
  let strideB = 1;
  for (let fromEnd = 3; fromEnd <= Math.max(a.length, b.length); fromEnd++) {
    const lengthA = a[a.length - fromEnd] ?? 1;
    const lengthB = b[b.length - fromEnd] ?? 1;
    if (lengthA !== lengthB && lengthA !== 1 && lengthB !== 1) return null;
    const length = lengthA === 1 ? lengthB : lengthA;
    shape.unshift(length);
    batches.unshift(length, lengthA === 1 ? 0 : strideA, lengthB === 1 ? 0 : strideB);
    strideA *= lengthA;
    strideB *= lengthB;
  }
  return { shape, batches };
}

/** The float32 product of row-major `a` and of `count` matrices in `b`. */
export function matrixProduct(
  a: Value,
  b: Value,
  size: ProductSize,
  transposeB = false,
  batches: readonly number[] = [],
  count = 1,
): Product {
  const [rows, depth, columns] = size;
  return {
    channels: columns,
    operands: [a, b],
    matrix: count === 1 && !transposeB ? { depth, columns } : undefined,
    launch: (out, [left, right], epilogue) =>
      rows === 1 && !transposeB && columns >= 4
        ? native.rowTimesMatrix(left, right, ints(size), ints(batches), epilogue, out)
        : withPacked(b, right, matrixPacking(count, depth, columns, transposeB), (packed) =>
            native.matMul(left, packed, ints(size), ints(batches), epilogue, out),
          ),
  };
}

export function matMul(
  a: Value,
  b: Value,
  transposeA: boolean,
  transposeB: boolean,
  followers: readonly Follower[] = [],
): Value {
  expectDType(a, 'a', 'float32', 'int32', 'bool');
  expectDType(b, 'b', 'float32', 'int32', 'bool');
  const fromEnd = (x: Value, last: boolean): number => x.shape[x.shape.length - (last ? 1 : 2)];
  const rows = fromEnd(a, transposeA);
  const depth = fromEnd(a, !transposeA);
  const columns = fromEnd(b, !transposeB);
  const batch = broadcastBatches(a.shape, b.shape);
  if (Math.min(a.shape.length, b.shape.length) < 2 || depth !== fromEnd(b, transposeB) || !batch) {
    refuse(
      `cannot multiply [${a.shape.join()}]${transposeA ? ' transposed' : ''} ` +
        `by [${b.shape.join()}]${transposeB ? ' transposed' : ''}`,
    );
  }
  const shape = [...batch.shape, rows, columns];
  const left = transposeA ? transposeMatrices(a) : a;
  // With one right matrix, the batches are only more rows.
  const count = sizeOf(b.shape.slice(0, -2));
  const size: ProductSize = [count === 1 ? sizeOf(batch.shape) * rows : rows, depth, columns];
  const batches = count === 1 ? [] : batch.batches;

  if (a.dtype !== 'float32' && b.dtype !== 'float32') {
    const operands = [left, transposeB ? transposeMatrices(b) : b].map((x) => cast(x, 'int32'));
    const product = compute(shape, 'int32', operands, (out, [x, y]) =>
      native.matMulInt32(x, y, ints(size), ints(batches), out),
    );
    return applyFollowers(cast(product, a.dtype === b.dtype ? a.dtype : 'int32'), followers);
  }
  if (size[0] === 1 && transposeB && columns > 2) {
    // The rows of b are multiplied where they lie, so nothing large is packed.
    return applyFollowers(reshaped(matMul(b, left, false, true), shape), followers);
  }
  const product = matrixProduct(
    cast(left, 'float32'),
    cast(b, 'float32'),
    size,
    transposeB,
    batches,
    count,
  );
  return computeProduct(shape, product, followers);
}
