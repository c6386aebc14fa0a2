#include "kernels/quantized/outliers.h"

#include <algorithm>
#include <atomic>

#include "kernels/quantized/method.h"
#include "kernels/quantized/panels.h"

namespace lanes::quantized {
namespace {

// With one outlier in so many, the smallest products measured as fast as by widening.
constexpr int kBytesPerOutlier = 40;
// The first rows may have more than their share.
constexpr int kSpareRows = 2;

std::atomic<int> successes;

int64_t allowedOutliers(int rows, int depth) {
  return int64_t{rows + kSpareRows} * depth / kBytesPerOutlier;
}

}  // namespace

int clampedStride(int depth) { return roundUp(depth, kByteLanes); }

int64_t mostOutliers(int rows, int depth) { return allowedOutliers(rows, depth) + kByteLanes; }

bool clampToWindow(const ByteRows& rows, int lowest, const ClampedRows& to) {
  const int highest = lowest + kWindowBytes - 1;
  const U8x16 low = splatByte(lowest);
  const U8x16 high = splatByte(highest);
  const int depth = rows.depth;
  uint8_t* clamped = to.data;
  Outlier* next = to.outliers;
  to.firsts[0] = 0;
  for (int row = 0; row < rows.count; ++row) {
    const uint8_t* const from = rows.data + row * rows.stride;
    const Outlier* const limit = to.outliers + allowedOutliers(row + 1, depth);
    for (int k = 0; k < depth; k += kByteLanes, clamped += kByteLanes) {
      U8x16 bytes = load(from + k);
      if (depth - k < kByteLanes) bytes = firstBytes(depth - k) ? bytes : low;
      const U8x16 inside = smaller(larger(bytes, low), high);
      store(clamped, inside - low);
      for (unsigned lanes = byteBits(inside != bytes); lanes != 0; lanes &= lanes - 1) {
        const int at = k + std::countr_zero(lanes);
        const int excess = from[at] - std::clamp<int>(from[at], lowest, highest);
        // A load from the byte before has the weight in the upper half of each word's first int16.
        *next++ = {at / kLanes * kWordOfPanel + at % kLanes - 1, excess & 0xffff};
      }
      if (next > limit) return false;
    }
    to.firsts[row + 1] = static_cast<int>(next - to.outliers);
  }
  successes.fetch_add(1, std::memory_order_relaxed);
  return true;
}

int clampedBlocks() { return successes; }

void addOutliers(const ClampedRows& rows, int firstRow, const uint8_t* weights,
                 std::span<Wide<I32x4>> sums) {
  const Outlier* const outliers = rows.outliers;
  const int* end = rows.firsts + firstRow;
  const Outlier* next = outliers + *end;
  for (Wide<I32x4>& row : sums) {
    auto [low, high] = row;
    for (const Outlier* const last = outliers + *++end; next != last; ++next) {
      const auto excess = std::bit_cast<I16x8>(splat(next->excess));
      const uint8_t* const from = weights + next->offset;
      low = wrappingSum(low, dotPairs(std::bit_cast<I16x8>(load(from)) >> 8, excess));
      high =
          wrappingSum(high, dotPairs(std::bit_cast<I16x8>(load(from + kByteLanes)) >> 8, excess));
    }
    row = {low, high};
  }
}

}  // namespace lanes::quantized
