// The right operand of a product, `depth` x `columns`, in the order that tiles read it.
//
// It is cut into panels of kPanelColumns columns, each stored depth-major. The last is padded with
// zeros, and is one vector wide if that is enough. One or two columns are stored one after the
// other instead, as they are multiplied with vectors along the depth.
#pragma once

#include <cstring>

#include "layout/shape.h"
#include "simd/vector.h"

namespace lanes {

inline constexpr int kPanelColumns = 2 * kLanes;

constexpr bool isNarrow(int columns) { return columns <= 2; }

// Packed floats for each step of the depth.
constexpr int packedWidth(int columns) {
  return isNarrow(columns) ? columns : roundUp(columns, kLanes);
}

// The panels of a matrix from column `first` on, which starts one.
struct PackedMatrix {
  const float* data;
  int depth;
  int columns;
  int first = 0;

  // Not for narrow ones: the panel that starts at `column`, the width of the one that holds it, and
  // the place of an element.
  [[nodiscard]] const float* panel(int column) const { return data + (column - first) * depth; }
  [[nodiscard]] int panelWidth(int column) const {
    return columns - (column - column % kPanelColumns) > kLanes ? kPanelColumns : kLanes;
  }
  [[nodiscard]] int offsetOf(int row, int column) const {
    const int lane = column % kPanelColumns;
    return (column - lane - first) * depth + row * panelWidth(column) + lane;
  }

  // Of any matrix. It is slow.
  [[nodiscard]] float at(int row, int column) const;
};

// What packing has found out about a matrix of weights.
struct WeightsHeader {
  // Whether lists follow, as in gemm/sparse.h, and not panels.
  bool isSparse;
  // Whether they are panels with no infinity or NaN, so that zeros of the input can be skipped.
  bool maySkipZeros;
};

// The header takes a cache line, so that the panels are aligned as their buffer is.
inline constexpr int kHeaderFloats = 16;

// A whole matrix that is packed to be kept: a header, and then the matrix. It never changes.
struct PackedWeights {
  const float* packed;
  int depth;
  int columns;

  [[nodiscard]] WeightsHeader header() const {
    WeightsHeader header;
    std::memcpy(&header, packed, sizeof header);
    return header;
  }
  [[nodiscard]] PackedMatrix matrix() const { return {packed + kHeaderFloats, depth, columns}; }
};

// `count` rows of a matrix, whose element (row, column) is data[row * stride + column], or
// data[column * stride + row] if it is transposed.
struct SourceMatrix {
  const float* data;
  int count;
  int stride;
  bool isTransposed;
};

// Where packing writes: the columns [begin, end) of a matrix of `depth` x `columns`.
struct PanelBuffer {
  float* data;
  int depth;
  int columns;
  int begin = 0;
  int end = columns;

  [[nodiscard]] PackedMatrix matrix() const { return {data, depth, columns, begin}; }
};

// Fills the depths of `to` from `firstDepth` on.
void packRows(const SourceMatrix& from, const PanelBuffer& to, int firstDepth);

}  // namespace lanes
