#include "kernels/matmul/matmul.h"

#include "bindings/bind.h"
#include "gemm/pack.h"

namespace lanes {

EMSCRIPTEN_BINDINGS(matmul) {
  bind<packedWidth>("packedWidth(columns)");
  bind<packMatrices>("packMatrices(b, count, depth, columns, transposed, packed)");
  bind<matMul>("matMul(a, packedB, size, batches, epilogue, out)");
  bind<rowTimesMatrix>("rowTimesMatrix(a, b, size, batches, epilogue, out)");
  bind<matMulInt32>("matMulInt32(a, b, size, batches, out)");
}

}  // namespace lanes
