// One row times several panels at once, which it reads as the streams of gemm/streams.h. Its
// arithmetic hides in the wait for memory, and is in the tile's order. A tile reads one panel at a
// time, so such a row also goes ahead of a few tiles, which then find the panels in the cache.
#pragma once

#include "gemm/blocking.h"

namespace lanes {

bool repaysLeadingRow(int rows, int depth, int columns);

// For row 0 alone, whatever the range of `a`.
void multiplyLeadingRow(const LeftRows& a, const ColumnBlock& block, const Epilogue& epilogue,
                        float* out);

// The same in steps, which threads can share: how many there are, and those in [begin, end).
int leadingSteps(int columns);
void multiplyLeadingSteps(LeftRows a, const ColumnBlock& block, int begin, int end,
                          const Epilogue& epilogue, float* out);

}  // namespace lanes
