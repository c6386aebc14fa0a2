// Nested loops over several operands at once, each with its own strides: 0 broadcasts, and a
// negative one reverses. Contiguous dimensions are merged, so that inner runs are long.
#pragma once

#include <array>

#include "layout/shape.h"

namespace lanes {

template <int Operands>
struct LoopNest {
  using Offsets = std::array<int, Operands>;

  struct Loop {
    int size;
    Offsets strides;
  };

  // Outermost first. Loops of size 1 are left out, so an int32 count of elements needs at most 31.
  std::array<Loop, kMaxRank> loops;
  int rank = 0;

  // Adds a loop inside those so far. The size must be positive.
  void push(int size, const Offsets& strides) {
    if (size == 1) return;
    bool merges = rank > 0;
    for (int i = 0; merges && i < Operands; ++i) {
      merges = loops[rank - 1].strides[i] == int64_t{strides[i]} * size;
    }
    if (merges) size *= loops[--rank].size;
    loops[rank++] = {size, strides};
  }

  // Takes out the innermost loop, which a kernel runs itself; one of size 1 if there is none.
  Loop popInner() { return rank > 0 ? loops[--rank] : Loop{1, {}}; }

  [[nodiscard]] int count() const {
    int total = 1;
    for (int axis = 0; axis < rank; ++axis) total *= loops[axis].size;
    return total;
  }
};

// Walks a nest in order from any iteration, with divisions only at the start.
template <int Operands>
class Cursor {
 public:
  Cursor(const LoopNest<Operands>& nest, int iteration) : nest_(nest) {
    for (int axis = nest.rank - 1; axis >= 0; --axis) {
      const int size = nest.loops[axis].size;
      index_[axis] = iteration % size;
      iteration /= size;
      move(axis, index_[axis]);
    }
  }

  [[nodiscard]] int offset(int operand) const { return offsets_[operand]; }

  void advance() {
    for (int axis = nest_.rank - 1; axis >= 0; --axis) {
      if (++index_[axis] < nest_.loops[axis].size) {
        move(axis, 1);
        return;
      }
      move(axis, 1 - index_[axis]);
      index_[axis] = 0;
    }
  }

 private:
  void move(int axis, int steps) {
    for (int i = 0; i < Operands; ++i) offsets_[i] += steps * nest_.loops[axis].strides[i];
  }

  const LoopNest<Operands>& nest_;
  std::array<int, kMaxRank> index_;
  typename LoopNest<Operands>::Offsets offsets_{};
};

}  // namespace lanes
