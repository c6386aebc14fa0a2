// A second microkernel, of two rows by up to three panels, that can leave out the depths at which
// both rows are zero. After a ReLU those are about half of them; in a tile's five rows, few are.
// It adds in the tile's order, so the two give the same numbers.
#pragma once

#include "gemm/tile.h"

namespace lanes {

inline constexpr int kPairRows = 2;
// A list of so many depths is on the stack.
inline constexpr int kMaxPairDepth = 4096;

// A single row is given twice.
struct RowPair {
  std::array<const float*, kPairRows> rows;
  int depth;
  // Of each row's column 0, in the output and in the residual.
  std::array<int, kPairRows> offsets;
};

constexpr bool suitsPairs(int depth, int columns) {
  return depth <= kMaxPairDepth && !isNarrow(columns);
}

// Whether skipping zeros looks faster than tiles, from a sample of the row-major `a`.
bool repaysSkipping(const float* a, int rows, int depth, int columns);

// With `skipsZeros`, the packed matrix must be finite: zero times an infinity is NaN.
void multiplyPair(const RowPair& pair, const ColumnBlock& block, bool skipsZeros,
                  const Epilogue& epilogue, float* out);

}  // namespace lanes
