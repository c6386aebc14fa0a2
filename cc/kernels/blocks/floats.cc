// Float rows times block weights. Each integer loses its zero point before it is multiplied, so
// nothing cancels, and infinities and NaN go where the definition takes them.
#include "gemm/blocking.h"
#include "kernels/blocks/columns.h"

namespace lanes::blocks {
namespace {

// Every block has whole steps, but for the last one.
constexpr int kStepDepth = 16;
constexpr int kStreamedWeightsPerCycle = 3;
// Widening takes as long as multiplying so many rows, which is 3% of a task that has the most.
constexpr int kWideningRows = 4;
constexpr int kTaskRows = 130;

// The float whose mantissa counts in ones from `bit` up. With an integer in those bits, it is
// greater by that integer. So a mask and a subtraction widen a weight, without any shift.
constexpr uint32_t countingFrom(int bit) { return static_cast<uint32_t>(127 + 23 - bit) << 23; }

// A lane has 16 bits of one column, and so several places for a weight. Each place meets a vector
// of each row. It keeps four sums, so two rows take two columns at a time, which measured 1.2 times
// as fast as one row twice. With `HasZeroPoints`, those differ between blocks.
template <int Bits, bool HasZeroPoints, int Rows>
void multiplyStreams(const BlockWeights& form, const Streams& streams, const float* rows,
                     int length, float* sums) {
  constexpr int kPlaces = 16 / Bits;
  constexpr int kColumns = kLanes / Rows;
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
#pragma clang loop unroll(disable)
  for (int first = 0; first < kLanes; first += kColumns) {
    const uint8_t* bytes = streams.bytes + first * stride;
    const auto* scales = reinterpret_cast<const float*>(streams.grids.scales) + first;
    const auto* zeroPoints = reinterpret_cast<const float*>(streams.grids.zeroPoints) + first;
    F32x4 totals[kLanes] = {};
    for (const float *x = rows, *const end = x + length; x != end;) {
      F32x4 block[kLanes] = {};
      const float* const blockEnd = std::min(x + blockDepth, end);
      F32x4 ownZeroPoints[kColumns];
      LANES_UNROLL
      for (int c = 0; c < kColumns; ++c) ownZeroPoints[c] = splat(zeroPoints[c]);
      do {
        const float* const starts[] = {anchored(x), anchored(x + length)};
        U32x4 integers[kColumns];
        LANES_UNROLL
        for (int v = 0; v < kStepDepth / kLanes; ++v) {
          const int place = v % kPlaces;
          F32x4 left[Rows];
          LANES_UNROLL
          for (int r = 0; r < Rows; ++r) left[r] = load(starts[r] + v * kLanes);
          LANES_UNROLL
          for (int c = 0; c < kColumns; ++c) {
            if (place == 0) integers[c] = loadWidenedShorts(bytes + c * stride + v / kPlaces * 8);
            if (place == 0 && Bits == 8) integers[c] ^= flips;
            F32x4 right = origins[place] - std::bit_cast<F32x4>(masks[place] & ~integers[c]);
            if (HasZeroPoints) right -= ownZeroPoints[c];
            LANES_UNROLL
            for (int r = 0; r < Rows; ++r) {
              F32x4& sum = block[r * kColumns + c];
              sum = multiplyAdd(left[r], right, sum);
              settle(sum);
            }
          }
        }
        x += kStepDepth;
        bytes += kStepDepth * Bits / 8;
      } while (x != blockEnd);
      scales = anchored(scales);
      LANES_UNROLL
      for (int i = 0; i < kLanes; ++i) {
        totals[i] = multiplyAdd(block[i], splat(scales[i % kColumns]), totals[i]);
      }
      scales += kLanes;
      zeroPoints += kLanes;
    }
    transpose4x4(totals[0], totals[1], totals[2], totals[3]);
    const F32x4 all = (totals[0] + totals[1]) + (totals[2] + totals[3]);
    storePartial(sums + first, all, kColumns);
    if (Rows == 2)
      storePartial(sums + kLanes + first, __builtin_shufflevector(all, all, 2, 3, 2, 3), kColumns);
  }
}

template <int Bits, int Rows>
auto* kernelFor(const BlockWeights& form) {
  return form.zeroPoints != nullptr ? multiplyStreams<Bits, true, Rows>
                                    : multiplyStreams<Bits, false, Rows>;
}

// Bytes gain too little from pairs of rows to repay their code.
void multiplyAllRows(const BlockWeights& form, const Streams& streams, const StreamedRows& rows,
                     F32x4* sums) {
  const auto single = form.bits == 4 ? kernelFor<4, 1>(form) : kernelFor<8, 1>(form);
  const int length = rows.vectorsPerRow * kLanes;
  for (int row = 0; row < rows.count;) {
    const bool isPair = form.bits == 4 && row + 1 < rows.count;
    const auto kernel = isPair ? kernelFor<4, 2>(form) : single;
    kernel(form, streams, static_cast<const float*>(rows.data) + row * length, length,
           reinterpret_cast<float*>(sums + row));
    row += isPair ? 2 : 1;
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
  const uint8_t* ahead = columns.toTouch(column, kLanes);
  const U32x4 mask = math::constant<(1U << Bits) - 1>();
  const int count = divideUp(form.depth, kPerWord);
  const int perBlock = divideUp(form.blockDepth, kPerWord);
  for (int word = 0, block = 0; word < count; ++block) {
    const F32x4 scales = grids.scales[block];
    const F32x4 zeroPoints = grids.zeroPoints[block];
    for (const int end = std::min(count, word + perBlock); word < end; ++word) {
      touch(ahead + word * sizeof(U32x4));
      const U32x4 integers = words[word];
      LANES_UNROLL
      for (int i = 0; i < kPerWord; ++i, to += stride) {
        store(to, (integerAt<Bits>(integers, i, mask) - zeroPoints) * scales);
      }
    }
  }
}

void widenPanels(const Columns& columns, const BlockWeights& form, const Grids& grids,
                 const PanelBuffer& buffer) {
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
  columns.stream(multiplyAllRows, kStreamedWeightsPerCycle,
                 {arranged, rows, length / kLanes, nullptr}, epilogue, out);
}

void multiplyWidened(Scratch& scratch, const float* x, const uint8_t* weights,
                     const BlockWeights& form, int rows, const EpilogueSpec& spec, float* out) {
  const Epilogue epilogue = prepareEpilogue(scratch, spec, form.columns);
  const Columns columns(scratch, weights, form, 1, true);
  const int depth = form.depth;
  // With room for what `widenColumns` writes past the end.
  const int panelDepth = roundUp(depth, kPanelColumns) + kLanes;
  const auto panels = scratch.takePerThread<float>(int64_t{kWideColumns} * panelDepth);
  if (scratch.isMeasuring()) return;
  const int strips = divideUp(form.columns, kWideColumns);
  const int taskRows = roundUp(evenPart(rows, kTaskRows), kTileRows);
  const int64_t cycles = int64_t{taskRows + kWideningRows} * depth * kWideColumns / kPanelColumns;
  parallelFor(divideUp(rows, taskRows) * strips, cycles, [&](int begin, int end) {
    const Grids grids = columns.gridsOfThread(0);
    for (int task = begin; task < end; ++task) {
      const int first = task % strips * kWideColumns;
      const int last = std::min(form.columns, first + kWideColumns);
      const PanelBuffer buffer{panels.mine(), panelDepth, form.columns, first, last};
      widenPanels(columns, form, grids, buffer);
      const int row = task / strips * taskRows;
      multiplyRows({x, depth, depth, row, std::min(rows, row + taskRows), {0, form.columns}},
                   {buffer.matrix(), 0, first, last}, false, epilogue, out);
    }
  });
}

}  // namespace lanes::blocks
