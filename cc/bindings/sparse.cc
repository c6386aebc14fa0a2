#include "kernels/sparse/sparse.h"

#include "bindings/bind.h"

namespace lanes {

EMSCRIPTEN_BINDINGS(sparse) {
  bind<planFilledRows>("planFilledRows(indices, shape, starts, isEmpty)");
  bind<fillEmptyRows>("fillEmptyRows(indices, shape, starts, isEmpty, filled, places)");
  bind<sparseReshape>("sparseReshape(indices, count, from, to, out)");
  bind<sparseSegmentReduce>("sparseSegmentReduce(data, dataRows, indices, ids, shape, mean, out)");
}

}  // namespace lanes
