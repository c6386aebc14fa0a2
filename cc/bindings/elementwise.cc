#include "bindings/bind.h"
#include "kernels/elementwise/program.h"

namespace lanes {

EMSCRIPTEN_BINDINGS(elementwise) {
  bind<elementwise::findOperator>("findOperator(name, type)");
  bind<elementwise::resultTypeOf>("resultTypeOf(op)");
  bind<elementwise::runProgram>("runProgram(code, size, out)");
}

}  // namespace lanes
