#include "kernels/blocks/steps.h"

#include "simd/math_basics.h"

namespace lanes::blocks {
namespace {

constexpr float kLargestOperand = 127;
constexpr int kMaxStepDepth = 32;
constexpr int kCyclesPerElement = 2;

// The scale on which the largest of `count` floats is 127. It is NaN unless all are finite.
float scaleOf(const float* x, int count) {
  // As integers, magnitudes keep their order, and NaN is the greatest.
  I32x4 most{};
  for (int k = 0; k < count; k += kLanes) {
    most = larger(most, std::bit_cast<I32x4>(math::abs(load(x + k))) & firstLanes(count - k));
  }
  const auto largest = std::bit_cast<float>(__builtin_reduce_max(most));
  return largest / kLargestOperand + largest * 0;
}

// With ties to even. NaN, as of a block of zeros, gives 0.
I32x4 nearestOperands(F32x4 x) {
  // A float of this size counts in ones.
  const F32x4 shift = math::constant<0x1.8p23F>();
  const F32x4 bound = math::constant<kLargestOperand>();
  const F32x4 shifted = atMost(atLeast(x, -bound), bound) + shift;
  return (std::bit_cast<I32x4>(shifted) - std::bit_cast<I32x4>(shift)) & ~math::isNan(x);
}

// Deals the eight vectors of `v` into the parts of a step.
void storeParts(I32x4* v, int bits, int operandBits, U32x4* to) {
  const auto shorts = [](I32x4 low, I32x4 high) {
    return std::bit_cast<U32x4>(narrowToShorts({low, high}));
  };
  if (operandBits / bits == kLanes) {
    transpose4x4(v[0], v[1], v[2], v[3]);
    transpose4x4(v[4], v[5], v[6], v[7]);
    for (int part = 0; part < kLanes; ++part) to[part] = shorts(v[part], v[kLanes + part]);
    return;
  }
  // Two parts have the even and the odd operands.
  U32x4 halves[2][2];
  for (int half = 0; half < 2; ++half, v += kLanes) {
    halves[0][half] = shorts(__builtin_shufflevector(v[0], v[1], 0, 2, 4, 6),
                             __builtin_shufflevector(v[2], v[3], 0, 2, 4, 6));
    halves[1][half] = shorts(__builtin_shufflevector(v[0], v[1], 1, 3, 5, 7),
                             __builtin_shufflevector(v[2], v[3], 1, 3, 5, 7));
  }
  for (const auto [low, high] : halves) {
    *to++ = operandBits == 16 ? low
                              : std::bit_cast<U32x4>(narrowToSignedBytes(
                                    {std::bit_cast<I16x8>(low), std::bit_cast<I16x8>(high)}));
  }
}

}  // namespace

Steps::Steps(Scratch& scratch, const BlockWeights& form, int rows, const StepLayout& layout)
    : form_(form),
      rows_(rows),
      layout_(layout),
      stepDepth_(stepBytesOf(form) * 8 / form.bits),
      count_(divideUp(form.depth, stepDepth_)),
      vectorsPerStep_(1 + layout.operandBits / form.bits),
      vectors_(scratch.take<U32x4>(int64_t{roundUp(rows, layout.groupRows)} * vectorsPerRow())) {}

void Steps::fill(const void* x, const IntegerRows& given) const {
  const int groupRows = layout_.groupRows;
  const int64_t cycles = int64_t{kCyclesPerElement} * form_.depth;
  parallelFor(roundUp(rows_, groupRows), cycles, [&](int begin, int end) {
    for (int row = begin; row < end; ++row) {
      const int place = row % groupRows;
      fillRow(x, given, std::min(row, rows_ - 1), group(row - place) + place * vectorsPerStep_);
    }
  });
}

void Steps::fillRow(const void* x, const IntegerRows& given, int row, U32x4* to) const {
  const int depth = form_.depth;
  const float* const floats = static_cast<const float*>(x) + (given.areFloats ? row * depth : 0);
  const uint8_t* const bytes = static_cast<const uint8_t*>(x) + row * depth;
  const int zeroPoint = given.zeroPoints != nullptr ? given.zeroPoints[row] : given.zeroPoint;
  for (int k = 0, block = 0; k < depth; ++block) {
    const int end = std::min(depth, k + form_.blockDepth);
    const float scale = given.areFloats ? scaleOf(floats + k, end - k) : 1;
    I32x4 sums{};
    for (; k < end; k += stepDepth_, to += layout_.groupRows * vectorsPerStep_) {
      I32x4 operands[kMaxStepDepth / kLanes] = {};
      for (int at = k, v = 0; at < std::min(end, k + stepDepth_); at += kLanes, ++v) {
        const I32x4 all = given.areFloats ? nearestOperands(load(floats + at) / scale)
                                          : widenTwice(load(bytes + at)).low.low - zeroPoint;
        operands[v] = all & firstLanes(end - at);
        sums += operands[v];
      }
      const bool endsRun = layout_.hasShortRuns || k + stepDepth_ >= end;
      *reinterpret_cast<StepHeader*>(to) = {endsRun ? block : -1, scale, sumLanes(toFloats(sums))};
      if (endsRun) sums = I32x4{};
      storeParts(operands, form_.bits, layout_.operandBits, to + 1);
    }
  }
}

}  // namespace lanes::blocks
