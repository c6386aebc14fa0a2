#include "kernels/spectral/plan_cache.h"

#include <array>
#include <cstdlib>
#include <memory>

#include "runtime/memory.h"

namespace lanes {
namespace {

// Room for a power of two up to 2^21, or a prime up to about 2^19. A larger plan lasts one call.
constexpr int64_t kMaxCachedBytes = int64_t{24} << 20;
constexpr int kMaxCachedPlans = 16;
constexpr size_t kTableAlignment = kCacheLine;

// Most recent first. Each is the start of a block that holds its tables too.
std::array<Plan*, kMaxCachedPlans> plans;
int planCount = 0;

int64_t bytesOf(const Plan& plan) {
  return plan.tableLength() * static_cast<int>(sizeof(Complex)) +
         static_cast<int>(sizeof(Plan) + kTableAlignment + kReadSlack);
}

// Keeps as many plans as fit in `bytes`, and at most `count`.
void trim(int count, int64_t bytes) {
  int kept = 0;
  for (int i = 0; i < planCount; ++i) {
    const int64_t size = bytesOf(*plans[i]);
    if (kept < count && size <= bytes) {
      plans[kept++] = plans[i];
      bytes -= size;
    } else {
      std::free(plans[i]);
    }
  }
  planCount = kept;
}

Plan* makePlan(int length) {
  const Plan draft(length);
  const Scratch<Complex> work(draft.workLength());
  const int64_t bytes = bytesOf(draft);
  // Asking the counted heap first applies its limit, and records a refusal for the error message.
  if (!work || !Scratch<std::byte>(bytes)) return nullptr;
  void* block = std::malloc(bytes);
  if (block == nullptr) return nullptr;
  Plan* plan = std::construct_at(static_cast<Plan*>(block), draft);
  auto* tables = reinterpret_cast<std::byte*>(plan + 1);
  tables += -reinterpret_cast<uintptr_t>(tables) % kTableAlignment;
  plan->fillTables(reinterpret_cast<Complex*>(tables), work.data());
  return plan;
}

Plan* findOrMakePlan(int length) {
  int index = 0;
  while (index < planCount && plans[index]->length() != length) ++index;
  Plan* plan = index < planCount ? plans[index] : makePlan(length);
  if (plan == nullptr) {
    dropPlans();
    plan = makePlan(length);
    if (plan == nullptr) return nullptr;
  }
  if (index >= planCount) {
    trim(kMaxCachedPlans - 1, kMaxCachedBytes);
    index = planCount++;
  }
  for (; index > 0; --index) plans[index] = plans[index - 1];
  return plans[0] = plan;
}

}  // namespace

CachedPlan::CachedPlan(int length) : plan_(findOrMakePlan(length)) {}

CachedPlan::~CachedPlan() { trim(kMaxCachedPlans, kMaxCachedBytes); }

bool dropPlans() {
  const bool hadPlans = planCount > 0;
  trim(0, 0);
  return hadPlans;
}

}  // namespace lanes
