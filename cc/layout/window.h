// The geometry of a window that slides over channels-last data: convolution, pooling, dilation.
#pragma once

#include <algorithm>

#include "layout/shape.h"

namespace lanes {

// divideUp for a stride or a dilation. Most are 1, and a division can take 30 cycles.
constexpr int stepsOver(int distance, int step) {
  return step > 1 ? divideUp(distance, step) : distance;
}

// The taps [begin, end) of a window.
struct TapRange {
  int begin;
  int end;
};

struct WindowAxis {
  int input;
  int output;
  int taps;
  int stride;
  int dilation;
  int padBefore;

  // The input position under tap 0; it may lie in the padding.
  [[nodiscard]] int origin(int outputIndex) const { return outputIndex * stride - padBefore; }

  // The taps that fall on the input. There may be none.
  [[nodiscard]] TapRange tapsInside(int outputIndex) const {
    const int first = origin(outputIndex);
    const int begin = first < 0 ? std::min(taps, stepsOver(-first, dilation)) : 0;
    const int end = first < input ? std::min(taps, stepsOver(input - first, dilation)) : 0;
    return {.begin = begin, .end = std::max(begin, end)};
  }
};

// A two-dimensional window has a depth axis of one input, one output and one tap.
struct Window {
  int batch;
  int inChannels;
  int outChannels;
  WindowAxis depth;
  WindowAxis height;
  WindowAxis width;

  [[nodiscard]] int taps() const { return depth.taps * height.taps * width.taps; }
  [[nodiscard]] int inputPixels() const { return depth.input * height.input * width.input; }
  [[nodiscard]] int outputPixels() const { return depth.output * height.output * width.output; }
};

}  // namespace lanes
