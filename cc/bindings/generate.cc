#include "bindings/bind.h"
#include "kernels/generate/range.h"

namespace lanes {

EMSCRIPTEN_BINDINGS(generate) {
  bind<rangeFloat32>("rangeFloat32(start, step, count, out)");
  bind<rangeInt32>("rangeInt32(start, step, count, out)");
}

}  // namespace lanes
