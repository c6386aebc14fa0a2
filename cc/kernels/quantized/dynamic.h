// Where floats meet bytes while a model runs.
#pragma once

#include "runtime/scratch.h"

namespace lanes::quantized {

// The 256 steps that span 0 and the values of `x`, but for NaN: the bits of their scale, and then
// their zero point.
void findGrid(Scratch& scratch, const float* x, int count, int32_t* grid);

}  // namespace lanes::quantized
