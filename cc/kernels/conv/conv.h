// Convolutions of channels-last data in two or three dimensions, and their gradients. A filter is
// [taps..., inChannels, outChannels]. The window is always the forward convolution's.
#pragma once

#include "gemm/epilogue.h"
#include "layout/window.h"
#include "runtime/status.h"

namespace lanes {

// `packedFilter` is the filter as a packed matrix of (taps x inChannels) x outChannels.
Status convolve(const float* x, float* packedFilter, const Window& window, const EpilogueSpec& spec,
                float* out);

// Takes taps x outChannels x packedWidth(inChannels) floats.
void packTransposedFilter(const float* filter, const Window& window, float* packed);
// The gradient of the input, for an undilated window.
Status convolveTransposed(const float* dy, float* packedFilter, const Window& window,
                          const EpilogueSpec& spec, float* dx);

Status convolveFilterGradient(const float* x, const float* dy, const Window& window, float* out);

}  // namespace lanes
