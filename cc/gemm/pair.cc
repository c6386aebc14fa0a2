#include "gemm/pair.h"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

namespace lanes {
namespace {

// Twelve sums, two left values and a right one fill V8's registers on x86-64. One row by six panels
// skips more, but measured 10 to 20% slower; blocking the depth for the first cache gained nothing.
// Without SIMD, two panels have more sums than there are registers.
constexpr int kGroupPanels = kHasSimd ? 3 : 2;

// Depths, as byte offsets into a row.
using Depths = std::span<const int32_t>;

// For each four bits, the byte offsets of the lanes that are set.
constexpr auto kSetLanes = [] {
  std::array<std::array<int32_t, kLanes>, 1 << kLanes> table{};
  for (int bits = 0; bits < 1 << kLanes; ++bits) {
    for (int lane = 0, found = 0; lane < kLanes; ++lane) {
      if ((bits >> lane & 1) != 0) table[bits][found++] = lane * static_cast<int>(sizeof(float));
    }
  }
  return table;
}();

// A bit for each of four depths at which either row is not zero. NaN is not.
LANES_INLINE unsigned nonzeroLanes(const float* first, const float* second) {
  const I32x4 either = std::bit_cast<I32x4>(load(first)) | std::bit_cast<I32x4>(load(second));
  return laneBits(std::bit_cast<F32x4>(either) != F32x4{});
}

// `list` has room for a vector more than the depth.
Depths listDepths(const RowPair& pair, bool skipsZeros, int32_t* list) {
  const auto [first, second] = pair.rows;
  const int depth = pair.depth;
  const unsigned kept = skipsZeros ? 0 : (1U << kLanes) - 1;
  const I32x4 step = splat<int32_t>(sizeof(F32x4));
  I32x4 bytes{};
  int32_t* end = list;
  const auto append = [&](unsigned lanes) __attribute__((always_inline)) {
    store(end, load(kSetLanes[lanes].data()) + bytes);
    end += std::popcount(lanes);
    bytes += step;
  };
  int k = 0;
  for (; k + kLanes <= depth; k += kLanes) append(nonzeroLanes(first + k, second + k) | kept);
  if (k < depth) append((nonzeroLanes(first + k, second + k) | kept) & ((1U << (depth - k)) - 1));
  return {list, end};
}

// An odd number of vectors ends in a panel that is one vector wide.
template <int Vectors>
void multiplyGroup(const RowPair& pair, Depths depths, const ColumnBlock& block, int column,
                   const Epilogue& epilogue, float* out) {
  const auto widthAt = [](int v) { return (v | 1) < Vectors ? kPanelColumns : kLanes; };
  const PackedMatrix packed = block.packed;
  const auto rows = pair.rows;
  const float* panels[(Vectors + 1) / 2];
  LANES_UNROLL
  for (int v = 0; v < Vectors; v += 2) {
    panels[v / 2] = packed.panel(column + v * kLanes) + block.firstDepth * widthAt(v);
  }
  F32x4 sums[kPairRows][Vectors] = {};
#pragma clang loop unroll_count(2)
  for (const size_t byte : depths) {
    const F32x4 left[] = {splat(*atByte(rows[0], byte)), splat(*atByte(rows[1], byte))};
    LANES_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      const F32x4 right = load(atByte(panels[v / 2], byte * widthAt(v)) + v % 2 * kLanes);
      LANES_UNROLL
      for (int r = 0; r < kPairRows; ++r) {
        sums[r][v] = multiplyAdd(left[r], right, sums[r][v]);
        settle(sums[r][v]);
      }
    }
  }
  epilogue.finish(sums, column, packed.columns - column - (Vectors - 1) * kLanes, out,
                  [&](int r) { return pair.offsets[r] + column; });
}

constexpr auto kGroupsByVectors = []<int... Index>(std::integer_sequence<int, Index...>) {
  return std::array{multiplyGroup<Index + 1>...};
}(std::make_integer_sequence<int, 2 * kGroupPanels>());

}  // namespace

bool repaysSkipping(const float* a, int rows, int depth, int columns) {
  if (depth == 0 || !suitsPairs(depth, columns)) return false;
  // As fractions of the tiles' time, fitted to the layers of MobileNets: listing the depths,
  // starting each group, and seeing that the weights are finite; then a step against a tile's.
  const double fixedCost = 6.0 / columns + 4.0 / depth + 2.0 / rows;
  constexpr double kStepCost = 1.3;
  // Above this, hardly any data has enough zeros to repay the sample.
  if (fixedCost > 0.5) return false;
  const int samples = std::clamp(rows / 16, 1, 4);
  int nonzero = 0;
  for (int sample = 0; sample < samples; ++sample) {
    // An odd divisor keeps the samples from all lying in one column of an image.
    const float* row = a + (rows - kPairRows) / (2 * samples + 1) * (2 * sample + 1) * depth;
    for (int k = 0; k + kLanes <= depth; k += kLanes) {
      nonzero += std::popcount(nonzeroLanes(row + k, row + depth + k));
    }
  }
  return fixedCost + kStepCost * nonzero / (samples * (depth - depth % kLanes)) < 1;
}

void multiplyPair(const RowPair& pair, const ColumnBlock& block, bool skipsZeros,
                  const Epilogue& epilogue, float* out) {
  assert(block.isValid() && suitsPairs(pair.depth, block.packed.columns));
  assert(block.firstDepth + pair.depth <= block.packed.depth);
  std::array<int32_t, kMaxPairDepth + kLanes> list;
  const Depths depths = listDepths(pair, skipsZeros, list.data());
  int panels = divideUp(block.end - block.begin, kPanelColumns);
  for (int column = block.begin; panels > 0;) {
    // One panel alone has too few sums to hide the latency, so four are two and two.
    const int taken = panels == kGroupPanels + 1 ? 2 : std::min(panels, kGroupPanels);
    const int vectors = std::min(2 * taken, divideUp(block.end - column, kLanes));
    kGroupsByVectors[vectors - 1](pair, depths, block, column, epilogue, out);
    panels -= taken;
    column += taken * kPanelColumns;
  }
}

}  // namespace lanes
