#include "kernels/spectral/stockham.h"

#include <algorithm>
#include <bit>

#include "kernels/spectral/butterflies.h"
#include "kernels/spectral/passes.h"
#include "layout/shape.h"

namespace lanes {
namespace {

constexpr int kCyclesPerRoot = 40;

// From 2,048 points on, the legs of a butterfly can fall in one set of the first-level cache, and
// radix 4 measures faster than 8, until the row is so long that the number of passes counts most.
bool prefersEights(int length) { return length < (1 << 11) || length > (1 << 17); }

// The next radix for what is left of a length, or 0. Eights come last, since the last pass saves
// the most twiddles with them, and 16 is 4 x 4 rather than 2 x 8.
int radixOf(int length, bool eights) {
  const int twos = std::countr_zero(static_cast<unsigned>(length));
  if (length >> twos == 1) {
    if (twos == 1) return 2;
    return twos == 3 || (eights && twos % 3 == 0) ? 8 : 4;
  }
  for (int radix = 3; radix <= kMaxRadix; radix += 2) {
    if (length % radix == 0) return radix;
  }
  return 0;
}

void fillQuarteringTwiddles(int length, Complex* twiddles) {
  const int quarter = length / 4;
  parallelFor(3 * divideUp(quarter, kLanes), kLanes * kCyclesPerRoot, [=](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      Complex* four = twiddles + i * kLanes;
      const int first = firstPointOfStep(i / 3, quarter);
      for (int lane = 0; lane < kLanes; ++lane) {
        four[lane] = rootOfUnity((first + lane) * (i % 3 + 1), length);
      }
      storeSplit(four, loadInterleaved(four));
    }
  });
}

// Makes each four rows the lanes of one of `groups` transforms. Spare lanes repeat the last row.
void gatherRows(const Complex* in, int count, int length, float sign, Complex* out) {
  const F32x4 signs = splat(sign);
  const int stride = roundUp(count, kLanes);
  for (int first = 0; first < count; first += kLanes) {
    const auto rowOf = [=](int lane) { return in + std::min(first + lane, count - 1) * length; };
    const std::array rows = {rowOf(0), rowOf(1), rowOf(2), rowOf(3)};
    Complex* to = out + first;
    for (int i = 0; i < length; ++i, to += stride) {
      const auto pair = [&](int lane) {
        return std::bit_cast<F32x4>(I64x2{std::bit_cast<int64_t>(rows[lane][i]),
                                          std::bit_cast<int64_t>(rows[lane + 1][i])});
      };
      const Complex4 value = deinterleave(pair(0), pair(2));
      storeSplit(to, {value.re, value.im * signs});
    }
  }
}

void scatterRows(const Complex* in, int count, int length, Complex* out) {
  const int stride = roundUp(count, kLanes);
  for (int first = 0; first < count; first += kLanes) {
    const auto rowOf = [=](int lane) { return out + std::min(first + lane, count - 1) * length; };
    const std::array rows = {rowOf(0), rowOf(1), rowOf(2), rowOf(3)};
    const Complex* from = in + first;
    for (int i = 0; i < length; ++i, from += stride) {
      LANES_UNROLL
      for (int lane = 0; lane < kLanes; ++lane) rows[lane][i] = from[lane];
    }
  }
}

}  // namespace

bool Stockham::canFactor(int length) {
  while (length > 1) {
    const int radix = radixOf(length, true);
    if (radix == 0) return false;
    length /= radix;
  }
  return true;
}

Stockham::Stockham(int length) : length_(length) {
  if (canQuarter(length)) tableLength_ = 3 * roundUp(length / 4, kLanes);
  for (int left = laneLength(); left > 1;) {
    const int radix = radixOf(left, prefersEights(length));
    stages_[stageCount_++] = {.radix = radix, .offset = tableLength_};
    left /= radix;
    tableLength_ += radix + left * (radix - 1);
  }
}

void Stockham::fillTable(Complex* table) {
  table_ = table;
  if (canQuarter(length_)) fillQuarteringTwiddles(length_, table);
  int left = laneLength();
  for (int i = 0; i < stageCount_; ++i) {
    const int radix = stages_[i].radix;
    Complex* roots = table + stages_[i].offset;
    for (int k = 0; k < radix; ++k) roots[k] = rootOfUnity(k, radix);
    parallelFor(left / radix, int64_t{radix} * kCyclesPerRoot, [=](int begin, int end) {
      Complex* twiddle = roots + radix + begin * (radix - 1);
      for (int p = begin; p < end; ++p) {
        for (int k = 1; k < radix; ++k) *twiddle++ = rootOfUnity(p * k, left);
      }
    });
    left /= radix;
  }
}

// Transforms `groups` vectors side by side, from `buffers.other`.
void Stockham::runStages(int groups, PingPong& buffers, Complex scales) const {
  const int vectors = laneLength() * groups;
  for (int i = 0, run = groups; i < stageCount_; run *= stages_[i++].radix) {
    const Stage stage = stages_[i];
    const Complex* in = buffers.other;
    runPass({.in = in,
             .out = buffers.take(),
             .table = table_ + stage.offset,
             .radix = stage.radix,
             .count = vectors / stage.radix,
             .run = run,
             .scales = scales});
  }
}

void Stockham::transformRow(const Complex* in, PingPong& buffers, Direction direction) const {
  runQuarteringPass(in, length_ / 4, table_, direction.sign, buffers.take());
  runStages(1, buffers, direction.scales);
}

void Stockham::transformRows(const Complex* in, int count, PingPong buffers, Direction direction,
                             Complex* out) const {
  gatherRows(in, count, length_, direction.sign, buffers.take());
  runStages(divideUp(count, kLanes), buffers, direction.scales);
  scatterRows(buffers.other, count, length_, out);
}

}  // namespace lanes
