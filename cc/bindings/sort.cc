#include "kernels/sort/sort.h"

#include "bindings/bind.h"

namespace lanes {

EMSCRIPTEN_BINDINGS(sort) {
  bind<topK>("topK(x, isFloat, rows, length, k, values, indices)");
  bind<numberSlices>("numberSlices(x, isFloat, split, ids, firsts, count)");
  bind<takeSlices>("takeSlices(x, split, firsts, count, out)");
  bind<searchSorted>("searchSorted(sequence, values, search, out)");
  bind<multinomial>("multinomial(weights, rows, events, samples, seed, out)");
  bind<suppressBoxes>(
      "suppressBoxes(boxes, scores, count, limit, iouThreshold, scoreThreshold, sigma, indices, "
      "keptScores, selected)");
}

}  // namespace lanes
