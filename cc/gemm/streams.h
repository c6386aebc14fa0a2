// A core reads one stream from memory at half the speed of several, and only long streams count:
// the hardware needs some pages to get ahead. On a Zen 3, one stream came at 8 GB/s, four that take
// neighbouring panels of 4.6 KB at 9, and four to eight far apart at 14 to 18. Loads that touch
// memory early gained nothing.
#pragma once

#include "layout/shape.h"

namespace lanes {

// What a stream brings in a cycle, for the cost of a loop.
inline constexpr int kStreamedBytesPerCycle = 4;

// Some panels, cut into runs that are read side by side. A step takes one panel from each run, so
// successive steps go on with the same streams.
struct Streams {
  int panels;
  // Also the panels from the start of one run to the next.
  int steps;

  Streams(int panelCount, int mostRuns) : panels(panelCount), steps(divideUp(panels, mostRuns)) {}

  // The last run may be shorter than the others.
  [[nodiscard]] int panelsAt(int step) const { return divideUp(panels - step, steps); }
};

}  // namespace lanes
