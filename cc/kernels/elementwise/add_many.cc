#include "kernels/elementwise/add_many.h"

#include "simd/vector.h"

namespace lanes {
namespace {

template <class T>
void addAs(std::span<const void* const> tensors, int size, T* out) {
  const auto* sums = static_cast<const T*>(tensors.front());
  for (const void* tensor : tensors.subspan(1)) {
    const auto* const next = static_cast<const T*>(tensor);
    int i = 0;
    for (; i < size - kLanes; i += kLanes) store(out + i, load(sums + i) + load(next + i));
    storePartial(out + i, load(sums + i) + load(next + i), size - i);
    sums = out;
  }
}

}  // namespace

void addMany(std::span<const void* const> tensors, bool isFloat, int size, void* out) {
  if (isFloat) return addAs(tensors, size, static_cast<float*>(out));
  addAs(tensors, size, static_cast<uint32_t*>(out));
}

}  // namespace lanes
