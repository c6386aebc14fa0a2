// The part of the strided copy for views whose source is contiguous along an outer loop.
#pragma once

#include "layout/loop_nest.h"

namespace lanes {

// Copies the runs that `nest` finds, tile by tile, so that both sides use whole cache lines.
// Returns false, and writes nothing, if that would not pay.
bool copyTransposed(const uint8_t* from, const LoopNest<1>& nest, int runBytes, uint8_t* out);

}  // namespace lanes
