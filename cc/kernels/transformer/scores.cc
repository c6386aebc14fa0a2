#include "kernels/transformer/scores.h"

#include "kernels/reduce/rows.h"
#include "simd/bulk.h"
#include "simd/math.h"

namespace lanes::attending {
namespace {

using elementwise::kMaxOperands;

// A row of an input as whole groups, which are copied to `stage` unless they lie ready.
elementwise::Stream rowOf(const Operands& operands, int input, int bytes, const Block& block,
                          int row, float* stage) {
  const MatrixLayout& layout = operands.layoutOf(input);
  const uint8_t* from =
      operands.inputs[input] + bytes * offsetOf(layout, block.batch, block.query + row, block.key);
  auto* const staged = reinterpret_cast<uint8_t*>(stage);
  if (layout.columnStride == 0) {
    if (bytes == 1) store(staged, splat(*from));
    if (bytes != 1) fillElements(stage, *reinterpret_cast<const float*>(from), kGroup);
    return {staged, 0};
  }
  if (block.keys % kGroup == 0) return {from, -1};
  copyElements(staged, from, bytes * block.keys);
  return {staged, -1};
}

}  // namespace

void Operands::applyScoreOps(const Block& block, int row, float* scores) const {
  std::array<std::array<float, kBlockKeys>, kMaxOperands> stages;
  auto* const bytes = reinterpret_cast<uint8_t*>(scores);
  const int length = roundUp(block.keys, kGroup);
  int input = kFirstOperand;
  for (const auto [address, position] : shape.scoreOps.items()) {
    const auto& op = *std::bit_cast<const elementwise::Operator*>(address);
    std::array<elementwise::Stream, kMaxOperands> streams;
    for (int i = 0; i < op.arity; ++i) {
      streams[i] = i == position
                       ? elementwise::Stream{bytes, -1}
                       : rowOf(*this, input++, op.operandBytes[i], block, row, stages[i].data());
    }
    op.run(streams.data(), bytes, length);
  }
  fillElements(scores + block.keys, -math::kInfinity, length - block.keys);
}

F32x4 RunningSoftmax::absorb(float* scores, int length) {
  const F32x4 largest = atLeast(shift, reduceRow<LargestOf<float>>(scores, length));
  const F32x4 factor = math::expOfNegative(shift - largest);
  F32x4 sum{};
  for (const float* const end = scores + length; scores != end; scores += kGroup) {
    F32x4 weights[kGroup / kLanes];
    LANES_UNROLL
    for (int v = 0; v < kGroup / kLanes; ++v) {
      weights[v] = math::expOfNegative(load(scores + v * kLanes) - largest);
    }
    LANES_UNROLL
    for (int v = 0; v < kGroup / kLanes; ++v) store(scores + v * kLanes, weights[v]);
    sum += (weights[0] + weights[1]) + (weights[2] + weights[3]);
  }
  shift = largest;
  sums = multiplyAdd(sums, factor, sum);
  return factor;
}

void scaleRow(float* row, int length, F32x4 factor) {
  int i = 0;
  for (; i <= length - kLanes; i += kLanes) store(row + i, load(row + i) * factor);
  if (i < length) storePartial(row + i, load(row + i) * factor, length - i);
}

}  // namespace lanes::attending
