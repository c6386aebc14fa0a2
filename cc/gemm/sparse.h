// Products with pruned weights. Each column keeps a list of its weights that are not zero. The left
// operand is transposed a block at a time, so that vectors run along its rows. The sums are taken
// in the tile's order, so the form of the weights changes the time and not the result.
#pragma once

#include "gemm/epilogue.h"
#include "gemm/pack.h"

namespace lanes {

// Puts lists in the place of a whole matrix's panels, if enough weights are zero for that to be
// faster, and gives whether it did. `weights` is row-major.
bool packIfSparse(const float* weights, const PanelBuffer& to);
// See runtime/unpacking.h.
const void* unpackSparse(const PackedMatrix& lists, int first, int count);

// All `rows` of the row-major `a`. `b` is from packIfSparse.
void multiplySparse(const float* a, int rows, const PackedMatrix& b, const Epilogue& epilogue,
                    float* out, RowOffsets offsets);

}  // namespace lanes
