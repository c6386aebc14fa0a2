#include "kernels/pool/pool.h"

#include "bindings/bind.h"

namespace lanes {

EMSCRIPTEN_BINDINGS(pool) {
  bind<windowMax>("windowMax(x, filter, isFloat, window, out)");
  bind<windowMean>("windowMean(x, window, ifEmpty, out)");
  bind<windowMeanGradient>("windowMeanGradient(dy, window, dx)");
  bind<windowArgMax>("windowArgMax(x, filter, isFloat, window, position, lastWins, out)");
  bind<routeToInput>("routeToInput(dy, positions, window, dx)");
  bind<routeToFilter>("routeToFilter(dy, positions, window, dFilter)");
}

}  // namespace lanes
