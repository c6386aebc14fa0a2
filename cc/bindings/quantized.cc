#include "kernels/quantized/quantized.h"

#include "bindings/records.h"
#include "kernels/quantized/dynamic.h"
#include "kernels/quantized/outliers.h"

namespace lanes {

using quantized::ByteRange;
using quantized::Quantization;
using quantized::WeightGrid;

LANES_RECORD(ByteRange, zeroPoint, lowest, highest);
LANES_RECORD(WeightGrid, isSigned, zeroPoint);
LANES_RECORD(Quantization, zeroPoint, zeroPoints, scales, rowsPerGrid, weights, channelZeroPoints,
             bias, factors, result, range);

EMSCRIPTEN_BINDINGS(quantized) {
  using namespace quantized;
  bind<fastestMethod>("fastestMethod");
  bind<+[](int index) { forceMethod(static_cast<Method>(index)); }>("forceMethod(index)");
  bind<clampedBlocks>("clampedBlocks");
  bindKernel<widenNibbles, kCanPause>("widenNibbles(nibbles, count, offset, out)");
  bind<packedByteWeightsBytes>("packedByteWeightsBytes(depth, columns)");
  bindKernel<packByteWeights, kCanPause>("packByteWeights(weights, grid, depth, columns, packed)");
  bind<unpackByteWeights>("unpackByteWeights(packed, isSigned, depth, first, count)");
  bindKernel<convolveBytes, kCanPause>(
      "convolveBytes(x, packed, method, window, quantization, epilogue, out)");
  bindKernel<depthwiseBytes, kCanPause>(
      "depthwiseBytes(x, filter, method, window, quantization, out)");
  bindKernel<findGrid>("findGrid(x, count, grid)");
  bindKernel<poolBytes, kCanPause>("poolBytes(x, window, isMaximum, range, out)");
}

}  // namespace lanes
