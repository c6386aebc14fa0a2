#include "layout/strided_copy.h"

#include "layout/loop_nest.h"
#include "simd/bulk.h"

namespace lanes {

void stridedCopy(const uint8_t* from, int elementBytes, Ints sizes, Ints strides, uint8_t* out) {
  LoopNest<1> nest;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    nest.push(sizes[axis], {strides[axis] * elementBytes});
  }
  nest.push(elementBytes, {1});
  const bool dense = nest.rank > 0 && nest.loops[nest.rank - 1].strides[0] == 1;
  const int run = dense ? nest.popInner().size : 1;
  Cursor<1> cursor(nest, 0);
  for (int left = nest.count(); left > 0; --left, out += run, cursor.advance()) {
    copyElements(out, from + cursor.offset(0), run);
  }
}

}  // namespace lanes
