// Short forward DFTs on four lanes. Each reads input j as `get(j)`, perhaps more than once, and
// hands output k to `put(k, value)`. `roots` are the radix's roots of unity: a factor read from
// memory is one instruction, where a vector constant takes engines three or four.
#pragma once

#include <array>

#include "kernels/spectral/complex.h"

namespace lanes {

// A prime radix costs about as many cycles a point as it is large; past this, Bluestein wins.
inline constexpr int kMaxRadix = 61;

template <class Put>
LANES_INLINE void dft4(Complex4 x0, Complex4 x1, Complex4 x2, Complex4 x3, Put put) {
  const Complex4 evenSum = x0 + x2;
  const Complex4 evenDifference = x0 - x2;
  const Complex4 oddSum = x1 + x3;
  const Complex4 oddDifference = x1 - x3;
  put(0, evenSum + oddSum);
  put(2, evenSum - oddSum);
  put(1, minusI(evenDifference, oddDifference));
  put(3, plusI(evenDifference, oddDifference));
}

// Outputs k and radix - k of an odd radix, from their sums over the cosines and over the sines.
template <class Put>
LANES_INLINE void putMirrored(int k, int radix, Complex4 cosines, Complex4 sines, Put put) {
  put(k, plusI(cosines, sines));
  put(radix - k, minusI(cosines, sines));
}

template <class Get, class Put>
LANES_INLINE void dft3(const Complex* roots, Get get, Put put) {
  const Complex4 first = get(0);
  const Complex4 sum = get(1) + get(2);
  const Complex4 difference = get(1) - get(2);
  const Complex4 root = broadcast(roots[1]);
  put(0, first + sum);
  putMirrored(1, 3, multiplyAdd(sum, root.re, first), difference * root.im, put);
}

template <class Get, class Put>
LANES_INLINE void dft5(const Complex* roots, Get get, Put put) {
  const Complex4 sum1 = get(1) + get(4);
  const Complex4 difference1 = get(1) - get(4);
  const Complex4 sum2 = get(2) + get(3);
  const Complex4 difference2 = get(2) - get(3);
  put(0, get(0) + sum1 + sum2);
  LANES_UNROLL
  for (int k = 1; k <= 2; ++k) {
    const Complex4 root1 = broadcast(roots[k]);
    const Complex4 root2 = broadcast(roots[2 * k]);
    putMirrored(k, 5, multiplyAdd(sum2, root2.re, multiplyAdd(sum1, root1.re, get(0))),
                multiplyAdd(difference2, root2.im, difference1 * root1.im), put);
  }
}

// Reads its inputs twice, for the even outputs and for the odd: all eight would not fit in
// registers.
template <class Get, class Put>
LANES_INLINE void dft8(const Complex* roots, Get get, Put put) {
  dft4(get(0) + get(4), get(1) + get(5), get(2) + get(6), get(3) + get(7),
       [&](int k, Complex4 value) { put(2 * k, value); });

  const Complex4 x1 = get(1) - get(5);
  const Complex4 x3 = get(3) - get(7);
  const Complex4 difference = x1 - x3;
  const Complex4 sum = x1 + x3;
  const Complex4 x0 = get(0) - get(4);
  const Complex4 x2 = get(2) - get(6);
  const F32x4 rootHalf = splat(roots[1].re);
  const Complex4 even1 = minusI(x0, x2);
  const Complex4 odd1 = minusI(difference, sum);
  const Complex4 even3 = plusI(x0, x2);
  const Complex4 odd3 = plusI(difference, sum);
  put(1, multiplyAdd(odd1, rootHalf, even1));
  put(5, multiplySubtract(odd1, rootHalf, even1));
  put(3, multiplySubtract(odd3, rootHalf, even3));
  put(7, multiplyAdd(odd3, rootHalf, even3));
}

// Any odd radix up to kMaxRadix, in quadratic time.
template <class Get, class Put>
LANES_INLINE void dftOdd(int radix, const Complex* roots, Get get, Put put) {
  const int half = radix / 2;
  std::array<Complex4, kMaxRadix / 2> sums;
  std::array<Complex4, kMaxRadix / 2> differences;
  Complex4 total = get(0);
  for (int j = 0; j < half; ++j) {
    const Complex4 low = get(j + 1);
    const Complex4 high = get(radix - 1 - j);
    total = total + (low + high);
    sums[j] = low + high;
    differences[j] = low - high;
  }
  put(0, total);
  for (int k = 1; k <= half; ++k) {
    Complex4 cosines = get(0);
    Complex4 sines{};
    for (int j = 0, turn = k; j < half; ++j, turn += turn + k < radix ? k : k - radix) {
      const Complex4 root = broadcast(roots[turn]);
      cosines = multiplyAdd(sums[j], root.re, cosines);
      sines = multiplyAdd(differences[j], root.im, sines);
    }
    putMirrored(k, radix, cosines, sines, put);
  }
}

// kRadix is 0 for an odd radix that has no butterfly of its own.
template <int kRadix, class Get, class Put>
LANES_INLINE void butterfly(int radix, const Complex* roots, Get get, Put put) {
  if constexpr (kRadix == 2) {
    const Complex4 difference = get(0) - get(1);
    put(0, get(0) + get(1));
    put(1, difference);
  } else if constexpr (kRadix == 3) {
    dft3(roots, get, put);
  } else if constexpr (kRadix == 4) {
    dft4(get(0), get(1), get(2), get(3), put);
  } else if constexpr (kRadix == 5) {
    dft5(roots, get, put);
  } else if constexpr (kRadix == 8) {
    dft8(roots, get, put);
  } else {
    dftOdd(radix, roots, get, put);
  }
}

}  // namespace lanes
