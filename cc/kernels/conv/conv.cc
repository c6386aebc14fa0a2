// A convolution is a product whose rows are patches. A transposed one is a plain convolution for
// each phase of the stride, with the taps that reach that phase, so it multiplies no zeros.
#include "kernels/conv/conv.h"

#include "gemm/blocking.h"
#include "kernels/conv/patches.h"
#include "runtime/unpacking.h"

namespace lanes {
namespace {

// Where the output of a pixel goes, in floats.
struct OutputLayout {
  int first;
  int image;
  int z;
  int y;
  int x;

  [[nodiscard]] int offset(const OutputPixel& p) const {
    return first + p.image * image + p.z * z + p.y * y + p.x * x;
  }
};

// Turns successive pixels into row tiles.
class TileFiller {
 public:
  TileFiller(const Window& window, const Patches& patches, const OutputLayout& layout, int first,
             const float** pointers, float* spare)
      : window_(window),
        patches_(patches),
        layout_(layout),
        pixel_(window, first),
        pointers_(pointers),
        spare_(spare),
        tile_{pointers, patches.segmentCount(), patches.segmentLength(), {}} {}

  // Takes some of the next `wanted` pixels: as many as the tile and its repeats have rows.
  const RowTile& next(int wanted) {
    if (run_ == 0) startRun();
    tile_.repeats = std::min(run_, wanted) / kTileRows;
    if (tile_.repeats > 0) {
      tile_.inputStep = kTileRows * patches_.runStep();
      tile_.outputStep = kTileRows * layout_.x;
      takeFromRun<kTileRows>(0, tile_.repeats * kTileRows);
      return tile_;
    }
    tile_.repeats = 1;
    const int rows = std::min(wanted, kTileRows);
    for (int r = 0; r < rows; ++r) {
      if (run_ == 0) startRun();
      if (run_ > 0) {
        takeFromRun<1>(r, 1);
      } else {
        takeEdge(r);
      }
    }
    for (int r = rows; r < kTileRows; ++r) {
      tile_.offsets[r] = tile_.offsets[r - 1];
      for (int s = 0; s < tile_.segmentCount; ++s) pointer(s, r) = pointer(s, r - 1);
    }
    return tile_;
  }

 private:
  const float*& pointer(int segment, int row) { return pointers_[segment * kTileRows + row]; }

  void startRun() {
    run_ = patches_.run(pixel_);
    offset_ = layout_.offset(pixel_);
    if (run_ > 0) origin_ = patches_.origin(pixel_);
  }

  // Fills `Rows` rows, and moves on by `pixels`.
  template <int Rows>
  LANES_INLINE void takeFromRun(int firstRow, int pixels) {
    const int step = patches_.runStep();
    const int outputStep = layout_.x;
    const float* origin = origin_;
    const int offset = offset_;
    const Patches::Segment* segments = patches_.segments();
    const float** pointers = pointers_ + firstRow;
    for (int s = 0, count = tile_.segmentCount; s < count; ++s, pointers += kTileRows) {
      const float* start =
          origin != nullptr ? origin + segments[s].offset : patches_.segment(pixel_, s, spare_);
      LANES_UNROLL
      for (int r = 0; r < Rows; ++r) pointers[r] = start + r * step;
    }
    LANES_UNROLL
    for (int r = 0; r < Rows; ++r) tile_.offsets[firstRow + r] = offset + r * outputStep;
    if (origin != nullptr) origin_ = origin + pixels * step;
    offset_ = offset + pixels * outputStep;
    run_ -= pixels;
    pixel_.x += pixels - 1;
    pixel_.advance(window_);
  }

  void takeEdge(int row) {
    for (int s = 0; s < tile_.segmentCount; ++s) {
      float* spare = spare_ + (s * kTileRows + row) * tile_.segmentLength;
      pointer(s, row) = patches_.segment(pixel_, s, spare);
    }
    tile_.offsets[row] = offset_;
    pixel_.advance(window_);
  }

  const Window& window_;
  const Patches& patches_;
  const OutputLayout& layout_;
  OutputPixel pixel_;
  const float** pointers_;
  float* spare_;
  RowTile tile_;
  // The pixels of the run from `pixel_` on, and the input and output of the first.
  int run_ = 0;
  const float* origin_ = nullptr;
  int offset_ = 0;
};

// A filter that is packed, or else the way to pack a block of its columns.
struct Filter {
  const float* packed;
  bool isPacked;
  void (*pack)(const void* context, const PanelBuffer& buffer);
  const void* context;

  template <class Pack>
  static Filter of(const float* packed, bool isPacked, const Pack& pack) {
    const auto call = [](const void* context, const PanelBuffer& buffer) {
      (*static_cast<const Pack*>(context))(buffer);
    };
    return {packed, isPacked, call, &pack};
  }
};

void multiplyPatches(Scratch& scratch, const float* x, const Filter& filter, Window window,
                     OutputLayout layout, const Epilogue& epilogue, float* out) {
  if (isOneColumn(window)) {
    std::swap(window.height, window.width);
    std::swap(layout.y, layout.x);
  }
  const int depth = window.taps() * window.inChannels;
  const int columns = window.outChannels;
  const Tiling tiling(window.batch * window.outputPixels(), depth, columns);
  const Patches patches(scratch, window, x);
  const auto pointers = scratch.takePerThread<const float*>(int64_t{window.taps()} * kTileRows);
  const auto spare = scratch.takePerThread<float>(int64_t{depth} * kTileRows);
  RightOperand right(scratch, filter.isPacked, tiling, depth);
  if (scratch.isMeasuring()) return;
  const auto pack = [&](const PanelBuffer& buffer) { filter.pack(filter.context, buffer); };
  parallelFor(tiling.items(), tiling.cyclesPerItem(), [&](int begin, int end) {
    tiling.forEachBlock(begin, end, [&](int firstRow, int endRow, int firstColumn, int endColumn) {
      const ColumnBlock block =
          filter.isPacked
              ? ColumnBlock{{filter.packed, depth, columns}, 0, firstColumn, endColumn}
              : right.packedBlock(firstColumn, depth, columns, firstColumn, endColumn, pack);
      TileFiller filler(window, patches, layout, firstRow, pointers.mine(), spare.mine());
      for (int row = firstRow; row < endRow;) {
        const RowTile& tile = filler.next(endRow - row);
        multiplyTile(tile, block, epilogue, out);
        row += tile.repeats * kTileRows;
      }
    });
  });
}

// The inputs `phase`, `phase + stride`... of an axis, as the outputs of a convolution over dy.
struct AxisPhase {
  WindowAxis axis;
  // The filter's tap under tap 0 of `axis`; the next ones lie a stride lower each.
  int firstTap;
};

AxisPhase phaseOf(const WindowAxis& forward, int phase) {
  const int stride = forward.stride;
  const int position = phase + forward.padBefore;
  const int lowestTap = (position % stride + stride) % stride;
  const int taps = lowestTap < forward.taps ? divideUp(forward.taps - lowestTap, stride) : 0;
  return {.axis = {.input = forward.output,
                   .output = divideUp(forward.input - phase, stride),
                   .taps = taps,
                   .stride = 1,
                   .dilation = 1,
                   .padBefore = taps - 1 - (position - lowestTap) / stride},
          .firstTap = lowestTap + (taps - 1) * stride};
}

// One phase of every axis, as a plain convolution.
struct Phase {
  Window window;
  std::array<int, 3> firstTaps;
  int firstPixel;
  // Where its packed filter starts among all the phases'.
  int packedOffset;
};

// The room for a packed filter's window: whole cache lines, so that its panels are aligned.
constexpr int kWindowFloats = roundUp(sizeof(Window), kCacheLine) / sizeof(float);

template <class Visit>
void forEachPhase(const Window& forward, const Visit& visit) {
  const auto phases = [](const WindowAxis& axis) { return std::min(axis.stride, axis.input); };
  int offset = kWindowFloats;
  for (int z = 0; z < phases(forward.depth); ++z) {
    for (int y = 0; y < phases(forward.height); ++y) {
      for (int x = 0; x < phases(forward.width); ++x) {
        const AxisPhase depth = phaseOf(forward.depth, z);
        const AxisPhase height = phaseOf(forward.height, y);
        const AxisPhase width = phaseOf(forward.width, x);
        const Window window{forward.batch, forward.outChannels, forward.inChannels,
                            depth.axis,    height.axis,         width.axis};
        visit(Phase{window,
                    {depth.firstTap, height.firstTap, width.firstTap},
                    (z * forward.height.input + y) * forward.width.input + x,
                    offset});
        offset += window.taps() * window.inChannels * packedWidth(window.outChannels);
      }
    }
  }
}

// The filter's tap that a phase's `tap` is.
int sourceTap(const Window& forward, const Phase& phase, int tap) {
  const Window& window = phase.window;
  const int rowOfTaps = tap / window.width.taps;
  const int z = phase.firstTaps[0] - rowOfTaps / window.height.taps * forward.depth.stride;
  const int y = phase.firstTaps[1] - rowOfTaps % window.height.taps * forward.height.stride;
  const int x = phase.firstTaps[2] - tap % window.width.taps * forward.width.stride;
  return (z * forward.height.taps + y) * forward.width.taps + x;
}

void packPhase(const float* filter, const Window& forward, const Phase& phase,
               const PanelBuffer& to) {
  const Window& window = phase.window;
  for (int tap = 0; tap < window.taps(); ++tap) {
    const int source = sourceTap(forward, phase, tap);
    const int depth = window.inChannels;
    packRows({filter + source * depth * window.outChannels, depth, depth, true}, to, tap * depth);
  }
}

}  // namespace

void convolve(Scratch& scratch, const float* x, const float* filter, bool isPacked,
              const Window& window, const EpilogueSpec& spec, int pixelStride, float* out) {
  const Epilogue epilogue = prepareEpilogue(scratch, spec, window.outChannels);
  convolvePrepared(scratch, x, filter, isPacked, window, epilogue, pixelStride, out);
}

void convolvePrepared(Scratch& scratch, const float* x, const float* filter, bool isPacked,
                      const Window& window, const Epilogue& epilogue, int pixelStride, float* out) {
  const int row = window.width.output * pixelStride;
  const int plane = window.height.output * row;
  const OutputLayout layout{0, window.depth.output * plane, plane, row, pixelStride};
  const auto pack = [=](const PanelBuffer& to) {
    packRows({filter, to.depth, to.columns, false}, to, 0);
  };
  multiplyPatches(scratch, x, Filter::of(filter, isPacked, pack), window, layout, epilogue, out);
}

double transposedFilterBytes(int taps, int inChannels, int outChannels) {
  return sizeof(float) * (kWindowFloats + 1.0 * taps * outChannels * packedWidth(inChannels));
}

void packTransposedFilter(const float* filter, const Window& window, float* packed) {
  *reinterpret_cast<Window*>(packed) = window;
  forEachPhase(window, [&](const Phase& phase) {
    const int depth = phase.window.taps() * phase.window.inChannels;
    packPhase(filter, window, phase,
              {packed + phase.packedOffset, depth, phase.window.outChannels});
  });
}

const void* unpackTransposedFilter(const float* packed, int first, int count) {
  const Window& forward = *reinterpret_cast<const Window*>(packed);
  const int depth = forward.outChannels;
  const int perTap = depth * forward.inChannels;
  // Where the latest tap lies.
  int source = -1;
  PackedMatrix matrix{};
  int firstRow = 0;
  return unpacked<float>(first, count, [&](int index) {
    if (source != index / perTap) {
      source = index / perTap;
      forEachPhase(forward, [&](const Phase& phase) {
        for (int tap = 0; tap < phase.window.taps(); ++tap) {
          if (sourceTap(forward, phase, tap) != source) continue;
          matrix = {packed + phase.packedOffset, phase.window.taps() * depth, forward.inChannels};
          firstRow = tap * depth;
        }
      });
    }
    return matrix.at(firstRow + index % depth, index % perTap / depth);
  });
}

void convolveTransposed(Scratch& scratch, const float* dy, const float* filter, bool isPacked,
                        const Window& window, const EpilogueSpec& spec, int pixelStride,
                        float* dx) {
  const Epilogue epilogue = prepareEpilogue(scratch, spec, window.inChannels);
  const auto step = [](const WindowAxis& axis) { return std::min(axis.stride, axis.input); };
  const int row = window.width.input * pixelStride;
  const int plane = window.height.input * row;
  forEachPhase(window, [&](const Phase& phase) {
    const OutputLayout layout{phase.firstPixel * pixelStride, window.depth.input * plane,
                              step(window.depth) * plane, step(window.height) * row,
                              step(window.width) * pixelStride};
    const auto pack = [&](const PanelBuffer& to) { packPhase(filter, window, phase, to); };
    const float* packed =
        isPacked && !scratch.isMeasuring() ? filter + phase.packedOffset : nullptr;
    scratch.lend([&] {
      multiplyPatches(scratch, dy, Filter::of(packed, isPacked, pack), phase.window, layout,
                      epilogue, dx);
    });
  });
}

}  // namespace lanes
