#include "kernels/transformer/streamed.h"

#include <cmath>
#include <cstdlib>

#include "gemm/finite.h"
#include "simd/bulk.h"
#include "simd/math.h"

namespace lanes::attending {
namespace {

// All the rows of an item take so many keys before any goes on, so that memory is read in order
// and once. Fewer would spend more on loading and storing the sums.
constexpr int kRunKeys = 16;
// Where the heads of a position lie side by side, an item takes up to a page of them.
constexpr int kPageFloats = 1024;
constexpr int kMaxItemRows = 64;
// Keys are cut into ranges until there are so many items, but a range must repay joining its sums.
constexpr int kAmpleItems = 16;
constexpr int kMinRangeKeys = 64;

// `count` lines of `length` neighbouring elements.
struct Lines {
  const float* first;
  int stride;
  int count;
  int length;
};

// A vector that multiplies a matrix. The result is added to `sums`, which has whole vectors.
struct Factor {
  const float* vector;
  const float* matrix;
  float* sums;
};

// sums[j] += vector . line j
template <int Rows>
[[gnu::noinline]] void addDots(const Factor* factors, int from, int to, const Lines& lines) {
  const auto [first, stride, count, length] = lines;
  const float* vectors[Rows];
  for (int r = 0; r < Rows; ++r) vectors[r] = factors[r].vector + from;
  for (int j = 0; j < count; j += kLanes) {
    const float* line[kLanes];
    LANES_UNROLL
    for (int l = 0; l < kLanes; ++l) line[l] = first + std::min(j + l, count - 1) * stride;
    F32x4 sums[Rows][kLanes] = {};
    const auto step = [&](int i, auto kept) {
      F32x4 left[Rows];
      LANES_UNROLL
      for (int r = 0; r < Rows; ++r) left[r] = kept(load(vectors[r] + i));
      LANES_UNROLL
      for (int l = 0; l < kLanes; ++l) {
        const F32x4 right = kept(load(line[l] + i));
        LANES_UNROLL
        for (int r = 0; r < Rows; ++r) sums[r][l] = multiplyAdd(left[r], right, sums[r][l]);
      }
    };
    int i = 0;
    for (; i <= length - kLanes; i += kLanes) step(i, [](F32x4 x) { return x; });
    if (i < length) step(i, [&](F32x4 x) { return keepLanes(firstLanes(length - i), x); });
    LANES_UNROLL
    for (int r = 0; r < Rows; ++r) {
      auto& [a, b, c, d] = sums[r];
      transpose4x4(a, b, c, d);
      float* const out = factors[r].sums + to + j;
      store(out, load(out) + ((a + b) + (c + d)));
    }
  }
}

template <int Rows, int Vectors>
LANES_INLINE void addColumns(const Factor* factors, int from, int to, const float* line,
                             const Lines& lines) {
  F32x4 sums[Rows][Vectors] = {};
  const float* vectors[Rows];
  for (int r = 0; r < Rows; ++r) vectors[r] = factors[r].vector + from;
  for (int j = 0; j < lines.count; ++j, line += lines.stride) {
    const float* const next = anchored(line);
    LANES_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      const F32x4 right = load(next + v * kLanes);
      LANES_UNROLL
      for (int r = 0; r < Rows; ++r)
        sums[r][v] = multiplyAdd(splat(vectors[r][j]), right, sums[r][v]);
    }
  }
  LANES_UNROLL
  for (int r = 0; r < Rows; ++r) {
    float* const out = anchored(factors[r].sums + to);
    LANES_UNROLL
    for (int v = 0; v < Vectors; ++v) store(out + v * kLanes, load(out + v * kLanes) + sums[r][v]);
  }
}

// sums += vector[j] * line j
template <int Rows>
[[gnu::noinline]] void addLines(const Factor* factors, int from, int to, const Lines& lines) {
  constexpr int kVectors = 4;
  int i = 0;
  for (; kHasSimd && i <= lines.length - kVectors * kLanes; i += kVectors * kLanes)
    addColumns<Rows, kVectors>(factors, from, to + i, lines.first + i, lines);
  for (; i < lines.length; i += kLanes)
    addColumns<Rows, 1>(factors, from, to + i, lines.first + i, lines);
}

// Multiplies each vector from element `from` on by `depth` x `columns` of its matrix, which start at
// (from, to). Two that have the same matrix share its loads.
void multiply(std::span<const Factor> factors, const MatrixLayout& layout, int from, int depth,
              int to, int columns) {
  const int corner = from * layout.rowStride + to * layout.columnStride;
  const bool isByDots = layout.columnStride != 1 || (layout.rowStride == 1 && columns == 1);
  for (size_t row = 0; row < factors.size(); ++row) {
    const Factor* const next = &factors[row];
    const bool isPair = kHasSimd && row + 1 < factors.size() && next[0].matrix == next[1].matrix;
    const float* const first = next->matrix + corner;
    if (isByDots) {
      (isPair ? addDots<2> : addDots<1>)(next, from, to,
                                         {first, layout.columnStride, columns, depth});
    } else {
      (isPair ? addLines<2> : addLines<1>)(next, from, to,
                                           {first, layout.rowStride, depth, columns});
    }
    row += isPair;
  }
}

// How many matrices in a row have the same elements.
int sharersOf(const MatrixLayout& layout) {
  int count = 1;
  for (const auto [length, stride] : layout.batches.items()) {
    if (length > 1 && stride != 0) break;
    count *= length;
  }
  return count;
}

}  // namespace

Streamed::Streamed(Scratch& scratch, const Operands& operands, float* weights)
    : operands_(operands), weights_(weights) {
  const Attention& shape = operands.shape;
  const MatrixLayout& keys = operands.layoutOf(kKeys);
  const int heads = std::max(std::min(keys.columnStride, kPageFloats) / shape.depth, 1);
  rows_ = shape.batches * shape.queries;
  const int sharers = std::min(sharersOf(keys) * shape.queries, kMaxItemRows);
  itemRows_ = std::min(rows_, sharers * std::min(heads, kMaxItemRows / sharers));
  const int wanted = divideUp(kAmpleItems, divideUp(rows_, itemRows_));
  const int most = std::max(divideUp(shape.keys, wanted), kMinRangeKeys);
  rangeKeys_ = roundUp(evenPart(shape.keys, most), kGroup);
  ranges_ = divideUp(shape.keys, rangeKeys_);
  sumsStride_ = roundUp(shape.width, kLanes);
  softmaxes_ = scratch.take<RunningSoftmax>(int64_t{ranges_} * rows_);
  sums_ = scratch.take<float>(int64_t{ranges_} * rows_ * sumsStride_);
  scores_ = scratch.takePerThread<float>(int64_t{itemRows_} * std::min(rangeKeys_, kBlockKeys));
}

void Streamed::sumRange(int firstRow, int rows, int range) const {
  const Attention& shape = operands_.shape;
  const MatrixLayout& keys = operands_.layoutOf(kKeys);
  const MatrixLayout& values = operands_.layoutOf(kValues);
  RunningSoftmax* const running = softmaxes_ + range * rows_ + firstRow;
  float* const sums = sums_ + (range * rows_ + firstRow) * sumsStride_;
  float* const scores = scores_.mine();
  fillElements(sums, 0.0F, rows * sumsStride_);
  const int end = std::min(shape.keys, (range + 1) * rangeKeys_);
  for (int key = range * rangeKeys_; key < end; key += kBlockKeys) {
    const int count = std::min(kBlockKeys, end - key);
    const int length = roundUp(count, kGroup);
    std::array<Factor, kMaxItemRows> factors;
    for (int row = 0; row < rows; ++row) {
      const auto [batch, query] = std::div(firstRow + row, shape.queries);
      factors[row] = {operands_.at(kQueries, batch, query, 0), operands_.at(kKeys, batch, 0, key),
                      scores + row * length};
    }
    const std::span<const Factor> used(factors.data(), rows);
    fillElements(scores, 0.0F, rows * length);
    for (int first = 0; first < count; first += kRunKeys)
      multiply(used, keys, 0, shape.depth, first, std::min(kRunKeys, count - first));

    for (int row = 0; row < rows; ++row) {
      const auto [batch, query] = std::div(firstRow + row, shape.queries);
      float* const line = scores + row * length;
      scaleRow(line, length, splat(shape.scale));
      operands_.applyScoreOps({batch, query, 1, key, count}, 0, line);
      if (weights_ != nullptr)
        copyElements(weights_ + (firstRow + row) * shape.keys + key, line, count);
      if (key == range * rangeKeys_) running[row] = RunningSoftmax::empty();
      factors[row] = {line, operands_.at(kValues, batch, key, 0), sums + row * sumsStride_};
      scaleRow(factors[row].sums, sumsStride_, running[row].absorb(line, length));
    }
    for (int first = 0; first < count; first += kRunKeys)
      multiply(used, values, first, std::min(kRunKeys, count - first), 0, shape.width);
  }
}

void Streamed::sumRanges() const {
  const Attention& shape = operands_.shape;
  const int64_t cycles =
      int64_t{itemRows_} * (rangeKeys_ + kGroup) * (shape.depth + shape.width + 24) / 4;
  parallelFor(divideUp(rows_, itemRows_) * ranges_, cycles, [&](int begin, int end) {
    for (int item = begin; item < end; ++item) {
      const int firstRow = item / ranges_ * itemRows_;
      sumRange(firstRow, std::min(itemRows_, rows_ - firstRow), item % ranges_);
    }
  });
}

bool Streamed::join(int row, float* out) const {
  const Attention& shape = operands_.shape;
  F32x4 shift = softmaxes_[row].shift;
  for (int at = row; at < ranges_ * rows_; at += rows_) shift = atLeast(shift, softmaxes_[at].shift);
  float total = 0;
  fillElements(out, 0.0F, shape.width);
  for (int at = row; at < ranges_ * rows_; at += rows_) {
    const F32x4 factor = math::expOfNegative(softmaxes_[at].shift - shift);
    total += sumLanes(softmaxes_[at].sums * factor);
    for (int i = 0; i < shape.width; i += kLanes) {
      const F32x4 sum = multiplyAdd(load(sums_ + at * sumsStride_ + i), factor, load(out + i));
      storePartial(out + i, sum, shape.width - i);
    }
  }
  if (shape.zeroesNanWeights && total == 0) total = 1;
  const F32x4 inverse = splat(1 / total);
  scaleRow(out, shape.width, inverse);
  if (weights_ != nullptr) {
    float* const line = weights_ + row * shape.keys;
    const I32x4 isKept = splat(shape.zeroesNanWeights && std::isnan(total) ? 0 : -1);
    for (int i = 0; i < shape.keys; i += kLanes) {
      const F32x4 weight = math::expOfNegative(load(line + i) - shift) * inverse;
      storePartial(line + i, keepLanes(isKept, weight), shape.keys - i);
    }
  }
  return allFinite(out, shape.width);
}

}  // namespace lanes::attending
