#include "kernels/blocks/blocks.h"

#include "bindings/records.h"

namespace lanes {

using blocks::BlockWeights;
using blocks::IntegerRows;

LANES_RECORD(BlockWeights, depth, columns, bits, isSigned, rowBytes, blockDepth, scales,
             scaleStride, zeroPoints, zeroPointBits, zeroPointStride, zeroPoint);
LANES_RECORD(IntegerRows, areFloats, scales, zeroPoints, zeroPoint);

EMSCRIPTEN_BINDINGS(blocks) {
  using namespace blocks;
  bind<+[] { return kMaxStreamedRows; }>("maxStreamedRows");
  bindKernel<streamFloats, kCanPause>("streamFloats(x, weights, form, rows, epilogue, out)");
  bindKernel<multiplyWidened, kCanPause>("multiplyWidened(x, weights, form, rows, epilogue, out)");
  bindKernel<multiplyIntegers, kCanPause>(
      "multiplyIntegers(x, weights, form, rows, given, streams, epilogue, out)");
}

}  // namespace lanes
