// Turns an image into the bytes that a canvas takes.
#pragma once

#include <cstdint>

#include "runtime/status.h"

namespace lanes {

// Takes 1, 3 or 4 channels of int32 in [0, 255] or of float32 in [0, 1], where NaN counts as 0.
// `alpha` is for an image without a fourth. Gives badValue(index) for a value out of range.
Status toRgba(const void* image, bool isInteger, int pixelCount, int channels, int alpha,
              uint32_t* out);

}  // namespace lanes
