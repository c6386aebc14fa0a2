// The left operand of a quantised product: a block of rows, in the form that a method reads.
#pragma once

#include <array>

#include "kernels/quantized/outliers.h"
#include "kernels/quantized/quantized.h"

namespace lanes::quantized {

inline constexpr int kMostTileRows = 6;

// For a result that is not bytes: a row's zero point as the method reads it, its scale and, if the
// channels have zero points of their own, the sum of its bytes less their zero point.
struct RowGrid {
  int zeroPoint;
  float scale;
  int sum;
};

// The 16-bit dot product reads any of these, and the other methods only the first.
enum class RowForm : int32_t { kBytes, kWidened, kClamped };

struct Rows {
  RowForm form;
  // What has been taken from each byte.
  int shift;
  const uint8_t* data;
  // In bytes.
  int stride;
  // If not null, what to add to each row's sums for the zero point of the weights. A tile
  // may read past the last of these, and of the grids.
  const int32_t* terms;
  const RowGrid* grids;
  // If that is their form.
  ClampedRows clamped;
};

// Gathers patches (im2col), flips, widens or clamps them, and sums them, as far as a method needs
// that. A thread keeps its last block for its next task.
class RowStage {
 public:
  // Rows that meet streamed weights are never widened.
  RowStage(Scratch& scratch, const uint8_t* x, const Window& window,
           const Quantization& quantization, int mostRows, bool isStreamed);

  [[nodiscard]] bool gathers() const { return gathers_; }
  Rows rowsFor(Method method, int first, int count);

 private:
  struct Held {
    int first = -1;
    Method method;
    Rows rows;
  };

  [[nodiscard]] Rows prepare(Method method, int first, int count) const;
  [[nodiscard]] Rows converted(Method method, const ByteRows& given, int zeroPoint) const;

  const uint8_t* x_;
  const Window& window_;
  const Quantization& quantization_;
  bool gathers_;
  bool isStreamed_;
  int depth_;
  // Of the bytes, before a method's own form.
  int stride_;
  bool mayClamp_;
  PerThread<uint8_t> patches_;
  PerThread<uint8_t> converted_;
  PerThread<int32_t> terms_;
  PerThread<RowGrid> grids_;
  PerThread<Outlier> outliers_;
  PerThread<int> firstOutliers_;
  std::array<Held, kMaxThreads> held_{};
};

}  // namespace lanes::quantized
