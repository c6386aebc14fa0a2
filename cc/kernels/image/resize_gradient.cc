// Each row of the gradient is made by one thread: it sums the rows of dy that sampled it, and then
// hands each column of that sum to the one or two columns that it came from.
#include <algorithm>

#include "kernels/image/resample.h"
#include "runtime/parallel.h"
#include "runtime/scratch.h"

namespace lanes {
namespace {

LANES_INLINE void addScaled(float* sums, const float* values, float weight, int count) {
  const F32x4 weights = splat(weight);
  int i = 0;
  for (; i <= count - kLanes; i += kLanes) {
    store(sums + i, multiplyAdd(load(values + i), weights, load(sums + i)));
  }
  for (; i < count; ++i) sums[i] += values[i] * weight;
}

// The share that input pixel `index`, which is one of the tap's two, has in it.
float shareOf(const Tap& tap, int index) { return index == tap.low ? 1 - tap.weight : tap.weight; }

void gradientRow(const float* dy, ImageSizes sizes, const Tap* rows, const Tap* columns, int y,
                 float* sums, float* dx) {
  const int channels = sizes.channels;
  const int length = sizes.outWidth * channels;
  fillElements(dx, 0.0F, sizes.width * channels);
  const Tap* end = rows + sizes.outHeight;
  const Tap* row = std::partition_point(rows, end, [y](const Tap& tap) { return tap.high < y; });
  if (row == end || row->low > y) return;
  fillElements(sums, 0.0F, length);
  for (; row != end && row->low <= y; ++row) {
    addScaled(sums, dy + (row - rows) * length, shareOf(*row, y), length);
  }
  for (int x = 0; x < sizes.outWidth; ++x, sums += channels) {
    const Tap tap = columns[x];
    addScaled(dx + tap.low * channels, sums, 1 - tap.weight, channels);
    if (tap.high != tap.low) addScaled(dx + tap.high * channels, sums, tap.weight, channels);
  }
}

}  // namespace

void resizeGradient(Scratch& scratch, const float* dy, const ImageSizes& sizes, Alignment alignment,
                    Sampling sampling, float* dx) {
  const int length = sizes.width * sizes.channels;
  if (sizes.outHeight == 0 || sizes.outWidth == 0) {
    if (!scratch.isMeasuring()) fillElements(dx, 0.0F, sizes.batch * sizes.height * length);
    return;
  }
  const int outLength = sizes.outWidth * sizes.channels;
  auto* const rows = scratch.take<Tap>(sizes.outHeight);
  auto* const columns = scratch.take<Tap>(sizes.outWidth);
  const auto sums = scratch.takePerThread<float>(outLength);
  if (scratch.isMeasuring()) return;
  AxisMap::ofResize(sizes.height, sizes.outHeight, alignment, sampling)
      .tabulate(0, sizes.outHeight, 1, rows);
  AxisMap::ofResize(sizes.width, sizes.outWidth, alignment, sampling)
      .tabulate(0, sizes.outWidth, 1, columns);
  const int64_t cycles = int64_t{outLength} * (2 + sizes.outHeight / sizes.height) + length / 4;
  parallelFor(sizes.batch * sizes.height, cycles, [&](int begin, int end) {
    for (int row = begin; row < end; ++row) {
      gradientRow(dy + row / sizes.height * sizes.outHeight * outLength, sizes, rows, columns,
                  row % sizes.height, sums.mine(), dx + row * length);
    }
  });
}

}  // namespace lanes
