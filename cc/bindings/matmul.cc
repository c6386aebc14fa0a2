#include "kernels/matmul/matmul.h"

#include "bindings/records.h"
#include "gemm/pack.h"
#include "kernels/matmul/int64.h"
#include "kernels/matmul/weights.h"

namespace lanes {

LANES_RECORD(BatchAxis, length, strideA, strideB);
LANES_RECORD(MatrixProduct, rows, depth, columns, transposeA, transposeB, batches);

EMSCRIPTEN_BINDINGS(matmul) {
  bind<packedBytes>("packedBytes(count, depth, columns)");
  bindKernel<packMatrices, kCanPause>("packMatrices(b, count, depth, columns, transposed, packed)");
  bind<unpackMatrices>("unpackMatrices(packed, depth, columns, transposed, first, count)");
  bindKernel<matMul, kCanPause>("matMul(a, b, isPacked, product, epilogue, rowStride, out)");
  bind<packedWeightsBytes>("packedWeightsBytes(depth, columns)");
  bindKernel<packWeights, kCanPause>("packWeights(b, depth, columns, transposed, packed)");
  bind<unpackWeights>("unpackWeights(packed, depth, columns, transposed, first, count)");
  bindKernel<multiplyWeights, kCanPause>(
      "multiplyWeights(a, packed, product, epilogue, rowStride, out)");
  bindKernel<multiplySmall, kCanPause>("multiplySmall(a, b, product, epilogue, out)");
  bindKernel<rowTimesMatrix, kCanPause>("rowTimesMatrix(a, b, product, epilogue, out)");
  bindKernel<matMulInt64, kCanPause>("matMulInt64(a, b, product, out)");
  bindKernel<matMulInt32, kCanPause>("matMulInt32(a, b, product, out)");
}

}  // namespace lanes
