// Integer rows times block weights. A run of products is summed exactly, loses its share of the
// weights' zero point, and is then scaled and added to a float.
#include "kernels/blocks/steps.h"
#include "kernels/quantized/method.h"

namespace lanes::blocks {
namespace {

// By two fours of columns, that is eight vectors of sums, and unpacking is a sixth of the work.
constexpr int kTileRows = 4;
constexpr int kTileFours = 2;
constexpr int kTileColumns = kTileFours * kLanes;
// Keeps a task short. Reading its columns takes as long as two more rows.
constexpr int kTaskRows = 128;
constexpr int kStreamedWeightsPerCycle = 4;
constexpr int kTileProductsPerCycle = 16;

// The columns of a tile, as a thread holds them.
struct Strip {
  Grids grids[kTileFours];
  int stepBytes;
  const U32x4* words = nullptr;
  // See `Columns::toTouch`.
  const uint8_t* ahead = nullptr;
};

using TileTotals = F32x4[kTileRows][kTileFours];

struct Method {
  int operandBits;
  bool hasShortRuns;
  StreamKernel stream;
  // Adds the steps [x, end) of a group of rows to `totals`.
  void (*tile)(const Strip& strip, const U32x4* x, const U32x4* end, TileTotals& totals);
};

// The ways to add, to each word of `Sums`, the products of the operands and the weights in it. The
// relaxed instructions are fully specified here, since no weight has more than 7 bits.

// Without a 32-bit dot product of bytes, sums of 16 bits take half the instructions. A step's
// products fit them: 16 * 15 * 127 in a lane of the tile.
struct PairSums {
  using Sums = I16x8;
  static constexpr int kOperandBits = 8;

  LANES_INLINE static Sums products(U32x4 operands, U32x4 weights, Sums sums) {
    return sums + dotSevenBits(std::bit_cast<U8x16>(operands), std::bit_cast<U8x16>(weights));
  }
};

struct ByteSums {
  using Sums = I32x4;
  static constexpr int kOperandBits = 8;

  LANES_INLINE static Sums products(U32x4 operands, U32x4 weights, Sums sums) {
    return relaxedDot(std::bit_cast<U8x16>(operands), std::bit_cast<U8x16>(weights), sums);
  }
};

// For any binary, for weights of 8 bits, and for operands of 9.
struct ShortSums {
  using Sums = I32x4;
  static constexpr int kOperandBits = 16;

  LANES_INLINE static Sums products(U32x4 operands, U32x4 weights, Sums sums) {
    return sums + dotPairs(std::bit_cast<I16x8>(operands), std::bit_cast<I16x8>(weights));
  }
};

template <class Way, int Bits>
struct Kernels {
  using Sums = typename Way::Sums;
  static constexpr bool kHasShortRuns = std::is_same_v<Sums, I16x8>;
  static constexpr int kParts = Way::kOperandBits / Bits;
  static constexpr int kStepVectors = 1 + kParts;

  // They are kept in registers, where V8 would rebuild a literal at each use.
  U32x4 mask = splat(((1U << Bits) - 1) * (Way::kOperandBits == 8 ? 0x01010101 : 0x00010001));
  I16x8 ones = splatShort(1);

  LANES_INLINE Kernels() {
    settle(mask);
    settle(ones);
  }

  [[nodiscard]] LANES_INLINE U32x4 partOf(U32x4 words, int part) const {
    return words >> part * Bits & mask;
  }

  [[nodiscard]] LANES_INLINE I32x4 wordsOf(Sums sums) const {
    if constexpr (kHasShortRuns) {
      return dotPairs(sums, ones);
    } else {
      return sums;
    }
  }

  // Lane c has the sum of the words of sums[c].
  [[nodiscard]] LANES_INLINE I32x4 acrossWords(const Sums (&sums)[kLanes]) const {
    const auto add = [](I32x4 a, I32x4 b) {
      return std::bit_cast<I32x4>(std::bit_cast<Sums>(a) + std::bit_cast<Sums>(b));
    };
    const auto folded = [&](int c) {
      const auto [a, b] = Wide{std::bit_cast<I32x4>(sums[c]), std::bit_cast<I32x4>(sums[c + 1])};
      return add(__builtin_shufflevector(a, b, 0, 4, 1, 5),
                 __builtin_shufflevector(a, b, 2, 6, 3, 7));
    };
    const auto [a, b] = Wide{folded(0), folded(2)};
    return wordsOf(std::bit_cast<Sums>(
        add(__builtin_shufflevector(a, b, 0, 1, 4, 5), __builtin_shufflevector(a, b, 2, 3, 6, 7))));
  }

  LANES_INLINE static F32x4 withRun(F32x4 total, I32x4 sums, const StepHeader& header,
                                    F32x4 zeroPoints, F32x4 scales) {
    const F32x4 centred = multiplySubtract(zeroPoints, splat(header.sum), toFloats(sums));
    return multiplyAdd(centred, scales * header.scale, total);
  }

  // The vectors run along the depth.
  static void stream(const BlockWeights& form, const Streams& streams, const StreamedRows& rows,
                     F32x4* totals) {
    const Kernels with;
    const U8x16 flips = splatByte(form.isSigned ? 0x80 : 0);
    const int stepBytes = stepBytesOf(form);
    const auto [first, stride, grids] = streams;
    const auto* x = static_cast<const U32x4*>(rows.data);
    for (int row = 0; row < rows.count; ++row) {
      F32x4 total{};
      Sums sums[kLanes] = {};
      const uint8_t* bytes = first;
      const U32x4* const end = x + rows.vectorsPerRow;
      for (; x != end; x += kStepVectors, bytes += stepBytes) {
        x = anchored(x);
        U32x4 operands[kParts];
        LANES_UNROLL
        for (int part = 0; part < kParts; ++part) operands[part] = x[1 + part];
        LANES_UNROLL
        for (int c = 0; c < kLanes; ++c) {
          const U8x16 stored = load(bytes + c * stride);
          const auto words = std::bit_cast<U32x4>(Bits == 8 ? stored ^ flips : stored);
          LANES_UNROLL
          for (int part = 0; part < kParts; ++part) {
            sums[c] = Way::products(operands[part], with.partOf(words, part), sums[c]);
          }
        }
        const auto& header = *reinterpret_cast<const StepHeader*>(x);
        if (!kHasShortRuns && header.block < 0) continue;
        total = withRun(total, with.acrossWords(sums), header, grids.zeroPoints[header.block],
                        grids.scales[header.block]);
        LANES_UNROLL
        for (Sums& each : sums) each = Sums{};
      }
      totals[row] = total;
    }
  }

  // The vectors run along the columns.
  static void tile(const Strip& strip, const U32x4* x, const U32x4* end, TileTotals& totals) {
    const Kernels with;
    Sums sums[kTileRows][kTileFours] = {};
    auto [grids, stepBytes, step, ahead] = strip;
    for (; x != end; x += kTileRows * kStepVectors) {
      touch(ahead);
      touch(ahead + stepBytes * kLanes);
      ahead += stepBytes * kTileColumns;
      const U32x4* words = step;
      step += static_cast<size_t>(stepBytes) / sizeof(uint32_t) * kTileFours;
      const auto* operands = reinterpret_cast<const uint32_t*>(x + 1);
      // Unrolling the others would gain less, for as many bytes each.
#pragma clang loop unroll_count(kHasShortRuns ? 4 : 1)
      for (int word = 0; word < kLanes; ++word, ++operands) {
        LANES_UNROLL
        for (int part = 0; part < kParts; ++part) {
          const U32x4 right[] = {with.partOf(words[0], part), with.partOf(words[1], part)};
          LANES_UNROLL
          for (int r = 0; r < kTileRows; ++r) {
            const U32x4 left = splat(operands[(r * kStepVectors + part) * kLanes]);
            LANES_UNROLL
            for (int four = 0; four < kTileFours; ++four) {
              sums[r][four] = Way::products(left, right[four], sums[r][four]);
              settle(sums[r][four]);
            }
          }
        }
        words += kTileFours;
      }
      x = anchored(x);
      const int block = reinterpret_cast<const StepHeader*>(x)->block;
      if (!kHasShortRuns && block < 0) continue;
      const F32x4 zeroPoints[] = {grids[0].zeroPoints[block], grids[1].zeroPoints[block]};
      const F32x4 scales[] = {grids[0].scales[block], grids[1].scales[block]};
      LANES_UNROLL
      for (int r = 0; r < kTileRows; ++r) {
        const StepHeader header = *reinterpret_cast<const StepHeader*>(x + r * kStepVectors);
        LANES_UNROLL
        for (int four = 0; four < kTileFours; ++four) {
          totals[r][four] = withRun(totals[r][four], with.wordsOf(sums[r][four]), header,
                                    zeroPoints[four], scales[four]);
          sums[r][four] = Sums{};
        }
      }
    }
  }

  static constexpr Method kMethod{Way::kOperandBits, kHasShortRuns, stream, tile};
};

const Method& methodFor(const BlockWeights& form, const IntegerRows& given) {
  if (form.bits == 8) return Kernels<ShortSums, 8>::kMethod;
  if constexpr (kHasRelaxedSimd) {
    if (given.areFloats) {
      return quantized::isDot(quantized::fastestMethod()) ? Kernels<ByteSums, 4>::kMethod
                                                          : Kernels<PairSums, 4>::kMethod;
    }
  }
  return Kernels<ShortSums, 4>::kMethod;
}

}  // namespace

void multiplyIntegers(Scratch& scratch, const void* x, const uint8_t* weights,
                      const BlockWeights& form, int rows, const IntegerRows& given, bool streams,
                      const EpilogueSpec& spec, float* out) {
  const Method& method = methodFor(form, given);
  const Epilogue epilogue = prepareEpilogue(scratch, spec, form.columns);
  const Columns columns(scratch, weights, form, kTileFours, !streams);
  const Steps steps(scratch, form, rows,
                    {method.operandBits, method.hasShortRuns, streams ? 1 : kTileRows});
  if (scratch.isMeasuring()) return;
  steps.fill(x, given);
  if (streams) {
    columns.stream(method.stream, kStreamedWeightsPerCycle,
                   {steps.group(0), rows, steps.vectorsPerRow(), given.scales}, epilogue, out);
    return;
  }
  const int strips = divideUp(form.columns, kTileColumns);
  const int taskRows = roundUp(evenPart(rows, kTaskRows), kTileRows);
  const int64_t cycles = int64_t{taskRows} * form.depth * kTileColumns / kTileProductsPerCycle;
  parallelFor(divideUp(rows, taskRows) * strips, cycles, [&](int begin, int end) {
    Strip strip{{columns.gridsOfThread(0), columns.gridsOfThread(1)}, stepBytesOf(form)};
    for (int task = begin; task < end; ++task) {
      const int column = task % strips * kTileColumns;
      for (int four = kTileFours - 1; four >= 0; --four) {
        columns.readGrids(fourFrom(column + four * kLanes), strip.grids[four]);
        strip.words = columns.readWords(fourFrom(column + four * kLanes), four);
      }
      strip.ahead = columns.toTouch(column, kTileColumns);
      const int first = task / strips * taskRows;
      for (int row = first; row < std::min(rows, first + taskRows); row += kTileRows) {
        TileTotals totals = {};
        method.tile(strip, steps.group(row), steps.group(row + kTileRows), totals);
        for (int r = row; r < std::min(rows, row + kTileRows); ++r) {
          const float scale = given.scales != nullptr ? given.scales[r] : 1;
          for (int at = column; at < std::min(form.columns, column + kTileColumns); at += kLanes) {
            finishVector(epilogue, totals[r - row][(at - column) / kLanes] * scale,
                         r * form.columns, at, form.columns - at, out);
          }
        }
      }
    }
  });
}

}  // namespace lanes::blocks
