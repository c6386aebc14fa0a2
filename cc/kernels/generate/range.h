// Evenly spaced numbers. Element i is start + i * step, computed in float64 and converted once.
#pragma once

#include <cstdint>

#include "runtime/status.h"

namespace lanes {

Status rangeFloat32(double start, double step, int count, float* out);
// Rounds towards zero and wraps, as a store into an Int32Array does.
Status rangeInt32(double start, double step, int count, int32_t* out);

}  // namespace lanes
