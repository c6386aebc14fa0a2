// Weights stay bytes in the heap. A task widens one panel at a time into its cache, and runs a
// block of rows over it, so the tile does nothing but multiply and add.
#include <algorithm>

#include "kernels/integer/integer.h"

namespace lanes::integer {
namespace {

// Ten sums, two vectors of weights and two in flight fill the registers of x86.
constexpr int kTileRows = 5;
constexpr int kDepthStep = 8;
// Over this many rows, widening a panel is 1% of the work on it.
constexpr int kMaxBlockRows = 120;
// Deep rows come in smaller blocks, which stay in the second cache.
constexpr int kMinBlockRows = 50;
constexpr int kBlockElements = 64 * 1024;
constexpr int kMultiplyAddsPerCycle = 10;

struct Block {
  const int16_t* rows;
  int rowStride;
  const int16_t* panel;
  int depth;
  const ChannelGroup* group;
  Clamp clamp;
  bool givesFloats;
  // Of this panel, and of all.
  int columns;
  int outStride;
  void* out;
};

// The rarer ends of a tile: floats, a last panel that is not full, or a single row.
[[gnu::noinline]] void finishRows(const Block& block, std::span<const Wide<I32x4>> rows, int at) {
  for (const Wide<I32x4>& sums : rows) {
    const Wide<F32x4> values = block.group->scaled(sums);
    if (block.givesFloats) {
      storeFloats(static_cast<float*>(block.out) + at, values, block.columns);
    } else {
      storeShorts(static_cast<int16_t*>(block.out) + at, block.clamp(roundAndNarrow(values)),
                  block.columns);
    }
    at += block.outStride;
  }
}

// The rows [row, end), of which there is a multiple of `Rows`. The first is at `at` in the output.
template <int Rows>
void multiplyRows(const Block& block, int row, int end, int at) {
  const int16_t* first = block.rows + row * block.rowStride;
  for (int tiles = (end - row) / Rows; tiles > 0; --tiles, at += Rows * block.outStride) {
    Wide<I32x4> sums[Rows];
    const int16_t* left[Rows];
    LANES_UNROLL
    for (int r = 0; r < Rows; ++r, first += block.rowStride) {
      sums[r] = block.group->bias;
      left[r] = first;
    }
    const int16_t* panel = block.panel;
    const int16_t* const panelEnd = panel + block.depth * kShortLanes;
    do {
      LANES_UNROLL
      for (int k = 0; k < kDepthStep; k += 2) {
        const I16x8 low = load(panel + k * kShortLanes);
        const I16x8 high = load(panel + (k + 1) * kShortLanes);
        LANES_UNROLL
        for (int r = 0; r < Rows; ++r) {
          const I16x8 pair = splatPair(left[r] + k);
          sums[r].low += dotPairs(pair, low);
          settle(sums[r].low);
          sums[r].high += dotPairs(pair, high);
          settle(sums[r].high);
        }
      }
      LANES_UNROLL
      for (const int16_t*& each : left) each += kDepthStep;
      panel += kDepthStep * kShortLanes;
    } while (panel != panelEnd);

    if (Rows == 1 || block.givesFloats || block.columns < kShortLanes) {
      // A copy, which leaves the sums in registers.
      Wide<I32x4> spilled[Rows];
      LANES_UNROLL
      for (int r = 0; r < Rows; ++r) spilled[r] = sums[r];
      finishRows(block, spilled, at);
      continue;
    }
    const ChannelGroup group = *block.group;
    const int stride = block.outStride;
    I16x8 steps[Rows];
    LANES_UNROLL
    for (int r = 0; r < Rows; ++r) steps[r] = roundAndNarrow(group.scaled(sums[r]));
    const Clamp clamp = block.clamp;
    int16_t* to = static_cast<int16_t*>(block.out) + at;
    LANES_UNROLL
    for (int r = 0; r < Rows; ++r, to += stride) store(to, clamp(steps[r]));
  }
}

void widenPanel(const int8_t* from, int depth, int zeroPoint, int16_t* to) {
  const I16x8 zero = splatShort(zeroPoint);
  for (; depth > 0; depth -= kDepthStep) {
    LANES_UNROLL
    for (int k = 0; k < kDepthStep; ++k) {
      store(to + k * kShortLanes, loadWidened(from + k * kShortLanes) - zero);
    }
    from += kDepthStep * kShortLanes;
    to += kDepthStep * kShortLanes;
  }
}

// Copies `length` elements, and up to 7 more, for each of `pixels`. Without `from`, zeros.
LANES_INLINE void copyRuns(const int16_t* from, int fromStep, int length, int pixels, int16_t* to,
                           int toStep) {
  static constexpr I16x8 kZeros{};
  for (int i = 0; i < length; i += kShortLanes) {
    const int16_t* next = from ? from + i : reinterpret_cast<const int16_t*>(&kZeros);
    int16_t* place = to + i;
    for (int left = pixels; left > 0; --left, next += from ? fromStep : 0, place += toStep) {
      store(place, load(next));
    }
  }
}

// Copies the windows of `count` output pixels to rows `stride` apart, with room for 7 more
// elements.
void gatherPatches(const int16_t* x, const Window& window, int first, int count, int stride,
                   int16_t* patches) {
  const WindowAxis down = window.height;
  const WindowAxis across = window.width;
  const int channels = window.inChannels;
  for (int pixels = 0; count > 0; count -= pixels, first += pixels, patches += pixels * stride) {
    const int row = first / across.output;
    const int16_t* image = x + row / down.output * window.inputPixels() * channels;
    const int left = across.origin(first % across.output);
    pixels = std::min(count, pixelsAlike(across, first % across.output));
    const int step = pixels > 1 ? across.stride * channels : 0;
    const bool isWhole = across.dilation == 1 && left >= 0 && left + across.taps <= across.input;
    const int runs = isWhole ? 1 : across.taps;
    const int length = isWhole ? across.taps * channels : channels;
    int16_t* to = patches;
    for (int tap = 0, y = down.origin(row % down.output); tap < down.taps;
         ++tap, y += down.dilation) {
      for (int run = 0, at = left; run < runs; ++run, at += across.dilation, to += length) {
        const bool isInside = y >= 0 && y < down.input && at >= 0 && at < across.input;
        copyRuns(isInside ? image + (y * across.input + at) * channels : nullptr, step, length,
                 pixels, to, stride);
      }
    }
  }
}

bool isIdentity(const WindowAxis& axis) {
  return axis.taps == 1 && axis.stride == 1 && axis.padBefore == 0 && axis.input == axis.output;
}

}  // namespace

void convolveSteps(Scratch& scratch, const int16_t* x, const int8_t* panels,
                   const ChannelGroup* groups, const Window& window, int zeroPoint,
                   const StepRange& range, bool givesFloats, void* out) {
  const int rows = window.batch * window.outputPixels();
  const int columns = window.outChannels;
  const int depth = roundUp(window.taps() * window.inChannels, kDepthStep);
  const bool isPointwise = isIdentity(window.height) && isIdentity(window.width);
  const int maxRows = std::clamp(kBlockElements / depth, kMinBlockRows, kMaxBlockRows);
  const int blockRows = roundUp(evenPart(rows, maxRows), kTileRows);
  const int patchStride = depth + kShortLanes;
  const auto widened = scratch.takePerThread<int16_t>(int64_t{depth} * kShortLanes);
  const auto patches =
      scratch.takePerThread<int16_t>(isPointwise ? 0 : int64_t{blockRows} * patchStride);
  if (scratch.isMeasuring()) return;

  // Tasks are few enough to repay gathering their patches, and many enough for all threads.
  constexpr int kMinTasks = 16;
  const int rowBlocks = divideUp(rows, blockRows);
  const int panelCount = divideUp(columns, kShortLanes);
  const int taskPanels =
      std::max(isPointwise ? 2 : 8, divideUp(panelCount, divideUp(kMinTasks, rowBlocks)));
  const int columnBlocks = divideUp(panelCount, taskPanels);
  const int64_t cycles = int64_t{std::min(rows, blockRows) + 1} * (depth + kDepthStep) *
                         std::min(taskPanels, panelCount) * kShortLanes / kMultiplyAddsPerCycle;
  // Through pointers, so that each keeps the registers to itself.
  static constinit auto* volatile multiplyTiles = multiplyRows<kTileRows>;
  static constinit auto* volatile multiplyRest = multiplyRows<1>;
  parallelFor(rowBlocks * columnBlocks, cycles, [&](int begin, int end) {
    for (int task = begin; task < end; ++task) {
      const int first = task / columnBlocks * blockRows;
      const int count = std::min(blockRows, rows - first);
      const int tiled = count / kTileRows * kTileRows;
      if (!isPointwise) gatherPatches(x, window, first, count, patchStride, patches.mine());
      Block block{.rows = isPointwise ? x + first * window.inChannels : patches.mine(),
                  .rowStride = isPointwise ? window.inChannels : patchStride,
                  .panel = widened.mine(),
                  .depth = depth,
                  .group = nullptr,
                  .clamp = Clamp::to(range),
                  .givesFloats = givesFloats,
                  .columns = 0,
                  .outStride = columns,
                  .out = out};
      const int firstPanel = task % columnBlocks * taskPanels;
      for (int panel = firstPanel; panel < std::min(panelCount, firstPanel + taskPanels); ++panel) {
        const int column = panel * kShortLanes;
        widenPanel(panels + column * depth, depth, zeroPoint, widened.mine());
        block.group = groups + panel;
        block.columns = columns - column;
        const int at = first * columns + column;
        multiplyTiles(block, 0, tiled, at);
        if (tiled < count) multiplyRest(block, tiled, count, at + tiled * columns);
      }
    }
  });
}

}  // namespace lanes::integer
