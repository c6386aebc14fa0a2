// The plans of the lengths used most recently. They are not counted in `bytesInUse`, which is
// for what users hold.
#pragma once

#include "kernels/spectral/plan.h"

namespace lanes {

// A plan, for the length of one kernel. Only one may exist at a time. Test it before use.
class CachedPlan {
 public:
  explicit CachedPlan(int length);
  ~CachedPlan();
  CachedPlan(const CachedPlan&) = delete;
  CachedPlan& operator=(const CachedPlan&) = delete;

  explicit operator bool() const { return plan_ != nullptr; }
  const Plan& operator*() const { return *plan_; }

 private:
  Plan* plan_;
};

// Frees every plan, between kernels. Returns whether there was one.
bool dropPlans();

}  // namespace lanes
