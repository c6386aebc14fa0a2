// Rows of pixels whose channels lie side by side: what resampling and warping share.
#pragma once

#include <cmath>
#include <cstdint>

#include "simd/bulk.h"
#include "simd/vector.h"

namespace lanes {

// A batch of NHWC images, and the size of what is made from each.
struct ImageSizes {
  int batch;
  int height;
  int width;
  int channels;
  int outHeight;
  int outWidth;
};

// JavaScript's Math.round.
LANES_INLINE double roundHalfUp(double value) {
  const double below = std::floor(value);
  return below + static_cast<double>(value - below >= 0.5);
}

LANES_INLINE F32x4 loadFloats(const float* from) { return load(from); }
LANES_INLINE F32x4 loadFloats(const int32_t* from) {
  return __builtin_convertvector(load(from), F32x4);
}

LANES_INLINE F32x4 interpolate(F32x4 from, F32x4 to, F32x4 weight) {
  return multiplyAdd(to - from, weight, from);
}

// Writes `count` pixels. `pixelAt(x)` returns a function from a channel to the vector that starts
// at that channel. A pixel narrower than a vector spills into the next, which then overwrites it.
template <class PixelAt>
LANES_INLINE void writePixels(float* out, int count, int channels, PixelAt pixelAt) {
  if (channels <= kLanes) {
    const int whole = count - (kLanes - 1) / channels;
    int x = 0;
    for (; x < whole; ++x, out += channels) store(out, pixelAt(x)(0));
    for (; x < count; ++x, out += channels) storePartial(out, pixelAt(x)(0), channels);
    return;
  }
  const int last = channels - kLanes;
  for (int x = 0; x < count; ++x, out += channels) {
    const auto vectorAt = pixelAt(x);
    for (int channel = 0; channel < last; channel += kLanes) store(out + channel, vectorAt(channel));
    store(out + last, vectorAt(last));
  }
}

// Copies `count` pixels of `bytes` each, pixel x from `sourceOf(x)`.
template <class SourceOf>
LANES_INLINE void copyPixels(uint8_t* out, int count, int bytes, SourceOf sourceOf) {
  constexpr int kVectorBytes = sizeof(U8x16);
  int x = 0;
  if (bytes == 4) {
    for (; x < count; ++x, out += 4) __builtin_memcpy(out, sourceOf(x), 4);
  } else if (bytes <= kVectorBytes) {
    const int whole = count - (kVectorBytes - 1) / bytes;
    for (; x < whole; ++x, out += bytes) store(out, load(sourceOf(x)));
  }
  for (; x < count; ++x, out += bytes) copyElements(out, sourceOf(x), bytes);
}

}  // namespace lanes
