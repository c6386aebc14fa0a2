#include "kernels/conv/conv.h"

#include "bindings/bind.h"
#include "gemm/finite.h"
#include "kernels/conv/block.h"
#include "kernels/conv/depthwise.h"
#include "kernels/conv/winograd.h"

namespace lanes {

EMSCRIPTEN_BINDINGS(conv) {
  bind<convolve>("convolve(x, packedFilter, window, epilogue, out)");
  bind<packTransposedFilter>("packTransposedFilter(filter, window, packed)");
  bind<convolveTransposed>("convolveTransposed(dy, packedFilter, window, epilogue, dx)");
  bind<convolveFilterGradient>("convolveFilterGradient(x, dy, window, out)");
  bind<allFinite>("allFinite(values, count)");
  bind<packWinogradFilter>("packWinogradFilter(filter, inChannels, outChannels, packed)");
  bind<convolveWinograd>("convolveWinograd(x, packedFilter, window, epilogue, out)");
  bind<convolveBlock>("convolveBlock(x, before, filter, window, epilogue, after, out)");
  bind<depthwise>("depthwise(x, filter, window, epilogue, out)");
  bind<depthwiseInputGradient>("depthwiseInputGradient(dy, filter, window, dx)");
  bind<depthwiseFilterGradient>("depthwiseFilterGradient(x, dy, window, out)");
}

}  // namespace lanes
