// Runs a short program of elementwise operators block by block, so that its intermediate results
// never leave the cache. A single op is a program of one step.
#pragma once

#include "kernels/elementwise/operator.h"
#include "runtime/status.h"

namespace lanes::elementwise {

// MAX_STEPS and MAX_SOURCES in js/kernels/elementwise/program.ts. They keep a thread's buffers
// within half of its stack.
inline constexpr int kMaxSteps = 16;
inline constexpr int kMaxSources = 20;

// The operator whose name has these character codes, or null.
const Operator* findOperator(Ints name, Element type);
Element resultTypeOf(const Operator* op);

// `code` is a list of steps, of which the last gives the `size` elements of `out`. A step is an
// operator's address and then, for each operand, one of:
//   -1 - index                         the result of an earlier step
//   0, bits                            a constant
//   loops, address, (size, stride)...  a tensor, with its strides along the output's axes
// `out` may be a tensor of the same size and width.
Status runProgram(Ints code, int size, uint8_t* out);

}  // namespace lanes::elementwise
