// Arithmetic, rounding and piecewise linear functions on float32, int32 and complex64.
#include "kernels/elementwise/operator.h"
#include "simd/math_arithmetic.h"

namespace lanes::elementwise {
namespace {

using math::asSigned;
using math::asUnsigned;
using math::constant;

// Signed overflow is undefined in C++, so int32 wraps by way of uint32.
LANES_INLINE I32x4 minus(I32x4 a, I32x4 b) { return asSigned(asUnsigned(a) - asUnsigned(b)); }
LANES_INLINE I32x4 times(I32x4 a, I32x4 b) { return asSigned(asUnsigned(a) * asUnsigned(b)); }

LANES_INLINE F32x4 leaky(F32x4 x, F32x4 slope) { return select(x < F32x4{}, x * slope, x); }

LANES_INLINE I32x4 clip(I32x4 x, I32x4 low, I32x4 high) {
  return math::minimum(math::maximum(x, low), high);
}

// Float64 holds every product of two float32, so nothing overflows on the way.
LANES_INLINE Complex4 divide(Complex4 a, Complex4 b) {
  const auto part = [&](F32x4 first, F32x4 second) {
    const auto half = [](F64x2 p, F64x2 q, F64x2 c, F64x2 d) {
      return (p * c + q * d) / (c * c + d * d);
    };
    const math::F64x4 p = math::widen(first);
    const math::F64x4 q = math::widen(second);
    const math::F64x4 c = math::widen(b.real);
    const math::F64x4 d = math::widen(b.imag);
    return math::narrow(half(p.low, q.low, c.low, d.low), half(p.high, q.high, c.high, d.high));
  };
  return {part(a.real, a.imag), part(a.imag, -a.real)};
}

constexpr std::array kOperators = {
    define("Add", [](F32x4 a, F32x4 b) { return a + b; }),
    define("Sub", [](F32x4 a, F32x4 b) { return a - b; }),
    define("Multiply", [](F32x4 a, F32x4 b) { return a * b; }),
    define("RealDiv", [](F32x4 a, F32x4 b) { return a / b; }),
    define<kDear>("FloorDiv", [](F32x4 a, F32x4 b) { return math::floorDivide(a, b); }),
    define<kDear>("Mod", [](F32x4 a, F32x4 b) { return math::modulo(a, b); }),
    define<kDear>("Pow", [](F32x4 a, F32x4 b) { return math::pow(a, b); }),
    define("Maximum", [](F32x4 a, F32x4 b) { return math::maximum(a, b); }),
    define("Minimum", [](F32x4 a, F32x4 b) { return math::minimum(a, b); }),
    define("SquaredDifference", [](F32x4 a, F32x4 b) { return (a - b) * (a - b); }),
    define("Neg", [](F32x4 x) { return math::flipSign(x, constant<0x80000000U>()); }),
    define("Abs", [](F32x4 x) { return math::abs(x); }),
    define("Square", [](F32x4 x) { return x * x; }),
    define("Reciprocal", [](F32x4 x) { return constant<1.0F>() / x; }),
    define("Sqrt", [](F32x4 x) { return math::sqrt(x); }),
    define<kModerate>("Rsqrt", [](F32x4 x) { return constant<1.0F>() / math::sqrt(x); }),
    define("Floor", [](F32x4 x) { return math::floor(x); }),
    define("Ceil", [](F32x4 x) { return math::ceil(x); }),
    define("Round", [](F32x4 x) { return math::round(x); }),
    define("Sign", [](F32x4 x) { return math::toFloat((x < F32x4{}) - (x > F32x4{})); }),
    define("Relu", [](F32x4 x) { return atLeast(x, F32x4{}); }),
    define("Relu6", [](F32x4 x) { return atMost(atLeast(x, F32x4{}), constant<6.0F>()); }),
    define("Prelu", [](F32x4 x, F32x4 alpha) { return leaky(x, alpha); }),
    define("LeakyRelu", [](F32x4 x, F32x4 alpha) { return leaky(x, alpha); }),
    define("ClipByValue",
           [](F32x4 x, F32x4 low, F32x4 high) { return atMost(atLeast(x, low), high); }),
    define("Step",
           [](F32x4 x, F32x4 alpha) {
             return math::nanWhere(math::isNan(x), select(x > F32x4{}, constant<1.0F>(), alpha));
           }),
    define("EluGrad",
           [](F32x4 dy, F32x4 y) { return dy * (atMost(y, F32x4{}) + constant<1.0F>()); }),

    define("Add", [](I32x4 a, I32x4 b) { return asSigned(asUnsigned(a) + asUnsigned(b)); }),
    define("Sub", [](I32x4 a, I32x4 b) { return minus(a, b); }),
    define("Multiply", [](I32x4 a, I32x4 b) { return times(a, b); }),
    define<kDear>("FloorDiv", [](I32x4 a, I32x4 b) { return math::floorDivide(a, b); }),
    define<kDear>("Mod", [](I32x4 a, I32x4 b) { return math::modulo(a, b); }),
    define<kDear>("Pow", [](I32x4 a, I32x4 b) { return math::pow(a, b); }),
    define("Maximum", [](I32x4 a, I32x4 b) { return math::maximum(a, b); }),
    define("Minimum", [](I32x4 a, I32x4 b) { return math::minimum(a, b); }),
    define("SquaredDifference", [](I32x4 a, I32x4 b) { return times(minus(a, b), minus(a, b)); }),
    define("BitwiseAnd", [](I32x4 a, I32x4 b) { return a & b; }),
    define("Neg", [](I32x4 x) { return minus(I32x4{}, x); }),
    define("Abs", [](I32x4 x) { return math::maximum(x, minus(I32x4{}, x)); }),
    define("Square", [](I32x4 x) { return times(x, x); }),
    define("Sign", [](I32x4 x) { return clip(x, constant<-1>(), constant<1>()); }),
    define("Relu", [](I32x4 x) { return math::maximum(x, I32x4{}); }),
    define("Relu6", [](I32x4 x) { return clip(x, I32x4{}, constant<6>()); }),
    define("ClipByValue", [](I32x4 x, I32x4 low, I32x4 high) { return clip(x, low, high); }),
    define("Step", [](I32x4 x, I32x4 alpha) { return select(x > I32x4{}, constant<1>(), alpha); }),

    define<kModerate>(
        "Add", [](Complex4 a, Complex4 b) { return Complex4{a.real + b.real, a.imag + b.imag}; }),
    define<kModerate>(
        "Sub", [](Complex4 a, Complex4 b) { return Complex4{a.real - b.real, a.imag - b.imag}; }),
    define<kModerate>("Multiply",
                      [](Complex4 a, Complex4 b) {
                        return Complex4{a.real * b.real - a.imag * b.imag,
                                        a.real * b.imag + a.imag * b.real};
                      }),
    define<kDear>("RealDiv", [](Complex4 a, Complex4 b) { return divide(a, b); }),
    define<kModerate>("Neg", [](Complex4 z) { return Complex4{-z.real, -z.imag}; }),
    define<kModerate>("ComplexAbs", [](Complex4 z) { return math::hypot(z.real, z.imag); }),
    define("Complex", [](F32x4 real, F32x4 imag) { return Complex4{real, imag}; }),
    define("Real", [](Complex4 z) { return z.real; }),
    define("Imag", [](Complex4 z) { return z.imag; }),
};

}  // namespace

std::span<const Operator> arithmeticOperators() { return kOperators; }

}  // namespace lanes::elementwise
