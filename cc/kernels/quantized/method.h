// The ways to multiply and add bytes. All are exact, so they give the same bits, and which is the
// fastest depends on the CPU and the engine.
//
// The relaxed dot product is one instruction on CPUs with AVX-VNNI or ARM's dotprod. But it is only
// defined for second operands below 128: a CPU may take the others as unsigned or as signed, or
// saturate, and an engine's tiers need not agree. So a function that uses it probes it, in its own
// code, before and after its work. If that fails, the work is done again in another way.
#pragma once

#include "simd/integer.h"

namespace lanes::quantized {

enum class Method : int32_t { kShortDot, kWidening, kUnsignedDot, kSignedDot };

// The fastest that has not failed a probe.
Method fastestMethod();
// For tests. A dot product that the engine lacks fails its first probe.
void forceMethod(Method method);
// Says that a dot product has failed a probe.
void retireDot();

constexpr bool isDot(Method method) {
  return method == Method::kUnsignedDot || method == Method::kSignedDot;
}

// Calls work(method), or with what has taken its place since a plan chose it. If that gives false,
// a probe has failed, and it is called again with a method that needs none.
template <class Work>
LANES_INLINE void withUsable(Method method, const Work& work) {
  while (!work(isDot(method) ? fastestMethod() : method)) retireDot();
}

// Whether the CPU has 32 vector registers, and V8 needs four instructions for the 16-bit dot
// product.
bool isArm();

// What a method does to a byte of activations before it multiplies it by a signed weight.
constexpr int flipOf(Method method) {
  return method == Method::kWidening || method == Method::kSignedDot ? 0x80 : 0;
}

// Extreme operands, and the sums that a method must give for them.
struct Probe {
  U8x16 weights;
  U8x16 activations;
  I32x4 sums;
};

const volatile Probe& probeFor(Method method);

// Each of these adds, to each lane of `Sums`, the products of the operands in one word.

struct ShortDot {
  using Sums = I32x4;

  LANES_INLINE static Sums start(I32x4 bias) { return bias; }
  LANES_INLINE static void add(Sums& sums, U8x16 weights, U8x16 activations) {
    sums += dotPairs(std::bit_cast<I16x8>(weights), std::bit_cast<I16x8>(activations));
    settle(sums);
  }
  LANES_INLINE static I32x4 total(Sums sums) { return sums; }
  LANES_INLINE static bool passes(const volatile Probe& /*probe*/) { return true; }
};

// The unsigned dot product, by two of 16 bits on the even and the odd bytes. It needs no widened
// copy of either operand, which one row would not repay.
struct SplitDot : ShortDot {
  LANES_INLINE static void add(Sums& sums, U8x16 weights, U8x16 activations) {
    const auto [evenWeights, oddWeights] = evenAndOdd(std::bit_cast<I8x16>(weights));
    const auto [even, odd] = evenAndOdd(activations);
    sums += dotPairs(evenWeights, even) + dotPairs(oddWeights, odd);
    settle(sums);
  }
};

// For activations of seven bits: see outliers.h.
struct SevenBitDot : ShortDot {
  // V8 would build a constant anew at each use.
  static inline const volatile I16x8 kOnes{1, 1, 1, 1, 1, 1, 1, 1};
  I16x8 ones = kOnes;

  LANES_INLINE void add(Sums& sums, U8x16 weights, U8x16 activations) const {
    sums += dotPairs(dotSevenBits(weights, activations), ones);
    settle(sums);
  }
};

// On ARM, `smull` and `sadalp`: two instructions for eight products.
struct Widening {
  using Sums = Wide<I32x4>;

  LANES_INLINE static Sums start(I32x4 bias) {
    return {__builtin_shufflevector(bias, I32x4{}, 0, 4, 1, 4),
            __builtin_shufflevector(bias, I32x4{}, 2, 4, 3, 4)};
  }
  LANES_INLINE static void add(Sums& sums, U8x16 weights, U8x16 activations) {
    const auto [low, high] = multiplyWidening(weights, activations);
    sums.low += addPairs(low);
    settle(sums.low);
    sums.high += addPairs(high);
    settle(sums.high);
  }
  LANES_INLINE static I32x4 total(Sums sums) { return addPairs(sums); }
  LANES_INLINE static bool passes(const volatile Probe& /*probe*/) { return true; }
};

struct ByteDot {
  using Sums = I32x4;

  LANES_INLINE static Sums start(I32x4 bias) { return bias; }
  LANES_INLINE static void add(Sums& sums, U8x16 weights, U8x16 activations) {
    sums = relaxedDot(weights, activations, sums);
    settle(sums);
  }
  LANES_INLINE static I32x4 total(Sums sums) { return sums; }
  LANES_INLINE static bool passes(const volatile Probe& probe) {
    return kHasRelaxedSimd &&
           !anyLane(relaxedDot(probe.weights, probe.activations, {}) != probe.sums);
  }
};

// Sums wrap, as LiteRT's do.
LANES_INLINE I32x4 wrappingSum(I32x4 a, I32x4 b) {
  return std::bit_cast<I32x4>(std::bit_cast<U32x4>(a) + std::bit_cast<U32x4>(b));
}

LANES_INLINE I32x4 minusProduct(I32x4 sums, I32x4 a, int b) {
  return std::bit_cast<I32x4>(std::bit_cast<U32x4>(sums) -
                              std::bit_cast<U32x4>(a) * static_cast<uint32_t>(b));
}

}  // namespace lanes::quantized
