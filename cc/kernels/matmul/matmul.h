// Batched matrix products.
#pragma once

#include "gemm/epilogue.h"
#include "gemm/pack.h"
#include "layout/loop_nest.h"

namespace lanes {

// A deeper product is summed in parts, so that it does not drift and has work for every thread.
inline constexpr int kMaxUnsplitDepth = 4096;

// A batch dimension of the output. The strides count matrices.
struct BatchAxis {
  int length;
  int strideA;
  int strideB;
};

// The three sizes are positive, but for a depth of 0.
struct MatrixProduct {
  int rows;
  int depth;
  int columns;
  Flag transposeA;
  Flag transposeB;
  List<BatchAxis> batches;

  [[nodiscard]] LoopNest<2> batchLoops() const;
};

// Of packed matrices. It may be more than any heap holds.
double packedBytes(int count, int depth, int columns);

void packMatrices(const float* b, int count, int depth, int columns, bool transposed,
                  float* packed);
// See runtime/unpacking.h.
const void* unpackMatrices(const float* packed, int depth, int columns, bool transposed, int first,
                           int count);

// `isPacked` tells whether `b` is from packMatrices. The result is the same either way. The
// output's rows lie `rowStride` floats apart, which leaves no gaps with a residual.
void matMul(Scratch& scratch, const float* a, const float* b, bool isPacked,
            const MatrixProduct& product, const EpilogueSpec& spec, int rowStride, float* out);

// The same for one matrix of weights that are not sparse.
void multiplyPanels(Scratch& scratch, const float* a, const PackedWeights& b,
                    const MatrixProduct& product, const EpilogueSpec& spec, int rowStride,
                    float* out);

// For many matrices of a few elements each.
void multiplySmall(Scratch& scratch, const float* a, const float* b, const MatrixProduct& product,
                   const EpilogueSpec& spec, float* out);

// These two take no transposed operand. The first is for a single row, which would not repay the
// packing; the second wraps on overflow.
void rowTimesMatrix(Scratch& scratch, const float* a, const float* b, const MatrixProduct& product,
                    const EpilogueSpec& spec, float* out);
void matMulInt32(const uint32_t* a, const uint32_t* b, const MatrixProduct& product, uint32_t* out);

}  // namespace lanes
