// Normalisations along the last axis of x[rows][length].
#pragma once

#include "runtime/status.h"

namespace lanes {

// A row that holds NaN or +infinity, or nothing but -infinity, gives NaN throughout.
Status softmax(const float* x, int rows, int length, float* out);

// js/kernels/reduce/normalize.ts writes these fields in this order.
struct LocalResponse {
  int rows;
  int length;
  // Below `length`.
  int radius;
  float bias;
  float alpha;
  float beta;
};

// x * (bias + alpha * the sum of the squares within `radius`) ^ -beta.
Status localResponse(const float* x, const LocalResponse& settings, float* out);
Status localResponseGradient(const float* x, const float* y, const float* dy,
                             const LocalResponse& settings, float* dx);

}  // namespace lanes
