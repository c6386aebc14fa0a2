#include "bindings/bind.h"
#include "layout/strided_copy.h"
#include "runtime/status.h"
#include "simd/bulk.h"

namespace lanes {
namespace {

Status copyView(const uint8_t* from, int elementBytes, Ints sizes, Ints strides, uint8_t* out) {
  stridedCopy(from, elementBytes, sizes, strides, out);
  return Status::kOk;
}

Status padAxis(const uint8_t* from, int rows, int before, int inside, int after, Ints value, uint8_t* out) {
  for (int row = 0; row < rows; ++row) {
    for (int i = 0; i < before + inside + after; ++i) {
      const bool isInside = i >= before && i < before + inside;
      *out++ = isInside ? *from++ : value[i % value.size()];
    }
  }
  return Status::kOk;
}

}  // namespace

EMSCRIPTEN_BINDINGS(movement) {
  bind<copyView>("stridedCopy(from, elementBytes, sizes, strides, out)");
  bind<padAxis>("padAxis(from, rows, before, inside, after, value, out)");
}

}  // namespace lanes
