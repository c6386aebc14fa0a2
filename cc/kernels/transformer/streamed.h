// Attention of few queries, which would not repay packing. Keys and values are read where they lie,
// once for all the heads that share them. Threads take ranges of keys, whose sums are joined last.
#pragma once

#include "kernels/transformer/scores.h"

namespace lanes::attending {

// A row is one query of one matrix. They are numbered through all the matrices.
class Streamed {
 public:
  // `weights` may be null.
  Streamed(Scratch& scratch, const Operands& operands, float* weights);

  void sumRanges() const;

  // After `sumRanges`, writes a row's result and its weights. Gives whether the result is finite.
  [[nodiscard]] bool join(int row, float* out) const;

  [[nodiscard]] int ranges() const { return ranges_; }

 private:
  void sumRange(int firstRow, int rows, int range) const;

  const Operands& operands_;
  float* weights_;
  int rows_;
  int itemRows_;
  int rangeKeys_;
  int ranges_;
  // The width of a value, in whole vectors.
  int sumsStride_;
  // For each range and row: the softmax over its keys, and the sum of its weighted values.
  RunningSoftmax* softmaxes_;
  float* sums_;
  PerThread<float> scores_;
};

}  // namespace lanes::attending
