// How a kernel ends. js/backend/native.ts turns anything but kOk into an Error.
#pragma once

#include <cstdint>

namespace lanes {

enum class [[nodiscard]] Status : uint8_t {
  kOk,
  // Scratch memory was refused. Nothing has been written.
  kOutOfMemory,
  // The data holds a value that makes no sense, such as an index out of range.
  kBadValue,
};

// Keeps three facts for the message (`faultDetail` reads them) and returns kBadValue.
// For the calling thread only: find the fault before or after a parallel loop.
Status badValue(int first, int second = 0, int third = 0);
int faultDetail(int index);

}  // namespace lanes
