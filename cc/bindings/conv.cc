#include "kernels/conv/conv.h"

#include "bindings/records.h"
#include "kernels/conv/bottleneck.h"
#include "kernels/conv/depthwise.h"
#include "kernels/conv/long_filter.h"
#include "kernels/conv/winograd.h"
#include "kernels/conv/winograd_filter.h"

namespace lanes {

LANES_RECORD(WinogradFilter, plain, packed, side);
LANES_RECORD(LongFilter, plain, packed, isDown);
LANES_RECORD(PointwiseStage, packedWeights, channels, epilogue);

EMSCRIPTEN_BINDINGS(conv) {
  bindKernel<convolve, kCanPause>(
      "convolve(x, filter, isPacked, window, epilogue, pixelStride, out)");
  bind<transposedFilterBytes>("transposedFilterBytes(taps, inChannels, outChannels)");
  bindKernel<packTransposedFilter>("packTransposedFilter(filter, window, packed)");
  bind<unpackTransposedFilter>("unpackTransposedFilter(packed, first, count)");
  bindKernel<convolveTransposed, kCanPause>(
      "convolveTransposed(dy, filter, isPacked, window, epilogue, pixelStride, dx)");
  bindKernel<convolveFilterGradient, kCanPause>("convolveFilterGradient(x, dy, window, out)");
  bind<transformedFilterBytes>("transformedFilterBytes(points, depth, columns)");
  bindKernel<packWinogradFilter, kCanPause>(
      "packWinogradFilter(filter, taps, side, inChannels, outChannels, packed)");
  bindKernel<convolveWinograd, kCanPause>(
      "convolveWinograd(x, filter, window, epilogue, pixelStride, out)");
  bind<longFilterPoints>("longFilterPoints");
  bind<longFilterGroups>("longFilterGroups(taps, stride)");
  bindKernel<packLongFilter>("packLongFilter(filter, window, isDown, packed)");
  bindKernel<convolveLong, kCanPause>(
      "convolveLong(x, filter, window, epilogue, pixelStride, out)");
  bindKernel<convolveBottleneck, kCanPause>(
      "convolveBottleneck(x, filter, before, window, epilogue, after, pixelStride, out)");
  bindKernel<depthwise, kCanPause>("depthwise(x, filter, window, epilogue, out)");
  bindKernel<depthwiseInputGradient, kCanPause>("depthwiseInputGradient(dy, filter, window, dx)");
  bindKernel<depthwiseFilterGradient, kCanPause>("depthwiseFilterGradient(x, dy, window, out)");
}

}  // namespace lanes
