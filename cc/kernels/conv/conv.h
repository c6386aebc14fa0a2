// Convolutions of channels-last data in two or three dimensions, and their gradients. A filter is
// [taps..., inChannels, outChannels]. The window is always the forward convolution's. The
// output's pixels lie `pixelStride` floats apart, and so do the residual's.
#pragma once

#include "gemm/epilogue.h"
#include "layout/window.h"

namespace lanes {

// With `isPacked`, the filter is a packed matrix of (taps x inChannels) x outChannels.
void convolve(Scratch& scratch, const float* x, const float* filter, bool isPacked,
              const Window& window, const EpilogueSpec& spec, int pixelStride, float* out);
// The same, for a kernel that has prepared the epilogue.
void convolvePrepared(Scratch& scratch, const float* x, const float* filter, bool isPacked,
                      const Window& window, const Epilogue& epilogue, int pixelStride, float* out);

// It holds its window, and then a packed matrix for each phase of the stride.
double transposedFilterBytes(int taps, int inChannels, int outChannels);
void packTransposedFilter(const float* filter, const Window& window, float* packed);
// See runtime/unpacking.h. No axis of the input may be shorter than its stride, or taps are
// missing.
const void* unpackTransposedFilter(const float* packed, int first, int count);
// The gradient of the input, for an undilated window.
void convolveTransposed(Scratch& scratch, const float* dy, const float* filter, bool isPacked,
                        const Window& window, const EpilogueSpec& spec, int pixelStride, float* dx);

void convolveFilterGradient(Scratch& scratch, const float* x, const float* dy, Window window,
                            float* out);

}  // namespace lanes
