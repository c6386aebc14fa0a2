#include "kernels/image/taps.h"

#include "simd/math_basics.h"

namespace lanes {

void AxisMap::tabulate(int begin, int end, int stride, Tap* taps) const {
  const AxisMap map = *this;
  const F64x2 highest = splat(map.inputLength - 1.0);
  const auto inside = [&](F64x2 indices) {
    return math::clampOrZero(map.coordinate(indices), highest);
  };
  const F64x2 rounding = splat(map.sampling == Sampling::kNearest ? 0.5 : 1.0);
  const I32x4 blends = splat(map.sampling == Sampling::kBilinear ? -1 : 0);
  for (int index = begin; index < end; index += kLanes) {
    const auto [indicesLow, indicesHigh] = math::widen(I32x4{0, 1, 2, 3} + index);
    const F64x2 at[] = {inside(indicesLow), inside(indicesHigh)};
    const F64x2 whole[] = {math::truncate(at[0]), math::truncate(at[1])};
    const F64x2 rest[] = {at[0] - whole[0], at[1] - whole[1]};
    // A mask is -1.
    const I32x4 low = math::wrapToInt(whole[0], whole[1]) -
                      math::lowWords(rest[0] >= rounding, rest[1] >= rounding);
    const I32x4 high = low - (math::lowWords(rest[0] > F64x2{}, rest[1] > F64x2{}) & blends);
    const F32x4 weight = keepLanes(blends, math::narrow(rest[0], rest[1]));
    I32x4 fields[] = {low * stride, high * stride, std::bit_cast<I32x4>(weight), {}};
    transpose4x4(fields[0], fields[1], fields[2], fields[3]);
    LANES_UNROLL
    for (int lane = 0; lane < kLanes; ++lane) {
      if (lane < end - index) store(&taps[index + lane].low, fields[lane]);
    }
  }
}

}  // namespace lanes
