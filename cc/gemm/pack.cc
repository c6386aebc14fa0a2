#include "gemm/pack.h"

#include <algorithm>

#include "runtime/thread_pool.h"

namespace lanes {
namespace {

// A block of the source: whole cache lines on both sides, and few enough pages for the TLB.
constexpr int kBlockDepth = 32;
constexpr int kBlockColumns = 128;

// Packs one vector of columns, of which `lanes` or more exist, for `count` depths.
void packVector(const float* from, int stride, int count, int lanes, float* to, int width) {
  const I32x4 mask = firstLanes(lanes);
  for (int k = 0; k < count; ++k, from += stride, to += width) {
    store(to, keepLanes(mask, load(from)));
  }
}

void packTransposedVector(const float* from, int stride, int count, int lanes, float* to,
                          int width) {
  int k = 0;
  for (; lanes >= kLanes && k + kLanes <= count; k += kLanes) {
    F32x4 rows[kLanes];
    LANES_UNROLL
    for (int i = 0; i < kLanes; ++i) rows[i] = load(from + i * stride + k);
    transpose4x4(rows[0], rows[1], rows[2], rows[3]);
    LANES_UNROLL
    for (int i = 0; i < kLanes; ++i) store(to + (k + i) * width, rows[i]);
  }
  for (; k < count; ++k) {
    for (int i = 0; i < kLanes; ++i) to[k * width + i] = i < lanes ? from[i * stride + k] : 0.0F;
  }
}

void packNarrow(const float* from, int count, bool transposed, const PackedMatrix& to, int first) {
  const int step = transposed ? 1 : to.columns;
  for (int column = 0; column < to.columns; ++column) {
    const float* source = from + (transposed ? column * count : column);
    float* target = to.data + column * to.depth + first;
    for (int k = 0; k < count; ++k) target[k] = source[k * step];
  }
}

}  // namespace

void packRows(const float* from, int count, bool transposed, const PackedMatrix& to, int first) {
  if (count == 0) return;
  const int columns = to.columns;
  if (isNarrow(columns)) {
    packNarrow(from, count, transposed, to, first);
    return;
  }
  // Transposed, a column is contiguous, so a block takes long runs of few columns.
  const int blockDepth = transposed ? kBlockColumns * 4 : kBlockDepth;
  const int blockColumns = transposed ? kPanelColumns : kBlockColumns;
  const int depthBlocks = divideUp(count, blockDepth);
  const int blockCycles = std::min(count, blockDepth) * std::min(columns, blockColumns);
  parallelFor(depthBlocks * divideUp(columns, blockColumns), blockCycles, [&](int begin, int end) {
    for (int block = begin; block < end; ++block) {
      const int k = block % depthBlocks * blockDepth;
      const int depths = std::min(blockDepth, count - k);
      const int firstColumn = block / depthBlocks * blockColumns;
      for (int column = firstColumn; column < std::min(columns, firstColumn + blockColumns);
           column += kLanes) {
        const int width = to.panelWidth(column);
        float* target = to.at(first + k, column);
        if (transposed) {
          packTransposedVector(from + column * count + k, count, depths, columns - column, target,
                               width);
        } else {
          packVector(from + k * columns + column, columns, depths, columns - column, target, width);
        }
      }
    }
  });
}

}  // namespace lanes
