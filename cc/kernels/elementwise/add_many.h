// The sum of more tensors than a program has room for, each small enough for the first-level cache.
#pragma once

#include <span>

namespace lanes {

// Adds from first to last. The tensors have `size` elements: float32, or else int32, which wrap.
void addMany(std::span<const void* const> tensors, bool isFloat, int size, void* out);

}  // namespace lanes
