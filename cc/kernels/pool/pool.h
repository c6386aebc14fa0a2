// Pooling and morphological dilation, with their gradients. Taps in the padding do not count, and
// a maximum passes over NaN. Tensors are float32, or int32 where `isFloat` is false.
#pragma once

#include "layout/window.h"
#include "runtime/status.h"

namespace lanes {

// The largest x + filter of each window; `filter` is [taps][channels], or null for pooling.
Status windowMax(const void* x, const void* filter, bool isFloat, const Window& window, void* out);

// A window that holds no input gives `ifEmpty`.
Status windowMean(const float* x, const Window& window, float ifEmpty, float* out);

// Divides by the whole window's size, padding included, as tfjs-core's specs demand.
Status windowMeanGradient(const float* dy, const Window& window, float* dx);

// js/kernels/pool/maximum.ts numbers these.
enum class Position : uint8_t { kInImage, kInBatch, kInFilter };

// Where the largest x + filter of each window lies, as an element's index, or -1 if there is no
// number in the window. A filter must be float32.
Status windowArgMax(const void* x, const void* filter, bool isFloat, const Window& window,
                    Position position, bool lastWins, int32_t* out);

// Adds each element of dy to the element of dx that `positions` names (kInImage).
Status routeToInput(const float* dy, const int32_t* positions, const Window& window, float* dx);

// The same for a filter's gradient (kInFilter).
Status routeToFilter(const float* dy, const int32_t* positions, const Window& window,
                     float* dFilter);

}  // namespace lanes
