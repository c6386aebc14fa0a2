#include "kernels/transformer/attention.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "gemm/choice.h"
#include "gemm/finite.h"
#include "kernels/transformer/streamed.h"
#include "simd/bulk.h"
#include "simd/math.h"

namespace lanes {
namespace attending {
namespace {

constexpr int kStripQueries = 2 * kTileRows;
// An item packs each block once for so many queries: about 2% of its time at the most of them,
// and 15% at the fewest, which are for when threads would have too few items to share.
constexpr int kMaxItemQueries = 32 * kStripQueries;
constexpr int kMinItemQueries = 4 * kStripQueries;
constexpr int kAmpleItems = 12;

// From here down, expOfNegative gives 0.
constexpr float kVanishingExponent = -88;

// Streaming saves the packing, and costs more for each query. By timings of 32 and 1,024 keys.
bool suitsStreaming(const Attention& shape) {
  return shape.queries <= std::clamp(shape.keys / 8, 4, 16);
}

// `count` rows times all of `right`.
void multiply(const float* left, int stride, int count, const PackedMatrix& right,
              const Epilogue& epilogue, float* out, int outStride) {
  std::array<const float*, kTileRows> rows;
  RowTile tile{rows.data(), 1, right.depth, {}, 1, kTileRows * stride, kTileRows * outStride};
  for (int first = 0; first < count; first += tile.repeats * kTileRows) {
    tile.repeats = std::max((count - first) / kTileRows, 1);
    for (int r = 0; r < kTileRows; ++r) {
      const int row = std::min(first + r, count - 1);
      rows[r] = left + row * stride;
      tile.offsets[r] = row * outStride;
    }
    multiplyTile(tile, {right, 0, 0, right.columns}, epilogue, out);
  }
}

Epilogue scalingBy(Scratch& scratch, float scale, int columns) {
  Epilogue epilogue = kNoEpilogue;
  auto* const factors = scratch.take<float>(columns);
  if (!scratch.isMeasuring()) fillElements(factors, scale, columns);
  epilogue.scale = factors;
  epilogue.isNormalizing = true;
  return epilogue;
}

// At least the largest magnitude, and not finite if an element is not.
float lengthOf(const float* x, int count) {
  F32x4 sums{};
  for (int i = 0; i < count; i += kLanes) {
    const F32x4 next = keepLanes(firstLanes(count - i), load(x + i));
    sums = multiplyAdd(next, next, sums);
  }
  // The margin is for rounding, and for squares that underflow.
  return 2 * std::sqrt(sumLanes(sums)) + 1;
}

struct Query {
  RunningSoftmax softmax;
  // Whether it is known to be NaN, and all its weights are to be 0 instead.
  bool isVoid;
};

// Multiplies strips of queries by packed blocks of keys and values.
struct Tiled : Operands {
  float* out;
  Epilogue scaling;
  PerThread<float> packedKeys;
  PerThread<float> packedValues;

  PackedMatrix pack(Input input, const float* corner, const PanelBuffer& to) const {
    const MatrixLayout& layout = layoutOf(input);
    const bool isTransposed = layout.columnStride != 1;
    packRows(
        {corner, to.depth, isTransposed ? layout.columnStride : layout.rowStride, isTransposed}, to,
        0);
    return to.matrix();
  }

  // Whether all the strip's weights are 0, whatever its scores are within `bound` for a query of
  // length 1. The ops are monotonic, so it is enough to try the two ends.
  [[nodiscard]] bool isHidden(const Block& strip, float bound, const Query* running) const {
    std::array<float, kBlockKeys> scores;
    const int length = roundUp(strip.keys, kGroup);
    // Under a causal mask, the last query sees most.
    for (int row = strip.queries - 1; row >= 0; --row) {
      const float most =
          bound * lengthOf(at(kQueries, strip.batch, strip.query + row, 0), shape.depth);
      if (!std::isfinite(most)) return false;
      for (const float end : {most, -most}) {
        fillElements(scores.data(), end, length);
        applyScoreOps(strip, row, scores.data());
        for (int i = 0; i < length; i += kLanes) {
          const F32x4 exponent = load(&scores[i]) - running[row].softmax.shift;
          if (anyLane(~(exponent < splat(kVanishingExponent)))) return false;
        }
      }
    }
    return true;
  }

  // The output holds the sums of the weighted values so far.
  [[gnu::noinline]] void attendStrip(const Block& strip, const PackedMatrix& keys,
                                     const PackedMatrix& values, Query* running) const {
    alignas(kCacheLine) std::array<float, kStripQueries * kBlockKeys> scores;
    const int length = roundUp(strip.keys, kGroup);
    const int stride = shape.output.rowStride;
    float* const sums = out + offsetOf(shape.output, strip.batch, strip.query, 0);
    multiply(at(kQueries, strip.batch, strip.query, 0), layoutOf(kQueries).rowStride, strip.queries,
             keys, scaling, scores.data(), length);
    for (int row = 0; row < strip.queries; ++row) {
      float* const line = &scores[row * length];
      applyScoreOps(strip, row, line);
      if (running[row].isVoid) fillElements(line, -math::kInfinity, length);
    }
    for (int row = 0; row < strip.queries; ++row) {
      if (strip.key == 0) running[row].softmax = RunningSoftmax::empty();
      const F32x4 factor = running[row].softmax.absorb(&scores[row * length], length);
      if (strip.key > 0 && factor[0] != 1) scaleRow(sums + row * stride, shape.width, factor);
    }
    Epilogue adding = kNoEpilogue;
    if (strip.key > 0) adding.residual = sums;
    multiply(scores.data(), length, strip.queries, values, adding, sums, stride);
  }

  // The values are multiplied by `shrink`, a power of two, while they are summed. Gives whether the
  // results are finite.
  [[nodiscard]] bool attend(int batch, int query, int queries, float shrink, Query* running) const {
    for (int key = 0; key < shape.keys; key += kBlockKeys) {
      const int count = std::min(kBlockKeys, shape.keys - key);
      const PackedMatrix keys =
          pack(kKeys, at(kKeys, batch, 0, key), {packedKeys.mine(), shape.depth, count});
      const PackedMatrix values =
          pack(kValues, at(kValues, batch, key, 0), {packedValues.mine(), count, shape.width});
      if (shrink != 1) {
        scaleRow(packedValues.mine(), count * packedWidth(shape.width), splat(shrink));
      }
      // A weight of 0 does not hide a value that is not finite.
      const bool maySkip = key > 0 && shape.areOpsMonotonic &&
                           allFinite(values.data, count * packedWidth(shape.width));
      const float bound =
          maySkip ? shape.scale * lengthOf(keys.data, shape.depth * packedWidth(count)) : 0;
      for (int first = 0; first < queries; first += kStripQueries) {
        const Block strip{batch, query + first, std::min(kStripQueries, queries - first), key,
                          count};
        if (!maySkip || !isHidden(strip, bound, &running[first]))
          attendStrip(strip, keys, values, &running[first]);
      }
    }
    bool isFinite = true;
    float* sums = out + offsetOf(shape.output, batch, query, 0);
    for (int row = 0; row < queries; ++row, sums += shape.output.rowStride) {
      float total = sumLanes(running[row].softmax.sums);
      if (shape.zeroesNanWeights) {
        running[row].isVoid = std::isnan(total);
        if (total == 0) total = 1;
      }
      scaleRow(sums, shape.width, splat(1 / (shrink * total)));
      isFinite = isFinite && allFinite(sums, shape.width);
    }
    return isFinite;
  }

  // The weights are divided by their sum last, so huge values can overflow on the way to a finite
  // mean. Then they are summed again, smaller by the number of keys. That second pass also zeroes
  // the weights that the first has found to be NaN.
  [[gnu::noinline]] void attendItem(int batch, int query, int queries) const {
    std::array<Query, kMaxItemQueries> running;
    for (int row = 0; row < queries; ++row) running[row].isVoid = false;
    const auto keys = static_cast<uint32_t>(shape.keys);
    for (const float shrink : {1.0F, 0.25F / static_cast<float>(std::bit_floor(keys))}) {
      if (attend(batch, query, queries, shrink, running.data())) break;
    }
  }
};

void runTiled(const Tiled& tiled) {
  const Attention& shape = tiled.shape;
  const int most =
      std::clamp(shape.batches * shape.queries / kAmpleItems, kMinItemQueries, kMaxItemQueries);
  const int step = roundUp(evenPart(shape.queries, most), kStripQueries);
  const int perBatch = divideUp(shape.queries, step);
  const int64_t cycles =
      int64_t{step} * (shape.keys + kGroup) * (shape.depth + shape.width + 24) / 8;
  parallelFor(shape.batches * perBatch, cycles, [&](int begin, int end) {
    for (int item = begin; item < end; ++item) {
      const int query = item % perBatch * step;
      tiled.attendItem(item / perBatch, query, std::min(step, shape.queries - query));
    }
  });
}

// The rare row that is not finite is left to the tiles, which know what to do about it.
void runStreamed(Scratch& scratch, const Tiled& tiled, float* weights) {
  const Attention& shape = tiled.shape;
  const Streamed streamed(scratch, tiled, weights);
  if (scratch.isMeasuring()) return;
  streamed.sumRanges();
  const int cycles = streamed.ranges() * (shape.width + 40) + (weights != nullptr ? shape.keys : 0);
  parallelFor(shape.batches * shape.queries, cycles, [&](int begin, int end) {
    for (int row = begin; row < end; ++row) {
      const auto [batch, query] = std::div(row, shape.queries);
      if (!streamed.join(row, tiled.out + offsetOf(shape.output, batch, query, 0)))
        tiled.attendItem(batch, query, 1);
    }
  });
}

}  // namespace
}  // namespace attending

void attention(Scratch& scratch, std::span<const uint8_t* const> inputs, const Attention& shape,
               float* out, float* weights) {
  using namespace attending;
  const int blockKeys = std::min(kBlockKeys, roundUp(shape.keys, kLanes));
  const Tiled tiled{{inputs, shape},
                    out,
                    scalingBy(scratch, shape.scale, blockKeys),
                    scratch.takePerThread<float>(int64_t{blockKeys} * shape.depth),
                    scratch.takePerThread<float>(int64_t{blockKeys} * packedWidth(shape.width))};
  if (suitsStreaming(shape) || weights != nullptr) {
    runStreamed(scratch, tiled, weights);
  } else if (!scratch.isMeasuring()) {
    runTiled(tiled);
  }
}

}  // namespace lanes
