// Reduces contiguous rows on one thread, without blocking: callers bound the length.
#pragma once

#include <algorithm>

#include "kernels/reduce/combiners.h"

namespace lanes {

template <class T>
inline constexpr int kPerVector = 16 / sizeof(T);

// The first `count` elements at `x`, then the identity.
template <class Op, class T>
LANES_INLINE Vector<T> loadPadded(const T* x, int count) {
  if constexpr (sizeof(T) == 1) {
    const U8x16 lane = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return lane < splat(static_cast<T>(count)) ? load(x) : splat(Op::kIdentity);
  } else {
    return select(firstLanes(count), load(x), splat(Op::kIdentity));
  }
}

// The result is in lane 0, and in every lane if there are four.
template <class Op, class T>
LANES_INLINE Vector<T> reduceRow(const T* x, int length) {
  constexpr int kStep = kPerVector<T>;
  Vector<T> total = splat(Op::kIdentity);
  const T* const end = x + length;
  if (length >= 4 * kStep) {
    Vector<T> totals[4] = {total, total, total, total};
    for (const T* const last = end - 4 * kStep; x <= last; x += 4 * kStep) {
      LANES_UNROLL
      for (int v = 0; v < 4; ++v) totals[v] = Op::combine(totals[v], load(x + v * kStep));
    }
    total = Op::combine(Op::combine(totals[0], totals[1]), Op::combine(totals[2], totals[3]));
  }
  for (; end - x >= kStep; x += kStep) total = Op::combine(total, load(x));
  if (x < end) total = Op::combine(total, loadPadded<Op>(x, static_cast<int>(end - x)));
  return combineLanes<Op>(total);
}

// The results of four adjacent rows, one in each lane.
template <class Op, class T>
LANES_INLINE Vector<T> reduceFourRows(const T* x, int length) {
  if (length == 2) {
    const Vector<T> low = load(x);
    const Vector<T> high = load(x + kLanes);
    return Op::combine(__builtin_shufflevector(low, high, 0, 2, 4, 6),
                       __builtin_shufflevector(low, high, 1, 3, 5, 7));
  }
  const int whole = (length - 1) & -kLanes;
  Vector<T> rows[4];
  LANES_UNROLL
  for (int r = 0; r < 4; ++r) rows[r] = loadPadded<Op>(x + r * length + whole, length - whole);
  for (int i = 0; i < whole; i += kLanes) {
    LANES_UNROLL
    for (int r = 0; r < 4; ++r) rows[r] = Op::combine(rows[r], load(x + r * length + i));
  }
  transpose4x4(rows[0], rows[1], rows[2], rows[3]);
  return Op::combine(Op::combine(rows[0], rows[2]), Op::combine(rows[1], rows[3]));
}

// Below this length, combining the lanes is most of a row's cost, and four rows share it.
inline constexpr int kShortRow = 48;

// Reduces `count` adjacent rows that are not empty.
template <class Op, class T>
[[gnu::noinline]] void reduceRows(const T* x, int count, int length, T* out) {
  int row = 0;
  if constexpr (sizeof(T) == 4) {
    if (length < kShortRow) {
      for (; row <= count - 4; row += 4, x += 4 * length) {
        store(out + row, reduceFourRows<Op>(x, length));
      }
      // The last rows take the same order of operations, so equal rows give equal results.
      for (; row < count; ++row, x += length) {
        const int whole = (length - 1) & -kLanes;
        Vector<T> total = loadPadded<Op>(x + whole, length - whole);
        for (int i = 0; i < whole; i += kLanes) total = Op::combine(total, load(x + i));
        out[row] = combineLanes<Op>(total)[0];
      }
    }
  }
  for (; row < count; ++row, x += length) out[row] = reduceRow<Op>(x, length)[0];
}

}  // namespace lanes
