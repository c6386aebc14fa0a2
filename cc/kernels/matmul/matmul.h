// Batched matrix products. The left operand is row-major.
#pragma once

#include "gemm/epilogue.h"
#include "layout/loop_nest.h"
#include "runtime/status.h"

namespace lanes {

// All three are positive, but for a depth of 0.
struct ProductSize {
  int rows;
  int depth;
  int columns;
};

// `batches` holds three numbers for each batch dimension of the output: its size, and its strides
// in the left and the right operand, counted in matrices.
LoopNest<2> batchLoops(Ints batches);

// Takes count x depth x packedWidth(columns) floats, and one for the note of gemm/finite.h.
void packMatrices(const float* b, int count, int depth, int columns, bool transposed,
                  float* packed);

Status matMul(const float* a, float* packedB, const ProductSize& size, Ints batches,
              const EpilogueSpec& spec, float* out);

// For a single row, which would not repay the packing. `b` is row-major.
Status rowTimesMatrix(const float* a, const float* b, const ProductSize& size, Ints batches,
                      const EpilogueSpec& spec, float* out);

// Wraps on overflow. `b` is row-major.
Status matMulInt32(const uint32_t* a, const uint32_t* b, const ProductSize& size, Ints batches,
                   uint32_t* out);

}  // namespace lanes
