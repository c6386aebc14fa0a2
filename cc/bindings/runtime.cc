#include "bindings/bind.h"
#include "runtime/memory.h"
#include "runtime/status.h"
#include "runtime/thread_pool.h"

namespace lanes {
namespace {
void* allocateBytes(double bytes) { return allocate(static_cast<uint64_t>(bytes)); }
}  // namespace

EMSCRIPTEN_BINDINGS(runtime) {
  bind<allocateBytes>("allocate(bytes)");
  bind<release>("release(block)");
  bind<bytesInUse>("bytesInUse");
  bind<peakBytesInUse>("peakBytesInUse");
  bind<bytesRefused>("bytesRefused");
  bind<faultDetail>("faultDetail(index)");
  bind<startWorker>("startWorker");
  bind<activeThreads>("activeThreads");
  bind<limitThreads>("limitThreads(count)");
}

}  // namespace lanes
