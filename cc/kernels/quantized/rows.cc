#include "kernels/quantized/rows.h"

#include <algorithm>

#include "kernels/quantized/panels.h"

namespace lanes::quantized {
namespace {

// A product that is less deep, or has fewer columns, would not repay looking for outliers.
constexpr int kMinClampedDepth = 256;
constexpr int kMinClampedColumns = 96;

bool isIdentity(const WindowAxis& axis) {
  return axis.taps == 1 && axis.stride == 1 && axis.padBefore == 0 && axis.input == axis.output;
}

// How many windows from `column` on lie wholly on the input, or 1 if this one does not.
int pixelsAlike(const WindowAxis& across, int column) {
  const int left = across.origin(column);
  const int room = across.input - 1 - (across.taps - 1) * across.dilation - left;
  return left < 0 || room < 0 ? 1 : std::min(room / across.stride + 1, across.output - column);
}

// A run of bytes for each of some pixels.
struct Runs {
  int pixels;
  int length;
  int inputStep;
  int patchStep;

  // Writes up to 15 bytes more after each. Without `from`, they are all `padding`.
  LANES_INLINE void copy(const uint8_t* from, U8x16 padding, uint8_t* to) const {
    for (int i = 0; i < length; i += kByteLanes) {
      uint8_t* place = to + i;
      uint8_t* const end = place + pixels * patchStep;
      if (from == nullptr) {
        for (; place != end; place += patchStep) store(place, padding);
        continue;
      }
      for (const uint8_t* next = from + i; place != end; next += inputStep, place += patchStep) {
        store(place, load(next));
      }
    }
  }
};

// Copies the windows of `count` output pixels to rows `stride` apart.
void gatherPatches(const uint8_t* x, const Window& window, const Quantization& quantization,
                   int first, int count, int stride, uint8_t* patches) {
  const WindowAxis down = window.height;
  const WindowAxis across = window.width;
  const int channels = window.inChannels;
  for (int pixels = 0; count > 0; count -= pixels, first += pixels, patches += pixels * stride) {
    const int row = first / across.output;
    const uint8_t* image = x + row / down.output * window.inputPixels() * channels;
    const int left = across.origin(first % across.output);
    pixels = std::min(count, pixelsAlike(across, first % across.output));
    const bool isWhole = across.dilation == 1 && left >= 0 && left + across.taps <= across.input;
    const Runs runs{pixels, isWhole ? across.taps * channels : channels,
                    pixels > 1 ? across.stride * channels : 0, stride};
    const U8x16 padding = splatByte(quantization.zeroPointOf(first));
    uint8_t* to = patches;
    for (int tap = 0, y = down.origin(row % down.output); tap < down.taps;
         ++tap, y += down.dilation) {
      for (int run = isWhole ? 1 : across.taps, at = left; run > 0;
           --run, at += across.dilation, to += runs.length) {
        const bool isInside = y >= 0 && y < down.input && at >= 0 && at < across.input;
        runs.copy(isInside ? image + (y * across.input + at) * channels : nullptr, padding, to);
      }
    }
  }
}

// These two write whole vectors.
void flipBytes(const uint8_t* from, int count, int flip, uint8_t* to) {
  const U8x16 bits = splatByte(flip);
  for (int i = 0; i < count; i += kByteLanes) store(to + i, load(from + i) ^ bits);
}

void widenBytes(const uint8_t* from, int count, uint8_t* to) {
  for (const uint8_t* const end = from + count; from < end; from += kByteLanes) {
    const auto [low, high] = interleave(load(from), U8x16{});
    store(to, low);
    store(to + kByteLanes, high);
    to += 2 * kByteLanes;
  }
}

// Of the bytes as they were before they were flipped.
int sumOfBytes(const uint8_t* from, int count, int flip) {
  const U8x16 bits = splatByte(flip);
  const int whole = (count - 1) / kByteLanes * kByteLanes;
  I32x4 sums = addQuads(firstBytes(count - whole) ? load(from + whole) ^ bits : U8x16{});
  for (int i = 0; i < whole; i += kByteLanes) sums += addQuads(load(from + i) ^ bits);
  return sums[0] + sums[1] + sums[2] + sums[3];
}

}  // namespace

RowStage::RowStage(Scratch& scratch, const uint8_t* x, const Window& window,
                   const Quantization& quantization, int mostRows, bool isStreamed)
    : x_(x),
      window_(window),
      quantization_(quantization),
      gathers_(!isIdentity(window.height) || !isIdentity(window.width)),
      isStreamed_(isStreamed),
      depth_(window.taps() * window.inChannels),
      stride_(gathers_ ? depth_ + kByteLanes : depth_),
      mayClamp_(kHasRelaxedSimd && depth_ >= kMinClampedDepth &&
                window.outChannels >= kMinClampedColumns),
      patches_(scratch.takePerThread<uint8_t>(gathers_ ? int64_t{mostRows} * stride_ : 0)),
      converted_(scratch.takePerThread<uint8_t>(2 * (int64_t{mostRows} * stride_ + kByteLanes))),
      terms_(scratch.takePerThread<int32_t>(mostRows + kMostTileRows)),
      grids_(scratch.takePerThread<RowGrid>(mostRows + kMostTileRows)),
      outliers_(scratch.takePerThread<Outlier>(mayClamp_ ? mostOutliers(mostRows, depth_) : 0)),
      firstOutliers_(scratch.takePerThread<int>(mostRows + 1)) {}

Rows RowStage::rowsFor(Method method, int first, int count) {
  Held& held = held_[threadIndex()];
  if (held.first != first || held.method != method) {
    held = {first, method, prepare(method, first, count)};
  }
  return held.rows;
}

Rows RowStage::converted(Method method, const ByteRows& given, int zeroPoint) const {
  uint8_t* const to = converted_.mine();
  const int length = given.count * stride_;
  Rows rows{};
  rows.data = to;
  rows.stride = stride_;
  if (kHasRelaxedSimd && method == Method::kShortDot && mayClamp_) {
    const int lowest = std::clamp(zeroPoint - kWindowBytes / 2, 0, kWindowBytes);
    rows.clamped = {to, outliers_.mine(), firstOutliers_.mine()};
    if (clampToWindow(given, lowest, rows.clamped)) {
      rows.form = RowForm::kClamped;
      rows.shift = lowest;
      rows.stride = clampedStride(depth_);
      return rows;
    }
  }
  if (method == Method::kShortDot && !isStreamed_) {
    widenBytes(given.data, length, to);
    rows.form = RowForm::kWidened;
    rows.stride = 2 * stride_;
    return rows;
  }
  rows.shift = flipOf(method);
  // Past the end of the input, another thread may be writing.
  const bool mustCopy =
      quantization_.weights.signedZeroPoint() != 0 && paddedDepth(depth_) != depth_;
  if (rows.shift != 0 || mustCopy) {
    flipBytes(given.data, length, rows.shift, to);
  } else {
    rows.data = given.data;
  }
  return rows;
}

// A tile reads each row up to its padded depth. Whatever it finds there meets weights that equal
// their zero point. If that is not 0, and is not taken from them beforehand, the row must be summed
// over the same bytes. Clamped rows have zeros there.
Rows RowStage::prepare(Method method, int first, int count) const {
  const uint8_t* bytes = x_ + first * depth_;
  if (gathers_) {
    gatherPatches(x_, window_, quantization_, first, count, stride_, patches_.mine());
    bytes = patches_.mine();
  }
  Rows rows = converted(method, {bytes, stride_, count, depth_}, quantization_.zeroPointOf(first));
  RowGrid* const grids = grids_.mine();
  rows.grids = grids;
  for (int row = 0; row < count && quantization_.result != Result::kBytes; ++row) {
    const int zeroPoint = quantization_.zeroPointOf(first + row);
    const int64_t sum =
        quantization_.channelZeroPoints != nullptr
            ? sumOfBytes(bytes + row * stride_, depth_, 0) - int64_t{zeroPoint} * depth_
            : 0;
    grids[row] = {zeroPoint - rows.shift, quantization_.scaleOf(first + row),
                  static_cast<int32_t>(sum)};
  }
  const int weightZeroPoint = quantization_.weights.signedZeroPoint();
  if (weightZeroPoint == 0 || rows.form == RowForm::kWidened) return rows;
  const bool isClamped = rows.form == RowForm::kClamped;
  const uint8_t* const summed = isClamped ? bytes : rows.data;
  const int length = isClamped ? depth_ : paddedDepth(depth_);
  int32_t* const terms = terms_.mine();
  rows.terms = terms;
  for (int row = 0; row < count; ++row) {
    const int sum =
        sumOfBytes(summed + row * stride_, length, flipOf(method)) - rows.shift * length;
    terms[row] = static_cast<int32_t>(int64_t{-weightZeroPoint} * sum);
  }
  return rows;
}

}  // namespace lanes::quantized
