#include "gemm/sparse.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "gemm/finite.h"
#include "gemm/tile.h"
#include "runtime/unpacking.h"

namespace lanes {
namespace {

// Twelve sums, a weight and an input fill V8's registers on x86-64. Under four, the latency of a
// multiply-add sets the time.
constexpr int kMinVectors = 4;
constexpr int kMaxVectors = 12;
constexpr int kBlockRows = kMaxVectors * kLanes;
// A transposed block of the input takes 24 KB of the first-level cache.
constexpr int kBlockDepth = 128;
// Their sums wait on the stack for the next block of the depth.
constexpr int kBlockColumns = 256;
// A cache line of each output row is finished at once.
constexpr int kGroupColumns = 16;

// One depth of a block's rows, or one column of its sums.
struct alignas(kCacheLine) Line {
  std::array<float, kBlockRows> values;
};

struct Weight {
  // Of its depth's line, in the transposed block.
  uint32_t byte;
  float value;
};
using Weights = std::span<const Weight>;

// The lists follow each other by block of the depth, and then by column. A table of their starts
// comes first. The end of the room has a bit for each weight's sign, which unpacking needs for
// zeros.
class Lists {
 public:
  explicit Lists(const PackedMatrix& matrix)
      : count_(divideUp(matrix.depth, kBlockDepth) * matrix.columns),
        starts_(reinterpret_cast<const int32_t*>(matrix.data)) {}

  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] const int32_t* starts() const { return starts_; }
  [[nodiscard]] const Weight* weights() const {
    return reinterpret_cast<const Weight*>(starts_ + count_ + 1);
  }
  [[nodiscard]] Weights at(int list) const {
    return {weights() + starts_[list], weights() + starts_[list + 1]};
  }

 private:
  int count_;
  const int32_t* starts_;
};

// Cycles for a block of rows, fitted to the layers of pruned MobileNets on x86-64.
constexpr double kDenseCycles = 6.6;
constexpr double kWeightCycles = 7.5;
constexpr double kListCycles = 30;
constexpr double kTransposeCycles = 24;
// Tiles can also skip zeros, those of the input.
constexpr double kMaxShareOfDense = 0.85;

// Gives whether the input is finite. Rows past the last repeat it.
bool transposeInput(const float* a, int stride, int rows, int depth, Line* lines) {
  F32x4 nanIfSpecial[kLanes] = {};
  for (int first = 0; first < std::max(rows, kMinVectors * kLanes); first += kLanes) {
    const float* from[kLanes];
    LANES_UNROLL
    for (int r = 0; r < kLanes; ++r) from[r] = a + std::min(first + r, rows - 1) * stride;
    // The last vector may read the next row or the slack, into lines that no weight names. If that
    // is not finite, the slow way is taken for nothing.
    for (int k = 0; k < depth; k += kLanes) {
      F32x4 v[kLanes];
      LANES_UNROLL
      for (int r = 0; r < kLanes; ++r) v[r] = load(from[r] + k);
      transpose4x4(v[0], v[1], v[2], v[3]);
      float* to = lines[k].values.data() + first;
      LANES_UNROLL
      for (int i = 0; i < kLanes; ++i) {
        store(to + i * kBlockRows, v[i]);
        nanIfSpecial[i] = multiplyAdd(v[i], F32x4{}, nanIfSpecial[i]);
      }
    }
  }
  return !anyLane(
      isNotFinite(nanIfSpecial[0] + nanIfSpecial[1] + nanIfSpecial[2] + nanIfSpecial[3]));
}

// Zero times an infinity is NaN, so an input that is not finite meets the zeros too.
Weights withZeros(Weights weights, int depth, Weight* all) {
  for (int k = 0; k < depth; ++k) all[k] = {static_cast<uint32_t>(k * sizeof(Line)), 0};
  for (const Weight& weight : weights) all[weight.byte / sizeof(Line)] = weight;
  return {all, all + depth};
}

// One block of the depth, for some columns.
struct Pass {
  const Line* inputs;
  int depth;
  bool isFinite;
  Lists lists;
  int firstList;
  int columns;
  // Whether `sums` has those of earlier blocks.
  bool continues;
  Line* sums;
};

template <int Vectors>
void addLists(const Pass& given) {
  const Pass pass = given;
  std::array<Weight, kBlockDepth> all;
  for (int column = 0; column < pass.columns; ++column) {
    Weights weights = pass.lists.at(pass.firstList + column);
    if (!pass.isFinite) [[unlikely]]
      weights = withZeros(weights, pass.depth, all.data());
    float* line = anchored(pass.sums[column].values.data());
    F32x4 sums[Vectors] = {};
    if (pass.continues) {
      LANES_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[v] = load(line + v * kLanes);
    }
    for (const Weight& weight : weights) {
      const float* input = anchored(atByte(pass.inputs->values.data(), weight.byte));
      const F32x4 factor = splat(weight.value);
      LANES_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        sums[v] = multiplyAdd(load(input + v * kLanes), factor, sums[v]);
        settle(sums[v]);
      }
    }
    LANES_UNROLL
    for (int v = 0; v < Vectors; ++v) store(line + v * kLanes, sums[v]);
  }
}

constexpr std::array kByVectors = {addLists<4>,  addLists<5>,  addLists<6>,
                                   addLists<7>,  addLists<8>,  addLists<9>,
                                   addLists<10>, addLists<11>, addLists<12>};

// Some rows of the output.
struct Target {
  float* out;
  RowOffsets offsets;
  int rows;
  int columns;
};

// Transposes and finishes the sums of `Vectors` vectors of columns, for four rows.
template <int Vectors>
LANES_INLINE void finishSquares(const float* from, int column,
                                const std::array<int, kLanes>& offsets, const Epilogue& epilogue,
                                const Target& target) {
  F32x4 sums[kLanes][Vectors];
  LANES_UNROLL
  for (int v = 0; v < Vectors; ++v) {
    LANES_UNROLL
    for (int i = 0; i < kLanes; ++i) sums[i][v] = load(from + (v * kLanes + i) * kBlockRows);
    transpose4x4(sums[0][v], sums[1][v], sums[2][v], sums[3][v]);
  }
  epilogue.finish(sums, column, target.columns - column - (Vectors - 1) * kLanes, target.out,
                  [&](int r) { return offsets[r] + column; });
}

void finishGroup(const Line* sums, int begin, int end, const Epilogue& given, Target target) {
  const Epilogue epilogue = given;
  for (int first = 0; first < target.rows; first += kLanes) {
    std::array<int, kLanes> offsets;
    LANES_UNROLL
    for (int r = 0; r < kLanes; ++r) {
      offsets[r] = target.offsets.of(std::min(first + r, target.rows - 1));
    }
    const float* from = sums->values.data() + first;
    int column = begin;
    for (; end - column > kLanes; column += 2 * kLanes, from += 2 * kLanes * kBlockRows) {
      finishSquares<2>(from, column, offsets, epilogue, target);
    }
    if (column < end) finishSquares<1>(from, column, offsets, epilogue, target);
  }
}

void multiplyBlock(const float* a, const PackedMatrix& b, int begin, int end,
                   const Epilogue& epilogue, const Target& target) {
  std::array<Line, kBlockDepth> inputs;
  std::array<Line, kBlockColumns> sums;
  const auto add = kByVectors[std::max(divideUp(target.rows, kLanes) - kMinVectors, 0)];
  for (int k = 0; k < b.depth; k += kBlockDepth) {
    const int depth = std::min(kBlockDepth, b.depth - k);
    const bool isFinite = transposeInput(a + k, b.depth, target.rows, depth, inputs.data());
    for (int column = begin; column < end; column += kGroupColumns) {
      const int columns = std::min(kGroupColumns, end - column);
      Line* lines = &sums[b.depth > kBlockDepth ? column - begin : 0];
      add({inputs.data(), depth, isFinite, Lists(b), k / kBlockDepth * b.columns + column, columns,
           k > 0, lines});
      if (k + depth == b.depth) finishGroup(lines, column, column + columns, epilogue, target);
    }
  }
}

// Stops at the first multiple of 1,024 elements by which there are more than `limit`.
int countNonzero(const float* values, int count, int limit) {
  int found = 0;
  int i = 0;
  while (i + kLanes <= count && found <= limit) {
    I32x4 negated{};
    for (const int end = std::min(i + 1024, count); i + kLanes <= end; i += kLanes) {
      negated += load(values + i) != F32x4{};
    }
    found -= negated[0] + negated[1] + negated[2] + negated[3];
  }
  for (; i < count && found <= limit; ++i) found += static_cast<int>(values[i] != 0);
  return found;
}

int floatsOf(const PackedMatrix& matrix) { return matrix.depth * packedWidth(matrix.columns); }

// Counted in floats.
int startOfSigns(const PackedMatrix& matrix) {
  return floatsOf(matrix) - divideUp(matrix.depth * matrix.columns, 32);
}

// Spares most dense matrices the count, which reads half of them. Lists need half to be zeros.
bool looksDense(const float* weights, int count) {
  // A prime, so that the samples seldom fall in one column.
  constexpr int kSamples = 251;
  int zeros = 0;
  for (int64_t i = 0; i < kSamples; ++i) zeros += weights[i * count / kSamples] == 0 ? 1 : 0;
  return zeros < kSamples / 8;
}

}  // namespace

bool packIfSparse(const float* weights, const PanelBuffer& to) {
  const int depth = to.depth;
  const int columns = to.columns;
  const Lists lists(to.matrix());
  const double spareCycles = kMaxShareOfDense * kDenseCycles * depth * columns -
                             kListCycles * lists.count() -
                             kTransposeCycles * depth * divideUp(columns, kBlockColumns);
  const int room = (startOfSigns(to.matrix()) - lists.count() - 1) / 2;
  const int limit = std::min(room, static_cast<int>(spareCycles / kWeightCycles));
  const int count = depth * columns;
  if (limit <= 0 || looksDense(weights, count) || countNonzero(weights, count, limit) > limit) {
    return false;
  }
  auto* const starts = reinterpret_cast<int32_t*>(to.data);
  auto* const listed = reinterpret_cast<Weight*>(starts + lists.count() + 1);
  int found = 0;
  for (int list = 0; list < lists.count(); ++list) {
    starts[list] = found;
    const int first = list / columns * kBlockDepth;
    const float* from = weights + first * columns + list % columns;
    for (uint32_t k = 0, end = std::min(kBlockDepth, depth - first); k < end;
         ++k, from += columns) {
      if (*from != 0) listed[found++] = {static_cast<uint32_t>(k * sizeof(Line)), *from};
    }
  }
  starts[lists.count()] = found;
  auto* const signs = reinterpret_cast<uint8_t*>(to.data + startOfSigns(to.matrix()));
  std::fill_n(signs, divideUp(count, 8), 0);
  for (int i = 0; i < count; ++i) signs[i / 8] |= (std::signbit(weights[i]) ? 1 : 0) << (i % 8);
  return true;
}

const void* unpackSparse(const PackedMatrix& lists, int first, int count) {
  const auto* const signs = reinterpret_cast<const uint8_t*>(lists.data + startOfSigns(lists));
  return unpacked<float>(first, count, [&](int index) {
    const int row = index / lists.columns;
    const Weights list = Lists(lists).at(row / kBlockDepth * lists.columns + index % lists.columns);
    const uint32_t byte = row % kBlockDepth * sizeof(Line);
    const auto found = std::ranges::lower_bound(list, byte, {}, &Weight::byte);
    if (found != list.end() && found->byte == byte) return found->value;
    return (signs[index / 8] >> (index % 8) & 1) != 0 ? -0.0F : 0.0F;
  });
}

void multiplySparse(const float* a, int rows, const PackedMatrix& b, const Epilogue& epilogue,
                    float* out, RowOffsets offsets) {
  if (rows == 0) return;
  const int blockRows = roundUp(evenPart(rows, kBlockRows), 2 * kLanes);
  const int blockColumns = roundUp(evenPart(b.columns, kBlockColumns), kGroupColumns);
  const int across = divideUp(b.columns, blockColumns);
  const Lists lists(b);
  const double cycles =
      (kWeightCycles * lists.starts()[lists.count()] + kListCycles * lists.count()) / across +
      kTransposeCycles * b.depth;
  parallelFor(
      divideUp(rows, blockRows) * across, static_cast<int64_t>(cycles), [&](int begin, int end) {
        for (int item = begin; item < end; ++item) {
          const int row = item / across * blockRows;
          const int column = item % across * blockColumns;
          multiplyBlock(
              a + row * b.depth, b, column, std::min(b.columns, column + blockColumns), epilogue,
              {out, {offsets.of(row), offsets.stride}, std::min(blockRows, rows - row), b.columns});
        }
      });
}

}  // namespace lanes
