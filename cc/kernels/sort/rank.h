// A value and its index in one integer that is smaller the earlier the value ranks: larger values
// first, equal ones by index, NaN last.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace lanes {

using Rank = uint64_t;

inline Rank rankOf(int32_t value, int index) {
  return Rank{static_cast<uint32_t>(value ^ INT32_MAX)} << 32 | static_cast<uint32_t>(index);
}

inline Rank rankOf(float value, int index) {
  // Adding 0 turns -0 into 0. Negative floats order backwards as integers.
  const auto bits = std::bit_cast<int32_t>(value + 0.0F);
  return rankOf(std::isnan(value) ? INT32_MIN : bits ^ ((bits >> 31) & INT32_MAX), index);
}

inline int indexOf(Rank rank) { return static_cast<int>(static_cast<uint32_t>(rank)); }

}  // namespace lanes
