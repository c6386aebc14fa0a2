#include "gemm/epilogue.h"

#include "layout/shape.h"
#include "simd/bulk.h"

namespace lanes {
namespace {

constexpr int kVectorKinds = 4;

F32x4 operandAt(const EpilogueSpec::Operand& operand, int channel) {
  return operand.stride == 0 ? splat(*operand.values) : load(operand.values + channel);
}

}  // namespace

PreparedEpilogue::PreparedEpilogue(const EpilogueSpec& spec, int channels)
    : vectors_(int64_t{kVectorKinds} * roundUp(channels, kLanes)) {
  if (!vectors_) return;
  const int padded = roundUp(channels, kLanes);
  float* bias = vectors_.data();
  float* scale = bias + padded;
  float* shift = scale + padded;
  float* slope = shift + padded;
  epilogue_ = {.bias = bias,
               .scale = nullptr,
               .shift = shift,
               .residual = spec.residual,
               .slope = slope,
               .activation = spec.activation,
               .lowest = spec.lowest,
               .highest = spec.highest};

  float* addend = bias;
  fillElements(bias, 0.0F, padded);
  for (int i = 0; i < spec.stepCount; ++i) {
    const auto [step, operand] = spec.steps[i];
    if (step == EpilogueSpec::Step::kMultiply) {
      for (int c = 0; c < padded; c += kLanes) store(scale + c, operandAt(operand, c));
      // Adding -0 changes nothing, not even the sign of a zero.
      fillElements(shift, -0.0F, padded);
      epilogue_.scale = scale;
      addend = shift;
      continue;
    }
    const F32x4 sign = splat(step == EpilogueSpec::Step::kAdd ? 1.0F : -1.0F);
    for (int c = 0; c < padded; c += kLanes) {
      store(addend + c, load(addend + c) + sign * operandAt(operand, c));
    }
  }
  if (spec.activation == Activation::kSlope) {
    const EpilogueSpec::Operand factor =
        spec.slope.values != nullptr ? spec.slope : EpilogueSpec::Operand{&spec.lowest, 0};
    for (int c = 0; c < padded; c += kLanes) store(slope + c, operandAt(factor, c));
  }
}

void sumParts(const float* parts, int count, int rows, int channels, const Epilogue& epilogue,
              float* out) {
  // Summing in groups keeps thousands of parts from drifting.
  constexpr int kGroup = 64;
  const int vectorsPerRow = divideUp(channels, kLanes);
  const int partSize = rows * channels;
  parallelFor(rows * vectorsPerRow, 8 + 2 * count, [&](int begin, int end) {
    for (int item = begin; item < end; ++item) {
      const int channel = item % vectorsPerRow * kLanes;
      const int offset = item / vectorsPerRow * channels + channel;
      F32x4 sums[1][1] = {{load(epilogue.bias + channel)}};
      for (int group = 0; group < count; group += kGroup) {
        F32x4 sum{};
        for (int part = group; part < std::min(count, group + kGroup); ++part) {
          sum += load(parts + part * partSize + offset);
        }
        sums[0][0] += sum;
      }
      epilogue.finish(sums, channel, channels - channel, out, [&](int) { return offset; });
    }
  });
}

}  // namespace lanes
