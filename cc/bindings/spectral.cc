#include "bindings/bind.h"
#include "kernels/spectral/fft.h"
#include "kernels/spectral/plan_cache.h"

namespace lanes {

EMSCRIPTEN_BINDINGS(spectral) {
  bind<fft>("fft(input, rows, length, inverse, out)");
  bind<realFft>("realFft(input, rows, length, out)");
  bind<inverseRealFft>("inverseRealFft(input, rows, length, out)");
  bind<dropPlans>("dropPlans");
}

}  // namespace lanes
