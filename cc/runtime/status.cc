#include "runtime/status.h"

#include <array>

namespace lanes {
namespace {
std::array<int, 3> details;
}  // namespace

Status badValue(int first, int second, int third) {
  details = {first, second, third};
  return Status::kBadValue;
}

int faultDetail(int index) { return details[index]; }

}  // namespace lanes
