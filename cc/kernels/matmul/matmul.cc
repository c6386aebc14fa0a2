#include "kernels/matmul/matmul.h"

#include "gemm/blocking.h"
#include "gemm/finite.h"

namespace lanes {
namespace {

// A deeper product is summed in parts, so that it does not drift and has work for every thread.
// One pass over parts of this depth costs about 1% of the multiplying.
constexpr int kPartDepth = 2048;
constexpr int kMaxUnsplitDepth = 2 * kPartDepth;

// Writes one output for each part of the depth, one after the other.
void multiplyParts(const float* a, float* packedB, const ProductSize& size,
                   const LoopNest<2>& loops, int partDepth, int parts, const Epilogue& epilogue,
                   float* out) {
  const auto [rows, depth, columns] = size;
  const int batches = loops.count();
  const bool skipsZeros = parts * batches == 1 && repaysSkipping(a, rows, depth, columns) &&
                          notedAllFinite(packedB, depth * packedWidth(columns));
  const Tiling tiling(rows, partDepth, columns, skipsZeros);
  const int items = tiling.items();
  parallelFor(parts * batches * items, tiling.cyclesPerItem(), [&](int begin, int end) {
    int product = begin / items;
    for (Cursor batch(loops, product % batches); product * items < end;
         ++product, batch.advance()) {
      const int firstDepth = product / batches * partDepth;
      const MatrixProduct part{
          .a = a + batch.offset(0) * rows * depth,
          .b = {packedB + batch.offset(1) * depth * packedWidth(columns), depth, columns},
          .firstDepth = firstDepth,
          .depth = std::min(partDepth, depth - firstDepth),
          .offset = product * rows * columns};
      multiplyItems(part, tiling, std::max(begin - product * items, 0),
                    std::min(end - product * items, items), epilogue, out);
    }
  });
}

}  // namespace

LoopNest<2> batchLoops(Ints batches) {
  LoopNest<2> loops;
  for (size_t i = 0; i < batches.size(); i += 3) {
    loops.push(batches[i], {batches[i + 1], batches[i + 2]});
  }
  return loops;
}

void packMatrices(const float* b, int count, int depth, int columns, bool transposed,
                  float* packed) {
  parallelFor(count, 20 + int64_t{depth} * columns, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      packRows(b + i * depth * columns, depth, transposed,
               {packed + i * depth * packedWidth(columns), depth, columns}, 0);
    }
  });
  clearFinitenessNote(packed, count * depth * packedWidth(columns));
}

Status matMul(const float* a, float* packedB, const ProductSize& size, Ints batches,
              const EpilogueSpec& spec, float* out) {
  const LoopNest<2> loops = batchLoops(batches);
  const PreparedEpilogue epilogue(spec, size.columns);
  if (!epilogue) return Status::kOutOfMemory;
  if (size.depth <= kMaxUnsplitDepth) {
    multiplyParts(a, packedB, size, loops, size.depth, 1, *epilogue, out);
    return Status::kOk;
  }
  const int parts = divideUp(size.depth, kPartDepth);
  const int rows = loops.count() * size.rows;
  const PreparedEpilogue none({}, size.columns);
  const Scratch<float> partSums(int64_t{parts} * rows * size.columns);
  if (!none || !partSums) return Status::kOutOfMemory;
  multiplyParts(a, packedB, size, loops, kPartDepth, parts, *none, partSums.data());
  sumParts(partSums.data(), parts, rows, size.columns, *epilogue, out);
  return Status::kOk;
}

}  // namespace lanes
