// Where the pixels along one axis of a resized or cropped image come from. A coordinate is a
// float64 ratio that is divided last. So it is whole, half way or inside the image wherever exact
// arithmetic says so, which a sum of rounded steps is not.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/image/pixels.h"

namespace lanes {

enum class Sampling : uint8_t { kBilinear, kNearest, kFloor };

enum class Alignment : uint8_t { kOrigins, kCorners, kPixelCenters };

// The input pixels on either side of a coordinate, and the share of `high`. They are one pixel if
// the coordinate is whole, so that a NaN beside it does not spread. It is padded to be stored as a
// vector.
struct alignas(16) Tap {
  int low;
  int high;
  float weight;
};

struct AxisMap {
  // Pixel i is at (first * (span - i) + last * i + offset) * scale / span.
  double first = 0;
  double last = 0;
  double offset = 0;
  int scale = 1;
  int span = 1;
  int inputLength;
  Sampling sampling;

  static AxisMap ofResize(int length, int outLength, Alignment alignment, Sampling sampling) {
    const int trim = static_cast<int>(alignment == Alignment::kCorners && outLength > 1);
    const double shift = alignment == Alignment::kPixelCenters ? 0.5 : 0;
    const int span = outLength - trim;
    return {.last = static_cast<double>(length - trim),
            .offset = shift * (length - (sampling == Sampling::kBilinear ? span : 0)),
            .span = span,
            .inputLength = length,
            .sampling = sampling};
  }

  // `from` and `to` are fractions of the axis.
  static AxisMap ofCrop(int length, int outLength, double from, double to, Sampling sampling) {
    const double middle = 0.5 * (from + to);
    return {.first = outLength > 1 ? from : middle,
            .last = outLength > 1 ? to : middle,
            .scale = length - 1,
            .span = std::max(outLength - 1, 1),
            .inputLength = length,
            .sampling = sampling};
  }

  [[nodiscard]] double step() const { return (last - first) * scale / span; }

  // Of a double, or of a vector of them.
  template <class Index>
  [[nodiscard]] Index coordinate(Index index) const {
    const double length = span;
    return (first * (length - index) + last * index + offset) * static_cast<double>(scale) / length;
  }

  // False for a NaN coordinate too.
  [[nodiscard]] bool isInside(int index) const {
    const double at = coordinate<double>(index);
    return at >= 0 && at <= inputLength - 1;
  }

  // Fills taps[begin] to taps[end - 1], with pixels that lie `stride` apart. They are within the
  // input, whatever the coordinate.
  void tabulate(int begin, int end, int stride, Tap* taps) const;
};

}  // namespace lanes
