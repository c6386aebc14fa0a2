#pragma once

#include <cstdint>

namespace lanes {

// SplitMix64 (Steele, Lea and Flood): the number at `position` of the stream that `seed` starts.
// Every bit of either argument affects every bit of the result, so it serves as a hash too.
inline uint64_t mix(uint64_t seed, uint64_t position) {
  uint64_t bits = seed + (position + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

}  // namespace lanes
