#include "kernels/pool/slide.h"

#include <array>

#include "runtime/scratch.h"

namespace lanes {
namespace {

// Small images are walked in groups, which share the work of finding their runs. A group of so many
// elements stays in the first-level cache.
constexpr int kGroupElements = 8192;

// The source positions that one target position reads along an axis.
struct Reach {
  int first;
  int count;
  int firstTap;
  // How many targets, this one and those whole periods after it, have the same taps.
  int repeats;
};

struct Axis {
  WindowAxis window;
  bool backward;

  [[nodiscard]] int sources() const { return backward ? window.output : window.input; }
  [[nodiscard]] int targets() const { return backward ? window.input : window.output; }
  [[nodiscard]] int mostTaps() const {
    return std::min(sources(), backward ? divideUp(window.taps, window.stride) : window.taps);
  }

  // Going `period` targets on moves the reach by `advance` sources.
  [[nodiscard]] int period() const { return backward ? window.stride : 1; }
  [[nodiscard]] int advance() const { return backward ? 1 : window.stride; }

  [[nodiscard]] Reach reach(int target) const {
    constexpr Reach kNothing{.first = 0, .count = 0, .firstTap = 0, .repeats = 1};
    const auto [input, output, taps, stride, dilation, padBefore] = window;
    if (backward) {
      const int padded = target + padBefore;
      const int first = padded < taps ? 0 : (padded - taps) / stride + 1;
      const int last = padded / stride;
      if (padded < 0 || first >= output) return kNothing;
      return {.first = first,
              .count = std::min(output, last + 1) - first,
              .firstTap = 0,
              .repeats = padded + stride >= taps ? std::max(1, output - last) : 1};
    }
    const int origin = window.origin(target);
    const int room = input - 1 - (origin + (taps - 1) * dilation);
    if (origin >= 0 && room >= 0) {
      return {
          .first = origin, .count = taps, .firstTap = 0, .repeats = stepsOver(room + 1, stride)};
    }
    const auto [begin, end] = window.tapsInside(target);
    if (begin == end) return kNothing;
    return {
        .first = origin + begin * dilation, .count = end - begin, .firstTap = begin, .repeats = 1};
  }
};

struct Slide {
  Axis depth;
  Axis height;
  Axis width;
  int channels;
  int batch;
  int groupImages;
  bool reversed;
  RunKernel kernel;
  const void* context;

  // Filter offsets wrap if the window is far larger than any filter; only pooling, which does not
  // use them, allows that.
  [[nodiscard]] int filterOffset(uint32_t d, uint32_t h, uint32_t w) const {
    return static_cast<int>(((d * height.window.taps + h) * width.window.taps + w) * channels);
  }

  [[nodiscard]] int sourceOffset(int d, int h, int w) const {
    return ((d * height.sources() + h) * width.sources() + w) * channels;
  }

  void listTaps(std::array<int, 3> counts, Tap* taps) const {
    const uint32_t filterStep = channels;
    const uint32_t sourceStep = filterStep * width.window.dilation;
    const int step = reversed ? -1 : 1;
    int index = reversed ? counts[0] * counts[1] * counts[2] - 1 : 0;
    for (int d = 0; d < counts[0]; ++d) {
      for (int h = 0; h < counts[1]; ++h) {
        // Unsigned, as the step past a row's last tap may wrap.
        uint32_t source = sourceOffset(d * depth.window.dilation, h * height.window.dilation, 0);
        uint32_t filter = filterOffset(d, h, 0);
        for (int left = counts[2]; left > 0; --left, index += step) {
          taps[index] = {.source = static_cast<int>(source), .filter = static_cast<int>(filter)};
          source += sourceStep;
          filter += filterStep;
        }
      }
    }
  }

  // The tap list of one thread, which stays while successive runs have windows of one size.
  struct TapList {
    Tap* taps;
    std::array<int, 3> counts;
  };

  // Runs the columns from `begin` up to `end` of one row of a group's targets.
  void visitRow(int row, int begin, int end, TapList& list) const {
    const int plane = row / height.targets();
    const int group = plane / depth.targets();
    const int first = group * groupImages;
    const int images = std::min(groupImages, batch - first);
    const int imageRows = depth.targets() * height.targets();
    const int sourceImage = sourceOffset(depth.sources(), 0, 0);
    const int targetRow = row + (first - group) * imageRows;
    const Reach d = depth.reach(plane % depth.targets());
    const Reach h = height.reach(row % height.targets());
    const int period = width.period();
    for (int phase = begin; phase < std::min(end, begin + period); ++phase) {
      for (int column = phase; column < end;) {
        const Reach w = width.reach(column);
        const int pixels = std::min(w.repeats, stepsOver(end - column, period));
        if (d.count != list.counts[0] || h.count != list.counts[1] || w.count != list.counts[2]) {
          list.counts = {d.count, h.count, w.count};
          listTaps(list.counts, list.taps);
        }
        Run run{.taps = list.taps,
                .tapCount = d.count * h.count * w.count,
                .pixels = pixels,
                .channels = channels,
                .source = first * sourceImage + sourceOffset(d.first, h.first, w.first),
                .sourceStep = (pixels > 1 ? width.advance() : 1) * channels,
                .filter = filterOffset(d.firstTap, h.firstTap, w.firstTap),
                .target = (targetRow * width.targets() + column) * channels,
                .targetStep = (pixels > 1 ? period : 1) * channels,
                .image = first * sourceImage};
        for (int left = images; left > 0; --left) {
          kernel(context, run);
          run.source += sourceImage;
          run.image += sourceImage;
          run.target += imageRows * width.targets() * channels;
        }
        column += pixels * period;
      }
    }
  }

  void visit(int pixel, int end, TapList list) const {
    const int columns = width.targets();
    for (int row = pixel / columns, start = row * columns; start < end; ++row, start += columns) {
      visitRow(row, std::max(pixel - start, 0), std::min(end - start, columns), list);
    }
  }
};

}  // namespace

void slide(Scratch& scratch, const Window& window, Walk walk, RunKernel kernel,
           const void* context) {
  const bool backward = walk == Walk::kBackward;
  const int64_t imageElements =
      (int64_t{window.inputPixels()} + window.outputPixels()) * window.inChannels;
  const int groupImages =
      static_cast<int>(std::clamp<int64_t>(kGroupElements / imageElements, 1, window.batch));
  const Slide plan{.depth = {.window = window.depth, .backward = backward},
                   .height = {.window = window.height, .backward = backward},
                   .width = {.window = window.width, .backward = backward},
                   .channels = window.inChannels,
                   .batch = window.batch,
                   .groupImages = groupImages,
                   .reversed = walk == Walk::kForwardReversed,
                   .kernel = kernel,
                   .context = context};
  const int64_t mostTaps =
      int64_t{plan.depth.mostTaps()} * plan.height.mostTaps() * plan.width.mostTaps();
  const auto taps = scratch.takePerThread<Tap>(mostTaps);
  if (scratch.isMeasuring()) return;
  const int groups = divideUp(window.batch, groupImages);
  const int pixels = groups * (backward ? window.inputPixels() : window.outputPixels());
  parallelFor(
      pixels, groupImages * (mostTaps + 2) * (divideUp(window.inChannels, 4) + 1),
      [&](int begin, int end) { plan.visit(begin, end, {.taps = taps.mine(), .counts = {}}); });
}

}  // namespace lanes
