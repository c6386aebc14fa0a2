#include "kernels/blocks/columns.h"

namespace lanes::blocks {
namespace {

// The most zero points in 16 bytes.
constexpr int kGridRun = 32;

// Four rows of `bytes` each, `stride` apart, as vectors `step` apart that have a word of each row.
// It writes whole runs of four vectors.
void interleaveWords(const void* first, int stride, I32x4 rows, int bytes, U8x16 flips, int step,
                     U32x4* to) {
  const uint8_t* from[kLanes];
  LANES_UNROLL
  for (int i = 0; i < kLanes; ++i) {
    from[i] = static_cast<const uint8_t*>(first) + static_cast<size_t>(rows[i]) * stride;
  }
  for (int at = 0; at < bytes; at += kByteLanes) {
    U32x4 words[kLanes];
    LANES_UNROLL
    for (int i = 0; i < kLanes; ++i) words[i] = std::bit_cast<U32x4>(load(from[i] + at) ^ flips);
    transpose4x4(words[0], words[1], words[2], words[3]);
    LANES_UNROLL
    for (const U32x4 word : words) {
      *to = word;
      to += step;
    }
  }
}

// Replaces each word of integers by their floats, for which there is room after it.
template <int Bits>
void spreadWords(F32x4* values, int count) {
  for (const F32x4* const end = values + count; values < end;) {
    const auto word = std::bit_cast<U32x4>(*values);
    LANES_UNROLL
    for (int i = 0; i < 32 / Bits; ++i) *values++ = integerAt<Bits>(word, i);
  }
}

int bytesOf(int count, int bits) { return bits == 4 ? divideUp(count, 2) : count * (bits / 8); }

}  // namespace

Columns::Columns(Scratch& scratch, const uint8_t* weights, const BlockWeights& form, int fours,
                 bool hasWords)
    : weights_(weights),
      form_(form),
      fours_(fours),
      blocks_(divideUp(form.depth, form.blockDepth)),
      gridRoom_(roundUp(blocks_, kGridRun)),
      grids_(scratch.takePerThread<F32x4>(int64_t{2} * fours * gridRoom_)),
      // A step of 16 bytes may start in the middle of the last run.
      words_(scratch.takePerThread<U32x4>(
          hasWords ? int64_t{fours} * kLanes * (divideUp(form.rowBytes, kByteLanes) + 1) : 0)) {}

Grids Columns::gridsOfThread(int four) const {
  F32x4* const scales = grids_.mine() + 2 * four * gridRoom_;
  std::fill_n(scales + gridRoom_, blocks_, toFloats(splat(form_.zeroPoint)));
  return {scales, scales + gridRoom_};
}

void Columns::readGrids(I32x4 columns, const Grids& to) const {
  columns = smaller(columns, splat(form_.columns - 1));
  interleaveWords(form_.scales, form_.scaleStride * static_cast<int>(sizeof(float)), columns,
                  bytesOf(blocks_, 32), U8x16{}, 1, reinterpret_cast<U32x4*>(to.scales));
  if (form_.zeroPoints == nullptr) return;
  const int bits = form_.zeroPointBits;
  // Each word lands where its first zero point belongs.
  interleaveWords(form_.zeroPoints, form_.zeroPointStride, columns, bytesOf(blocks_, bits), U8x16{},
                  32 / bits, reinterpret_cast<U32x4*>(to.zeroPoints));
  if (bits == 4) spreadWords<4>(to.zeroPoints, blocks_);
  if (bits == 8) spreadWords<8>(to.zeroPoints, blocks_);
}

const U32x4* Columns::readWords(I32x4 columns, int four) const {
  U32x4* const words = words_.mine() + four;
  interleaveWords(weights_, form_.rowBytes, smaller(columns, splat(form_.columns - 1)),
                  bytesOf(form_.depth, form_.bits), splatByte(form_.isSigned ? 0x80 : 0), fours_,
                  words);
  return words;
}

const uint8_t* Columns::toTouch(int column, int count) const {
  const int64_t next = int64_t{column + count} * form_.rowBytes;
  const int64_t end = next + int64_t{count} * roundUp(form_.rowBytes, kByteLanes);
  // Past the last columns, this thread's own buffer stands in.
  return end <= int64_t{form_.columns} * form_.rowBytes
             ? weights_ + next
             : reinterpret_cast<const uint8_t*>(words_.mine());
}

void Columns::stream(StreamKernel kernel, int weightsPerCycle, const StreamedRows& rows,
                     const Epilogue& epilogue, float* out) const {
  assert(rows.count <= kMaxStreamedRows);
  // An item has up to four neighbouring columns of each quarter. A last one has the columns that
  // the quarters leave over, each of which it reads four times.
  const int columns = form_.columns;
  const int quarter = columns / kLanes;
  const int items = divideUp(quarter, kLanes);
  const int64_t cycles = int64_t{kLanes * kLanes} * form_.depth * rows.count / weightsPerCycle;
  parallelFor(items + divideUp(columns % kLanes, kLanes), cycles, [&](int begin, int end) {
    const Grids grids = gridsOfThread(0);
    for (int item = begin; item < end; ++item) {
      const bool isRest = item == items;
      const int first = isRest ? quarter * kLanes : item * kLanes;
      const int lanes = std::min(kLanes, (isRest ? columns : quarter) - first);
      const int apart = isRest ? 0 : quarter;
      F32x4 sums[kLanes][kMaxStreamedRows];
      for (int lane = 0; lane < lanes; ++lane) {
        readGrids(fourFrom(first + lane, apart), grids);
        const uint8_t* const bytes = weights_ + static_cast<size_t>(first + lane) * form_.rowBytes;
        kernel(form_, {bytes, apart * form_.rowBytes, grids}, rows, sums[lane]);
      }
      for (int row = 0; row < rows.count; ++row) {
        F32x4 parts[] = {sums[0][row], sums[std::min(1, lanes - 1)][row],
                         sums[std::min(2, lanes - 1)][row], sums[lanes - 1][row]};
        transpose4x4(parts[0], parts[1], parts[2], parts[3]);
        const float scale = rows.scales != nullptr ? rows.scales[row] : 1;
        for (int part = 0; part < (isRest ? 1 : kLanes); ++part) {
          finishVector(epilogue, parts[part] * scale, row * columns, first + part * apart, lanes,
                       out);
        }
      }
    }
  });
}

[[gnu::noinline]] void finishVector(const Epilogue& epilogue, F32x4 sums, int rowOffset, int column,
                                    int lanes, float* out) {
  F32x4 tile[1][1] = {{sums}};
  epilogue.finish(tile, column, lanes, out, [&](int) { return rowOffset + column; });
}

}  // namespace lanes::blocks
