#include "gemm/epilogue.h"

#include "layout/shape.h"
#include "simd/bulk.h"

namespace lanes {
namespace {

F32x4 operandAt(const ChannelValues& operand, int channel) {
  return operand.isPerChannel ? load(operand.values + channel) : splat(*operand.values);
}

}  // namespace

Epilogue prepareEpilogue(Scratch& scratch, const EpilogueSpec& spec, int channels) {
  const int padded = roundUp(channels, kLanes);
  auto* const bias = scratch.take<float>(int64_t{4} * padded);
  if (scratch.isMeasuring()) return {};
  float* const scale = bias + padded;
  float* const shift = scale + padded;
  float* const slope = shift + padded;
  const bool isLeaky = spec.activation == Activation::kLeaky;
  Epilogue epilogue{.bias = bias,
                    .scale = nullptr,
                    .shift = shift,
                    .residual = spec.residual,
                    .slope = slope,
                    .activation = isLeaky ? Activation::kPrelu : spec.activation,
                    .minimum = spec.minimum,
                    .maximum = spec.maximum,
                    .factor = spec.factor};

  float* addend = bias;
  fillElements(bias, 0.0F, padded);
  for (const auto [arithmetic, operand] : spec.steps.items()) {
    if (arithmetic == Arithmetic::kMultiply) {
      assert(epilogue.scale == nullptr);
      for (int c = 0; c < padded; c += kLanes) store(scale + c, operandAt(operand, c));
      // Adding -0 changes nothing, not even the sign of a zero.
      fillElements(shift, -0.0F, padded);
      epilogue.scale = scale;
      addend = shift;
      continue;
    }
    const F32x4 sign = splat(arithmetic == Arithmetic::kAdd ? 1.0F : -1.0F);
    for (int c = 0; c < padded; c += kLanes) {
      store(addend + c, load(addend + c) + sign * operandAt(operand, c));
    }
  }
  if (epilogue.activation == Activation::kPrelu) {
    const ChannelValues slopes = isLeaky ? ChannelValues{&spec.factor, {}} : spec.slopes;
    for (int c = 0; c < padded; c += kLanes) store(slope + c, operandAt(slopes, c));
  }
  return epilogue;
}

void sumParts(const float* parts, int count, int rows, int channels, const Epilogue& epilogue,
              float* out) {
  // Summing in groups keeps thousands of parts from drifting.
  constexpr int kGroup = 64;
  const int vectorsPerRow = divideUp(channels, kLanes);
  const int partSize = rows * channels;
  parallelFor(rows * vectorsPerRow, 8 + 2 * count, [&](int begin, int end) {
    int row = begin / vectorsPerRow;
    int channel = begin % vectorsPerRow * kLanes;
    for (int item = begin; item < end; ++item, channel += kLanes) {
      if (channel >= channels) {
        channel = 0;
        ++row;
      }
      const int offset = row * channels + channel;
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
