// Attention: softmax(scoreOps(scale * Q K^T)) V, a block of keys at a time, so that the scores
// never leave the cache.
#pragma once

#include "kernels/transformer/matrix_layout.h"
#include "runtime/scratch.h"
#include "runtime/wire.h"

namespace lanes {

// An elementwise operator with a float32 result, such as the addition of a mask.
struct ScoreOp {
  // The address of an elementwise::Operator.
  int address;
  // Which operand the scores are. The others are the kernel's next inputs.
  int position;
};

// All the sizes are positive.
struct Attention {
  int batches;
  int queries;
  int keys;
  // Of a query and a key.
  int depth;
  // Of a value.
  int width;
  float scale;
  List<ScoreOp> scoreOps;
  // Whether there are ops, and each only rises or only falls with a finite score. Keys that they
  // hide can then be skipped.
  Flag areOpsMonotonic;
  // Whether weights that would be NaN, such as those of a query that sees no key, are 0.
  Flag zeroesNanWeights;
  // Of each input.
  List<MatrixLayout> layouts;
  MatrixLayout output;
};

// The inputs are Q (queries x depth), K^T (depth x keys), V (keys x width), and then the ops'
// operands (queries x keys). The column stride is 1 for Q and the output, and 0 or 1 for an
// operand. One of the two strides is 1 for K^T and V. A row is NaN where softmax's would be.
// `weights` is null, or gets the softmax as a dense tensor, which suits few queries.
void attention(Scratch& scratch, std::span<const uint8_t* const> inputs, const Attention& shape,
               float* out, float* weights);

}  // namespace lanes
