// Joins matrices of bytes side by side.
#pragma once

#include "layout/shape.h"
#include "runtime/status.h"

namespace lanes {

// Input i, at addresses[i], fills columns [edges[i], edges[i + 1]) of all `rows`. None is empty.
Status concat(Ints addresses, Ints edges, int rows, uint8_t* out);

}  // namespace lanes
