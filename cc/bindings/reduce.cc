#include "kernels/reduce/reduce.h"

#include "bindings/bind.h"
#include "kernels/reduce/normalize.h"
#include "kernels/reduce/scan.h"

namespace lanes {

EMSCRIPTEN_BINDINGS(reduce) {
  bind<reduce>("reduce(reduction, x, split, out)");
  bind<mean>("mean(x, split, divisor, out)");
  bind<argExtreme>("argExtreme(x, isFloat, smallest, split, out)");
  bind<softmax>("softmax(x, rows, length, out)");
  bind<localResponse>("localResponse(x, settings, out)");
  bind<localResponseGradient>("localResponseGradient(x, y, dy, settings, dx)");
  bind<scan>("scan(x, split, mode, out)");
  bind<productOfFloats>("productOfFloats(x, split, out)");
}

}  // namespace lanes
