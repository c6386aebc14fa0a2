#include "gemm/finite.h"

#include <atomic>

#include "runtime/thread_pool.h"
#include "simd/vector.h"

namespace lanes {
namespace {

constexpr float kUntested = 0;
constexpr float kFinite = 1;
constexpr float kNotFinite = -1;

}  // namespace

bool allFinite(const float* values, int count) {
  std::atomic<bool> finite = true;
  parallelForElements(count, 64, [&](int begin, int end) {
    // Zero times an infinity or NaN is NaN.
    const auto isSpecial = [](F32x4 value) { return value * F32x4{} != F32x4{}; };
    I32x4 special{};
    int i = begin;
    for (; i + kLanes <= end; i += kLanes) special |= isSpecial(load(values + i));
    if (i < end) special |= firstLanes(end - i) & isSpecial(load(values + i));
    if (anyLane(special)) finite = false;
  });
  return finite;
}

void clearFinitenessNote(float* packed, int count) { packed[count] = kUntested; }

bool notedAllFinite(float* packed, int count) {
  float& note = packed[count];
  if (note == kUntested) note = allFinite(packed, count) ? kFinite : kNotFinite;
  return note == kFinite;
}

}  // namespace lanes
