#include "kernels/pool/slide.h"

#include <array>

#include "runtime/memory.h"

namespace lanes {
namespace {

// The source positions that one target position reads along an axis.
struct Reach {
  int first;
  int count;
  int firstTap;
};

struct Axis {
  WindowAxis window;
  bool backward;

  [[nodiscard]] int sources() const { return backward ? window.output : window.input; }
  [[nodiscard]] int targets() const { return backward ? window.input : window.output; }
  [[nodiscard]] int mostTaps() const {
    return std::min(sources(), backward ? divideUp(window.taps, window.stride) : window.taps);
  }

  [[nodiscard]] Reach reach(int target) const {
    if (backward) {
      const int padded = target + window.padBefore;
      const int first = padded < window.taps ? 0 : (padded - window.taps) / window.stride + 1;
      const int end = padded < 0 ? 0 : std::min(window.output, padded / window.stride + 1);
      return {.first = std::min(first, end), .count = std::max(end - first, 0), .firstTap = 0};
    }
    const auto [begin, end] = window.tapsInside(target);
    if (begin == end) return {};
    return {.first = window.origin(target) + begin * window.dilation,
            .count = end - begin,
            .firstTap = begin};
  }

  // The end of the targets whose windows do not pass the end of the source; 0 when going backward.
  [[nodiscard]] int wholeEnd() const {
    const int room = window.input - 1 - (window.taps - 1) * window.dilation + window.padBefore;
    return backward || room < 0 ? 0 : room / window.stride + 1;
  }
};

struct Slide {
  Axis depth;
  Axis height;
  Axis width;
  int channels;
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

  void listTaps(const std::array<int, 3>& counts, Tap* taps) const {
    const int step = reversed ? -1 : 1;
    int index = reversed ? counts[0] * counts[1] * counts[2] - 1 : 0;
    for (int d = 0; d < counts[0]; ++d) {
      for (int h = 0; h < counts[1]; ++h) {
        for (int w = 0; w < counts[2]; ++w, index += step) {
          taps[index] = {.source = sourceOffset(d * depth.window.dilation, h * height.window.dilation,
                                                w * width.window.dilation),
                         .filter = filterOffset(d, h, w)};
        }
      }
    }
  }

  // Runs the target pixels from `pixel` up to `end`.
  void visit(int pixel, int end, Tap* taps) const {
    const int wholeEnd = width.wholeEnd();
    std::array<int, 3> listed{};
    while (pixel < end) {
      const int row = pixel / width.targets();
      const int plane = row / height.targets();
      const int image = plane / depth.targets() * sourceOffset(depth.sources(), 0, 0);
      const Reach d = depth.reach(plane % depth.targets());
      const Reach h = height.reach(row % height.targets());
      int column = pixel % width.targets();
      const int stop = column + std::min(end - pixel, width.targets() - column);
      while (column < stop) {
        const Reach w = width.reach(column);
        const bool whole = column < wholeEnd && w.count == width.window.taps;
        const int pixels = whole ? std::min(stop, wholeEnd) - column : 1;
        if (d.count != listed[0] || h.count != listed[1] || w.count != listed[2]) {
          listed = {d.count, h.count, w.count};
          listTaps(listed, taps);
        }
        kernel(context, {.taps = taps,
                         .tapCount = d.count * h.count * w.count,
                         .pixels = pixels,
                         .channels = channels,
                         .source = image + sourceOffset(d.first, h.first, w.first),
                         .sourceStep = pixels > 1 ? width.window.stride * channels : 0,
                         .filter = filterOffset(d.firstTap, h.firstTap, w.firstTap),
                         .target = pixel * channels,
                         .image = image});
        column += pixels;
        pixel += pixels;
      }
    }
  }
};

}  // namespace

Status slide(const Window& window, Walk walk, RunKernel kernel, const void* context) {
  const bool backward = walk == Walk::kBackward;
  const Slide plan{.depth = {.window = window.depth, .backward = backward},
                   .height = {.window = window.height, .backward = backward},
                   .width = {.window = window.width, .backward = backward},
                   .channels = window.inChannels,
                   .reversed = walk == Walk::kForwardReversed,
                   .kernel = kernel,
                   .context = context};
  const int64_t mostTaps =
      int64_t{plan.depth.mostTaps()} * plan.height.mostTaps() * plan.width.mostTaps();
  const ThreadScratch<Tap> taps(mostTaps);
  if (!taps) return Status::kOutOfMemory;
  const int pixels = window.batch * (backward ? window.inputPixels() : window.outputPixels());
  parallelFor(pixels, (mostTaps + 2) * (divideUp(window.inChannels, 4) + 1),
              [&](int begin, int end) { plan.visit(begin, end, taps.mine()); });
  return Status::kOk;
}

}  // namespace lanes
