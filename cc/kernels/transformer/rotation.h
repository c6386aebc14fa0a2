// Rotary position embedding: turns pairs of elements, each by its own angle.
#pragma once

#include "kernels/transformer/matrix_layout.h"

namespace lanes {

// Each vector is a matrix of 2 rows, with a pair in each column.
struct Rotation {
  int vectors;
  int pairs;
  // So many more elements follow the pairs of each vector in the output.
  int rest;
  // If it is not 0, each vector has a position, and takes its angles so much further on for each.
  int positionStride;
  // Of each input.
  List<MatrixLayout> layouts;
  // Whether a pair is two neighbours in the output, and not one element in each half.
  Flag isInterleaved;
};

// The inputs are x, the cosines and the sines; then the checked int32 positions, if there are any;
// and last the rest as one row, if there is one.
// (a, b) becomes (a cos - b sin, b cos + a sin), each with the cosine and sine in its own place,
// and rounded as the separate ops would.
void rotatePairs(std::span<const float* const> inputs, const Rotation& shape, float* out);

}  // namespace lanes
