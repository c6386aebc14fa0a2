#include "runtime/thread_pool.h"

#ifdef __EMSCRIPTEN_PTHREADS__
#include <pthread.h>

#include <array>
#include <atomic>
#include <cstddef>

#endif

namespace lanes {
namespace {

// A share keeps two chunk numbers in one 32-bit word.
constexpr int kMaxChunks = 0xffff;

struct Loop {
  ChunkFunction function;
  const void* context;
  int count;
  int grain;

  [[nodiscard]] int chunks() const { return (count - 1) / grain + 1; }
  void run(int chunk) const {
    const int begin = chunk * grain;
    function(context, begin, begin + std::min(grain, count - begin));
  }
};

#ifdef __EMSCRIPTEN_PTHREADS__

// Below about 8 microseconds of work a thread gains less than moving the data to its cache costs.
constexpr int64_t kCyclesPerThread = 24'000;
// About 0.2 ms: bridges the gaps between a model's kernels, where a wake-up would cost 0.05 ms.
constexpr int kSpinsBeforeSleep = 1 << 18;
// Waking costs the caller about 5 microseconds, so it is done once for ten times that much work.
constexpr int64_t kCyclesPerWake = 150'000;
constexpr size_t kWorkerStackBytes = size_t{256} * 1024;

// A run of chunks, [next, end), as next | end << 16. Its thread takes from the front and the
// others from the back, so that successive kernels find their part of a tensor in the same cache.
struct alignas(kCacheLine) Share {
  std::atomic<uint32_t> range;

  int claim(bool fromFront) {
    uint32_t seen = range.load();
    for (;;) {
      const uint32_t next = seen & 0xffff;
      const uint32_t end = seen >> 16;
      if (next == end) return -1;
      if (range.compare_exchange_weak(seen, fromFront ? seen + 1 : seen - 0x10000)) {
        return static_cast<int>(fromFront ? next : end - 1);
      }
    }
  }
};

// A thread reads `current` only while it holds an unfinished chunk, so it never sees a stale loop.
Loop current;
std::array<Share, kMaxThreads> shares;
alignas(kCacheLine) std::atomic<int> unfinishedChunks;
alignas(kCacheLine) std::atomic<int> epoch;
std::atomic<int> shareCount;
std::atomic<int> sleepers;
std::atomic<int> threadLimit = kMaxThreads;
int started = 1;
int64_t cyclesWhileAsleep = 0;
thread_local int ownIndex = 0;
thread_local bool insideLoop = false;

void takeChunks() {
  const int count = shareCount.load();
  int finished = 0;
  for (int step = 0; step < count; ++step) {
    Share& share = shares[(ownIndex + step) % count];
    for (int chunk = share.claim(step == 0); chunk >= 0; chunk = share.claim(step == 0)) {
      current.run(chunk);
      ++finished;
    }
  }
  if (finished > 0) unfinishedChunks -= finished;
}

int awaitEpochAfter(int seen) {
  for (int spin = 0; spin < kSpinsBeforeSleep; ++spin) {
    if (const int now = epoch.load(); now != seen) return now;
  }
  ++sleepers;
  __builtin_wasm_memory_atomic_wait32(reinterpret_cast<int*>(&epoch), seen, -1);
  --sleepers;
  return epoch.load();
}

void* serve(void* index) {
  ownIndex = static_cast<int>(reinterpret_cast<intptr_t>(index));
  insideLoop = true;
  // Through pointers, so that the engine can optimise them while this function never returns.
  int (*volatile await)(int) = awaitEpochAfter;
  void (*volatile work)() = takeChunks;
  for (int seen = await(0); ownIndex < threadLimit.load(); seen = await(seen)) work();
  return nullptr;
}

bool runOnPool(const Loop& loop, int64_t cycles) {
  if (insideLoop) return false;
  const int chunks = loop.chunks();
  const int available = std::min(activeThreads(), chunks);
  const int threads = static_cast<int>(std::min<int64_t>(available, cycles / kCyclesPerThread));
  if (threads < 2) return false;

  current = loop;
  unfinishedChunks = chunks;
  shareCount = threads;
  for (int i = 0; i < threads; ++i) {
    const uint32_t begin = chunks * i / threads;
    const uint32_t end = chunks * (i + 1) / threads;
    shares[i].range = begin | end << 16;
  }
  ++epoch;
  cyclesWhileAsleep = sleepers.load() > 0 ? cyclesWhileAsleep + cycles : 0;
  if (cyclesWhileAsleep >= kCyclesPerWake) {
    cyclesWhileAsleep = 0;
    __builtin_wasm_memory_atomic_notify(reinterpret_cast<int*>(&epoch), threads - 1);
  }
  insideLoop = true;
  takeChunks();
  insideLoop = false;
  while (unfinishedChunks.load() != 0) {
  }
  return true;
}

#else

bool runOnPool(const Loop& /*loop*/, int64_t /*cycles*/) { return false; }

#endif

}  // namespace

void runChunks(int count, int64_t cyclesPerItem, ChunkFunction function, const void* context) {
  if (count <= 0) return;
  const int64_t cost = std::clamp<int64_t>(cyclesPerItem, 1, INT32_MAX);
  const int grain = std::max(static_cast<int>(kChunkCycles / cost), count / kMaxChunks + 1);
  const Loop loop{.function = function, .context = context, .count = count, .grain = grain};
  if (runOnPool(loop, cost * count)) return;
  for (int chunk = 0, chunks = loop.chunks(); chunk < chunks; ++chunk) loop.run(chunk);
}

#ifdef __EMSCRIPTEN_PTHREADS__

void* startWorker() {
  if (started == kMaxThreads) return nullptr;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kWorkerStackBytes);
  pthread_t thread{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a thread's argument can only be a pointer.
  if (pthread_create(&thread, &attributes, serve, reinterpret_cast<void*>(started)) != 0) {
    return nullptr;
  }
  ++started;
  void* stack = nullptr;
  size_t stackBytes = 0;
  pthread_getattr_np(thread, &attributes);
  pthread_attr_getstack(&attributes, &stack, &stackBytes);
  return static_cast<std::byte*>(stack) + stackBytes;
}

int startedThreads() { return started; }
void limitThreads(int count) { threadLimit = std::min(count, threadLimit.load()); }
int activeThreads() { return std::min(started, threadLimit.load()); }
int threadIndex() { return ownIndex; }

#else

void* startWorker() { return nullptr; }
int startedThreads() { return 1; }
void limitThreads(int /*count*/) {}
int activeThreads() { return 1; }
int threadIndex() { return 0; }

#endif

}  // namespace lanes
