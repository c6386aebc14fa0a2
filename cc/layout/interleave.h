// Transposition of 4-byte elements, up to four rows at a time. Strides count bytes.
#pragma once

#include <array>
#include <cstdint>

#include "simd/vector.h"

namespace lanes {

using SourceRows = std::array<const uint8_t*, kLanes>;

// Writes element i of each of 2 to 4 rows side by side at to + i * toStride, for i below `count`.
void interleave(uint8_t* to, int toStride, const SourceRows& from, int rows, int count);

// The inverse, for 1 to 4 rows that are `toStride` apart.
void deinterleave(uint8_t* to, int toStride, const uint8_t* from, int fromStride, int rows,
                  int count);

}  // namespace lanes
