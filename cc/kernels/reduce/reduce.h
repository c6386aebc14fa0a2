// Reductions of the middle axis of x[outer][length][inner] into out[outer][inner].
#pragma once

#include <cstdint>

#include "runtime/status.h"

namespace lanes {

// A tensor seen around one axis. js/kernels/reduce/axes.ts writes these fields in this order.
struct AxisSplit {
  int outer;
  int length;
  int inner;
};

// js/kernels/reduce/reduce.ts numbers these. The product of floats is in scan.h.
enum class Reduction : uint8_t {
  kSumFloat,
  kSumInt,
  kProductInt,
  kMaxFloat,
  kMaxInt,
  kAny,
  kMinFloat,
  kMinInt,
  kAll,
};

// Sums are taken in blocks, so their error grows with the logarithm of the length. Integers wrap,
// NaN propagates, and an empty axis gives the identity.
Status reduce(Reduction reduction, const void* x, const AxisSplit& split, void* out);

// The sum, divided by `divisor`.
Status mean(const float* x, const AxisSplit& split, double divisor, float* out);

// The first index of the largest or smallest value, ignoring NaN; 0 if all are NaN.
// The axis must not be empty.
Status argExtreme(const void* x, bool isFloat, bool smallest, const AxisSplit& split, int32_t* out);

}  // namespace lanes
