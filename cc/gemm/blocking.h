// Cache blocking: how a product is cut into work for tiles.
#pragma once

#include <algorithm>

#include "gemm/pair.h"
#include "gemm/tile.h"

namespace lanes {

// How a product is cut into items of one row tile and one column block. Items run block by block,
// so a block's panels stay in the second-level cache while the rows stream past.
class Tiling {
 public:
  // With `skipsZeros`, a row tile is a pair: see gemm/pair.h.
  Tiling(int rows, int depth, int columns, bool skipsZeros = false);

  [[nodiscard]] bool skipsZeros() const { return tileRows_ == kPairRows; }
  [[nodiscard]] int items() const { return rowTiles_ * blocks_; }
  [[nodiscard]] int64_t cyclesPerItem() const { return cyclesPerItem_; }

  // Calls visit(firstRow, endRow, firstColumn, endColumn) for the items [begin, end).
  template <class Visit>
  LANES_INLINE void forEachBlock(int begin, int end, Visit visit) const {
    while (begin < end) {
      const int tile = begin % rowTiles_;
      const int tiles = std::min(end - begin, rowTiles_ - tile);
      const int column = begin / rowTiles_ * blockColumns_;
      visit(tile * tileRows_, std::min(rows_, (tile + tiles) * tileRows_), column,
            std::min(columns_, column + blockColumns_));
      begin += tiles;
    }
  }

 private:
  int rows_;
  int columns_;
  int tileRows_;
  int rowTiles_;
  int blockColumns_;
  int blocks_;
  int64_t cyclesPerItem_;
};

// Row-major `a` times `b`, over the depths [firstDepth, firstDepth + depth). The output is
// row-major too, and starts at `offset`.
struct MatrixProduct {
  const float* a;
  PackedMatrix b;
  int firstDepth;
  int depth;
  int offset;
};

// Computes the items [begin, end) of a product, on this thread.
void multiplyItems(const MatrixProduct& product, const Tiling& tiling, int begin, int end,
                   const Epilogue& epilogue, float* out);

}  // namespace lanes
