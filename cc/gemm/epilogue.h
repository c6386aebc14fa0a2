// What happens to a finished sum before it is stored, in this order:
//   activation((sum + bias) * scale + shift + residual)
// The sum starts from the bias; the other stages are optional. NaN passes through all of them.
#pragma once

#include <array>

#include "runtime/memory.h"
#include "simd/vector.h"

namespace lanes {

// kHardSwish is x * clamp(x + 3, 0, 6) * lowest.
// NOLINTNEXTLINE(performance-enum-size)
enum class Activation : int32_t { kNone, kClamp, kSlope, kHardSwish };

// The record that js/backend/fusion/epilogue.ts writes.
struct EpilogueSpec {
  // One value for each channel, or with a stride of 0 one for all.
  struct Operand {
    const float* values;
    int stride;
  };
  enum class Step : int32_t { kAdd, kSubtract, kMultiply };  // NOLINT(performance-enum-size)
  struct ChannelStep {
    Step step;
    Operand operand;
  };

  // Laid out as the output, and perhaps the output itself.
  const float* residual;
  Activation activation;
  float lowest;
  float highest;
  // For kSlope: the factor of negative values; `lowest` if `slope.values` is null.
  Operand slope;
  int stepCount;
  // Only the first `stepCount` exist. At most one multiplies.
  std::array<ChannelStep, 4> steps;
};

// The per-channel vectors are padded to whole vectors.
struct Epilogue {
  const float* bias;
  const float* scale;
  const float* shift;
  const float* residual;
  const float* slope;
  Activation activation;
  float lowest;
  float highest;

  // Finishes and stores a tile that starts at `channel`. Row r starts at out[offsetOf(r)], and the
  // last of its vectors has `lastLanes` lanes. Where rows share an offset, the first one is
  // what stays.
  template <int Rows, int Vectors, class OffsetOf>
  LANES_INLINE void finish(F32x4 (&sums)[Rows][Vectors], int channel, int lastLanes, float* out,
                           OffsetOf offsetOf) const {
    const auto update = [&](auto change) __attribute__((always_inline)) {
      LANES_UNROLL
      for (int r = 0; r < Rows; ++r) {
        LANES_UNROLL
        for (int v = 0; v < Vectors; ++v) sums[r][v] = change(sums[r][v], r, v * kLanes);
      }
    };
    if (scale != nullptr) {
      update([&](F32x4 sum, int, int lane) {
        return multiplyAdd(sum, load(scale + channel + lane), load(shift + channel + lane));
      });
    }
    if (residual != nullptr) {
      update([&](F32x4 sum, int r, int lane) { return sum + load(residual + offsetOf(r) + lane); });
    }
    if (activation == Activation::kClamp) {
      const F32x4 low = splat(lowest);
      const F32x4 high = splat(highest);
      update([&](F32x4 sum, int, int) { return atMost(atLeast(sum, low), high); });
    } else if (activation == Activation::kSlope) {
      update([&](F32x4 sum, int, int lane) {
        return select(sum < F32x4{}, sum * load(slope + channel + lane), sum);
      });
    } else if (activation == Activation::kHardSwish) {
      const F32x4 factor = splat(lowest);
      const F32x4 three = splat(3.0F);
      const F32x4 six = three + three;
      update([&](F32x4 sum, int, int) {
        return sum * (atMost(atLeast(sum + three, F32x4{}), six) * factor);
      });
    }
    if (lastLanes >= kLanes) [[likely]] {
      LANES_UNROLL
      for (int r = Rows - 1; r >= 0; --r) {
        float* row = out + offsetOf(r);
        LANES_UNROLL
        for (int v = 0; v < Vectors; ++v) store(row + v * kLanes, sums[r][v]);
      }
      return;
    }
    LANES_UNROLL
    for (int r = Rows - 1; r >= 0; --r) {
      float* row = out + offsetOf(r);
      LANES_UNROLL
      for (int v = 0; v < Vectors - 1; ++v) store(row + v * kLanes, sums[r][v]);
      storePartial(row + (Vectors - 1) * kLanes, sums[r][Vectors - 1], lastLanes);
    }
  }
};

// Folds a spec's steps into an Epilogue, and owns its vectors. Test it before use.
class PreparedEpilogue {
 public:
  PreparedEpilogue(const EpilogueSpec& spec, int channels);

  explicit operator bool() const { return static_cast<bool>(vectors_); }
  const Epilogue& operator*() const { return epilogue_; }

 private:
  Scratch<float> vectors_;
  Epilogue epilogue_{};
};

// out = epilogue(the sum of `count` matrices of rows x channels that follow each other in `parts`).
void sumParts(const float* parts, int count, int rows, int channels, const Epilogue& epilogue,
              float* out);

}  // namespace lanes
