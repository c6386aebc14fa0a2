#include "gemm/tile.h"

namespace lanes {
namespace {

// How far a repeat lies from the first tile.
struct Shift {
  int input;
  int output;
};

template <class Multiply>
LANES_INLINE void forEachRepeat(const RowTile& rows, Multiply multiply) {
  // Running sums of the steps would stay in registers, and made Firefox's plain SIMD 8% slower.
  for (int repeat = 0; repeat < rows.repeats; ++repeat) {
    [[clang::always_inline]] multiply(Shift{repeat * rows.inputStep, repeat * rows.outputStep});
  }
}

// `Vectors` vectors of columns from `column` on: a panel that is one or two wide, or two panels.
template <int Vectors>
LANES_INLINE void multiplyColumns(const RowTile& rows, Shift shift, const ColumnBlock& block,
                                  int column, const Epilogue& epilogue, float* out) {
  constexpr int kPanels = (Vectors + 1) / 2;
  constexpr int kWidth = Vectors / kPanels * kLanes;
  const PackedMatrix packed = block.packed;
  const float* panels[kPanels];
  LANES_UNROLL
  for (int p = 0; p < kPanels; ++p) {
    panels[p] = packed.panel(column + p * kPanelColumns) + block.firstDepth * kWidth;
  }
  F32x4 sums[kTileRows][Vectors] = {};
  const auto rightAt = [&](int k) __attribute__((always_inline)) {
    return [&panels, k](int v) { return load(panels[v / 2] + k * kWidth + v % 2 * kLanes); };
  };
  const size_t length = rows.segmentLength;
  const float* const* segment = rows.segments;
  for (int remaining = rows.segmentCount; remaining > 0; --remaining, segment += kTileRows) {
    const float* left[kTileRows];
    LANES_UNROLL
    for (int r = 0; r < kTileRows; ++r) left[r] = segment[r] + shift.input;
    // Unrolled, a step has 20 instructions instead of 25, which counts on a narrow or shared core.
    constexpr int kUnroll = 4;
    for (const float* end = panels[0] + length / kUnroll * kUnroll * kWidth; panels[0] != end;) {
      LANES_UNROLL
      for (int k = 0; k < kUnroll; ++k) {
        multiplyStep(sums, [&](int r) { return left[r][k]; }, rightAt(k));
      }
      LANES_UNROLL
      for (const float*& row : left) row += kUnroll;
      LANES_UNROLL
      for (const float*& panel : panels) panel += kUnroll * kWidth;
    }
    for (size_t byte = 0; byte != length % kUnroll * sizeof(float); byte += sizeof(float)) {
      multiplyStep(sums, [&](int r) { return *atByte(left[r], byte); }, rightAt(0));
      LANES_UNROLL
      for (const float*& panel : panels) panel += kWidth;
    }
  }
  const int lastLanes = kPanels > 1 ? kLanes : packed.columns - column - (Vectors - 1) * kLanes;
  epilogue.finish(sums, column, lastLanes, out,
                  [&](int r) { return rows.offsets[r] + (shift.output + column); });
}

// Each row's dot product with one packed column, in all lanes.
LANES_INLINE void dotRows(const RowTile& rows, Shift shift, const float* column,
                          F32x4 (&dots)[kTileRows]) {
  const int length = rows.segmentLength;
  const size_t wholeBytes = length / kLanes * sizeof(F32x4);
  const I32x4 tail = firstLanes(length % kLanes);
  LANES_UNROLL
  for (F32x4& dot : dots) dot = F32x4{};
  const float* const* segment = rows.segments;
  for (int s = 0; s < rows.segmentCount; ++s, segment += kTileRows, column += length) {
    const float* left[kTileRows];
    LANES_UNROLL
    for (int r = 0; r < kTileRows; ++r) left[r] = segment[r] + shift.input;
    for (size_t byte = 0; byte != wholeBytes; byte += sizeof(F32x4)) {
      const F32x4 right = load(atByte(column, byte));
      LANES_UNROLL
      for (int r = 0; r < kTileRows; ++r) {
        dots[r] = multiplyAdd(load(atByte(left[r], byte)), right, dots[r]);
      }
    }
    if (length % kLanes == 0) continue;
    const F32x4 right = keepLanes(tail, load(atByte(column, wholeBytes)));
    LANES_UNROLL
    for (int r = 0; r < kTileRows; ++r) {
      dots[r] = multiplyAdd(keepLanes(tail, load(atByte(left[r], wholeBytes))), right, dots[r]);
    }
  }
  LANES_UNROLL
  for (F32x4& dot : dots) {
    dot += __builtin_shufflevector(dot, dot, 2, 3, 0, 1);
    dot += __builtin_shufflevector(dot, dot, 1, 0, 3, 2);
  }
}

LANES_INLINE void multiplyNarrow(const RowTile& rows, Shift shift, const ColumnBlock& block,
                                 const Epilogue& epilogue, float* out) {
  for (int column = 0; column < block.end; ++column) {
    F32x4 dots[kTileRows];
    dotRows(rows, shift, block.packed.data + column * block.packed.depth + block.firstDepth, dots);
    F32x4 sums[kTileRows][1];
    LANES_UNROLL
    for (int r = 0; r < kTileRows; ++r) sums[r][0] = dots[r];
    epilogue.finish(sums, column, 1, out,
                    [&](int r) { return rows.offsets[r] + (shift.output + column); });
  }
}

void multiplyPlain(const RowTile& rows, const ColumnBlock& given, const Epilogue& epilogue,
                   float* out) {
  const ColumnBlock block = given;
  if (isNarrow(block.packed.columns)) {
    forEachRepeat(rows, [&](Shift shift) { multiplyNarrow(rows, shift, block, epilogue, out); });
    return;
  }
  forEachRepeat(rows, [&](Shift shift) {
    int column = block.begin;
    for (; block.end - column > kLanes; column += kPanelColumns) {
      multiplyColumns<2>(rows, shift, block, column, epilogue, out);
    }
    if (column < block.end) multiplyColumns<1>(rows, shift, block, column, epilogue, out);
  });
}

// The block is a whole number of pairs of panels.
void multiplyWide(const RowTile& rows, const ColumnBlock& given, const Epilogue& epilogue,
                  float* out) {
  const ColumnBlock block = given;
  forEachRepeat(rows, [&](Shift shift) {
    for (int column = block.begin; column < block.end; column += kWideColumns) {
      multiplyColumns<4>(rows, shift, block, column, epilogue, out);
    }
  });
}

// Behind pointers, each shape stays a function of its own, which engines optimise by itself.
// Without SIMD, no CPU has registers for the wide one's 80 sums.
const std::array<decltype(&multiplyPlain), 2> kByShape = {multiplyPlain,
                                                          kHasSimd ? multiplyWide : multiplyPlain};

}  // namespace

void multiplyTile(TileShape shape, const RowTile& rows, const ColumnBlock& block,
                  const Epilogue& epilogue, float* out) {
  assert(block.isValid() && rows.repeats > 0);
  assert(block.firstDepth + rows.segmentCount * rows.segmentLength <= block.packed.depth);
  ColumnBlock part = block;
  while (part.begin < block.end) {
    const int wideColumns = (block.end - part.begin) / kWideColumns * kWideColumns;
    const bool isWide = shape == TileShape::kWide && wideColumns > 0;
    part.end = isWide ? part.begin + wideColumns : block.end;
    kByShape[static_cast<int>(isWide)](rows, part, epilogue, out);
    part.begin = part.end;
  }
}

}  // namespace lanes
