// Products with one matrix of weights, which may be pruned.
#pragma once

#include "kernels/matmul/matmul.h"

namespace lanes {

double packedWeightsBytes(int depth, int columns);

// Writes the PackedWeights of gemm/pack.h: panels, or the sparse form if that is faster.
void packWeights(const float* b, int depth, int columns, bool transposed, float* packed);
// See runtime/unpacking.h.
const void* unpackWeights(const float* packed, int depth, int columns, bool transposed, int first,
                          int count);

// For a product with no batch, whose left operand is not transposed.
void multiplyWeights(Scratch& scratch, const float* a, const float* packed,
                     const MatrixProduct& product, const EpilogueSpec& spec, int rowStride,
                     float* out);

}  // namespace lanes
