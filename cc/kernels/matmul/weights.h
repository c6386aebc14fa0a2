// Products of many rows with one matrix of weights, which may be pruned.
#pragma once

#include "kernels/matmul/matmul.h"

namespace lanes {

// As packMatrices, but in the sparse form if that is faster.
void packWeights(const float* b, int depth, int columns, float* packed);

// For a product with no batch and no transposed operand.
void multiplyWeights(Scratch& scratch, const float* a, const float* packed,
                     const MatrixProduct& product, const EpilogueSpec& spec, int rowStride,
                     float* out);

}  // namespace lanes
