// Complex numbers: one as tensors hold it, and four with their parts in separate vectors.
#pragma once

#include <cstdint>

#include "simd/vector.h"

namespace lanes {

struct Complex {
  float re;
  float im;
};

struct Complex4 {
  F32x4 re;
  F32x4 im;
};

// exp(-2 pi i * turn / period) for 0 <= turn < period, worked out in float64 and rounded once.
Complex rootOfUnity(int turn, int period);

LANES_INLINE Complex4 operator+(Complex4 a, Complex4 b) { return {a.re + b.re, a.im + b.im}; }
LANES_INLINE Complex4 operator-(Complex4 a, Complex4 b) { return {a.re - b.re, a.im - b.im}; }
LANES_INLINE Complex4 operator*(Complex4 a, F32x4 b) { return {a.re * b, a.im * b}; }
LANES_INLINE Complex4 operator*(Complex4 a, Complex4 b) {
  return {multiplySubtract(a.im, b.im, a.re * b.re), multiplyAdd(a.re, b.im, a.im * b.re)};
}

LANES_INLINE Complex4 multiplyAdd(Complex4 a, F32x4 b, Complex4 c) {
  return {multiplyAdd(a.re, b, c.re), multiplyAdd(a.im, b, c.im)};
}
LANES_INLINE Complex4 multiplySubtract(Complex4 a, F32x4 b, Complex4 c) {
  return {multiplySubtract(a.re, b, c.re), multiplySubtract(a.im, b, c.im)};
}

// a + ib and a - ib.
LANES_INLINE Complex4 plusI(Complex4 a, Complex4 b) { return {a.re - b.im, a.im + b.re}; }
LANES_INLINE Complex4 minusI(Complex4 a, Complex4 b) { return {a.re + b.im, a.im - b.re}; }

LANES_INLINE Complex4 broadcast(const Complex& value) { return {splat(value.re), splat(value.im)}; }

// "Split" is the layout between passes: the room of four numbers holds their real parts, and then
// their imaginary parts.
LANES_INLINE Complex4 loadSplit(const Complex* from) {
  return {load(&from[0].re), load(&from[2].re)};
}
LANES_INLINE void storeSplit(Complex* to, Complex4 value) {
  store(&to[0].re, value.re);
  store(&to[2].re, value.im);
}

LANES_INLINE Complex4 deinterleave(F32x4 low, F32x4 high) {
  return {__builtin_shufflevector(low, high, 0, 2, 4, 6),
          __builtin_shufflevector(low, high, 1, 3, 5, 7)};
}
LANES_INLINE Complex4 loadInterleaved(const Complex* from) {
  return deinterleave(load(&from[0].re), load(&from[2].re));
}
LANES_INLINE void storeInterleaved(Complex* to, Complex4 value) {
  store(&to[0].re, __builtin_shufflevector(value.re, value.im, 0, 4, 1, 5));
  store(&to[2].re, __builtin_shufflevector(value.re, value.im, 2, 6, 3, 7));
}

}  // namespace lanes
