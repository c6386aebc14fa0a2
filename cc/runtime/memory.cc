#include "runtime/memory.h"

#include <algorithm>
#include <cstdlib>

namespace lanes {
namespace {

constexpr uintptr_t kAlignment = 16;
// Keeps every offset inside a block, padding included, within an int32.
constexpr uint64_t kMaxBlockBytes = (uint64_t{1} << 31) - 1;

// Sits just below each block.
struct Header {
  void* allocation;
  size_t bytes;
};

uint64_t inUse = 0;
uint64_t peak = 0;
uint64_t refused = 0;

}  // namespace

void* allocate(uint64_t bytes) {
  // malloc aligns to 8, so the header and the padding before a block take at most kAlignment.
  void* allocation =
      bytes <= kMaxBlockBytes ? std::malloc(kAlignment + bytes + kReadSlack) : nullptr;
  if (allocation == nullptr) {
    refused = bytes;
    return nullptr;
  }
  const uintptr_t padding = kAlignment - reinterpret_cast<uintptr_t>(allocation) % kAlignment;
  auto* block = reinterpret_cast<Header*>(static_cast<std::byte*>(allocation) + padding);
  block[-1] = {.allocation = allocation, .bytes = static_cast<size_t>(bytes)};
  inUse += bytes;
  peak = std::max(peak, inUse);
  return block;
}

void release(void* block) {
  if (block == nullptr) return;
  const Header header = static_cast<Header*>(block)[-1];
  inUse -= header.bytes;
  std::free(header.allocation);
}

double bytesInUse() { return static_cast<double>(inUse); }
double peakBytesInUse() { return static_cast<double>(peak); }
double bytesRefused() { return static_cast<double>(refused); }

}  // namespace lanes
