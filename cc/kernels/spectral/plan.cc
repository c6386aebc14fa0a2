#include "kernels/spectral/plan.h"

#include <algorithm>

#include "kernels/spectral/passes.h"
#include "layout/shape.h"
#include "simd/bulk.h"

namespace lanes {
namespace {

// Rows side by side take the room and the time of four even if there is one. Past this length a
// batch of four is rare, and a convolution is as fast and smaller.
constexpr int kMaxSideBySideLength = 1 << 16;
// Short rows go through the passes together: this many points stay in the first-level cache.
constexpr int kPointsAtOnce = 512;

// The fastest length of at least `least`. Odd radices cost about an eighth more a point.
int convenientLength(int least) {
  int64_t best = INT64_MAX;
  int64_t bestCost = INT64_MAX;
  for (const int odd : {1, 3, 5, 9, 15, 25}) {
    int64_t length = int64_t{16} * odd;
    while (length < least) length *= 2;
    const int64_t cost = odd == 1 ? length : length + length / 8;
    if (cost < bestCost) {
      best = length;
      bestCost = cost;
    }
  }
  return static_cast<int>(best);
}

int coreLength(int length) {
  const bool direct = Stockham::canFactor(length) &&
                      (Stockham::canQuarter(length) || length <= kMaxSideBySideLength);
  return direct ? length : convenientLength(2 * length - 1);
}

void multiplyRange(const Complex* in, const Complex* factors, int count, Direction direction,
                   Complex* out) {
  const auto [re, im] = direction.scales;
  const F32x4 scales = {re, im, re, im};
  const F32x4 signs = {1, direction.sign, 1, direction.sign};
  const F32x4 crossSigns = {-direction.sign, 1, -direction.sign, 1};
  const auto product = [=](int i) {
    const F32x4 x = load(&in[i].re);
    const F32x4 factor = load(&factors[i].re);
    const F32x4 cross = __builtin_shufflevector(x, x, 1, 0, 3, 2) * crossSigns *
                        __builtin_shufflevector(factor, factor, 1, 1, 3, 3);
    return multiplyAdd(x * signs, __builtin_shufflevector(factor, factor, 0, 0, 2, 2), cross) *
           scales;
  };
  int i = 0;
  for (; i + 2 <= count; i += 2) store(&out[i].re, product(i));
  if (i < count) storePartial(&out[i].re, product(i), 2);
}

// out = in * factors, with the direction's sign applied to `in` and its scales to `out`.
void multiply(const Complex* in, const Complex* factors, int count, Direction direction,
              Complex* out) {
  forSteps(count, 2, [=](int begin, int end) {
    multiplyRange(in + begin, factors + begin, end - begin, direction, out + begin);
  });
}

void fillZeros(Complex* values, int count) { fillElements(&values->re, 0.0F, 2 * count); }

}  // namespace

Plan::Plan(int length) : length_(length), core_(coreLength(length)) {}

int64_t Plan::tableLength() const {
  return core_.tableLength() + (convolves() ? length_ + core_.length() : 0);
}

int Plan::rowsAtOnce() const {
  return Stockham::canQuarter(core_.length()) ? 1
                                              : kLanes * divideUp(kPointsAtOnce / kLanes, length_);
}

int64_t Plan::cyclesPerRow() const {
  return int64_t{core_.length()} * (core_.passCount() + 1) * (convolves() ? 2 : 1);
}

int64_t Plan::workLength() const {
  const bool outIsBuffer = !convolves() && rowsAtOnce() == 1;
  return int64_t{core_.length()} * rowsAtOnce() * (outIsBuffer ? 1 : 2);
}

void Plan::fillTables(Complex* tables, Complex* work) {
  core_.fillTable(tables);
  if (!convolves()) return;
  const int length = length_;
  const int padded = core_.length();
  Complex* chirp = tables + core_.tableLength();
  Complex* spectrum = chirp + length;
  fillZeros(work, padded);
  parallelFor(length, 60, [=](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      chirp[i] = rootOfUnity(static_cast<int>(int64_t{i} * i % (int64_t{2} * length)), 2 * length);
      work[i] = work[i == 0 ? 0 : padded - i] = {.re = chirp[i].re, .im = -chirp[i].im};
    }
  });
  PingPong buffers{.next = work + padded, .other = work};
  core_.transformRow(work, buffers, Direction::forward());
  copyElements(&spectrum->re, &buffers.other->re, 2 * padded);
  chirp_ = chirp;
  chirpSpectrum_ = spectrum;
}

void Plan::convolve(const Complex* in, Direction direction, Complex* work, Complex* out) const {
  const int padded = core_.length();
  const Direction forward = Direction::forward();
  PingPong buffers{.next = work + padded, .other = work};
  multiply(in, chirp_, length_, {.sign = direction.sign, .scales = forward.scales}, work);
  fillZeros(work + length_, padded - length_);
  core_.transformRow(work, buffers, forward);
  multiply(buffers.other, chirpSpectrum_, padded, forward, buffers.other);
  core_.transformRow(buffers.other, buffers, Direction::inverse(padded));
  multiply(buffers.other, chirp_, length_, {.sign = forward.sign, .scales = direction.scales}, out);
}

void Plan::transform(const Complex* in, int rows, Direction direction, Complex* work,
                     Complex* out) const {
  if (convolves()) {
    convolve(in, direction, work, out);
  } else if (Stockham::canQuarter(length_)) {
    PingPong buffers{.next = out, .other = work};
    if (core_.passCount() % 2 == 0) buffers.take();
    core_.transformRow(in, buffers, direction);
  } else {
    const PingPong buffers{.next = work, .other = work + roundUp(rows, kLanes) * length_};
    core_.transformRows(in, rows, buffers, direction, out);
  }
}

}  // namespace lanes
