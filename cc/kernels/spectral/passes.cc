#include "kernels/spectral/passes.h"

#include <array>

#include "kernels/spectral/butterflies.h"
#include "layout/shape.h"

namespace lanes {
namespace {

void quarteringSteps(const Complex* in, int quarter, const Complex* twiddles, float sign,
                     Complex* out, int begin, int end) {
  const F32x4 signs = splat(sign);
  twiddles += begin * 3 * kLanes;
  for (int step = begin; step < end; ++step, twiddles += 3 * kLanes) {
    const int point = firstPointOfStep(step, quarter);
    const auto get = [&](int j) {
      const Complex4 value = loadInterleaved(in + point + j * quarter);
      return Complex4{value.re, value.im * signs};
    };
    std::array<Complex4, 4> y;
    dft4(get(0), get(1), get(2), get(3), [&](int k, Complex4 value) {
      y[k] = k == 0 ? value : value * loadSplit(twiddles + (k - 1) * kLanes);
    });
    transpose4x4(y[0].re, y[1].re, y[2].re, y[3].re);
    transpose4x4(y[0].im, y[1].im, y[2].im, y[3].im);
    Complex* to = out + point * kLanes;
    LANES_UNROLL
    for (int i = 0; i < 4; ++i) storeSplit(to + i * kLanes, y[i]);
  }
}

template <int kRadix, bool kLast>
[[gnu::flatten]] void butterflies(const Pass& pass, int begin, int end) {
  const int radix = kRadix != 0 ? kRadix : pass.radix;
  const int run = pass.run;
  const int inLeg = pass.count * kLanes;
  const int outLeg = kLast ? inLeg : run * kLanes;
  const int firstRun = kLast || begin == 0 ? 0 : begin / run;
  const Complex* roots = pass.table;
  const Complex* twiddles = roots + radix + firstRun * (radix - 1);
  const Complex* in = pass.in + begin * kLanes;
  const Complex* inEnd = pass.in + end * kLanes;
  Complex* out = pass.out + begin * kLanes + firstRun * (radix - 1) * outLeg;
  const Complex4 scales = broadcast(pass.scales);
  for (int left = (firstRun + 1) * run - begin; in != inEnd; in += kLanes, out += kLanes) {
    butterfly<kRadix>(
        radix, roots, [=](int j) { return loadSplit(in + j * inLeg); },
        [=](int k, Complex4 value) {
          if constexpr (kLast) {
            storeInterleaved(out + k * outLeg, {value.re * scales.re, value.im * scales.im});
          } else {
            storeSplit(out + k * outLeg, k == 0 ? value : value * broadcast(twiddles[k - 1]));
          }
        });
    if (!kLast && --left == 0) {
      left = run;
      out += (radix - 1) * outLeg;
      twiddles += radix - 1;
    }
  }
}

template <bool kLast>
auto butterfliesOf(int radix) {
  switch (radix) {
    case 2:
      return butterflies<2, kLast>;
    case 3:
      return butterflies<3, kLast>;
    case 4:
      return butterflies<4, kLast>;
    case 5:
      return butterflies<5, kLast>;
    case 8:
      return butterflies<8, kLast>;
    default:
      return butterflies<0, kLast>;
  }
}

}  // namespace

void runQuarteringPass(const Complex* in, int quarter, const Complex* twiddles, float sign,
                       Complex* out) {
  forSteps(divideUp(quarter, kLanes), 24, [=](int begin, int end) {
    quarteringSteps(in, quarter, twiddles, sign, out, begin, end);
  });
}

void runPass(const Pass& pass) {
  const auto function =
      pass.run == pass.count ? butterfliesOf<true>(pass.radix) : butterfliesOf<false>(pass.radix);
  forSteps(pass.count, pass.radix * std::max(pass.radix, 5),
           [&](int begin, int end) { function(pass, begin, end); });
}

}  // namespace lanes
