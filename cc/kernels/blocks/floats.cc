// Float rows times block weights. Each integer loses its zero point before it is multiplied, so
// nothing cancels, and infinities and NaN go where the definition takes them.
#include "gemm/blocking.h"
#include "kernels/blocks/columns.h"

namespace lanes::blocks {
namespace {

// Every block has whole steps, but for the last one.
constexpr int kStepDepth = 16;
constexpr int kStreamedWeightsPerCycle = 3;

// The float whose mantissa counts in ones from `bit` up. With an integer in those bits, it is
// greater by that integer. So a mask and a subtraction widen a weight, without any shift.
constexpr uint32_t countingFrom(int bit) { return static_cast<uint32_t>(127 + 23 - bit) << 23; }

// A lane has 16 bits of one column, and so several places for a weight. Each place meets a vector
// of the row. With `HasZeroPoints`, those differ between blocks.
template <int Bits, bool HasZeroPoints>
void multiplyStreams(const BlockWeights& form, const Streams& streams, const StreamedRows& rows,
                     F32x4* sums) {
  constexpr int kPlaces = 16 / Bits;
  constexpr uint32_t kLargest = (1 << Bits) - 1;
  // The mask takes the complement of the integer, since that also sets the exponent's bits.
  U32x4 masks[kPlaces];
  F32x4 origins[kPlaces];
  LANES_UNROLL
  for (int place = 0; place < kPlaces; ++place) {
    masks[place] = splat(countingFrom(place * Bits) | kLargest << place * Bits);
    settle(masks[place]);
    origins[place] = std::bit_cast<F32x4>(masks[place]) - toFloats(splat(form.zeroPoint));
  }
  const U32x4 flips = splat(form.isSigned ? 0x8080U : 0U);
  const int stride = streams.stride;
  const int blockDepth = roundUp(form.blockDepth, kStepDepth);
  const auto* x = static_cast<const float*>(rows.data);
  for (int row = 0; row < rows.count; ++row) {
    const uint8_t* bytes = streams.bytes;
    const auto* scales = reinterpret_cast<const float*>(streams.grids.scales);
    const auto* zeroPoints = reinterpret_cast<const float*>(streams.grids.zeroPoints);
    F32x4 totals[kLanes] = {};
    for (const float* const end = atByte(x, rows.bytesPerRow); x != end;) {
      F32x4 block[kLanes] = {};
      const float* const blockEnd = end - x > blockDepth ? x + blockDepth : end;
      do {
        x = anchored(x);
        U32x4 integers[kLanes];
        LANES_UNROLL
        for (int v = 0; v < kStepDepth / kLanes; ++v) {
          const int place = v % kPlaces;
          const F32x4 left = load(x + v * kLanes);
          LANES_UNROLL
          for (int c = 0; c < kLanes; ++c) {
            if (place == 0) integers[c] = loadWidenedShorts(bytes + c * stride + v / kPlaces * 8);
            if (place == 0 && Bits == 8) integers[c] ^= flips;
            F32x4 right = origins[place] - std::bit_cast<F32x4>(masks[place] & ~integers[c]);
            if (HasZeroPoints) right -= splat(zeroPoints[c]);
            block[c] = multiplyAdd(left, right, block[c]);
            settle(block[c]);
          }
        }
        x += kStepDepth;
        bytes += kStepDepth * Bits / 8;
      } while (x != blockEnd);
      scales = anchored(scales);
      LANES_UNROLL
      for (int c = 0; c < kLanes; ++c) {
        totals[c] = multiplyAdd(block[c], splat(scales[c]), totals[c]);
      }
      scales += kLanes;
      zeroPoints += kLanes;
    }
    transpose4x4(totals[0], totals[1], totals[2], totals[3]);
    sums[row] = (totals[0] + totals[1]) + (totals[2] + totals[3]);
  }
}

// Pads a row to whole steps, in the order of the places.
void arrangeRow(const float* x, const BlockWeights& form, float* to) {
  for (int k = 0; k < form.depth; k += kStepDepth) {
    F32x4 v[kLanes] = {};
    for (int i = 0, at = k; i < kLanes && at < form.depth; ++i, at += kLanes) {
      v[i] = keepLanes(firstLanes(form.depth - at), load(x + at));
    }
    if (form.bits == 4) transpose4x4(v[0], v[1], v[2], v[3]);
    for (int i = 0; i < kLanes; i += 2, to += 2 * kLanes) {
      store(to, form.bits == 4 ? v[i] : __builtin_shufflevector(v[i], v[i + 1], 0, 2, 4, 6));
      store(to + kLanes,
            form.bits == 4 ? v[i + 1] : __builtin_shufflevector(v[i], v[i + 1], 1, 3, 5, 7));
    }
  }
}

// Writes the real values of the four columns from `column` on, as a vector every `stride` floats,
// in whole words.
template <int Bits>
void widenColumns(const Columns& columns, const BlockWeights& form, const Grids& grids, int column,
                  int stride, float* to) {
  constexpr int kPerWord = 32 / Bits;
  columns.readGrids(fourFrom(column), grids);
  const U32x4* const words = columns.readWords(fourFrom(column), 0);
  U32x4 mask = splat((1U << Bits) - 1);
  settle(mask);
  const int count = divideUp(form.depth, kPerWord);
  const int perBlock = divideUp(form.blockDepth, kPerWord);
  for (int word = 0, block = 0; word < count; ++block) {
    const F32x4 scales = grids.scales[block];
    const F32x4 zeroPoints = grids.zeroPoints[block];
    for (const int end = std::min(count, word + perBlock); word < end; ++word) {
      columns.touch(column + kLanes, word * kByteLanes);
      const U32x4 integers = words[word];
      LANES_UNROLL
      for (int i = 0; i < kPerWord; ++i, to += stride) {
        const F32x4 whole = toFloats(std::bit_cast<I32x4>(integers >> i * Bits & mask));
        store(to, (whole - zeroPoints) * scales);
      }
    }
  }
}

void widenPanels(const Columns& columns, const BlockWeights& form, const PanelBuffer& buffer) {
  const Grids grids = columns.gridsOfThread(0);
  const PackedMatrix matrix = buffer.matrix();
  const auto widen = form.bits == 4 ? widenColumns<4> : widenColumns<8>;
  // Narrow columns lie one after the other, so each store overwrites the last one's other lanes.
  const bool isAlone = isNarrow(form.columns);
  for (int column = buffer.begin; column < buffer.end; column += isAlone ? 1 : kLanes) {
    widen(columns, form, grids, column, isAlone ? 1 : matrix.panelWidth(column),
          buffer.data + (isAlone ? column * buffer.depth : matrix.offsetOf(0, column)));
  }
}

}  // namespace

void streamFloats(Scratch& scratch, const float* x, const uint8_t* weights,
                  const BlockWeights& form, int rows, const EpilogueSpec& spec, float* out) {
  const Epilogue epilogue = prepareEpilogue(scratch, spec, form.columns);
  const Columns columns(scratch, weights, form, 1, false);
  const int length = roundUp(form.depth, kStepDepth);
  auto* const arranged = scratch.take<float>(int64_t{rows} * length);
  if (scratch.isMeasuring()) return;
  for (int row = 0; row < rows; ++row) {
    arrangeRow(x + row * form.depth, form, arranged + row * length);
  }
  static constexpr StreamKernel kKernels[2][2] = {
      {multiplyStreams<4, false>, multiplyStreams<4, true>},
      {multiplyStreams<8, false>, multiplyStreams<8, true>}};
  columns.stream(kKernels[form.bits / 8][form.zeroPoints != nullptr ? 1 : 0],
                 kStreamedWeightsPerCycle,
                 {arranged, rows, length * static_cast<int>(sizeof(float)), nullptr}, epilogue, out);
}

void multiplyWidened(Scratch& scratch, const float* x, const uint8_t* weights,
                     const BlockWeights& form, int rows, const EpilogueSpec& spec, float* out) {
  const Epilogue epilogue = prepareEpilogue(scratch, spec, form.columns);
  const Columns columns(scratch, weights, form, 1, true);
  const int depth = form.depth;
  // With room for what `widenColumns` writes past the end.
  const int panelDepth = roundUp(depth, kPanelColumns) + kLanes;
  const Tiling tiling(rows, panelDepth, form.columns);
  RightOperand right(scratch, false, tiling, panelDepth);
  if (scratch.isMeasuring()) return;
  parallelFor(tiling.items(), tiling.cyclesPerItem(), [&](int begin, int end) {
    tiling.forEachBlock(begin, end, [&](int firstRow, int endRow, int first, int last) {
      const ColumnBlock block =
          right.packedBlock(first, panelDepth, form.columns, first, last,
                            [&](const PanelBuffer& to) { widenPanels(columns, form, to); });
      multiplyRows({x, depth, depth, firstRow, endRow, {0, form.columns}}, block, false, epilogue,
                   out);
    });
  });
}

}  // namespace lanes::blocks
