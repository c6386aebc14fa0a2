#include "layout/interleave.h"

#include "layout/runs.h"

namespace lanes {
namespace {

constexpr int kWord = 4;

LANES_INLINE U32x4 loadWords(const uint8_t* from) { return std::bit_cast<U32x4>(load(from)); }
LANES_INLINE void storeWords(uint8_t* to, U32x4 words) { store(to, std::bit_cast<U8x16>(words)); }

// Calls step(offset, place) for each whole vector of a row, with `place` advancing by four strides.
template <class Byte, class Step>
LANES_INLINE void forEachVector(int count, Byte* place, int stride, const Step& step) {
  const int end = count / kLanes * kVectorBytes;
  for (int offset = 0; offset < end; offset += kVectorBytes, place += kLanes * stride) {
    step(offset, place);
  }
}

template <int Rows>
LANES_INLINE void interleaveSpaced(uint8_t* to, int stride, SourceRows from, int count) {
  forEachVector(count, to, stride, [&](int offset, uint8_t* place) {
    std::array<U32x4, kLanes> tile;
    LANES_UNROLL
    for (int i = 0; i < kLanes; ++i) tile[i] = loadWords(from[std::min(i, Rows - 1)] + offset);
    transpose4x4(tile[0], tile[1], tile[2], tile[3]);
    LANES_UNROLL
    for (int i = 0; i < kLanes; ++i, place += stride) {
      __builtin_memcpy(place, &tile[i], Rows * kWord);
    }
  });
}

LANES_INLINE void interleavePairs(uint8_t* to, SourceRows from, int count) {
  forEachVector(count, to, 2 * kWord, [&](int offset, uint8_t* place) {
    const U32x4 a = loadWords(from[0] + offset);
    const U32x4 b = loadWords(from[1] + offset);
    storeWords(place, __builtin_shufflevector(a, b, 0, 4, 1, 5));
    storeWords(place + kVectorBytes, __builtin_shufflevector(a, b, 2, 6, 3, 7));
  });
}

template <int Rows>
LANES_INLINE void deinterleaveRows(uint8_t* to, int toStride, const uint8_t* from, int stride,
                                   int count) {
  forEachVector(count, from, stride, [&](int offset, const uint8_t* place) {
    std::array<U32x4, kLanes> tile;
    LANES_UNROLL
    for (int i = 0; i < kLanes; ++i, place += stride) tile[i] = loadWords(place);
    transpose4x4(tile[0], tile[1], tile[2], tile[3]);
    uint8_t* row = to + offset;
    LANES_UNROLL
    for (int i = 0; i < Rows; ++i, row += toStride) storeWords(row, tile[i]);
  });
}

}  // namespace

void interleave(uint8_t* to, int toStride, const SourceRows& from, int rows, int count) {
  int done = count / kLanes * kLanes;
  if (rows == 4) {
    interleaveSpaced<4>(to, toStride, from, count);
  } else if (toStride == 2 * kWord) {
    interleavePairs(to, from, count);
  } else if (toStride == 3 * kWord && rows == 3) {
    // Each store spills a word into the next element's place, so the last element is left out.
    done = (count - 1) / kLanes * kLanes;
    interleaveSpaced<4>(to, 3 * kWord, {from[0], from[1], from[2], from[2]}, done);
  } else if (rows == 3) {
    interleaveSpaced<3>(to, toStride, from, count);
  } else {
    interleaveSpaced<2>(to, toStride, from, count);
  }
  for (int i = done; i < count; ++i) {
    for (int row = 0; row < rows; ++row) {
      __builtin_memcpy(to + i * toStride + row * kWord, from[row] + i * kWord, kWord);
    }
  }
}

void deinterleave(uint8_t* to, int toStride, const uint8_t* from, int fromStride, int rows,
                  int count) {
  if (rows == 4) {
    deinterleaveRows<4>(to, toStride, from, fromStride, count);
  } else if (rows == 3) {
    deinterleaveRows<3>(to, toStride, from, fromStride, count);
  } else if (rows == 2) {
    deinterleaveRows<2>(to, toStride, from, fromStride, count);
  } else {
    deinterleaveRows<1>(to, toStride, from, fromStride, count);
  }
  for (int i = count / kLanes * kLanes; i < count; ++i) {
    for (int row = 0; row < rows; ++row) {
      __builtin_memcpy(to + row * toStride + i * kWord, from + i * fromStride + row * kWord, kWord);
    }
  }
}

}  // namespace lanes
