/** SparseSegmentSum and SparseSegmentMean. */
import { backend_util } from '@tensorflow/tfjs-core';
import { allocate, elementsOf, runNow } from '../../backend/compute';
import { refuse } from '../../backend/errors';
import type { Inputs } from '../../backend/kernel';
import { explain, ints, native } from '../../backend/native';
import { expectDType, expectRank, expectShape, sizeOf, type Value } from '../../backend/value';
import { segmentFields, summable } from '../scatter/scatter';

export function sparseSegmentKernel(mean: boolean) {
  return ({ data, indices, segmentIds }: Inputs<'data' | 'indices' | 'segmentIds'>): Value => {
    if (data.shape.length === 0) refuse('data should be at least 1 dimensional, not a scalar');
    expectDType(indices, 'indices', 'int32');
    expectDType(segmentIds, 'segmentIds', 'int32');
    expectRank(indices, 'indices', 1);
    expectShape(segmentIds, 'segmentIds', indices.shape);
    const count = indices.size;
    const segments = count === 0 ? 0 : elementsOf(segmentIds)[count - 1] + 1;
    if (count > 0 && segments <= 0) {
      throw new Error(backend_util.getSparseSegmentReductionNegativeSegmentIdsErrorMessage());
    }

    const x = summable(data);
    const [rows, ...inner] = x.shape;
    const result = allocate([segments, ...inner], x.dtype);
    const fields = segmentFields(x, count, segments, sizeOf(inner));
    // In the order of `SegmentFault` in cc/kernels/sparse/sparse.h.
    const describe = (fault: number, position: number, value: number): Error =>
      new Error(
        [
          backend_util.getSparseSegmentReductionNonIncreasingSegmentIdsErrorMessage(),
          backend_util.getSparseSegmentReductionSegmentIdOutOfRangeErrorMessage(value, segments),
          backend_util.getSparseSegmentReductionIndicesOutOfRangeErrorMessage(
            position,
            value,
            rows,
          ),
        ][fault],
      );
    runNow([x, indices, segmentIds, result], (at) =>
      explain(
        native.sparseSegmentReduce(at[0], rows, at[1], at[2], ints(fields), mean, at[3]),
        describe,
      ),
    );
    return result;
  };
}
