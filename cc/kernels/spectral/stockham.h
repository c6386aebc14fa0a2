// The mixed-radix FFT, in Stockham's form: every pass goes from one buffer to another, and the
// result comes out in order. The four lanes of a vector hold four transforms of one length, so
// the passes need no shuffles. They are either four rows, or the four quarters that a first pass
// of radix 4 makes of one row.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/spectral/complex.h"

namespace lanes {

// The inverse transform is the forward one between two conjugations, and scaled.
struct Direction {
  // For the imaginary parts of the input.
  float sign;
  // For the two parts of the output.
  Complex scales;

  static Direction forward() { return {.sign = 1, .scales = {.re = 1, .im = 1}}; }
  static Direction inverse(int length) {
    const auto scale = static_cast<float>(1.0 / length);
    return {.sign = -1, .scales = {.re = scale, .im = -scale}};
  }
};

// Two buffers that passes write in turn, starting with `next`.
struct PingPong {
  Complex* next;
  Complex* other;

  Complex* take() {
    Complex* taken = next;
    next = other;
    other = taken;
    return taken;
  }
};

class Stockham {
 public:
  // Whether no prime factor of `length` is above kMaxRadix.
  static bool canFactor(int length);
  // Whether `transformRow` can take this length. Shorter rows are faster side by side.
  static bool canQuarter(int length) { return length % 4 == 0 && length >= 32; }

  // For a length above 1 that it can factor. Of no use before `fillTable`.
  explicit Stockham(int length);

  [[nodiscard]] int length() const { return length_; }
  [[nodiscard]] int passCount() const {
    return stageCount_ + static_cast<int>(canQuarter(length_));
  }
  [[nodiscard]] int64_t tableLength() const { return tableLength_; }
  void fillTable(Complex* table);

  // For a length that it can quarter. The result is left in `buffers.other`. `in` may be
  // `buffers.other`, but not `buffers.next`.
  void transformRow(const Complex* in, PingPong& buffers, Direction direction) const;

  // For the other lengths: `count` rows side by side. Each buffer takes a multiple of four rows.
  void transformRows(const Complex* in, int count, PingPong buffers, Direction direction,
                     Complex* out) const;

 private:
  struct Stage {
    int radix;
    // Where its roots of unity start in the table. Its twiddle factors follow them.
    int offset;
  };

  [[nodiscard]] int laneLength() const { return canQuarter(length_) ? length_ / 4 : length_; }
  void runStages(int groups, PingPong& buffers, Complex scales) const;

  int length_;
  int stageCount_ = 0;
  int tableLength_ = 0;
  // 3^19 is longer than any tensor.
  std::array<Stage, 19> stages_{};
  const Complex* table_ = nullptr;
};

}  // namespace lanes
