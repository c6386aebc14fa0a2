#include "kernels/matmul/weights.h"

#include <atomic>

#include "gemm/finite.h"
#include "gemm/sparse.h"
#include "runtime/parallel.h"

namespace lanes {

double packedWeightsBytes(int depth, int columns) {
  return sizeof(float) * kHeaderFloats + packedBytes(1, depth, columns);
}

void packWeights(const float* b, int depth, int columns, bool transposed, float* packed) {
  float* const matrix = packed + kHeaderFloats;
  auto* const header = reinterpret_cast<WeightsHeader*>(packed);
  // In a loop, so that a kernel that has paused does not do it again.
  parallelFor(1, kChunkCycles, [&](int, int) {
    // A sparse product sums its whole depth in one run.
    const bool isSparse =
        !transposed && depth <= kMaxUnsplitDepth && packIfSparse(b, {matrix, depth, columns});
    *header = {.isSparse = isSparse, .maySkipZeros = !isSparse};
  });
  if (header->isSparse) return;
  packMatrices(b, 1, depth, columns, transposed, matrix);
  parallelForElements(depth * packedWidth(columns), /*cyclesPer256=*/100, [&](int begin, int end) {
    if (!allFinite(matrix + begin, end - begin)) std::atomic_ref(header->maySkipZeros) = false;
  });
}

const void* unpackWeights(const float* packed, int depth, int columns, bool transposed, int first,
                          int count) {
  const PackedWeights b{packed, depth, columns};
  if (b.header().isSparse) return unpackSparse(b.matrix(), first, count);
  return unpackMatrices(b.matrix().data, depth, columns, transposed, first, count);
}

void multiplyWeights(Scratch& scratch, const float* a, const float* packed,
                     const MatrixProduct& product, const EpilogueSpec& spec, int rowStride,
                     float* out) {
  const PackedWeights b{packed, product.depth, product.columns};
  if (scratch.isMeasuring() || !b.header().isSparse) {
    multiplyPanels(scratch, a, b, product, spec, rowStride, out);
    return;
  }
  multiplySparse(a, product.rows, b.matrix(), prepareEpilogue(scratch, spec, b.columns), out,
                 {0, rowStride});
}

}  // namespace lanes
