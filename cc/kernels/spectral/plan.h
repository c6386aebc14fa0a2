// How a length is transformed, and the tables for it.
#pragma once

#include <cstdint>

#include "kernels/spectral/stockham.h"

namespace lanes {

// A length that Stockham cannot take goes through Bluestein's algorithm: the DFT is a convolution
// with a chirp, which two transforms of a convenient length of at least 2n - 1 can do.
class Plan {
 public:
  // For a length above 1. Of no use before `fillTables`.
  explicit Plan(int length);

  [[nodiscard]] int length() const { return length_; }
  [[nodiscard]] int64_t tableLength() const;
  // How many rows `transform` takes at most, and about what each costs.
  [[nodiscard]] int rowsAtOnce() const;
  [[nodiscard]] int64_t cyclesPerRow() const;
  [[nodiscard]] int64_t workLength() const;

  // `work` has room for workLength() numbers, here and below.
  void fillTables(Complex* tables, Complex* work);
  // `in` and `out` must not overlap.
  void transform(const Complex* in, int rows, Direction direction, Complex* work,
                 Complex* out) const;

 private:
  [[nodiscard]] bool convolves() const { return core_.length() != length_; }
  void convolve(const Complex* in, Direction direction, Complex* work, Complex* out) const;

  int length_;
  Stockham core_;
  const Complex* chirp_ = nullptr;
  const Complex* chirpSpectrum_ = nullptr;
};

}  // namespace lanes
