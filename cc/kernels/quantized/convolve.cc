// A task takes a block of rows over some panels. The weights stay bytes in the heap, whatever the
// method.
#include <algorithm>

#include "gemm/streams.h"
#include "kernels/quantized/tile.h"

namespace lanes::quantized {
namespace {

// Over this many rows, setting up a panel, or widening it, is 1% of the work on it.
constexpr int kMaxBlockRows = 8 * kRowMultiple;
// Deep rows come in smaller blocks, which stay in the second cache.
constexpr int kMinBlockRows = 2 * kRowMultiple;
constexpr int kBlockBytes = 64 * 1024;
// Tasks are few enough to repay staging their rows, and many enough for all threads.
constexpr int kMinTasks = 16;
constexpr int kMultiplyAddsPerCycle = 16;

// Whether the rows go one by one over the streams of gemm/streams.h. Each takes as long as two rows
// of a tile, which must also widen its panel, and waits longer for weights that are not in the
// cache.
bool repaysStreams(int rows, int depth, int columns) {
  constexpr int kMinColdBytes = 256 * 1024;
  if (columns < kStreams * kPanelColumns) return rows == 1;
  return rows <= (int64_t{depth} * columns < kMinColdBytes ? 3 : 4);
}

Streams streamsOf(int columns) { return {divideUp(columns, kPanelColumns), kStreams}; }

struct Layer {
  const uint8_t* packed;
  int depth;
  int columns;
  const Quantization& quantization;
  const Epilogue& epilogue;
  PerThread<uint8_t> widened;
  void* out;
  bool isStreamed;

  [[nodiscard]] const uint8_t* panelAt(int column) const {
    return packed + column / kPanelColumns * panelBytes(depth);
  }

  // The method for the block's next panels. Widening reads the same rows as the signed dot product,
  // so it can stand in where that may be inexact.
  [[nodiscard]] Method exactMethod(Method method, const Block& block, int panels) const {
    for (int index = 0; index < panels && method == Method::kSignedDot; ++index) {
      if (hasLowestPair(panelAt(block.firstColumn + index * block.columnStep), depth)) {
        return Method::kWidening;
      }
    }
    return method;
  }

  void takePanel(Block& block, int index) const {
    const int column = block.firstColumn + index * block.columnStep;
    const uint8_t* const panel = panelAt(column);
    block.panels[index] = panel + kPanelHeader;
    if (block.rows.form == RowForm::kWidened) {
      widenPanel(panel + kPanelHeader, paddedDepth(depth), quantization.weights.signedZeroPoint(),
                 widened.mine());
      block.panels[index] = widened.mine();
    }
    // Floats are corrected row by row, as they are finished.
    const int zeroPoint =
        quantization.result == Result::kBytes ? quantization.zeroPoint - block.rows.shift : 0;
    LANES_UNROLL
    for (int v = 0; v < 2; ++v) {
      const int channel = column + v * kLanes;
      const auto sums = std::bit_cast<I32x4>(load(panel + v * kByteLanes));
      block.weightSums[2 * index + v] = sums;
      block.bias[2 * index + v] =
          minusProduct(channelVector(quantization.bias, channel, columns), sums, zeroPoint);
      block.factors[2 * index + v] = quantization.factors != nullptr
                                         ? channelVector(quantization.factors, channel, columns)
                                         : splat(1.0F);
    }
  }

  // The columns [begin, end), which with streams are those of the first run. Gives false if the
  // method has failed a probe.
  bool multiply(Method method, RowStage& stage, int firstRow, int rows, int begin, int end) const {
    Block block{};
    block.probe = &probeFor(method);
    block.rows = stage.rowsFor(method, firstRow, rows);
    block.firstRow = firstRow;
    block.rowCount = rows;
    block.columns = columns;
    const int bytesEach = block.rows.form == RowForm::kWidened ? sizeof(int16_t) : 1;
    block.words = paddedDepth(depth) / static_cast<int>(sizeof(int32_t)) * bytesEach;
    block.rounder = Rounder(quantization.range);
    block.result = quantization.result;
    block.channelZeroPoints = quantization.channelZeroPoints;
    block.epilogue = &epilogue;
    block.out = out;
    const Streams streams = streamsOf(columns);
    block.columnStep = (isStreamed ? streams.steps : 1) * kPanelColumns;
    for (block.firstColumn = begin; block.firstColumn < end;) {
      int panels = isStreamed ? streams.panelsAt(block.firstColumn / kPanelColumns)
                              : panelsAtOnce(method, end - block.firstColumn);
      block.method = exactMethod(method, block, panels);
      if (!isStreamed && block.method != method) panels = 1;
      for (int index = 0; index < panels; ++index) takePanel(block, index);
      // Spare streams repeat the first.
      std::fill(block.panels.begin() + panels, block.panels.end(), block.panels[0]);
      if (!(isStreamed ? multiplyStreams : multiplyBlock)(block, panels)) return false;
      block.firstColumn += (isStreamed ? 1 : panels) * kPanelColumns;
    }
    return true;
  }
};

}  // namespace

void convolveBytes(Scratch& scratch, const uint8_t* x, const uint8_t* packed, Method method,
                   const Window& window, const Quantization& quantization, const EpilogueSpec& spec,
                   void* out) {
  const int rows = window.batch * window.outputPixels();
  const int columns = window.outChannels;
  const int depth = window.taps() * window.inChannels;
  assert(depth > 0 && (scratch.isMeasuring() || spec.residual != out));
  const int mostRows = std::clamp(kBlockBytes / depth, kMinBlockRows, kMaxBlockRows);
  const int blockRows = std::min(roundUp(evenPart(rows, mostRows), kRowMultiple), rows);
  const Epilogue epilogue = prepareEpilogue(scratch, spec, columns);
  const bool isStreamed = repaysStreams(rows, depth, columns);
  RowStage stage(scratch, x, window, quantization, blockRows, isStreamed);
  const auto widened =
      scratch.takePerThread<uint8_t>(int64_t{paddedDepth(depth)} * kPanelColumns * sizeof(int16_t));
  if (scratch.isMeasuring()) return;

  const Layer layer{packed, depth, columns, quantization, epilogue, widened, out, isStreamed};
  const auto multiply = [&](int row, int begin, int end) {
    withUsable(method, [&](Method usable) {
      return layer.multiply(usable, stage, row, std::min(blockRows, rows - row), begin, end);
    });
  };
  if (isStreamed) {
    const int64_t cycles =
        int64_t{rows + 1} * kStreams * panelBytes(depth) / (2 * kStreamedBytesPerCycle);
    parallelFor(streamsOf(columns).steps, cycles, [&](int begin, int end) {
      multiply(0, begin * kPanelColumns, end * kPanelColumns);
    });
    return;
  }
  const int rowBlocks = divideUp(rows, blockRows);
  const int taskColumns = roundUp(std::max(divideUp(columns, divideUp(kMinTasks, rowBlocks)),
                                           stage.gathers() ? 8 * kPanelColumns : 1),
                                  kMostTilePanels * kPanelColumns);
  const int columnBlocks = divideUp(columns, taskColumns);
  const int64_t cycles = int64_t{blockRows + 1} * (depth + kMultiplyAddsPerCycle) *
                         std::min(taskColumns, columns) / kMultiplyAddsPerCycle;
  parallelFor(rowBlocks * columnBlocks, cycles, [&](int begin, int end) {
    for (int task = begin; task < end; ++task) {
      const int column = task % columnBlocks * taskColumns;
      multiply(task / columnBlocks * blockRows, column, std::min(columns, column + taskColumns));
    }
  });
}

}  // namespace lanes::quantized
