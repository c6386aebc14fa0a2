// Reads the columns of block weights four at a time, one in each lane of a vector.
#pragma once

#include <algorithm>

#include "kernels/blocks/blocks.h"
#include "layout/shape.h"
#include "simd/integer.h"
#include "simd/math_basics.h"

namespace lanes::blocks {

// A vector for each block.
struct Grids {
  F32x4* scales;
  F32x4* zeroPoints;
};

// Four columns where they lie, each `stride` bytes from the last.
struct Streams {
  const uint8_t* bytes;
  int stride;
  Grids grids;
};

// The left operand of a streaming kernel, in that kernel's layout.
struct StreamedRows {
  const void* data;
  int count;
  int vectorsPerRow;
  // What each row's sums are multiplied by, or null.
  const float* scales;
};

// Gives the four sums of each row.
using StreamKernel = void (*)(const BlockWeights& form, const Streams& streams,
                              const StreamedRows& rows, F32x4* sums);

class Columns {
 public:
  // A thread can hold `fours` fours of columns at once, and with `hasWords` their integers too.
  Columns(Scratch& scratch, const uint8_t* weights, const BlockWeights& form, int fours,
          bool hasWords);

  // This thread's grids for one of its fours. Call it in each chunk, before `readGrids`.
  [[nodiscard]] Grids gridsOfThread(int four) const;
  // Here and below, columns past the last one repeat it.
  void readGrids(I32x4 columns, const Grids& to) const;

  // Leaves the integers in this thread's buffer, unsigned, with a word of one column in each lane.
  // The vectors of its fours alternate. Gives the first of those of `four`.
  const U32x4* readWords(I32x4 columns, int four) const;

  // Where to `touch` while the `count` columns from `column` on are in use: the next ones, whose
  // rows `readWords` reads in an order that the CPU's prefetcher does not follow. There is room for
  // `count` rows that are padded to whole runs of 16 bytes.
  [[nodiscard]] const uint8_t* toTouch(int column, int count) const;

  // A whole product of a few rows. The four columns of a call of `kernel` come from the four
  // quarters of the matrix: long streams measured 1.6 times as fast from memory as one.
  void stream(StreamKernel kernel, int weightsPerCycle, const StreamedRows& rows,
              const Epilogue& epilogue, float* out) const;

 private:
  const uint8_t* weights_;
  const BlockWeights& form_;
  int fours_;
  int blocks_;
  // Of a buffer for one four, which is written in whole runs.
  int gridRoom_;
  PerThread<F32x4> grids_;
  PerThread<U32x4> words_;
};

// The integer at `index` of each word, as a float.
template <int Bits>
LANES_INLINE F32x4 integerAt(U32x4 words, int index,
                             U32x4 mask = math::constant<(1U << Bits) - 1>()) {
  auto integers = std::bit_cast<I32x4>(words >> index * Bits & mask);
  // If the compiler sees that they have no sign, it converts them as unsigned: eight instructions.
  settle(integers);
  return toFloats(integers);
}

// Brings a line into the cache.
LANES_INLINE void touch(const volatile uint8_t* byte) { static_cast<void>(*byte); }

LANES_INLINE I32x4 fourFrom(int column, int stride = 1) {
  return splat(column) + I32x4{0, 1, 2, 3} * stride;
}

// Stores the first `lanes` of `sums`, as the columns from `column` on of the row at `rowOffset`.
void finishVector(const Epilogue& epilogue, F32x4 sums, int rowOffset, int column, int lanes,
                  float* out);

}  // namespace lanes::blocks
