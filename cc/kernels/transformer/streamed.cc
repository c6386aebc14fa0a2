#include "kernels/transformer/streamed.h"

#include <cmath>
#include <cstdlib>

#include "gemm/finite.h"
#include "simd/bulk.h"
#include "simd/math.h"

namespace lanes::attending {
namespace {

// A core reads several long runs of memory at once twice as fast as one. So the lines of a matrix
// are cut into this many runs, and each step takes one line of each.
constexpr int kStreams = 4;
// Where the heads of a position lie side by side, an item takes up to a page of them.
constexpr int kPageFloats = 1024;
constexpr int kMaxItemRows = 64;
// Keys are cut into ranges until there are so many items, but a range must repay joining its sums.
constexpr int kAmpleItems = 8;
constexpr int kMinRangeKeys = 64;
constexpr int kMaxRangeKeys = 1024;

// A vector that multiplies a matrix. The product has room for whole vectors.
struct Factor {
  const float* vector;
  const float* matrix;
  float* product;
};

// A matrix as `count` lines of `length` neighbouring elements.
struct Lines {
  int stride;
  int count;
  int length;
};

// Each step takes `Rows` factors of one matrix, and `Count` lines, from `first` on and `gap` apart.

// product[j] = vector . line j
struct Dots {
  template <int Rows, int Count>
  LANES_INLINE static void step(const Factor* factors, Lines lines, int first, int gap) {
    const float* const line = factors->matrix + first * lines.stride;
    F32x4 sums[Rows][kLanes] = {};
    const auto add = [&](int i, auto kept) {
      F32x4 left[Rows];
      LANES_UNROLL
      for (int r = 0; r < Rows; ++r) left[r] = kept(load(factors[r].vector + i));
      LANES_UNROLL
      for (int l = 0; l < Count; ++l) {
        const F32x4 right = kept(load(line + l * gap * lines.stride + i));
        LANES_UNROLL
        for (int r = 0; r < Rows; ++r) sums[r][l] = multiplyAdd(left[r], right, sums[r][l]);
      }
    };
    int i = 0;
    for (; i <= lines.length - kLanes; i += kLanes) add(i, [](F32x4 x) { return x; });
    if (i < lines.length)
      add(i, [&](F32x4 x) { return keepLanes(firstLanes(lines.length - i), x); });
    LANES_UNROLL
    for (int r = 0; r < Rows; ++r) {
      auto& [a, b, c, d] = sums[r];
      transpose4x4(a, b, c, d);
      const F32x4 dots = (a + b) + (c + d);
      float* const product = factors[r].product + first;
      LANES_UNROLL
      for (int l = 0; l < Count; ++l) product[l * gap] = dots[l];
    }
  }
};

// product += vector[j] * line j
struct Sums {
  template <int Rows, int Count>
  LANES_INLINE static void step(const Factor* factors, Lines lines, int first, int gap) {
    const float* const line = factors->matrix + first * lines.stride;
    F32x4 weights[Rows][Count];
    float* products[Rows];
    LANES_UNROLL
    for (int r = 0; r < Rows; ++r) {
      products[r] = factors[r].product;
      LANES_UNROLL
      for (int l = 0; l < Count; ++l) weights[r][l] = splat(factors[r].vector[first + l * gap]);
    }
    for (int i = 0; i < lines.length; i += kLanes) {
      F32x4 sums[Rows];
      LANES_UNROLL
      for (int r = 0; r < Rows; ++r) sums[r] = load(products[r] + i);
      LANES_UNROLL
      for (int l = 0; l < Count; ++l) {
        const F32x4 right = load(line + l * gap * lines.stride + i);
        LANES_UNROLL
        for (int r = 0; r < Rows; ++r) sums[r] = multiplyAdd(weights[r][l], right, sums[r]);
      }
      LANES_UNROLL
      for (int r = 0; r < Rows; ++r) store(products[r] + i, sums[r]);
    }
  }
};

// All the factors take a line before any goes on, so that heads side by side are read in order.
template <class Form>
[[gnu::noinline]] void multiplyLines(std::span<const Factor> factors, Lines lines) {
  const Factor* const end = factors.data() + factors.size();
  const int gap = kHasSimd ? lines.count / kStreams : 0;
  for (int first = 0; first < gap; ++first) {
    for (const Factor* next = factors.data(); next != end;) {
      if (next + 1 != end && next[0].matrix == next[1].matrix) {
        Form::template step<2, kStreams>(next, lines, first, gap);
        next += 2;
      } else {
        Form::template step<1, kStreams>(next++, lines, first, gap);
      }
    }
  }
  for (int last = kStreams * gap; last < lines.count; ++last) {
    for (const Factor& factor : factors) Form::template step<1, 1>(&factor, lines, last, 0);
  }
}

// The matrices are `depth` x `columns`, and the products start as zeros.
void multiply(std::span<const Factor> factors, const MatrixLayout& layout, int depth, int columns) {
  if (layout.columnStride != 1 || (layout.rowStride == 1 && columns == 1)) {
    multiplyLines<Dots>(factors, {layout.columnStride, columns, depth});
  } else {
    multiplyLines<Sums>(factors, {layout.rowStride, depth, columns});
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
  const int most = std::clamp(divideUp(shape.keys, wanted), kMinRangeKeys, kMaxRangeKeys);
  rangeKeys_ = roundUp(evenPart(shape.keys, most), kGroup);
  ranges_ = divideUp(shape.keys, rangeKeys_);
  sumsStride_ = roundUp(shape.width, kLanes);
  softmaxes_ = scratch.take<RunningSoftmax>(int64_t{ranges_} * rows_);
  sums_ = scratch.take<float>(int64_t{ranges_} * rows_ * sumsStride_);
  scores_ = scratch.takePerThread<float>(int64_t{itemRows_} * rangeKeys_);
}

void Streamed::sumRange(int firstRow, int rows, int range) const {
  const Attention& shape = operands_.shape;
  const int key = range * rangeKeys_;
  const int count = std::min(rangeKeys_, shape.keys - key);
  const int length = roundUp(count, kGroup);
  float* const scores = scores_.mine();
  std::array<Factor, kMaxItemRows> factors;
  const std::span<const Factor> used(factors.data(), rows);
  for (int row = 0; row < rows; ++row) {
    const auto [batch, query] = std::div(firstRow + row, shape.queries);
    factors[row] = {operands_.at(kQueries, batch, query, 0), operands_.at(kKeys, batch, 0, key),
                    scores + row * length};
  }
  fillElements(scores, 0.0F, rows * length);
  multiply(used, operands_.layoutOf(kKeys), shape.depth, count);

  const int firstPart = range * rows_ + firstRow;
  for (int row = 0; row < rows; ++row) {
    const auto [batch, query] = std::div(firstRow + row, shape.queries);
    float* const line = scores + row * length;
    scaleRow(line, length, splat(shape.scale));
    for (int done = 0; done < count; done += kBlockKeys) {
      const Block block{batch, query, 1, key + done, std::min(kBlockKeys, count - done)};
      operands_.applyScoreOps(block, 0, line + done);
    }
    (softmaxes_[firstPart + row] = RunningSoftmax::empty()).absorb(line, length);
    if (weights_ != nullptr)
      copyElements(weights_ + (firstRow + row) * shape.keys + key, line, count);
    factors[row] = {line, operands_.at(kValues, batch, key, 0),
                    sums_ + (firstPart + row) * sumsStride_};
  }
  fillElements(factors[0].product, 0.0F, rows * sumsStride_);
  multiply(used, operands_.layoutOf(kValues), count, shape.width);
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
  const int parts = ranges_ * rows_;
  F32x4 shift = softmaxes_[row].shift;
  for (int part = row; part < parts; part += rows_) shift = atLeast(shift, softmaxes_[part].shift);
  const auto factorOf = [&](int part) {
    return math::expOfNegative(softmaxes_[part].shift - shift);
  };
  float total = 0;
  for (int part = row; part < parts; part += rows_)
    total += sumLanes(softmaxes_[part].sums * factorOf(part));
  if (shape.zeroesNanWeights && total == 0) total = 1;

  fillElements(out, 0.0F, shape.width);
  for (int part = row, key = 0; part < parts; part += rows_, key += rangeKeys_) {
    const F32x4 factor = factorOf(part) / total;
    for (int i = 0; i < shape.width; i += kLanes) {
      const F32x4 sum = multiplyAdd(load(sums_ + part * sumsStride_ + i), factor, load(out + i));
      storePartial(out + i, sum, shape.width - i);
    }
    if (weights_ != nullptr)
      scaleRow(weights_ + row * shape.keys + key, std::min(rangeKeys_, shape.keys - key), factor);
  }
  if (weights_ != nullptr && shape.zeroesNanWeights && std::isnan(total))
    fillElements(weights_ + row * shape.keys, 0.0F, shape.keys);
  return allFinite(out, shape.width);
}

}  // namespace lanes::attending
