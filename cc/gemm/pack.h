// The right operand of a product, `depth` x `columns`, in the order that tiles read it.
//
// It is cut into panels of kPanelColumns columns, each stored depth-major. The last is padded with
// zeros, and is one vector wide if that is enough. One or two columns are stored one after the
// other instead, as they are multiplied with vectors along the depth.
#pragma once

#include "layout/shape.h"
#include "simd/vector.h"

namespace lanes {

inline constexpr int kPanelColumns = 2 * kLanes;

constexpr bool isNarrow(int columns) { return columns <= 2; }

// Packed floats for each step of the depth.
constexpr int packedWidth(int columns) {
  return isNarrow(columns) ? columns : roundUp(columns, kLanes);
}

struct PackedMatrix {
  float* data;
  int depth;
  int columns;

  // The width of the panel that holds `column`, and the place of an element. Not for narrow ones.
  [[nodiscard]] int panelWidth(int column) const {
    return columns - (column - column % kPanelColumns) > kLanes ? kPanelColumns : kLanes;
  }
  [[nodiscard]] float* at(int row, int column) const {
    const int lane = column % kPanelColumns;
    return data + (column - lane) * depth + row * panelWidth(column) + lane;
  }
};

// Fills the depths [first, first + count) of `to` from a matrix of count x columns, or from its
// transpose.
void packRows(const float* from, int count, bool transposed, const PackedMatrix& to, int first);

}  // namespace lanes
