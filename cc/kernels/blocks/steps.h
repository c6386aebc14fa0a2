// The left operand of an integer product, in the order in which the weights are unpacked.
//
// A step is what meets 16 bytes of one column. Those are unpacked into parts: part p has the p-th
// weight of every lane, where a lane is as wide as an operand. A step of a row is a header, and
// then a vector of operands for each part.
#pragma once

#include "kernels/blocks/columns.h"

namespace lanes::blocks {

struct alignas(16) StepHeader {
  // If the step ends a run, which is summed in integers, the weights' block; otherwise -1.
  int block;
  // Of that run's operands.
  float scale;
  float sum;
};

struct StepLayout {
  // 8 or 16.
  int operandBits;
  // Whether every step is a run. Otherwise every block is.
  bool hasShortRuns;
  // The steps of so many rows alternate.
  int groupRows;
};

// The bytes of a column from one step to the next. Blocks that end in the middle of 16 bytes take
// steps of 8, whose other operands are zeros.
inline int stepBytesOf(const BlockWeights& form) {
  const bool isWhole = form.blockDepth * form.bits % 128 == 0 || form.blockDepth >= form.depth;
  return isWhole ? kByteLanes : kByteLanes / 2;
}

class Steps {
 public:
  Steps(Scratch& scratch, const BlockWeights& form, int rows, const StepLayout& layout);

  // Rows that fill the last group repeat the last one.
  void fill(const void* x, const IntegerRows& given) const;

  // For one row.
  [[nodiscard]] int vectorsPerRow() const { return count_ * vectorsPerStep_; }
  // The first step of the group that starts at `row`.
  [[nodiscard]] U32x4* group(int row) const { return vectors_ + row * vectorsPerRow(); }

 private:
  void fillRow(const void* x, const IntegerRows& given, int row, U32x4* to) const;

  const BlockWeights& form_;
  int rows_;
  StepLayout layout_;
  int stepDepth_;
  int count_;
  int vectorsPerStep_;
  U32x4* vectors_;
};

}  // namespace lanes::blocks
