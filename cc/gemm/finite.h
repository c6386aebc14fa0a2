// Tests for infinities and NaN, which some faster ways to multiply would treat otherwise.
#pragma once

namespace lanes {

bool allFinite(const float* values, int count);

// Packed matrices are followed by one float, a note that spares weights a second test.
void clearFinitenessNote(float* packed, int count);
// allFinite, by the note if there is one. Not for the chunks of a parallel loop.
bool notedAllFinite(float* packed, int count);

}  // namespace lanes
