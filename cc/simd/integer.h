// Vectors of 8-bit and 16-bit integers, and the arithmetic that widens, multiplies and narrows
// them.
#pragma once

#include <type_traits>

#include "simd/vector.h"

namespace lanes {

inline constexpr int kByteLanes = 16;
inline constexpr int kShortLanes = 8;

using I8x16 = Vector<int8_t>;
using I16x8 = Vector<int16_t>;

#ifdef __wasm_relaxed_simd__
inline constexpr bool kHasRelaxedSimd = true;
#else
inline constexpr bool kHasRelaxedSimd = false;
#endif

// The lanes of a vector, at twice the width.
template <class V>
struct Wide {
  V low;
  V high;
};

// As many lanes of 32 bits as a vector has bytes.
template <class V>
using Quad = Wide<Wide<V>>;

LANES_INLINE I16x8 splatShort(int value) { return I16x8{} + static_cast<int16_t>(value); }
LANES_INLINE U8x16 splatByte(int value) { return U8x16{} + static_cast<uint8_t>(value); }

// The mask of the first `count` lanes, 0 to 16.
LANES_INLINE I8x16 firstBytes(int count) {
  return I8x16{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} < static_cast<int8_t>(count);
}

// Four bytes, in every word of a vector. They may lie in the slack after a buffer.
#if __has_feature(address_sanitizer)
[[clang::no_sanitize("address"), gnu::noinline]] inline
#else
LANES_INLINE
#endif
    U8x16 splatWord(const uint8_t* from) {
  using Unaligned [[gnu::aligned(1)]] = int32_t;
  const int32_t word = *reinterpret_cast<const Unaligned*>(from);
  return __builtin_bit_cast(U8x16, (I32x4{word, word, word, word}));
}

// Four unsigned 16-bit integers, which may lie in the slack too.
#if __has_feature(address_sanitizer)
[[clang::no_sanitize("address"), gnu::noinline]] inline
#else
LANES_INLINE
#endif
    U32x4 loadWidenedShorts(const uint8_t* from) {
  using Unaligned [[gnu::vector_size(8), gnu::aligned(1)]] = uint16_t;
  return __builtin_convertvector(*reinterpret_cast<const Unaligned*>(from), U32x4);
}

template <class Bytes>
  requires(sizeof(Bytes{}[0]) == 1)
LANES_INLINE Wide<I16x8> widen(Bytes x) {
  return {
      __builtin_convertvector(__builtin_shufflevector(x, x, 0, 1, 2, 3, 4, 5, 6, 7), I16x8),
      __builtin_convertvector(__builtin_shufflevector(x, x, 8, 9, 10, 11, 12, 13, 14, 15), I16x8)};
}

LANES_INLINE Wide<I32x4> widen(I16x8 x) {
  return {__builtin_convertvector(__builtin_shufflevector(x, x, 0, 1, 2, 3), I32x4),
          __builtin_convertvector(__builtin_shufflevector(x, x, 4, 5, 6, 7), I32x4)};
}

// The even bytes and the odd ones, widened where they lie.
LANES_INLINE Wide<I16x8> evenAndOdd(I8x16 x) {
  return {std::bit_cast<I16x8>(std::bit_cast<U16x8>(x) << 8) >> 8, std::bit_cast<I16x8>(x) >> 8};
}

LANES_INLINE Wide<I16x8> evenAndOdd(U8x16 x) {
  U16x8 raised = std::bit_cast<U16x8>(x) << 8;
#ifdef __wasm_simd128__
  // The compiler would make a mask of the two shifts, which V8 builds anew at each use.
  asm("" : "+r"(raised));
#endif
  return {std::bit_cast<I16x8>(raised >> 8), std::bit_cast<I16x8>(std::bit_cast<U16x8>(x) >> 8)};
}

// Eight signed bytes.
LANES_INLINE I16x8 loadWidened(const uint8_t* from) {
  using I8x8 = int8_t __attribute__((vector_size(8)));
  I8x8 bytes;
  __builtin_memcpy(&bytes, from, sizeof bytes);
  return __builtin_convertvector(bytes, I16x8);
}

LANES_INLINE Quad<I32x4> widenTwice(U8x16 x) {
  const auto [low, high] = widen(x);
  return {widen(low), widen(high)};
}

// change(vector, others' vectors...) for each of the four.
template <class Change, class... Vs>
LANES_INLINE auto eachOf(Change change, const Quad<Vs>&... quads) {
  using Result = decltype(change(quads.low.low...));
  return Quad<Result>{{change(quads.low.low...), change(quads.low.high...)},
                      {change(quads.high.low...), change(quads.high.high...)}};
}

LANES_INLINE F32x4 toFloats(I32x4 x) { return __builtin_convertvector(x, F32x4); }

template <class V>
LANES_INLINE V larger(V a, V b) {
  return __builtin_elementwise_max(a, b);
}

template <class V>
LANES_INLINE V smaller(V a, V b) {
  return __builtin_elementwise_min(a, b);
}

// Saturates to [0, 255].
LANES_INLINE U8x16 narrowToBytes(Quad<I32x4> x) {
#ifdef __wasm_simd128__
  return std::bit_cast<U8x16>(
      wasm_u8x16_narrow_i16x8(wasm_i16x8_narrow_i32x4(x.low.low, x.low.high),
                              wasm_i16x8_narrow_i32x4(x.high.low, x.high.high)));
#else
  const auto half = [](Wide<I32x4> words) {
    const auto clamped = [](I32x4 v) {
      return std::bit_cast<U8x16>(smaller(larger(v, I32x4{}), splat(UINT8_MAX)));
    };
    return __builtin_shufflevector(clamped(words.low), clamped(words.high), 0, 4, 8, 12, 16, 20, 24,
                                   28);
  };
  return __builtin_shufflevector(half(x.low), half(x.high), 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11,
                                 12, 13, 14, 15);
#endif
}

// These two are for values that fit the narrower type.
LANES_INLINE I16x8 narrowToShorts(Wide<I32x4> x) {
#ifdef __wasm_simd128__
  return std::bit_cast<I16x8>(wasm_i16x8_narrow_i32x4(x.low, x.high));
#else
  return __builtin_convertvector(__builtin_shufflevector(x.low, x.high, 0, 1, 2, 3, 4, 5, 6, 7),
                                 I16x8);
#endif
}

LANES_INLINE I8x16 narrowToSignedBytes(Wide<I16x8> x) {
#ifdef __wasm_simd128__
  return std::bit_cast<I8x16>(
      wasm_i8x16_narrow_i16x8(std::bit_cast<v128_t>(x.low), std::bit_cast<v128_t>(x.high)));
#else
  return __builtin_convertvector(
      __builtin_shufflevector(x.low, x.high, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15),
      I8x16);
#endif
}

// Lane i is a[2i] * b[2i] + a[2i + 1] * b[2i + 1].
LANES_INLINE I32x4 dotPairs(I16x8 a, I16x8 b) {
#ifdef __wasm_simd128__
  return wasm_i32x4_dot_i16x8(std::bit_cast<v128_t>(a), std::bit_cast<v128_t>(b));
#else
  const auto pair = [&](int i) { return a[i] * b[i] + a[i + 1] * b[i + 1]; };
  return I32x4{pair(0), pair(2), pair(4), pair(6)};
#endif
}

// Lane i is a[2i] + a[2i + 1].
LANES_INLINE I32x4 addPairs(I16x8 a) {
#ifdef __wasm_simd128__
  return wasm_i32x4_extadd_pairwise_i16x8(std::bit_cast<v128_t>(a));
#else
  return dotPairs(a, splatShort(1));
#endif
}

// The sum of each four bytes, signed or not.
template <class Bytes>
LANES_INLINE I32x4 addQuads(Bytes a) {
#ifdef __wasm_simd128__
  const auto bits = std::bit_cast<v128_t>(a);
  return addPairs(std::bit_cast<I16x8>(std::is_same_v<Bytes, I8x16>
                                           ? wasm_i16x8_extadd_pairwise_i8x16(bits)
                                           : wasm_u16x8_extadd_pairwise_u8x16(bits)));
#else
  const auto quad = [&](int i) { return a[i] + a[i + 1] + a[i + 2] + a[i + 3]; };
  return I32x4{quad(0), quad(4), quad(8), quad(12)};
#endif
}

// addPairs across two vectors of words.
LANES_INLINE I32x4 addPairs(Wide<I32x4> x) {
  return __builtin_shufflevector(x.low, x.high, 0, 2, 4, 6) +
         __builtin_shufflevector(x.low, x.high, 1, 3, 5, 7);
}

// The products of signed bytes.
LANES_INLINE Wide<I16x8> multiplyWidening(U8x16 a, U8x16 b) {
#ifdef __wasm_simd128__
  const auto [left, right] = Wide<v128_t>{std::bit_cast<v128_t>(a), std::bit_cast<v128_t>(b)};
  return {std::bit_cast<I16x8>(wasm_i16x8_extmul_low_i8x16(left, right)),
          std::bit_cast<I16x8>(wasm_i16x8_extmul_high_i8x16(left, right))};
#else
  const auto [left, right] = Wide{widen(std::bit_cast<I8x16>(a)), widen(std::bit_cast<I8x16>(b))};
  return {left.low * right.low, left.high * right.high};
#endif
}

// Adds four products of bytes to each lane of `sums`. The first operand is signed. Where the second
// has its top bit set, the engine may take it as signed or not, and may saturate: see
// kernels/quantized/method.h. Only the relaxed binaries have it.
LANES_INLINE I32x4 relaxedDot([[maybe_unused]] U8x16 a, [[maybe_unused]] U8x16 b, I32x4 sums) {
#ifdef __wasm_relaxed_simd__
  return __builtin_wasm_relaxed_dot_i8x16_i7x16_add_s_i32x4(std::bit_cast<I8x16>(a),
                                                            std::bit_cast<I8x16>(b), sums);
#else
  return sums;
#endif
}

// Lane i is a[2i] * b[2i] + a[2i + 1] * b[2i + 1], for signed `a`, and `b` below 128. Only the
// relaxed binaries have it.
LANES_INLINE I16x8 dotSevenBits([[maybe_unused]] U8x16 a, [[maybe_unused]] U8x16 b) {
#ifdef __wasm_relaxed_simd__
  return __builtin_wasm_relaxed_dot_i8x16_i7x16_s_i16x8(std::bit_cast<I8x16>(a),
                                                        std::bit_cast<I8x16>(b));
#else
  return I16x8{};
#endif
}

// Bit i is set if lane i of the mask is.
LANES_INLINE unsigned byteBits(I8x16 mask) {
#ifdef __wasm_simd128__
  return wasm_i8x16_bitmask(std::bit_cast<v128_t>(mask));
#else
  unsigned bits = 0;
  for (int i = 0; i < kByteLanes; ++i) bits |= (mask[i] & 1U) << i;
  return bits;
#endif
}

// a[0], b[0], a[1], b[1]...
LANES_INLINE Wide<U8x16> interleave(U8x16 a, U8x16 b) {
  return {
      __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23),
      __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31)};
}

// The same, two bytes at a time.
LANES_INLINE Wide<U8x16> interleavePairs(U8x16 a, U8x16 b) {
  const auto [left, right] = Wide<I16x8>{std::bit_cast<I16x8>(a), std::bit_cast<I16x8>(b)};
  return {std::bit_cast<U8x16>(__builtin_shufflevector(left, right, 0, 8, 1, 9, 2, 10, 3, 11)),
          std::bit_cast<U8x16>(__builtin_shufflevector(left, right, 4, 12, 5, 13, 6, 14, 7, 15))};
}

// As `settle` for floats.
template <class Integers>
LANES_INLINE void settle([[maybe_unused]] Integers& value) {
#ifdef __wasm_simd128__
  asm volatile("" : "+r"(value)::"memory");
#endif
}

// Stores one half of a vector.
template <int Half>
LANES_INLINE void storeHalf(uint8_t* to, U8x16 value) {
  const int64_t half = std::bit_cast<I64x2>(value)[Half];
  __builtin_memcpy(to, &half, sizeof half);
}

// Stores the first `count` lanes, or all sixteen.
LANES_INLINE void storeBytes(uint8_t* to, U8x16 value, int count) {
  if (count >= kByteLanes) [[likely]] {
    store(to, value);
    return;
  }
  const bool hasHalf = count >= kShortLanes;
  if (hasHalf) storeHalf<0>(to, value);
  auto rest = static_cast<uint64_t>(hasHalf ? std::bit_cast<I64x2>(value)[1]
                                            : std::bit_cast<I64x2>(value)[0]);
#pragma clang loop unroll(disable)
  for (int i = hasHalf ? kShortLanes : 0; i < count; ++i, rest >>= 8) to[i] = rest;
}

}  // namespace lanes
