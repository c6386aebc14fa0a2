#include "bindings/bind.h"
#include "kernels/scatter/indexing.h"
#include "kernels/scatter/segment_sum.h"

namespace lanes {

EMSCRIPTEN_BINDINGS(scatter) {
  bind<checkIndices>("checkIndices(indices, count, highest)");
  bind<flattenIndices>("flattenIndices(tuples, count, shape, out)");
  bind<gather>("gather(from, indices, shape, out)");
  bind<scatter>("scatter(base, indices, updates, shape, out)");
  bind<oneHot>("oneHot(indices, shape, out)");
  bind<unsortedSegmentSum>("unsortedSegmentSum(data, ids, shape, out)");
  bind<bincount>("bincount(ids, weights, shape, out)");
}

}  // namespace lanes
