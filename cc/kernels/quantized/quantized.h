// Products and pooling of quantised tensors: see grid.h. Windows are two-dimensional.
#pragma once

#include "gemm/epilogue.h"
#include "kernels/quantized/grid.h"
#include "kernels/quantized/method.h"
#include "layout/window.h"

namespace lanes::quantized {

// How the bytes of weights are read.
struct WeightGrid {
  Flag isSigned;
  int zeroPoint;

  // Kernels take weights as signed, so unsigned ones are moved down, and so is their zero point.
  [[nodiscard]] int flip() const { return isSigned ? 0 : 0x80; }
  [[nodiscard]] int signedZeroPoint() const { return zeroPoint - flip(); }
};

// Bytes are rounded into a range, and floats pass through an epilogue. Integers are the bare sums
// with their bias, which have no factors and no epilogue.
enum class Result : int32_t { kBytes, kFloats, kIntegers };

// A result is (bias + the sum of (x - its zero point) * (weight - its zero point)) * factor.
struct Quantization {
  // Of the input, unless it has `zeroPoints`.
  int zeroPoint;
  // For an input that was quantised at run time, and no result of bytes: a zero point, and a scale
  // that multiplies the result, for every `rowsPerGrid` output pixels. Either may be null.
  const int32_t* zeroPoints;
  const float* scales;
  int rowsPerGrid;
  WeightGrid weights;
  // For no result of bytes: how far the zero point of each output channel lies above that of
  // `weights`. It may be null.
  const int32_t* channelZeroPoints;
  // One for each output channel. The bias may be null, and so may the factors of `convolveBytes`.
  const int32_t* bias;
  const float* factors;
  Result result;
  ByteRange range;

  [[nodiscard]] int zeroPointOf(int row) const {
    return zeroPoints != nullptr ? zeroPoints[row / rowsPerGrid] : zeroPoint;
  }
  [[nodiscard]] float scaleOf(int row) const {
    return scales != nullptr ? scales[row / rowsPerGrid] : 1;
  }
};

// A byte for each of `count` nibbles, the low one first. It is `offset` more, modulo 256.
void widenNibbles(const uint8_t* nibbles, int count, int offset, uint8_t* out);

// `weights` has a row of `depth` bytes for each of `columns` output channels. See panels.h.
double packedByteWeightsBytes(int depth, int columns);
void packByteWeights(const uint8_t* weights, const WeightGrid& grid, int depth, int columns,
                     uint8_t* packed);
// See runtime/unpacking.h.
const void* unpackByteWeights(const uint8_t* packed, bool isSigned, int depth, int first,
                              int count);

void convolveBytes(Scratch& scratch, const uint8_t* x, const uint8_t* packed, Method method,
                   const Window& window, const Quantization& quantization, const EpilogueSpec& spec,
                   void* out);

// With a multiplier of 1, one zero point for the input, and a result of bytes. The filter is
// [height, width, channels], and is not packed.
void depthwiseBytes(Scratch& scratch, const uint8_t* x, const uint8_t* filter, Method method,
                    const Window& window, const Quantization& quantization, uint8_t* out);

// The maximum or the mean of each window, which must touch the input and have no dilation. A mean's
// ties round away from the byte `range.zeroPoint`.
void poolBytes(const uint8_t* x, const Window& window, bool isMaximum, const ByteRange& range,
               uint8_t* out);

// The vector of a layer's bias or factors from `channel` on, or zeros if there is none.
template <class T>
LANES_INLINE Vector<T> channelVector(const T* values, int channel, int channels) {
  return values != nullptr && channel < channels ? load(values + channel) : Vector<T>{};
}

}  // namespace lanes::quantized
