// Fills a dense array from a strided view of another.
#pragma once

#include "layout/shape.h"

namespace lanes {

// out[i0, i1, ...] = from[i0 * strides[0] + i1 * strides[1] + ...], for positive sizes.
void stridedCopy(const uint8_t* from, int elementBytes, Ints sizes, Ints strides, uint8_t* out);

}  // namespace lanes
