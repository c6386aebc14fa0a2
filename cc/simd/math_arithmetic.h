// Powers, quotients and remainders, under the contract of math.h. Integers wrap, and give 0 where
// they would be divided by zero.
#pragma once

#include <cmath>

#include "simd/math.h"

namespace lanes::math {

// (2^exponent * mantissa)^y. Float64 leaves only the last rounding, so exact powers come out exact.
LANES_INLINE F64x2 widePower(F64x2 exponent, F64x2 mantissa, F64x2 y) {
  const F64x2 s = (mantissa - constant<1.0>()) / (mantissa + constant<1.0>());
  const F64x2 log2 = exponent + s * polynomial<2.885390081790, 0.9617966732774, 0.5770835959238,
                                               0.4116721237153, 0.3407402037429>(s * s);
  const F64x2 t = y * log2;
  const F64x2 shifted = t + constant<kRoundingShift + 1023>();
  const F64x2 r = t - (shifted - constant<kRoundingShift + 1023>());
  // 2^r for |r| <= 1/2.
  const F64x2 fraction =
      polynomial<1.0, 0.6931471807045, 0.2402265106657, 0.05550410365961, 0.009618038130884,
                 0.001333393507566, 0.0001546675663343, 0.00001519615255443>(r);
  return fraction * std::bit_cast<F64x2>(std::bit_cast<Vector<uint64_t>>(shifted) << 52);
}

// The special cases are those of IEEE 754: 1 to any power is 1, as is anything to the power 0.
LANES_INLINE F32x4 generalPower(F32x4 x, F32x4 y) {
  const F32x4 a = abs(x);
  const auto [exponent, mantissa] = splitPositive(a);
  const F64x4 e = widen(exponent);
  const F64x4 m = widen(mantissa);
  const F64x4 p = widen(y);
  F32x4 result = narrow(widePower(e.low, m.low, p.low), widePower(e.high, m.high, p.high));

  // Within a factor of two of the result's log2, and infinite where the base is 0 or infinite.
  const F32x4 roughLog = withLogLimits(a, toFloat(exponent) + (mantissa - constant<1.0F>())) * y;
  result = select(abs(roughLog) > constant<400.0F>(),
                  keep(roughLog > F32x4{}, constant<kInfinity>()), nanWhere(isNan(a), result));
  result = select((y == F32x4{}) | (a == constant<1.0F>()), constant<1.0F>(), result);

  const F32x4 half = y * constant<0.5F>();
  const I32x4 whole = floor(y) == y;
  const I32x4 odd = whole & (floor(half) != half);
  const I32x4 noRealPower = ~whole & (x < F32x4{}) & (x > constant<-kInfinity>());
  return nanWhere(noRealPower, flipSign(result, signBit(x) & asUnsigned(odd)));
}

// Squares and cubes, which losses and GELU ask for, are plain products.
LANES_INLINE F32x4 pow(F32x4 x, F32x4 y) {
  const I32x4 cubed = y == constant<3.0F>();
  const I32x4 general = ~cubed & (y != constant<2.0F>());
  const F32x4 product = x * x * select(cubed, x, constant<1.0F>());
  return anyLane(general) ? select(general, generalPower(x, y), product) : product;
}

// A negative power is rounded towards zero, which leaves only those of 1 and -1.
LANES_INLINE I32x4 pow(I32x4 x, I32x4 y) {
  const I32x4 negative = y >> 31;
  U32x4 result = asUnsigned(~negative | (x == 1) | (x == -1)) & 1;
  U32x4 square = asUnsigned(x);
  for (I32x4 bits = select(negative, y & 1, y); anyLane(bits != 0); bits >>= 1) {
    result = select((bits & 1) != 0, result * square, result);
    square *= square;
  }
  return asSigned(result);
}

template <class V>
LANES_INLINE F64x4 wideFloorDivide(V a, V b) {
  return {floor(widen(a).low / widen(b).low), floor(widen(a).high / widen(b).high)};
}

LANES_INLINE F32x4 floorDivide(F32x4 a, F32x4 b) {
  const auto [low, high] = wideFloorDivide(a, b);
  return narrow(low, high);
}

// Float64 holds an int32 quotient's floor exactly, and there is no vector integer division.
LANES_INLINE I32x4 floorDivide(I32x4 a, I32x4 b) {
  const auto [low, high] = wideFloorDivide(a, b);
  return wrapToInt(low, high) & (b != I32x4{});
}

// A remainder has the sign of the divisor.
LANES_INLINE I32x4 modulo(I32x4 a, I32x4 b) {
  return asSigned(asUnsigned(a) - asUnsigned(floorDivide(a, b)) * asUnsigned(b)) & (b != I32x4{});
}

[[gnu::noinline]] inline F32x4 moduloByLane(F32x4 a, F32x4 b) {
  for (int lane = 0; lane < kLanes; ++lane) {
    const float rest = std::fmod(a[lane], b[lane]);
    a[lane] = rest + (rest != 0 && (rest < 0) != (b[lane] < 0) ? b[lane] : 0);
  }
  return a;
}

LANES_INLINE F32x4 modulo(F32x4 a, F32x4 b) {
  const auto [low, high] = wideFloorDivide(a, b);
  const F32x4 rest =
      narrow(widen(a).low - low * widen(b).low, widen(a).high - high * widen(b).high);
  // A quotient of 28 bits times a float32 is exact in float64.
  const I32x4 exact = (abs(a) < abs(b) * constant<0x1p28F>()) & (abs(b) < constant<kInfinity>());
  return anyLane(~exact) ? select(exact, rest, moduloByLane(a, b)) : rest;
}

// A power of two that brings the larger of two magnitudes to where its square is a normal number.
LANES_INLINE F32x4 safeScale(F32x4 a, F32x4 b) {
  const F32x4 larger = atLeast(abs(a), abs(b));
  return select(larger > constant<0x1p50F>(), constant<0x1p-80F>(),
                select(larger < constant<0x1p-50F>(), constant<0x1p100F>(), constant<1.0F>()));
}

LANES_INLINE F32x4 hypot(F32x4 a, F32x4 b) {
  const F32x4 scale = safeScale(a, b);
  const I32x4 infinite = (abs(a) == constant<kInfinity>()) | (abs(b) == constant<kInfinity>());
  a *= scale;
  b *= scale;
  return select(infinite, constant<kInfinity>(), sqrt(multiplyAdd(a, a, b * b)) / scale);
}

}  // namespace lanes::math
