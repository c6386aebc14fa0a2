#include "bindings/kernel.h"
#include "kernels/transformer/attention.h"
#include "kernels/transformer/layer_norm.h"
#include "kernels/transformer/rotation.h"

namespace lanes {

LANES_RECORD(StridedAxis, length, stride);
LANES_RECORD(MatrixLayout, batches, rowStride, columnStride);
LANES_RECORD(ScoreOp, address, position);
LANES_RECORD(Attention, batches, queries, keys, depth, width, scale, scoreOps, areOpsMonotonic,
             zeroesNanWeights, layouts, output);
LANES_RECORD(Rotation, vectors, pairs, rest, positionStride, layouts, isInterleaved);
LANES_RECORD(LayerNorm, rows, length, isCentred, epsilon, scale, shift);

EMSCRIPTEN_BINDINGS(transformer) {
  bindKernel<attention, kCanPause>("attention(inputs, shape, out, weights)");
  bindKernel<rotatePairs, kCanPause>("rotatePairs(inputs, shape, out)");
  bindKernel<layerNorm, kCanPause>("layerNorm(x, norm, out)");
}

}  // namespace lanes
