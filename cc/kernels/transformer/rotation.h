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
  // Of each input.
  List<MatrixLayout> layouts;
  // Whether a pair is two neighbours in the output, and not one element in each half.
  Flag isInterleaved;
};

// The inputs are x, the cosines and the sines, and if there is a rest, its elements as one row.
// (a, b) becomes (a cos - b sin, b cos + a sin), each with the cosine and sine in its own place,
// and rounded as the separate ops would.
void rotatePairs(std::span<const float* const> inputs, const Rotation& shape, float* out);

}  // namespace lanes
