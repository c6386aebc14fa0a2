#include "kernels/quantized/tile.h"

#include <span>

namespace lanes::quantized {
namespace {

// One row's sums for a panel.
using RowSums = Wide<I32x4>;

void finishBytes(const Block& block, int panel, int row, std::span<const RowSums> rows) {
  const int column = block.firstColumn + panel * block.columnStep;
  uint8_t* to = static_cast<uint8_t*>(block.out) + (block.firstRow + row) * block.columns + column;
  for (const auto [low, high] : rows) {
    I32x4 sums[1][2] = {{low, high}};
    requantize(sums, &block.factors[2 * panel], block.rounder);
    storeBytes(to, block.rounder.narrow(sums[0], sums[0]),
               std::min(block.columns - column, kPanelColumns));
    to += block.columns;
  }
}

// It reads `Rows` sums, of which the spare ones are stored first and then overwritten.
template <int Rows>
void finishFloats(const Block& block, int panel, int row, std::span<const RowSums> rows) {
  const int last = std::min(static_cast<int>(rows.size()), Rows) - 1;
  const int column = block.firstColumn + panel * block.columnStep;
  I32x4 sums[Rows][2];
  F32x4 values[Rows][2];
  const auto forEach = [&](auto use) __attribute__((always_inline)) {
    LANES_UNROLL
    for (int i = 0; i < 2 * Rows; ++i) use(i / 2, i % 2);
  };
  const RowGrid* const grids = block.rows.grids + row;
  const RowSums* const all = rows.data();
  forEach([&](int r, int v) {
    sums[r][v] = minusProduct(v == 0 ? all[r].low : all[r].high, block.weightSums[2 * panel + v],
                              grids[r].zeroPoint);
  });
  if (const int32_t* const zeroPoints = block.channelZeroPoints; zeroPoints != nullptr) {
    const I32x4 own[] = {channelVector(zeroPoints, column, block.columns),
                         channelVector(zeroPoints, column + kLanes, block.columns)};
    forEach([&](int r, int v) { sums[r][v] = minusProduct(sums[r][v], own[v], grids[r].sum); });
  }
  if (block.result == Result::kIntegers) {
    // An empty epilogue only stores their bits.
    forEach([&](int r, int v) { values[r][v] = std::bit_cast<F32x4>(sums[r][v]); });
  } else {
    forEach([&](int r, int v) {
      values[r][v] = toFloats(sums[r][v]) * block.factors[2 * panel + v] * grids[r].scale;
    });
  }
  const int lanes = block.columns - column;
  auto* const out = static_cast<float*>(block.out);
  const auto offsetOf = [&](int r) {
    return (block.firstRow + row + std::min(r, last)) * block.columns + column;
  };
  if (lanes > kLanes) {
    block.epilogue->finish(values, column, lanes - kLanes, out, offsetOf);
    return;
  }
  F32x4 firsts[Rows][1];
  LANES_UNROLL
  for (int r = 0; r < Rows; ++r) firsts[r][0] = values[r][0];
  block.epilogue->finish(firsts, column, lanes, out, offsetOf);
}

// Those of all tiles but one, whose last row is finished by itself.
constexpr int kFloatRows = 5;

// The ends of a tile that all share: floats, and the edges of the output. Through pointers, they
// stay out of the tiles' own code.
using Finish = void (*)(const Block&, int panel, int row, std::span<const RowSums>);
constinit const volatile Finish kFinishBytes = finishBytes;
constinit const volatile Finish kFinishFloats = finishFloats<kFloatRows>;
constinit const volatile Finish kFinishFloatRow = finishFloats<1>;

template <class Dot>
constexpr bool kHasOutliers = std::is_same_v<Dot, SevenBitDot>;

template <class Dot, int Rows, int Panels>
LANES_INLINE void sumProducts(const Block& block, std::array<const uint8_t*, Rows> left,
                              I32x4 (&totals)[Rows][2 * Panels]) {
  constexpr int kUnroll = std::is_same_v<Dot, ShortDot> ? 4 : 2;
  const Dot dot{};
  typename Dot::Sums sums[Rows][2 * Panels];
  LANES_UNROLL
  for (int v = 0; v < 2 * Panels; ++v) {
    const typename Dot::Sums start = Dot::start(block.bias[v]);
    LANES_UNROLL
    for (auto& row : sums) row[v] = start;
  }
  std::array<const uint8_t*, Panels> panels;
  LANES_UNROLL
  for (int p = 0; p < Panels; ++p) panels[p] = block.panels[p];
  const uint8_t* const end = panels[0] + block.words * kWordOfPanel;
  do {
    LANES_UNROLL
    for (int k = 0; k < kUnroll; ++k) {
      U8x16 weights[2 * Panels];
      LANES_UNROLL
      for (int r = 0; r < Rows; ++r) {
        const U8x16 activations = splatWord(left[r] + k * sizeof(int32_t));
        LANES_UNROLL
        for (int v = 0; v < 2 * Panels; ++v) {
          // No sooner than they are needed, since a streamed row has no registers for all.
          if (r == 0) weights[v] = load(panels[v / 2] + k * kWordOfPanel + v % 2 * kByteLanes);
          dot.add(sums[r][v], weights[v], activations);
        }
      }
    }
    LANES_UNROLL
    for (const uint8_t*& row : left) row += kUnroll * sizeof(int32_t);
    LANES_UNROLL
    for (const uint8_t*& panel : panels) panel += kUnroll * kWordOfPanel;
  } while (panels[0] != end);
  LANES_UNROLL
  for (int r = 0; r < Rows; ++r) {
    LANES_UNROLL
    for (int v = 0; v < 2 * Panels; ++v) totals[r][v] = Dot::total(sums[r][v]);
  }
}

template <int Rows, int Panels>
LANES_INLINE void storeWholeTile(const Block& block, I32x4 (&sums)[Rows][2 * Panels], uint8_t* to) {
  requantize(sums, block.factors.data(), block.rounder);
  const int stride = block.columns;
  if constexpr (Panels == 2) {
    LANES_UNROLL
    for (int r = 0; r < Rows; ++r, to += stride) {
      store(to, block.rounder.narrow(sums[r], sums[r] + 2));
    }
  } else {
    LANES_UNROLL
    for (int r = 0; r < Rows; r += 2, to += 2 * stride) {
      const U8x16 bytes = block.rounder.narrow(sums[r], sums[std::min(r + 1, Rows - 1)]);
      storeHalf<0>(to, bytes);
      if (r + 1 < Rows) storeHalf<1>(to + stride, bytes);
    }
  }
}

template <class Dot, int Rows, int Panels>
bool multiplyTiles(const Block& block) {
  if (!Dot::passes(*block.probe)) return false;
  const bool givesFloats = block.result != Result::kBytes;
  const bool isWhole = !kHasOutliers<Dot> && !givesFloats &&
                       block.firstColumn + Panels * kPanelColumns <= block.columns;
  const uint8_t* next = block.rows.data;
  uint8_t* to =
      static_cast<uint8_t*>(block.out) + block.firstRow * block.columns + block.firstColumn;
  for (int row = 0; row < block.rowCount; row += Rows, to += Rows * block.columns) {
    const int rows = block.rowCount - row;
    const int stride = block.rows.stride;
    std::array<const uint8_t*, Rows> left;
    if (rows >= Rows) [[likely]] {
      LANES_UNROLL
      for (int r = 0; r < Rows; ++r, next += stride) left[r] = next;
    } else {
      LANES_UNROLL
      for (int r = 0; r < Rows; ++r) left[r] = next + std::min(r, rows - 1) * stride;
    }
    I32x4 sums[Rows][2 * Panels];
    sumProducts<Dot, Rows, Panels>(block, left, sums);
    if (const int32_t* const terms = block.rows.terms; terms != nullptr) {
      LANES_UNROLL
      for (int r = 0; r < Rows; ++r) {
        const I32x4 term = splat(terms[row + r]);
        LANES_UNROLL
        for (I32x4& sum : sums[r]) sum = wrappingSum(sum, term);
      }
    }
    if (isWhole && rows >= Rows) [[likely]] {
      storeWholeTile<Rows, Panels>(block, sums, to);
      continue;
    }
    // A copy, which leaves the sums in registers.
    RowSums spilled[Panels][Rows];
    LANES_UNROLL
    for (int i = 0; i < Panels * Rows; ++i) {
      spilled[i / Rows][i % Rows] = {sums[i % Rows][i / Rows * 2],
                                     sums[i % Rows][i / Rows * 2 + 1]};
    }
    for (int p = 0; p < Panels; ++p) {
      const std::span own(spilled[p], std::min(rows, Rows));
      if constexpr (kHasOutliers<Dot>) addOutliers(block.rows.clamped, row, block.panels[p], own);
      if (Rows > kFloatRows && givesFloats && rows > kFloatRows) {
        kFinishFloatRow(block, p, row + kFloatRows, own.last(1));
      }
      (givesFloats ? kFinishFloats : kFinishBytes)(block, p, row, own);
    }
  }
  return Dot::passes(*block.probe);
}

template <class Dot>
bool multiplyStreamedRows(const Block& block, int panels) {
  if (!Dot::passes(*block.probe)) return false;
  const Finish finish = block.result == Result::kBytes ? kFinishBytes : kFinishFloatRow;
  for (int row = 0; row < block.rowCount; ++row) {
    I32x4 sums[1][2 * kStreams];
    sumProducts<Dot, 1, kStreams>(block, {block.rows.data + row * block.rows.stride}, sums);
    const I32x4 term = splat(block.rows.terms != nullptr ? block.rows.terms[row] : 0);
    RowSums spilled[kStreams];
    LANES_UNROLL
    for (int p = 0; p < kStreams; ++p) {
      spilled[p] = {wrappingSum(sums[0][2 * p], term), wrappingSum(sums[0][2 * p + 1], term)};
    }
    for (int p = 0; p < panels; ++p) {
      const std::span own(&spilled[p], 1);
      if constexpr (kHasOutliers<Dot>) addOutliers(block.rows.clamped, row, block.panels[p], own);
      finish(block, p, row, own);
    }
  }
  return Dot::passes(*block.probe);
}

using Tiles = bool (*)(const Block&);
using StreamedRows = bool (*)(const Block&, int panels);

// The shapes fill the registers: 15 in V8 on x86-64, and about 28 on ARM64.
Tiles tilesFor(Method method, RowForm form, int rows, int panels) {
  if constexpr (kHasRelaxedSimd) {
    if (form == RowForm::kClamped) return multiplyTiles<SevenBitDot, 5, 1>;
    if (isDot(method)) {
      if (panels == 2) return multiplyTiles<ByteDot, 5, 2>;
      return roundUp(rows, 5) < roundUp(rows, 6) ? multiplyTiles<ByteDot, 5, 1>
                                                 : multiplyTiles<ByteDot, 6, 1>;
    }
  }
  if constexpr (kHasSimd) {
    if (method == Method::kWidening) return multiplyTiles<Widening, 5, 1>;
  }
  return multiplyTiles<ShortDot, 5, 1>;
}

StreamedRows streamedRowsFor(Method method, RowForm form) {
  if constexpr (kHasRelaxedSimd) {
    if (form == RowForm::kClamped) return multiplyStreamedRows<SevenBitDot>;
    if (isDot(method)) return multiplyStreamedRows<ByteDot>;
  }
  if constexpr (kHasSimd) {
    if (method == Method::kWidening) return multiplyStreamedRows<Widening>;
  }
  return multiplyStreamedRows<SplitDot>;
}

}  // namespace

int panelsAtOnce(Method method, int columns) {
  return isDot(method) && columns > kPanelColumns && isArm() ? kMostTilePanels : 1;
}

bool multiplyBlock(const Block& block, int panels) {
  return tilesFor(block.method, block.rows.form, block.rowCount, panels)(block);
}

bool multiplyStreams(const Block& block, int panels) {
  return streamedRowsFor(block.method, block.rows.form)(block, panels);
}

}  // namespace lanes::quantized
