#include "kernels/matmul/leading_row.h"

#include "gemm/streams.h"

namespace lanes {
namespace {

// Twelve sums, which is what V8's registers on x86-64 have room for.
constexpr int kPanels = 6;
// 1 MB. Smaller weights may stay in the cache between uses, where a lone row measured up to 15%
// slower, unless the rest then need a tile or a pair less.
constexpr int kMinColdFloats = 1 << 18;
// With more rows, the first tile's wait is under 3% of the product.
constexpr int kMaxRows = 256;

// One whole panel from each stream. Spare ones repeat the last.
void multiplyPanels(const LeftRows& a, const ColumnBlock& block, Streams streams, int step,
                    const Epilogue& epilogue, float* out) {
  const float* const row = a.data;
  const int depth = a.depth;
  const int count = streams.panelsAt(step);
  const auto columnOf = [&](int p) {
    return block.begin + (step + p * streams.steps) * kPanelColumns;
  };
  const float* panels[kPanels];
  F32x4 sums[kPanels][2] = {};
  LANES_UNROLL
  for (int p = 0; p < kPanels; ++p) {
    panels[p] =
        block.packed.panel(columnOf(std::min(p, count - 1))) + block.firstDepth * kPanelColumns;
  }
  for (size_t byte = 0; byte != depth * sizeof(float); byte += sizeof(float)) {
    const F32x4 left = splat(*atByte(row, byte));
    LANES_UNROLL
    for (int v = 0; v < 2 * kPanels; ++v) {
      const F32x4 right = load(atByte(panels[v / 2], byte * kPanelColumns) + v % 2 * kLanes);
      sums[v / 2][v % 2] = multiplyAdd(left, right, sums[v / 2][v % 2]);
      settle(sums[v / 2][v % 2]);
    }
  }
  F32x4 done[2 * kPanels][1][1];
  LANES_UNROLL
  for (int v = 0; v < 2 * kPanels; ++v) done[v][0][0] = sums[v / 2][v % 2];
  for (int v = 0; v < 2 * count; ++v) {
    const int column = columnOf(v / 2) + v % 2 * kLanes;
    epilogue.finish(done[v], column, kLanes, out, [&](int) { return a.offsets.first + column; });
  }
}

}  // namespace

bool repaysLeadingRow(int rows, int depth, int columns) {
  const bool savesWork = rows % kTileRows == 1 || rows % kTileRows == kPairRows + 1;
  // A pair reads three panels at once by itself.
  return columns >= kPanels * kPanelColumns && rows != kPairRows && rows <= kMaxRows &&
         (rows == 1 || depth * columns >= kMinColdFloats / (savesWork ? 4 : 1));
}

int leadingSteps(int columns) { return Streams(columns / kPanelColumns, kPanels).steps; }

void multiplyLeadingRow(const LeftRows& a, const ColumnBlock& block, const Epilogue& epilogue,
                        float* out) {
  multiplyLeadingSteps(a, block, 0, leadingSteps(block.end - block.begin), epilogue, out);
}

void multiplyLeadingSteps(LeftRows a, const ColumnBlock& block, int begin, int end,
                          const Epilogue& epilogue, float* out) {
  const Streams streams((block.end - block.begin) / kPanelColumns, kPanels);
  for (int step = begin; step < end; ++step) multiplyPanels(a, block, streams, step, epilogue, out);
  ColumnBlock rest = block;
  rest.begin += streams.panels * kPanelColumns;
  if (end < streams.steps || rest.begin == rest.end) return;
  a.begin = 0;
  a.end = 1;
  multiplyRows(a, rest, false, epilogue, out);
}

}  // namespace lanes
