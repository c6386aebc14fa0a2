// A depthwise convolution with the pointwise ones before and after it, as mobile networks stack
// them. It runs in bands of rows, so that the wide tensors between them never leave the cache.
#pragma once

#include "gemm/epilogue.h"
#include "layout/window.h"

namespace lanes {

// Either side may be absent, with null weights.
struct PointwiseStage {
  // By packWeights.
  const float* packedWeights;
  // On the side away from the depthwise convolution.
  int channels;
  EpilogueSpec epilogue;
};

// Only the last stage can have a residual. `pixelStride` is of the output of `after`.
void convolveBottleneck(Scratch& scratch, const float* x, const float* filter,
                        const PointwiseStage& before, const Window& window,
                        const EpilogueSpec& spec, const PointwiseStage& after, int pixelStride,
                        float* out);

}  // namespace lanes
