// A strip of adjacent output pixels is computed one vector of channels at a time. With a row of
// taps in registers, each input is loaded once for all the outputs that it reaches, which leaves
// the multiply-adds as the limit rather than the loads. Taps in the padding are skipped.
#include "kernels/conv/depthwise.h"

namespace lanes {
namespace {

// With five taps and an input, this many sums fill the registers.
constexpr int kStripPixels = 8;

struct Strip {
  // The first input row under the window, and the row of taps on it.
  const float* input;
  const float* filter;
  int rows;
  int rowStride;
  // The input column under the first pixel's first tap.
  int origin;
  int pixels;
  int outOffset;
};

// Adds the input columns from `Column` on, as addTapRow describes.
template <int Column, int Taps, int Stride, int Skippable>
LANES_INLINE void addColumns(F32x4 (&sums)[kStripPixels][1], const F32x4 (&weights)[Taps],
                             const float* input, int step, int begin, int end) {
  if constexpr (Column < (kStripPixels - 1) * Stride + Taps) {
    if (Column >= end) return;
    if (Column >= Skippable || Column >= begin) {
      const F32x4 value = load(input);
      input += step;
      LANES_UNROLL
      for (int tap = 0; tap < Taps; ++tap) {
        const int pixel = (Column - tap) / Stride;
        if (Column >= tap && (Column - tap) % Stride == 0 && pixel < kStripPixels) {
          sums[pixel][0] = multiplyAdd(value, weights[tap], sums[pixel][0]);
        }
      }
    }
    addColumns<Column + 1, Taps, Stride, Skippable>(sums, weights, input, step, begin, end);
  }
}

// Adds one row of `Taps` taps, with the input columns [begin, end) of those that the strip spans.
// `input` is column `begin`. Only the first `Skippable` columns can lie before it.
template <int Taps, int Stride, int Skippable>
LANES_INLINE void addTapRow(F32x4 (&sums)[kStripPixels][1], const float* input, int step,
                            const float* filter, int channels, int begin, int end) {
  F32x4 weights[Taps];
  LANES_UNROLL
  for (int tap = 0; tap < Taps; ++tap, filter += channels) weights[tap] = load(filter);
  addColumns<0, Taps, Stride, Skippable>(sums, weights, input, step, begin, end);
}

// Calls addRow(sums, input row, tap row) for each row of taps and each vector of channels.
template <class AddRow>
LANES_INLINE void forEachChannelVector(const Strip& strip, const Window& window,
                                       const Epilogue& epilogue, float* out, AddRow addRow) {
  const int channels = window.inChannels;
  const int filterStride = window.width.taps * channels;
  std::array<int, kStripPixels> offsets;
  LANES_UNROLL
  for (int pixel = 0; pixel < kStripPixels; ++pixel) {
    offsets[pixel] = strip.outOffset + std::min(pixel, strip.pixels - 1) * channels;
  }
  for (int channel = 0; channel < channels; channel += kLanes) {
    F32x4 sums[kStripPixels][1];
    LANES_UNROLL
    for (auto& sum : sums) sum[0] = load(epilogue.bias + channel);
    const float* input = strip.input + channel;
    const float* filter = strip.filter + channel;
    for (int row = strip.rows; row > 0; --row, input += strip.rowStride, filter += filterStride) {
      addRow(sums, input, filter);
    }
    epilogue.finish(sums, channel, channels - channel, out,
                    [&](int pixel) { return offsets[pixel] + channel; });
  }
}

// For undilated taps and less padding than taps.
template <int Taps, int Stride>
void convolveStrip(const Strip& strip, const Window& window, const Epilogue& epilogue, float* out) {
  const int channels = window.inChannels;
  const int begin = std::max(0, -strip.origin);
  const int end = std::min((strip.pixels - 1) * Stride + Taps, window.width.input - strip.origin);
  const int first = std::clamp(strip.origin, 0, window.width.input) * channels;
  forEachChannelVector(strip, window, epilogue, out,
                       [&](auto& sums, const float* input, const float* filter)
                           __attribute__((always_inline)) {
                             addTapRow<Taps, Stride, Taps - 1>(sums, input + first, channels,
                                                               filter, channels, begin, end);
                           });
}

// For any window: each tap is a row of one tap over the pixels' own columns.
void convolveAnyStrip(const Strip& strip, const Window& window, const Epilogue& epilogue,
                      float* out) {
  const int channels = window.inChannels;
  const WindowAxis width = window.width;
  const int step = std::min(width.stride, width.input) * channels;
  const int span = (strip.pixels - 1) * width.stride;
  forEachChannelVector(
      strip, window, epilogue, out,
      [&](auto& sums, const float* input, const float* filter) __attribute__((always_inline)) {
        for (int tap = 0; tap < width.taps; ++tap) {
          const int x = strip.origin + tap * width.dilation;
          if (x >= width.input || x + span < 0) continue;
          const int begin = x < 0 ? divideUp(-x, width.stride) : 0;
          const int end =
              x + span < width.input ? strip.pixels : divideUp(width.input - x, width.stride);
          if (begin >= end) continue;
          addTapRow<1, 1, kStripPixels>(sums, input + (x + begin * width.stride) * channels, step,
                                        filter + tap * channels, channels, begin, end);
        }
      });
}

using StripFunction = void (*)(const Strip&, const Window&, const Epilogue&, float*);

StripFunction stripFunctionFor(const WindowAxis& width) {
  if (width.dilation == 1 && width.padBefore < width.taps && width.stride <= 2) {
    if (width.taps == 3) return width.stride == 1 ? convolveStrip<3, 1> : convolveStrip<3, 2>;
    if (width.taps == 5) return width.stride == 1 ? convolveStrip<5, 1> : convolveStrip<5, 2>;
  }
  return convolveAnyStrip;
}

}  // namespace

void slideDepthwise(const float* x, const float* filter, const Window& window,
                    const Epilogue& epilogue, float* out) {
  const int channels = window.inChannels;
  const WindowAxis& height = window.height;
  const WindowAxis& width = window.width;
  const StripFunction convolve = stripFunctionFor(width);
  const int strips = divideUp(width.output, kStripPixels);
  const int stripPixels = divideUp(width.output, strips);
  const int inputRow = width.input * channels;
  const int64_t cycles =
      int64_t{stripPixels} * divideUp(channels, kLanes) * (window.taps() + 6) / 2;
  parallelFor(window.batch * height.output * strips, cycles, [&](int begin, int end) {
    for (int item = begin; item < end;) {
      const int row = item / strips;
      const int y = row % height.output;
      const auto [firstTap, endTap] = height.tapsInside(y);
      const int inputY = firstTap < endTap ? height.origin(y) + firstTap * height.dilation : 0;
      Strip strip{.input = x + (row / height.output * height.input + inputY) * inputRow,
                  .filter = filter + firstTap * width.taps * channels,
                  .rows = endTap - firstTap,
                  .rowStride = std::min(height.dilation, height.input) * inputRow,
                  .origin = 0,
                  .pixels = 0,
                  .outOffset = 0};
      for (int pixel = item % strips * stripPixels; pixel < width.output && item < end;
           pixel += stripPixels, ++item) {
        strip.origin = width.origin(pixel);
        strip.pixels = std::min(stripPixels, width.output - pixel);
        strip.outOffset = (row * width.output + pixel) * channels;
        convolve(strip, window, epilogue, out);
      }
    }
  });
}

Status depthwise(const float* x, const float* filter, const Window& window,
                 const EpilogueSpec& spec, float* out) {
  const PreparedEpilogue epilogue(spec, window.inChannels);
  if (!epilogue) return Status::kOutOfMemory;
  slideDepthwise(x, filter, window, *epilogue, out);
  return Status::kOk;
}

}  // namespace lanes
