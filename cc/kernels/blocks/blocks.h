// Products with weights of 4 or 8 bits that have a scale for each block of the depth. The weights
// are read as a file has them, so loading packs nothing, and a table of embeddings needs no second
// form to make the logits.
#pragma once

#include "gemm/epilogue.h"

namespace lanes::blocks {

// A matrix with a row of integers for each column of the product. A weight stands for
// (integer - zero point) * scale.
struct BlockWeights {
  int depth;
  int columns;
  // 8, or 4 with the low half of a byte first.
  int bits;
  // Only bytes can be signed. They are read as 128 more, and zero points are stated for that.
  Flag isSigned;
  int rowBytes;
  // A multiple of 16, or the whole depth.
  int blockDepth;
  // One for each block. Those of the next column lie `scaleStride` floats further on.
  const float* scales;
  int scaleStride;
  // One for each block: unsigned integers of 4 or 8 bits, or floats of 32. Those of the next column
  // lie `zeroPointStride` bytes further on. If null, all are `zeroPoint`.
  const uint8_t* zeroPoints;
  int zeroPointBits;
  int zeroPointStride;
  int zeroPoint;
};

// How the left operand of an integer product is given.
struct IntegerRows {
  // Floats are rounded to [-127, 127], on a scale of their own for each block. Otherwise it is
  // bytes, and the fields below apply.
  Flag areFloats;
  // One for each row. Without `zeroPoints`, all are `zeroPoint`.
  const float* scales;
  const int32_t* zeroPoints;
  int zeroPoint;
};

// The most rows that the streaming kernels take. They unpack the weights in registers.
inline constexpr int kMaxStreamedRows = 8;

void streamFloats(Scratch& scratch, const float* x, const uint8_t* weights,
                  const BlockWeights& form, int rows, const EpilogueSpec& spec, float* out);

// Each thread widens two float panels at a time, for the GEMM microkernel.
void multiplyWidened(Scratch& scratch, const float* x, const uint8_t* weights,
                     const BlockWeights& form, int rows, const EpilogueSpec& spec, float* out);

// A block is summed in 32 bits, so it has at most 2^15 weights. The result is the same whether or
// not it `streams`.
void multiplyIntegers(Scratch& scratch, const void* x, const uint8_t* weights,
                      const BlockWeights& form, int rows, const IntegerRows& given, bool streams,
                      const EpilogueSpec& spec, float* out);

}  // namespace lanes::blocks
