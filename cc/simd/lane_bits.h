// Comparison masks as the bits of an integer.
#pragma once

#include "simd/vector.h"

namespace lanes {

// Bit i is lane i of the sixteen.
LANES_INLINE uint32_t laneBits(I32x4 a, I32x4 b, I32x4 c, I32x4 d) {
#ifdef __wasm_simd128__
  return wasm_i8x16_bitmask(
      wasm_i8x16_narrow_i16x8(wasm_i16x8_narrow_i32x4(a, b), wasm_i16x8_narrow_i32x4(c, d)));
#else
  const I32x4 bit = {1, 2, 4, 8};
  const I32x4 bits = (a & bit) | (b & bit << 4) | (c & bit << 8) | (d & bit << 12);
  return bits[0] | bits[1] | bits[2] | bits[3];
#endif
}

}  // namespace lanes
