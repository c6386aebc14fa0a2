// Lists of sizes, and the integer arithmetic that goes with them.
#pragma once

#include <cstdint>
#include <span>

namespace lanes {

// JavaScript refuses a tensor of a higher rank.
inline constexpr int kMaxRank = 32;

using Ints = std::span<const int32_t>;

// For value >= 0 and divisor > 0.
constexpr int divideUp(int value, int divisor) {
  return value / divisor + static_cast<int>(value % divisor != 0);
}

constexpr int roundUp(int value, int multiple) { return divideUp(value, multiple) * multiple; }

// The length of the fewest equal parts of `length` that are at most `most` long.
constexpr int evenPart(int length, int most) { return divideUp(length, divideUp(length, most)); }

}  // namespace lanes
