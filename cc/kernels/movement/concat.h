// Joins matrices of bytes side by side.
#pragma once

#include "layout/shape.h"

namespace lanes {

using Parts = std::span<const uint8_t* const>;

// Input i fills columns [edges[i], edges[i + 1]) of all `rows`. None is empty. Columns outside
// the edges are left as they are.
void concat(Parts parts, Ints edges, int rows, int rowBytes, uint8_t* out);

// `out` gets `old` and then `added`. It may be `old` itself, which is then not copied.
void append(const uint8_t* added, const uint8_t* old, int addedBytes, int oldBytes, uint8_t* out);

}  // namespace lanes
