// The microkernels of quantised products: a block of rows times a few panels.
#pragma once

#include "kernels/quantized/panels.h"
#include "kernels/quantized/rows.h"

namespace lanes::quantized {

// Every tile's rows divide this.
inline constexpr int kRowMultiple = 30;
inline constexpr int kMostTilePanels = 2;
// A streamed row has eight sums, which leaves x86-64 the registers to unpack the weights.
inline constexpr int kStreams = kHasSimd ? 4 : 2;
inline constexpr int kMostPanels = kStreams;

struct Block {
  Method method;
  const volatile Probe* probe;
  Rows rows;
  // Of the whole output.
  int firstRow;
  int rowCount;
  int firstColumn;
  int columns;
  // The panels lie this many columns apart.
  int columnStep;
  // The weights of each panel as the method reads them, and the words in a row.
  std::array<const uint8_t*, kMostPanels> panels;
  int words;
  // For each column: what its sums start from, its factor, and the sum of its weights.
  std::array<I32x4, 2 * kMostPanels> bias;
  std::array<F32x4, 2 * kMostPanels> factors;
  std::array<I32x4, 2 * kMostPanels> weightSums;
  // Those of Quantization, for all `columns`.
  const int32_t* channelZeroPoints;
  Rounder rounder;
  Result result;
  const Epilogue* epilogue;
  void* out;
};

// How many panels a block should have, if `columns` are left.
int panelsAtOnce(Method method, int columns);

// These give false if the method has failed a probe, and the results are of no use. The second
// takes a row at a time over up to kStreams panels, and neither operand is widened for it.
bool multiplyBlock(const Block& block, int panels);
bool multiplyStreams(const Block& block, int panels);

}  // namespace lanes::quantized
