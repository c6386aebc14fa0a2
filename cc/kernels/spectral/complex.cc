#include "kernels/spectral/complex.h"

#include <cmath>
#include <numbers>

namespace lanes {

// The nearest quarter turn is taken out exactly, so the roots on the axes are exact. Within an
// eighth of a turn, Taylor series up to the 13th power are right to 1e-12.
Complex rootOfUnity(int turn, int period) {
  const double quarters = std::nearbyint(4.0 * turn / period);
  const double angle = (4.0 * turn - quarters * period) * (std::numbers::pi / 2 / period);
  const double square = angle * angle;
  F64x2 series = {1, 1};
  LANES_UNROLL
  for (int power = 12; power > 0; power -= 2) {
    series =
        1 - series * (square * F64x2{1.0 / (power * (power - 1)), 1.0 / (power * (power + 1))});
  }
  const auto cosine = static_cast<float>(series[0]);
  const auto sine = static_cast<float>(series[1] * angle);
  switch (static_cast<int>(quarters) % 4) {
    case 0:
      return {.re = cosine, .im = -sine};
    case 1:
      return {.re = -sine, .im = -cosine};
    case 2:
      return {.re = -cosine, .im = sine};
    default:
      return {.re = sine, .im = cosine};
  }
}

}  // namespace lanes
