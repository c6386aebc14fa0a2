// What attention does between its two products, for any number of queries.
#pragma once

#include <cfloat>

#include "kernels/elementwise/operator.h"
#include "kernels/transformer/attention.h"

namespace lanes::attending {

using elementwise::kGroup;

// The scores of some queries and so many keys stay in the first-level cache.
inline constexpr int kBlockKeys = 256;

enum Input : uint8_t { kQueries, kKeys, kValues, kFirstOperand };

// Some queries of one matrix against some of its keys.
struct Block {
  int batch;
  int query;
  int queries;
  int key;
  int keys;
};

struct Operands {
  std::span<const uint8_t* const> inputs;
  const Attention& shape;

  [[nodiscard]] const MatrixLayout& layoutOf(int input) const {
    return shape.layouts.items()[input];
  }

  [[nodiscard]] const float* at(Input input, int batch, int row, int column) const {
    return reinterpret_cast<const float*>(inputs[input]) +
           offsetOf(layoutOf(input), batch, row, column);
  }

  // On the scores of one query of the block, which are then filled to whole groups with -infinity.
  void applyScoreOps(const Block& block, int row, float* scores) const;
};

// The softmax of one query over the keys so far: its weights are exp(score - shift), with this sum.
// The shift is the largest score, but finite, so that -infinity gives 0.
struct RunningSoftmax {
  F32x4 shift;
  F32x4 sums;

  static RunningSoftmax empty() { return {splat(-FLT_MAX), {}}; }

  // Turns whole groups of scores into weights, and gives the factor for the earlier ones.
  F32x4 absorb(float* scores, int length);
};

void scaleRow(float* row, int length, F32x4 factor);

}  // namespace lanes::attending
