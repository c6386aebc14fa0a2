#include "gemm/blocking.h"

namespace lanes {
namespace {

// Fits a second-level cache of 512 KB. It measured 3 to 17% faster than 128 KB, with 1 MB of cache.
constexpr int kBlockBytes = 384 * 1024;
// A tile stores to five rows at once; this many columns keep each store stream long.
constexpr int kMaxBlockColumns = 2048;
// Rows of a few cache lines are read in order even by a tile of neighbours: see gemm/streams.h.
constexpr int kMinStreamedDepth = 64;

}  // namespace

Tiling::Tiling(int rows, int depth, int columns, bool skipsZeros)
    : rows_(rows),
      columns_(columns),
      tileRows_(skipsZeros ? kPairRows : kTileRows),
      rowTiles_(divideUp(rows, tileRows_)) {
  const int fitting = kBlockBytes / static_cast<int>(sizeof(float)) / std::max(depth, 1);
  const int widest = std::clamp(fitting, kWideColumns, kMaxBlockColumns);
  const int even = evenPart(columns, widest);
  blockColumns_ = roundUp(even, even < columns ? kWideColumns : kPanelColumns);
  blocks_ = divideUp(columns, blockColumns_);
  const int64_t steps = isNarrow(columns) ? int64_t{depth} * columns / kLanes
                                          : int64_t{depth} * blockColumns_ / kPanelColumns;
  cyclesPerItem_ = tileRows_ * (steps + blockColumns_ + 8);
}

void multiplyRows(const LeftRows& a, const ColumnBlock& block, bool skipsZeros,
                  const Epilogue& epilogue, float* out) {
  const auto [data, stride, depth, firstRow, endRow, offsets] = a;
  const int columns = block.packed.columns;
  std::array<const float*, kTileRows> rows;
  RowTile tile{rows.data(),        depth > 0 ? 1 : 0,         depth, {}, 1,
               kTileRows * stride, kTileRows * offsets.stride};
  // A pair also takes the one or two rows that tiles leave over, in half a tile's time.
  const int leftOver = suitsPairs(depth, columns) ? kPairRows : 0;
  const int endOfTiles = skipsZeros ? firstRow : endRow - leftOver;
  int first = firstRow;
  // Against one panel, long rows are what comes from memory, so each of a tile's takes its own run.
  if (const int run = (endRow - first) / kTileRows;
      !skipsZeros && columns <= kPanelColumns && depth >= kMinStreamedDepth && run > 0) {
    RowTile streams{rows.data(), 1, depth, {}, run, stride, offsets.stride};
    for (int r = 0; r < kTileRows; ++r, first += run) {
      rows[r] = data + first * stride;
      streams.offsets[r] = offsets.of(first);
    }
    multiplyTile(streams, block, epilogue, out);
  }
  for (; first < endOfTiles; first += tile.repeats * kTileRows) {
    tile.repeats = std::max((endRow - first) / kTileRows, 1);
    LANES_UNROLL
    for (int r = 0; r < kTileRows; ++r) {
      const int row = std::min(first + r, endRow - 1);
      rows[r] = data + row * stride;
      tile.offsets[r] = offsets.of(row);
    }
    multiplyTile(tile, block, epilogue, out);
  }
  for (; first < endRow; first += kPairRows) {
    const int second = std::min(first + 1, endRow - 1);
    const RowPair pair{{data + first * stride, data + second * stride},
                       depth,
                       {offsets.of(first), offsets.of(second)}};
    multiplyPair(pair, block, skipsZeros, epilogue, out);
  }
}

void multiplyMatrix(const float* a, int rows, const PackedMatrix& b, bool skipsZeros,
                    const Epilogue& epilogue, float* out, RowOffsets offsets) {
  const Tiling tiling(rows, b.depth, b.columns, skipsZeros);
  tiling.forEachBlock(0, tiling.items(),
                      [&](int firstRow, int endRow, int firstColumn, int endColumn) {
                        multiplyRows({a, b.depth, b.depth, firstRow, endRow, offsets},
                                     {b, 0, firstColumn, endColumn}, skipsZeros, epilogue, out);
                      });
}

}  // namespace lanes
