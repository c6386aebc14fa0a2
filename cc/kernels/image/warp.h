// Sampling an image along lines that are not parallel to its axes. `fill` is one pixel, which
// stands for everything outside the image and for a NaN coordinate.
#pragma once

#include <cstdint>

#include "kernels/image/taps.h"
#include "runtime/status.h"

namespace lanes {

// The order of `FILL_MODES` in js/kernels/image/warp.ts.
enum class FillMode : uint8_t { kConstant, kReflect, kWrap, kNearest };

// Applies projective transforms of 8 numbers: one for each image, or the first for all.
Status transformImages(const float* images, const ImageSizes& sizes, const float* transforms,
                       bool oneForAll, Sampling sampling, FillMode mode, const float* fill,
                       float* out);

// Takes the nearest pixel. Channels are `elementBytes` wide, and the centre is in pixels.
Status rotateImages(const void* images, const ImageSizes& sizes, int elementBytes, double sine,
                    double cosine, double centerX, double centerY, const void* fill, void* out);

}  // namespace lanes
