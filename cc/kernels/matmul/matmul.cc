#include "kernels/matmul/matmul.h"

#include <optional>

#include "gemm/blocking.h"
#include "gemm/finite.h"
#include "gemm/streams.h"
#include "kernels/matmul/leading_row.h"
#include "layout/strided_copy.h"
#include "runtime/unpacking.h"

namespace lanes {
namespace {

// One pass over parts of this depth costs about 1% of the multiplying.
constexpr int kPartDepth = kMaxUnsplitDepth / 2;
// The parts' sums and the transposed left operand each take at most 16 MB.
constexpr int kSlabFloats = 1 << 22;
// Fewer rows would not repay packing the right operand for them.
constexpr int kAmpleRows = 256;

struct Range {
  int first;
  int count;
};

// The work whose scratch is in use at one time: whole matrices, or some rows of one.
struct Slab {
  Range batches;
  Range rows;
  Range parts;
};

template <class Visit>
void forEachRange(int total, int step, const Visit& visit) {
  for (int first = 0; first < total; first += step)
    visit(Range{first, std::min(step, total - first)});
}

class Multiplier {
 public:
  Multiplier(Scratch& scratch, const float* a, const float* b, bool isPacked,
             const MatrixProduct& product)
      : a_(a),
        b_(b),
        isPacked_(isPacked),
        product_(product),
        loops_(product.batchLoops()),
        partDepth_(product.depth <= kMaxUnsplitDepth ? product.depth : kPartDepth),
        parts_(product.depth <= kMaxUnsplitDepth ? 1 : divideUp(product.depth, kPartDepth)),
        right_(scratch, isPacked, Tiling(1, partDepth_, product.columns), partDepth_) {
    const int partFloats = std::min(product.rows, kAmpleRows) * std::max(partDepth_, 1);
    slabParts_ = product.transposeA ? std::clamp(kSlabFloats / partFloats, 1, parts_) : parts_;
    const int leftPerRow = product.transposeA ? depthOf({0, slabParts_}) : 0;
    const int sumsPerRow = parts_ > 1 ? parts_ * product.columns : 0;
    const int perRow = std::max(leftPerRow, sumsPerRow);
    const int fitting = perRow > 0 ? std::max(kSlabFloats / perRow, 1) : INT32_MAX;
    slabRows_ = std::min(fitting, product.rows);
    slabBatches_ = std::min(fitting / slabRows_, loops_.count());
    left_ = scratch.take<float>(int64_t{slabBatches_} * slabRows_ * leftPerRow);
    sums_ = scratch.take<float>(int64_t{slabBatches_} * slabRows_ * sumsPerRow);
  }

  // The right operand is searched for infinities and NaN, unless `isFinite` is known.
  void run(std::optional<bool> isFinite, const Epilogue& epilogue, int rowStride, float* out) {
    skipsZeros_ = shouldSkipZeros(isFinite);
    forEachRange(loops_.count(), slabBatches_, [&](Range batches) {
      forEachRange(product_.rows, slabRows_, [&](Range rows) {
        const int offset = (batches.first * product_.rows + rows.first) * rowStride;
        Epilogue here = epilogue;
        if (here.residual != nullptr) here.residual += offset;
        forEachRange(parts_, slabParts_, [&](Range parts) {
          if (product_.transposeA) transposeLeft({batches, rows, parts});
          if (parts_ == 1) multiply({batches, rows, parts}, here, rowStride, out + offset);
          if (parts_ > 1) multiply({batches, rows, parts}, kNoEpilogue, product_.columns, sums_);
        });
        if (parts_ == 1) return;
        sumParts(sums_, parts_, batches.count * rows.count, product_.columns, here, rowStride,
                 out + offset);
      });
    });
  }

 private:
  [[nodiscard]] int depthOf(Range parts) const {
    return std::min(parts.count * partDepth_, product_.depth - parts.first * partDepth_);
  }

  [[nodiscard]] bool shouldSkipZeros(std::optional<bool> isFinite) const {
    const auto& [rows, depth, columns, transposeA, transposeB, batches] = product_;
    return !transposeA && loops_.count() == 1 && repaysSkipping(a_, rows, depth, columns) &&
           (isFinite ? *isFinite
                     : allFinite(b_, depth * (isPacked_ ? packedWidth(columns) : columns)));
  }

  // Leaves the slab's share of each left matrix in `left_`, row-major.
  void transposeLeft(const Slab& slab) const {
    const int rows = product_.rows;
    const std::array sizes{slab.rows.count, depthOf(slab.parts)};
    const std::array strides{1, rows};
    const int floats = sizes[0] * sizes[1];
    const float* corner = a_ + slab.parts.first * partDepth_ * rows + slab.rows.first;
    parallelFor(floats > 0 ? slab.batches.count : 0, 100 + floats, [&](int begin, int end) {
      for (Cursor batch(loops_, slab.batches.first + begin); begin < end;
           ++begin, batch.advance()) {
        stridedCopy(
            reinterpret_cast<const uint8_t*>(corner + batch.offset(0) * rows * product_.depth),
            sizeof(float), sizes, strides, reinterpret_cast<uint8_t*>(left_ + begin * floats));
      }
    });
  }

  ColumnBlock rightBlock(int matrix, int part, int begin, int end) {
    const auto& [rows, depth, columns, transposeA, transposeB, batches] = product_;
    const int firstDepth = part * partDepth_;
    if (isPacked_) {
      return {{b_ + matrix * depth * packedWidth(columns), depth, columns}, firstDepth, begin, end};
    }
    const SourceMatrix source{
        b_ + matrix * depth * columns + firstDepth * (transposeB ? 1 : columns), depthOf({part, 1}),
        transposeB ? depth : columns, transposeB};
    return right_.packedBlock((matrix * parts_ + part) * columns + begin, source.count, columns,
                              begin, end,
                              [&](const PanelBuffer& buffer) { packRows(source, buffer, 0); });
  }

  // `out` takes the slab's rows for each part of the depth, one after the other.
  void multiply(const Slab& slab, const Epilogue& epilogue, int rowStride, float* out) {
    const auto [batches, rows, parts] = slab;
    const int leading = static_cast<int>(
        isPacked_ && !skipsZeros_ && repaysLeadingRow(rows.count, partDepth_, product_.columns));
    const Tiling tiling(rows.count - leading, partDepth_, product_.columns, skipsZeros_);
    // A row that leads no others has the whole matrix for its block, and its steps are the items.
    const bool isAlone = rows.count == leading;
    const int items = isAlone ? leadingSteps(product_.columns) : tiling.items();
    const int64_t cycles = isAlone ? int64_t{partDepth_ + 1} * product_.columns / items *
                                         sizeof(float) / kStreamedBytesPerCycle
                                   : tiling.cyclesPerItem();
    const int stride = product_.transposeA ? depthOf(parts) : product_.depth;
    parallelFor(parts.count * batches.count * items, cycles, [&](int begin, int end) {
      for (int index = begin / items; index * items < end; ++index) {
        const int part = index / batches.count;
        const int batch = index % batches.count;
        const Cursor matrices(loops_, batches.first + batch);
        const float* left = product_.transposeA
                                ? left_ + batch * rows.count * stride
                                : a_ + (matrices.offset(0) * product_.rows + rows.first) * stride;
        const int depth = depthOf({parts.first + part, 1});
        const RowOffsets offsets{(parts.first * batches.count + index) * rows.count * rowStride,
                                 rowStride};
        const auto leftRows = [&](int firstRow, int endRow) {
          return LeftRows{left + part * partDepth_, stride, depth, firstRow, endRow, offsets};
        };
        const auto blockOf = [&](int firstColumn, int endColumn) {
          return rightBlock(matrices.offset(1), parts.first + part, firstColumn, endColumn);
        };
        const int firstItem = std::max(begin - index * items, 0);
        const int endItem = std::min(end - index * items, items);
        if (isAlone) {
          multiplyLeadingSteps(leftRows(0, 1), blockOf(0, product_.columns), firstItem, endItem,
                               epilogue, out);
          continue;
        }
        tiling.forEachBlock(firstItem, endItem,
                            [&](int firstRow, int endRow, int firstColumn, int endColumn) {
                              const LeftRows tiles = leftRows(firstRow + leading, endRow + leading);
                              const ColumnBlock block = blockOf(firstColumn, endColumn);
                              if (firstRow < leading)
                                multiplyLeadingRow(tiles, block, epilogue, out);
                              multiplyRows(tiles, block, skipsZeros_, epilogue, out);
                            });
      }
    });
  }

  const float* a_;
  const float* b_;
  bool isPacked_;
  const MatrixProduct& product_;
  LoopNest<2> loops_;
  int partDepth_;
  int parts_;
  RightOperand right_;
  int slabBatches_;
  int slabRows_;
  int slabParts_;
  float* left_;
  float* sums_;
  bool skipsZeros_ = false;
};

}  // namespace

LoopNest<2> MatrixProduct::batchLoops() const {
  LoopNest<2> loops;
  for (const auto [length, strideA, strideB] : batches.items())
    loops.push(length, {strideA, strideB});
  return loops;
}

double packedBytes(int count, int depth, int columns) {
  return sizeof(float) * (1.0 * count * depth * packedWidth(columns));
}

void packMatrices(const float* b, int count, int depth, int columns, bool transposed,
                  float* packed) {
  const auto pack = [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      packRows({b + i * depth * columns, depth, transposed ? depth : columns, transposed},
               {packed + i * depth * packedWidth(columns), depth, columns}, 0);
    }
  };
  // Only an outermost loop can pause.
  if (count == 1) {
    pack(0, 1);
  } else {
    parallelFor(count, 20 + int64_t{depth} * columns, pack);
  }
}

const void* unpackMatrices(const float* packed, int depth, int columns, bool transposed, int first,
                           int count) {
  const int length = transposed ? depth : columns;
  return unpacked<float>(first, count, [=](int index) {
    const int matrix = index / (depth * columns);
    const int line = index % (depth * columns) / length;
    const PackedMatrix panels{packed + matrix * depth * packedWidth(columns), depth, columns};
    return transposed ? panels.at(index % length, line) : panels.at(line, index % length);
  });
}

void matMul(Scratch& scratch, const float* a, const float* b, bool isPacked,
            const MatrixProduct& product, const EpilogueSpec& spec, int rowStride, float* out) {
  const Epilogue epilogue = prepareEpilogue(scratch, spec, product.columns);
  Multiplier multiplier(scratch, a, b, isPacked, product);
  if (!scratch.isMeasuring()) multiplier.run(std::nullopt, epilogue, rowStride, out);
}

void multiplyPanels(Scratch& scratch, const float* a, const PackedWeights& b,
                    const MatrixProduct& product, const EpilogueSpec& spec, int rowStride,
                    float* out) {
  const Epilogue epilogue = prepareEpilogue(scratch, spec, product.columns);
  Multiplier multiplier(scratch, a, b.matrix().data, true, product);
  if (!scratch.isMeasuring()) multiplier.run(b.header().maySkipZeros, epilogue, rowStride, out);
}

}  // namespace lanes
