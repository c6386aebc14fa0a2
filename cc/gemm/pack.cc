#include "gemm/pack.h"

#include <algorithm>
#include <cassert>

#include "runtime/parallel.h"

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

void packNarrow(const SourceMatrix& from, const PanelBuffer& to, int firstDepth) {
  const int step = from.isTransposed ? 1 : from.stride;
  for (int column = 0; column < to.columns; ++column) {
    const float* source = from.data + (from.isTransposed ? column * from.stride : column);
    float* target = to.data + column * to.depth + firstDepth;
    for (int k = 0; k < from.count; ++k) target[k] = source[k * step];
  }
}

}  // namespace

[[gnu::noinline]] float PackedMatrix::at(int row, int column) const {
  return data[isNarrow(columns) ? column * depth + row : offsetOf(row, column)];
}

void packRows(const SourceMatrix& from, const PanelBuffer& to, int firstDepth) {
  const auto [source, count, stride, transposed] = from;
  assert(to.begin % kPanelColumns == 0 && firstDepth + count <= to.depth);
  if (count == 0) return;
  if (isNarrow(to.columns)) {
    packNarrow(from, to, firstDepth);
    return;
  }
  const PackedMatrix layout = to.matrix();
  const int width = to.end - to.begin;
  // Transposed, a column is contiguous, so a block takes long runs of few columns.
  const int blockDepth = transposed ? kBlockColumns * 4 : kBlockDepth;
  const int blockColumns = transposed ? kPanelColumns : kBlockColumns;
  const int depthBlocks = divideUp(count, blockDepth);
  const int blockCycles = std::min(count, blockDepth) * std::min(width, blockColumns);
  parallelFor(depthBlocks * divideUp(width, blockColumns), blockCycles, [&](int begin, int end) {
    for (int block = begin; block < end; ++block) {
      const int k = block % depthBlocks * blockDepth;
      const int depths = std::min(blockDepth, count - k);
      const int firstColumn = to.begin + block / depthBlocks * blockColumns;
      for (int column = firstColumn; column < std::min(to.end, firstColumn + blockColumns);
           column += kLanes) {
        const float* corner = source + (transposed ? column * stride + k : k * stride + column);
        (transposed ? packTransposedVector : packVector)(
            corner, stride, depths, to.columns - column,
            to.data + layout.offsetOf(firstDepth + k, column), layout.panelWidth(column));
      }
    }
  });
}

}  // namespace lanes
