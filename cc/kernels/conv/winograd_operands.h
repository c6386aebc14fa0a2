// What the kernels that take Winograd's way share: their operands, and the end of a line of
// outputs.
#pragma once

#include "gemm/epilogue.h"
#include "gemm/finite.h"
#include "kernels/conv/winograd_lines.h"
#include "layout/window.h"

namespace lanes {

// An item multiplies at least this many transformed inputs by at most this many filters. Each
// weight is used often enough to come from the last-level cache, and the transforms stay in the
// second.
inline constexpr int kItemRows = 4 * kTileRows;
inline constexpr int kItemColumns = 128;

// The top left output of a patch.
struct Corner {
  int image;
  int y;
  int x;
};

// Vectors that lie `stride` floats apart.
template <class Float>
struct Strided {
  Float* first;
  int stride;

  [[nodiscard]] Float* at(int index) const { return first + index * stride; }
};

struct WinogradOperands {
  const float* x;
  const float* filter;
  const Window& window;
  const Epilogue& epilogue;
  int pixelStride;
  float* out;

  // Null in the padding.
  [[nodiscard]] const float* inputAt(Corner corner, int down, int right) const {
    const auto& [batch, depth, columns, flat, height, width] = window;
    const int row = height.origin(corner.y) + down;
    const int column = width.origin(corner.x) + right;
    if (row < 0 || row >= height.input || column < 0 || column >= width.input) return nullptr;
    return x + ((corner.image * height.input + row) * width.input + column) * depth;
  }

  // One pixel's sums for the vector of channels from `first` on, by the definition.
  [[nodiscard, gnu::noinline]] F32x4 sumDirectly(Corner pixel, int first) const {
    const auto& [batch, depth, columns, flat, height, width] = window;
    F32x4 sum{};
    for (int tap = 0; tap < height.taps * width.taps; ++tap) {
      const float* input = inputAt(pixel, tap / width.taps, tap % width.taps);
      const float* weights = filter + tap * depth * columns + first;
      for (int k = 0; input != nullptr && k < depth; ++k) {
        sum = multiplyAdd(splat(input[k]), load(weights + k * columns), sum);
      }
    }
    return sum;
  }
};

// Finishes one vector of channels of the pixels from `corner` on, down or to the right. The
// transforms' differences turn an infinity into NaN, so sums that are not finite are taken again.
// `epilogue` is a local copy of the operands', which stays in registers.
template <int Outputs, class OffsetOf>
LANES_INLINE void finishLine(const Line<Outputs>& line, const WinogradOperands& operands,
                             const Epilogue& epilogue, Corner corner, bool isDown, int channel,
                             int lanes, OffsetOf offsetOf) {
  const F32x4 bias = load(epilogue.bias + channel);
  F32x4 sums[Outputs][1];
  F32x4 total{};
  LANES_UNROLL
  for (int i = 0; i < Outputs; ++i) total += sums[i][0] = line[i] + bias;
  if (anyLane(isNotFinite(total))) [[unlikely]] {
    LANES_UNROLL
    for (int i = 0; i < Outputs; ++i, ++(isDown ? corner.y : corner.x)) {
      sums[i][0] = operands.sumDirectly(corner, channel) + bias;
    }
  }
  epilogue.finish(sums, channel, lanes, operands.out, offsetOf);
}

}  // namespace lanes
