// Batches of matrices that are read or written where they lie.
#pragma once

#include "runtime/wire.h"

namespace lanes {

struct StridedAxis {
  int length;
  int stride;
};

// Where the elements of a batch of matrices lie. The lengths multiply to the number of matrices.
struct MatrixLayout {
  // Innermost first.
  List<StridedAxis> batches;
  int rowStride;
  int columnStride;
};

[[gnu::noinline]] inline int offsetOf(const MatrixLayout& layout, int batch, int row, int column) {
  int offset = row * layout.rowStride + column * layout.columnStride;
  for (const auto [length, stride] : layout.batches.items()) {
    offset += batch % length * stride;
    batch /= length;
  }
  return offset;
}

}  // namespace lanes
