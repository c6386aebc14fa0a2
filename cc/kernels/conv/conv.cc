// A convolution is a product whose rows are patches. A transposed one is a plain convolution for
// each phase of the stride, with the taps that reach that phase, so it multiplies no zeros.
#include "kernels/conv/conv.h"

#include "gemm/blocking.h"
#include "kernels/conv/patches.h"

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
      tile_.inputStep = kTileRows * pixelStep();
      tile_.outputStep = kTileRows * layout_.x;
      takeInterior<kTileRows>(0, tile_.repeats * kTileRows);
      return tile_;
    }
    tile_.repeats = 1;
    const int rows = std::min(wanted, kTileRows);
    for (int r = 0; r < rows; ++r) {
      if (run_ == 0) startRun();
      if (run_ > 0) {
        takeInterior<1>(r, 1);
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
    run_ = patches_.interiorRun(pixel_);
    offset_ = layout_.offset(pixel_);
    if (run_ > 0) origin_ = patches_.origin(pixel_);
  }

  [[nodiscard]] int pixelStep() const {
    // A stride past the input leaves runs of one pixel, and would overflow.
    return std::min(window_.width.stride, window_.width.input) * window_.inChannels;
  }

  // Fills `Rows` rows, and moves on by `pixels`.
  template <int Rows>
  LANES_INLINE void takeInterior(int firstRow, int pixels) {
    const int step = pixelStep();
    const int outputStep = layout_.x;
    const float* origin = origin_;
    const int offset = offset_;
    const Patches::Segment* segments = patches_.segments();
    const float** pointers = pointers_ + firstRow;
    for (int s = 0, count = tile_.segmentCount; s < count; ++s, pointers += kTileRows) {
      const float* start = origin + segments[s].offset;
      LANES_UNROLL
      for (int r = 0; r < Rows; ++r) pointers[r] = start + r * step;
    }
    LANES_UNROLL
    for (int r = 0; r < Rows; ++r) tile_.offsets[firstRow + r] = offset + r * outputStep;
    origin_ = origin + pixels * step;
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
  // The interior pixels from `pixel_` on, and the input and output of the first.
  int run_ = 0;
  const float* origin_ = nullptr;
  int offset_ = 0;
};

// Scratch for the tiles of a window of up to `taps` taps.
struct TileScratch {
  TileScratch(int taps, int channels)
      : pointers(int64_t{taps} * kTileRows), spare(int64_t{taps} * channels * kTileRows) {}
  explicit operator bool() const { return pointers && spare; }

  ThreadScratch<const float*> pointers;
  ThreadScratch<float> spare;
};

Status multiplyPatches(const float* x, float* packedFilter, const Window& window,
                       const OutputLayout& layout, const Epilogue& epilogue, float* out) {
  const Patches patches(window, x);
  const TileScratch scratch(window.taps(), window.inChannels);
  if (!patches || !scratch) return Status::kOutOfMemory;
  const PackedMatrix filter{packedFilter, window.taps() * window.inChannels, window.outChannels};
  const Tiling tiling(window.batch * window.outputPixels(), filter.depth, filter.columns);
  parallelFor(tiling.items(), tiling.cyclesPerItem(), [&](int begin, int end) {
    tiling.forEachBlock(begin, end, [&](int firstRow, int endRow, int firstColumn, int endColumn) {
      const ColumnBlock block{filter, 0, firstColumn, endColumn};
      TileFiller filler(window, patches, layout, firstRow, scratch.pointers.mine(),
                        scratch.spare.mine());
      for (int row = firstRow; row < endRow;) {
        const RowTile& tile = filler.next(endRow - row);
        multiplyTile(tile, block, epilogue, out);
        row += tile.repeats * kTileRows;
      }
    });
  });
  return Status::kOk;
}

// The inputs `phase`, `phase + stride`... of an axis, as the outputs of a convolution over dy.
struct Phase {
  WindowAxis axis;
  // The filter's tap under tap 0 of `axis`; the next ones lie a stride lower each.
  int firstTap;
};

Phase phaseOf(const WindowAxis& forward, int phase) {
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

// Calls visit(window, first taps, phases, packed filter) for each phase, until one fails.
template <class Visit>
Status forEachPhase(const Window& forward, float* packed, Visit visit) {
  const auto phases = [](const WindowAxis& axis) { return std::min(axis.stride, axis.input); };
  for (int z = 0; z < phases(forward.depth); ++z) {
    for (int y = 0; y < phases(forward.height); ++y) {
      for (int x = 0; x < phases(forward.width); ++x) {
        const std::array along{phaseOf(forward.depth, z), phaseOf(forward.height, y),
                               phaseOf(forward.width, x)};
        const Window window{forward.batch, forward.outChannels, forward.inChannels,
                            along[0].axis, along[1].axis,       along[2].axis};
        const int firstPixel = (z * forward.height.input + y) * forward.width.input + x;
        if (const Status status = visit(window, along, firstPixel, packed); status != Status::kOk) {
          return status;
        }
        packed += window.taps() * window.inChannels * packedWidth(window.outChannels);
      }
    }
  }
  return Status::kOk;
}

}  // namespace

Status convolve(const float* x, float* packedFilter, const Window& window, const EpilogueSpec& spec,
                float* out) {
  const PreparedEpilogue epilogue(spec, window.outChannels);
  if (!epilogue) return Status::kOutOfMemory;
  const int row = window.width.output * window.outChannels;
  const int plane = window.height.output * row;
  const OutputLayout layout{0, window.depth.output * plane, plane, row, window.outChannels};
  return multiplyPatches(x, packedFilter, window, layout, *epilogue, out);
}

void packTransposedFilter(const float* filter, const Window& window, float* packed) {
  const auto packPhase = [&](const Window& phase, const std::array<Phase, 3>& along, int,
                             float* data) {
    const PackedMatrix matrix{data, phase.taps() * phase.inChannels, phase.outChannels};
    for (int tap = 0; tap < phase.taps(); ++tap) {
      const int rowOfTaps = tap / phase.width.taps;
      const int z = along[0].firstTap - rowOfTaps / phase.height.taps * window.depth.stride;
      const int y = along[1].firstTap - rowOfTaps % phase.height.taps * window.height.stride;
      const int x = along[2].firstTap - tap % phase.width.taps * window.width.stride;
      const int source = (z * window.height.taps + y) * window.width.taps + x;
      packRows(filter + source * window.inChannels * window.outChannels, phase.inChannels, true,
               matrix, tap * phase.inChannels);
    }
    return Status::kOk;
  };
  static_cast<void>(forEachPhase(window, packed, packPhase));
}

Status convolveTransposed(const float* dy, float* packedFilter, const Window& window,
                          const EpilogueSpec& spec, float* dx) {
  const int channels = window.inChannels;
  const PreparedEpilogue epilogue(spec, channels);
  if (!epilogue) return Status::kOutOfMemory;
  const auto step = [](const WindowAxis& axis) { return std::min(axis.stride, axis.input); };
  const int row = window.width.input * channels;
  const int plane = window.height.input * row;
  const auto convolvePhase = [&](const Window& phase, const auto&, int firstPixel, float* filter) {
    const OutputLayout layout{firstPixel * channels, window.depth.input * plane,
                              step(window.depth) * plane, step(window.height) * row,
                              step(window.width) * channels};
    return multiplyPatches(dy, filter, phase, layout, *epilogue, dx);
  };
  return forEachPhase(window, packedFilter, convolvePhase);
}

}  // namespace lanes
