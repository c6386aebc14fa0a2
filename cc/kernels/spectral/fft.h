// Discrete Fourier transforms of `rows` rows of `length` points, in O(n log n) for every length.
// The inverse divides by the length. A row's result depends on no other row.
#pragma once

#include "kernels/spectral/complex.h"
#include "runtime/status.h"

namespace lanes {

Status fft(const Complex* in, int rows, int length, bool inverse, Complex* out);

// The spectrum of a real row is its first length / 2 + 1 bins.
Status realFft(const float* in, int rows, int length, Complex* out);
Status inverseRealFft(const Complex* in, int rows, int length, float* out);

}  // namespace lanes
