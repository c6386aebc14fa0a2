// Parallel loops. Chunk boundaries follow from the loop alone, never from the number of threads,
// so results are the same on any number. The caller works too, and waits for chunks rather than
// for workers: one that is asleep or not yet started holds nobody up.
#pragma once

#include <algorithm>
#include <cstdint>

namespace lanes {

inline constexpr int kCacheLine = 64;
inline constexpr int kMaxThreads = 64;
// About 5 microseconds: a hundred times the cost of claiming a chunk.
inline constexpr int64_t kChunkCycles = 16'000;

// Starts one more pthread for the pool. Gives the top of its stack, for the worker that runs it;
// null if it cannot, or in a build without threads.
void* startWorker();
// The caller and the workers started so far.
int startedThreads();
// Lets only the first `count` threads take work, from now on.
void limitThreads(int count);
// The threads that can take work.
int activeThreads();
// 0 on the caller, else below startedThreads().
int threadIndex();

using ChunkFunction = void (*)(const void* context, int begin, int end);
void runChunks(int count, int64_t cyclesPerItem, ChunkFunction function, const void* context);

// Calls body(begin, end) on disjoint ranges that cover [0, count), perhaps on several threads.
// `cyclesPerItem` is a rough cost that sets the size of a chunk and the number of threads.
// The body is reached through a pointer and runs briefly, which lets the engine swap in optimised
// code between chunks. A loop inside a body runs on that body's thread.
template <class Body>
void parallelFor(int count, int64_t cyclesPerItem, const Body& body) {
  runChunks(
      count, cyclesPerItem,
      [](const void* context, int begin, int end) {
        (*static_cast<const Body*>(context))(begin, end);
      },
      &body);
}

// parallelFor over cheap elements: every range but the last is a multiple of 256 long.
template <class Body>
void parallelForElements(int count, int64_t cyclesPer256, const Body& body) {
  constexpr int kBlock = 256;
  const int blocks = count / kBlock + static_cast<int>(count % kBlock != 0);
  parallelFor(blocks, cyclesPer256, [&](int begin, int end) {
    body(begin * kBlock, end == blocks ? count : end * kBlock);
  });
}

}  // namespace lanes
