#include "bindings/bind.h"
#include "runtime/commands.h"
#include "runtime/memory.h"
#include "runtime/progress.h"
#include "runtime/sanitizer.h"
#include "runtime/thread_pool.h"
#include "runtime/unpacking.h"

namespace lanes {
namespace {
void* allocateBytes(double bytes) { return allocate(static_cast<uint64_t>(bytes)); }
bool isSanitized() { return kIsSanitized; }
int unpackedBytes() { return kUnpackedBytes; }
int runHeaderBytes() { return sizeof(Run); }
}  // namespace

LANES_RECORD(Command, kernel, words, scratch, scratchBytes, ms);

EMSCRIPTEN_BINDINGS(runtime) {
  bind<allocateBytes>("allocate(bytes)");
  bind<release>("release(block)");
  bind<isSanitized>("isSanitized");
  bind<unpackedBytes>("unpackedBytes");

  typeOf<Command>();
  bind<runHeaderBytes>("runHeaderBytes");
  bind<openRun>("openRun(run, words, isTimed)");
  bind<measureScratch>("measureScratch(run)");
  bind<advance>("advance(run, ms)");
  bind<recoverFromTrap>("recoverFromTrap");
  bind<stateOf>("stateOf(run)");
  bind<currentWord>("currentWord(run)");
  bind<detailCount>("detailCount(run)");
  bind<detailAt>("detailAt(run, index)");
  bind<offerRun>("offerRun(run)");
  bind<runOffered>("runOffered");
  bind<reclaimRun>("reclaimRun(run)");
  bind<abandonRun>("abandonRun(run)");

  bind<reserveThreads>("reserveThreads(count)");
  bind<createThread>("createThread");
  bind<serve>("serve(index)");
  bind<enlistWorker>("enlistWorker(index)");
  bind<dismissWorker>("dismissWorker(index)");
  bind<isDismissed>("isDismissed(index)");
  bind<loseWorker>("loseWorker(index)");
  bind<hasFallenSilent>("hasFallenSilent(index)");
  bind<absentWorkers>("absentWorkers");
  bind<activeThreads>("activeThreads");
  bind<progressFrom>("progressFrom(firstIndex)");
  bind<patienceMs>("patienceMs");
}

}  // namespace lanes
