// A depthwise convolution with the pointwise ones before and after it, as mobile networks stack
// them. It runs in bands of rows, so that the wide tensors between them never leave the cache.
#pragma once

#include "gemm/epilogue.h"
#include "layout/window.h"
#include "runtime/status.h"

namespace lanes {

// Either side may be absent, with null weights. Only the last stage can have a residual.
struct PointwiseStage {
  float* packedWeights;
  // On the side away from the depthwise convolution.
  int channels;
  const EpilogueSpec* epilogue;
};

Status convolveBlock(const float* x, const PointwiseStage& before, const float* filter,
                     const Window& window, const EpilogueSpec& spec, const PointwiseStage& after,
                     float* out);

}  // namespace lanes
