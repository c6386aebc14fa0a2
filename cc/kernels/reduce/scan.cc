#include "kernels/reduce/scan.h"

#include <array>
#include <cstdlib>

#include "kernels/reduce/combiners.h"
#include "layout/shape.h"
#include "runtime/parallel.h"

namespace lanes {
namespace {

// The columns of one task, whose totals lie on the stack.
constexpr int kStripWidth = 256;

using F64x4 = double __attribute__((vector_size(32)));

enum class Output : uint8_t { kInclusive, kExclusive, kTotal };

// `length` rows of `width` elements, each `step` elements after the one before.
struct Strip {
  int length;
  int step;
  int width;
  Output output;
};

// Scans `Lines` lines that lie `xStep` apart, and `outStep` in the output. Several share the cost
// of the loop, which is most of a short line's.
template <class Op, int Lines, class T>
LANES_INLINE void scanLines(const T* x, int xStep, Strip strip, T* out, int outStep) {
  using Total = typename Op::Element;
  Total totals[Lines];
  const auto forEachLine = [&](auto visit) __attribute__((always_inline)) {
    LANES_UNROLL
    for (int line = 0; line < Lines; ++line)
      visit(totals[line], x + line * xStep, out + line * outStep);
  };
  forEachLine([](Total& total, const T*, T*) { total = Op::kIdentity; });
  const int stop = strip.length * strip.step;
  if (strip.output == Output::kTotal) {
    for (int i = 0; i != stop; i += strip.step) {
      forEachLine(
          [i](Total& total, const T* from, T*) { total = Op::combine(total, Total{from[i]}); });
    }
    forEachLine([](Total total, const T*, T* to) { *to = static_cast<T>(total); });
    return;
  }
  const bool exclusive = strip.output == Output::kExclusive;
  for (int i = 0; i != stop; i += strip.step) {
    forEachLine([=](Total& total, const T* from, T* to) {
      const Total next = Op::combine(total, Total{from[i]});
      to[i] = static_cast<T>(exclusive ? total : next);
      total = next;
    });
  }
}

// The products of four adjacent lines, one in each lane.
LANES_INLINE F32x4 multiplyFourLines(const float* x, int length) {
  math::F64x4 totals = {splat(1.0), splat(1.0)};
  for (int i = 0; i < length; i += kLanes) {
    F32x4 steps[kLanes];
    LANES_UNROLL
    for (int line = 0; line < kLanes; ++line) steps[line] = load(x + line * length + i);
    transpose4x4(steps[0], steps[1], steps[2], steps[3]);
    LANES_UNROLL
    for (int step = 0; step < kLanes; ++step) {
      if (step > 0 && i + step == length) break;
      const auto [low, high] = math::widen(steps[step]);
      totals = {totals.low * low, totals.high * high};
    }
  }
  return math::narrow(totals.low, totals.high);
}

template <class Op, class T>
LANES_INLINE void scanColumns(const T* x, Strip strip, T* out) {
  using Totals = std::conditional_t<std::is_floating_point_v<T>, F64x4, U32x4>;
  const auto [length, step, width, output] = strip;
  std::array<Totals, kStripWidth / kLanes> totals;
  std::fill_n(totals.data(), divideUp(width, kLanes), Op::kIdentity - Totals{});
  const auto write = [](T* to, const Totals& values, int count) {
    storePartial(to, __builtin_convertvector(values, Vector<T>), count);
  };
  for (int row = 0; row < length; ++row) {
    Totals* total = totals.data();
    for (int c = 0; c < width; c += kLanes, ++total) {
      const int at = row * step + c;
      const Totals values = __builtin_convertvector(load(x + at), Totals);
      if (output == Output::kExclusive) write(out + at, *total, width - c);
      *total = Op::kIdentity == 0 ? *total + values : *total * values;
      if (output == Output::kInclusive) write(out + at, *total, width - c);
    }
  }
  if (output != Output::kTotal) return;
  for (int c = 0; c < width; c += kLanes) write(out + c, totals[c / kLanes], width - c);
}

template <class Op, class T>
void scanStrip(const void* input, Strip strip, int count, void* output) {
  const auto* x = static_cast<const T*>(input);
  auto* out = static_cast<T*>(output);
  const int inner = std::abs(strip.step);
  const int xStep = strip.length * inner;
  const int outStep = strip.output == Output::kTotal ? inner : xStep;
  if (strip.width >= kLanes) {
    for (int i = 0; i < count; ++i) scanColumns<Op>(x + i * xStep, strip, out + i * outStep);
    return;
  }
  for (const T* const end = x + strip.width; x != end; ++x, ++out) {
    int i = 0;
    if constexpr (std::is_same_v<Op, ProductOf<double>>) {
      if (strip.output == Output::kTotal && inner == 1) {
        for (; i <= count - 4; i += 4)
          store(out + i, multiplyFourLines(x + i * xStep, strip.length));
      }
    }
    if constexpr (std::is_floating_point_v<T>) {
      for (; i <= count - 4; i += 4)
        scanLines<Op, 4>(x + i * xStep, xStep, strip, out + i * outStep, outStep);
    }
    for (; i < count; ++i) scanLines<Op, 1>(x + i * xStep, 0, strip, out + i * outStep, 0);
  }
}

// Scans the same strip of `count` adjacent matrices.
using ScanStrip = void (*)(const void* x, Strip strip, int count, void* out);

void scanStrips(ScanStrip run, const void* x, AxisSplit split, Output output, bool reverse,
                void* out) {
  const int inner = split.inner;
  const int strips = divideUp(inner, kStripWidth);
  const int64_t cycles = 4 + int64_t{split.length} * (3 + std::min(inner, kStripWidth));
  parallelFor(split.outer * strips, cycles, [=](int begin, int end) {
    const int count = strips == 1 ? end - begin : 1;
    for (int task = begin; task < end; task += count) {
      const int outer = task / strips;
      const int column = task % strips * kStripWidth;
      const int first = (outer * split.length + (reverse ? split.length - 1 : 0)) * inner + column;
      // An empty input is null, and is not read.
      run(split.length > 0 ? static_cast<const uint32_t*>(x) + first : out,
          {.length = split.length,
           .step = reverse ? -inner : inner,
           .width = std::min(kStripWidth, inner - column),
           .output = output},
          count,
          static_cast<uint32_t*>(out) +
              (output == Output::kTotal ? outer * inner + column : first));
    }
  });
}

}  // namespace

void scan(const void* x, const AxisSplit& split, const ScanMode& mode, void* out) {
  constexpr std::array<ScanStrip, 4> kScans = {
      scanStrip<SumOf<uint32_t>, uint32_t>, scanStrip<ProductOf<uint32_t>, uint32_t>,
      scanStrip<SumOf<double>, float>, scanStrip<ProductOf<double>, float>};
  scanStrips(kScans[2 * mode.isFloat + mode.isProduct], x, split,
             mode.exclusive ? Output::kExclusive : Output::kInclusive, mode.reverse, out);
}

void productOfFloats(const float* x, const AxisSplit& split, float* out) {
  scanStrips(scanStrip<ProductOf<double>, float>, x, split, Output::kTotal, false, out);
}

}  // namespace lanes
