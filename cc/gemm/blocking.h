// Cache blocking: how a product is cut into work for tiles.
#pragma once

#include <algorithm>

#include "gemm/choice.h"
#include "gemm/pair.h"

namespace lanes {

// How a product is cut into items of one row tile and one column block. Items run block by block,
// so a block's panels stay in the second-level cache while the rows stream past.
class Tiling {
 public:
  // With `skipsZeros`, a row tile is a pair: see gemm/pair.h.
  Tiling(int rows, int depth, int columns, bool skipsZeros = false);

  [[nodiscard]] bool skipsZeros() const { return tileRows_ == kPairRows; }
  [[nodiscard]] int blockColumns() const { return blockColumns_; }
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

// The right operand of a product, block by block. If it is not packed as a whole, each thread packs
// the block that it is at, so the scratch is small however large the operand is.
class RightOperand {
 public:
  RightOperand(Scratch& scratch, bool isPacked, const Tiling& tiling, int depth)
      : buffers_(
            scratch.takePerThread<float>(isPacked ? 0 : int64_t{depth} * tiling.blockColumns())) {
    std::fill_n(held_.begin(), reservedThreads(), -1);
  }

  // `key` tells the block from the others. pack(buffer) fills it, unless this thread has it.
  template <class Pack>
  ColumnBlock packedBlock(int key, int depth, int columns, int begin, int end, const Pack& pack) {
    const PanelBuffer buffer{buffers_.mine(), depth, columns, begin, end};
    if (int& held = held_[threadIndex()]; held != key) {
      held = key;
      pack(buffer);
    }
    return {buffer.matrix(), 0, begin, end};
  }

 private:
  PerThread<float> buffers_;
  std::array<int, kMaxThreads> held_;
};

// The rows [begin, end) of a left operand, each of `depth` elements.
struct LeftRows {
  const float* data;
  int stride;
  int depth;
  int begin;
  int end;
  RowOffsets offsets;
};

// These two run on this thread.
void multiplyRows(const LeftRows& a, const ColumnBlock& block, bool skipsZeros,
                  const Epilogue& epilogue, float* out);
// All `rows` of the row-major `a`.
void multiplyMatrix(const float* a, int rows, const PackedMatrix& b, bool skipsZeros,
                    const Epilogue& epilogue, float* out, RowOffsets offsets);

}  // namespace lanes
