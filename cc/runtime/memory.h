// The heap. Only the calling thread allocates, never a chunk of a parallel loop: a worker cannot
// grow the memory, and a kernel that has all its scratch before it writes can fail without harm.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/thread_pool.h"

namespace lanes {

// Every block is followed by this many readable bytes, so a vector load that starts at any
// element is in bounds. Their values are arbitrary, and no store may touch them.
inline constexpr size_t kReadSlack = 16;

// A 16-byte aligned block, or null. A tensor may start anywhere inside one.
void* allocate(uint64_t bytes);
void release(void* block);

double bytesInUse();
double peakBytesInUse();
// The size of the last block that `allocate` refused.
double bytesRefused();

// Uninitialised memory for the length of one kernel. Test it before use.
template <class T>
class Scratch {
 public:
  explicit Scratch(int64_t count) : data_(static_cast<T*>(allocate(count * sizeof(T)))) {}
  ~Scratch() { release(data_); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  explicit operator bool() const { return data_ != nullptr; }
  [[nodiscard]] T* data() const { return data_; }
  T& operator[](int index) const { return data_[index]; }

 private:
  T* data_;
};

// Scratch of `count` elements for each thread, on cache lines of their own.
template <class T>
class ThreadScratch {
 public:
  explicit ThreadScratch(int64_t count)
      : stride_((count * sizeof(T) + 2 * kCacheLine - 1) / kCacheLine * kCacheLine),
        bytes_(stride_ * startedThreads()) {}

  explicit operator bool() const { return static_cast<bool>(bytes_); }
  [[nodiscard]] T* mine() const {
    return reinterpret_cast<T*>(bytes_.data() + stride_ * threadIndex());
  }

 private:
  int64_t stride_;
  Scratch<std::byte> bytes_;
};

}  // namespace lanes
