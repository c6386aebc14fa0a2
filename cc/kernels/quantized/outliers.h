// Without VNNI, x86 multiplies bytes in three instructions instead of four, and with no widening,
// if one operand has only seven bits. A few outliers set the scale of most activations, so nearly
// all lie in a window of half their range. They are clamped to that, and what the outliers have
// beyond it is multiplied apart. The sums are exact either way.
#pragma once

#include <span>

#include "simd/integer.h"

namespace lanes::quantized {

inline constexpr int kWindowBytes = 128;

// An activation that the window has clamped.
struct Outlier {
  // Where `addOutliers` loads its weights from, in a panel.
  int offset;
  // What was cut off, as an int16 in the low half.
  int32_t excess;
};

struct ByteRows {
  const uint8_t* data;
  int stride;
  int count;
  int depth;
};

// Row r has the outliers from firsts[r] to firsts[r + 1].
struct ClampedRows {
  uint8_t* data;
  Outlier* outliers;
  int* firsts;
};

// Clamped rows are padded with zeros to whole vectors.
int clampedStride(int depth);
// The room that the outliers of so many rows need.
int64_t mostOutliers(int rows, int depth);

// Writes the bytes less `lowest`, which is at most 128, clamped to seven bits. Gives false as soon
// as the outliers are too many to repay that.
bool clampToWindow(const ByteRows& rows, int lowest, const ClampedRows& to);

// For tests: how often that has given true. It wraps.
int clampedBlocks();

// Adds their products with the weights of a panel to the sums of some rows, from `firstRow` on.
void addOutliers(const ClampedRows& rows, int firstRow, const uint8_t* weights,
                 std::span<Wide<I32x4>> sums);

}  // namespace lanes::quantized
