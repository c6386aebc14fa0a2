#include "kernels/quantized/panels.h"

#include "kernels/quantized/quantized.h"
#include "runtime/unpacking.h"

namespace lanes::quantized {
namespace {

// Fills one half of a panel from `count` rows of weights, of which there are at most four.
void packColumns(const uint8_t* weights, int count, int depth, WeightGrid grid, uint8_t* panel) {
  const U8x16 flip = splatByte(grid.flip());
  const U8x16 zero = splatByte(grid.signedZeroPoint());
  const int padded = paddedDepth(depth);
  uint8_t* to = panel + kPanelHeader;
  I32x4 sums = splat(-grid.signedZeroPoint() * padded);
  I16x8 lowestPairs{};
  for (int k = 0; k < padded; k += kByteLanes) {
    const I8x16 isInside = firstBytes(std::min(depth - k, kByteLanes));
    I32x4 words[kLanes];
    LANES_UNROLL
    for (int i = 0; i < kLanes; ++i) {
      const U8x16 bytes = i < count ? load(weights + i * depth + k) ^ flip : zero;
      words[i] = std::bit_cast<I32x4>(isInside ? bytes : zero);
    }
    transpose4x4(words[0], words[1], words[2], words[3]);
    for (int i = 0; i < std::min(kLanes, (padded - k) / kLanes); ++i, to += kWordOfPanel) {
      store(to, std::bit_cast<U8x16>(words[i]));
      sums += addQuads(std::bit_cast<I8x16>(words[i]));
      lowestPairs |= std::bit_cast<I16x8>(words[i]) == std::bit_cast<I16x8>(splatByte(0x80));
    }
  }
  store(to, std::bit_cast<U8x16>(lowestPairs));
  store(panel, std::bit_cast<U8x16>(sums));
}

}  // namespace

double packedByteWeightsBytes(int depth, int columns) {
  return divideUp(columns, kPanelColumns) *
         (kPanelHeader + 8.0 * divideUp(depth, 8) * kPanelColumns + kWordOfPanel);
}

bool hasLowestPair(const uint8_t* panel, int depth) {
  const uint8_t* const last = panel + panelBytes(depth) - kWordOfPanel;
  return anyLane(std::bit_cast<I32x4>(load(last) | load(last + kByteLanes)));
}

void packByteWeights(const uint8_t* weights, const WeightGrid& grid, int depth, int columns,
                     uint8_t* packed) {
  parallelFor(2 * divideUp(columns, kPanelColumns), 20 + depth, [&](int begin, int end) {
    for (int half = begin; half < end; ++half) {
      const int first = std::min(half * kLanes, columns);
      packColumns(weights + first * depth, columns - first, depth, grid,
                  packed + half / 2 * panelBytes(depth) + half % 2 * sizeof(U8x16));
    }
  });
}

const void* unpackByteWeights(const uint8_t* packed, bool isSigned, int depth, int first,
                              int count) {
  return unpacked<uint8_t>(first, count, [=](int index) {
    const int column = index / depth;
    const int k = index % depth;
    const uint8_t* const words = packed + column / kPanelColumns * panelBytes(depth) + kPanelHeader;
    const int at = k / kLanes * kWordOfPanel + column % kPanelColumns * kLanes + k % kLanes;
    return words[at] ^ WeightGrid { {isSigned ? 1 : 0}, 0 }.flip();
  });
}

void widenPanel(const uint8_t* weights, int depth, int zeroPoint, uint8_t* to) {
  const I16x8 zero = splatShort(zeroPoint);
  const uint8_t* const end = weights + depth * kPanelColumns;
  for (; weights != end; weights += kWordOfPanel, to += 2 * kWordOfPanel) {
    LANES_UNROLL
    for (int half = 0; half < kWordOfPanel; half += sizeof(U8x16)) {
      // Each has two words for each of two columns.
      const auto low = std::bit_cast<I32x4>(loadWidened(weights + half) - zero);
      const auto high = std::bit_cast<I32x4>(loadWidened(weights + half + kShortLanes) - zero);
      store(to + half, std::bit_cast<U8x16>(__builtin_shufflevector(low, high, 0, 2, 4, 6)));
      store(to + kWordOfPanel + half,
            std::bit_cast<U8x16>(__builtin_shufflevector(low, high, 1, 3, 5, 7)));
    }
  }
}

}  // namespace lanes::quantized
