#include "bindings/records.h"
#include "kernels/movement/concat.h"
#include "kernels/movement/pad.h"
#include "kernels/movement/slice_int4.h"
#include "layout/strided_copy.h"

namespace lanes {

LANES_RECORD(PadAxis, before, inside, after);

EMSCRIPTEN_BINDINGS(movement) {
  bindKernel<stridedCopy, kCanPause>("stridedCopy(from, elementBytes, sizes, strides, out)");
  bindKernel<concat, kCanPause>("concat(parts, edges, rows, rowBytes, out)");
  bindKernel<append, kCanPause>("append(added, old, addedBytes, oldBytes, out)");
  bindKernel<pad, kCanPause>("pad(from, elementBytes, axes, mode, constant, out)");
  bindKernel<sliceInt4>("sliceInt4(from, start, sizes, strides, out)");
}

}  // namespace lanes
