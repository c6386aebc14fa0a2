// Surrounds an array with a constant or with its own mirror image, in one pass over the output.
#pragma once

#include "layout/runs.h"
#include "runtime/status.h"

namespace lanes {

// A reflection leaves out the edge element, and a symmetric image repeats it.
enum class PadMode : uint8_t { kConstant, kReflect, kSymmetric };

// `axes` holds (before, inside, after) for each axis. The input is not empty, some axis is padded,
// and no mirror image is longer than what it shows.
Status pad(const uint8_t* from, int elementBytes, Ints axes, PadMode mode,
           const FillPattern& constant, uint8_t* out);

}  // namespace lanes
