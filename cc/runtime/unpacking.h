// Gives JavaScript back the weights that a packed form was made of. That happens when the heap is
// short too, so they pass a piece at a time through a buffer that is always there.
#pragma once

#include <cassert>
#include <cstddef>

namespace lanes {

// It stays in the first-level cache, and a call costs next to nothing beside filling it.
inline constexpr int kUnpackedBytes = 16 * 1024;

// Only the thread that JavaScript runs on uses it.
alignas(16) inline std::byte unpackingBuffer[kUnpackedBytes];

// Gives the address of `count` bytes of the weights from byte `first` on, until the next call.
// `elementAt` takes an index into the weights as they were before packing.
template <class Element, class ElementAt>
const void* unpacked(int first, int count, const ElementAt& elementAt) {
  constexpr int kSize = sizeof(Element);
  assert(count <= kUnpackedBytes && first % kSize == 0 && count % kSize == 0);
  auto* const out = reinterpret_cast<Element*>(unpackingBuffer);
#pragma clang loop unroll(disable) vectorize(disable)
  for (int i = 0; i < count / kSize; ++i) out[i] = elementAt(first / kSize + i);
  return out;
}

}  // namespace lanes
