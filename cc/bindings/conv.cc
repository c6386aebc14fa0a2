#include "kernels/conv/conv.h"

#include "bindings/bind.h"
#include "kernels/conv/depthwise.h"

namespace lanes {

EMSCRIPTEN_BINDINGS(conv) {
  bind<convolve>("convolve(x, packedFilter, window, epilogue, out)");
  bind<packTransposedFilter>("packTransposedFilter(filter, window, packed)");
  bind<convolveTransposed>("convolveTransposed(dy, packedFilter, window, epilogue, dx)");
  bind<convolveFilterGradient>("convolveFilterGradient(x, dy, window, out)");
  bind<depthwise>("depthwise(x, filter, window, epilogue, out)");
  bind<depthwiseInputGradient>("depthwiseInputGradient(dy, filter, window, dx)");
  bind<depthwiseFilterGradient>("depthwiseFilterGradient(x, dy, window, out)");
}

}  // namespace lanes
