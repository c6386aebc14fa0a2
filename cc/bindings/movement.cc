#include "bindings/bind.h"
#include "kernels/movement/concat.h"
#include "kernels/movement/pad.h"
#include "kernels/movement/slice_int4.h"
#include "layout/strided_copy.h"

namespace lanes {

EMSCRIPTEN_BINDINGS(movement) {
  bind<stridedCopy>("stridedCopy(from, elementBytes, sizes, strides, out)");
  bind<concat>("concat(addresses, edges, rows, out)");
  bind<pad>("pad(from, elementBytes, axes, mode, constant, out)");
  bind<sliceInt4>("sliceInt4(from, start, sizes, strides, out)");
}

}  // namespace lanes
