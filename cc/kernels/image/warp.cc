#include "kernels/image/warp.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "runtime/thread_pool.h"

namespace lanes {
namespace {

// Coordinates are worked out for this many pixels at a time, on the stack.
constexpr int kRun = 128;

struct Point {
  double x;
  double y;
};

// One image, surrounded by the fill pixel.
struct Canvas {
  const uint8_t* pixels;
  const uint8_t* fill;
  int height;
  int width;
  int pixelBytes;

  [[nodiscard]] const uint8_t* at(int x, int y) const {
    const bool inside = static_cast<unsigned>(x) < static_cast<unsigned>(width) &&
                        static_cast<unsigned>(y) < static_cast<unsigned>(height);
    return inside ? pixels + (y * width + x) * pixelBytes : fill;
  }

  // Whether the point is less than a pixel from the image, so that its coordinates fit an int.
  [[nodiscard]] bool isNear(Point point) const {
    return point.x > -1 && point.x < width && point.y > -1 && point.y < height;
  }
};

void sampleNearest(Canvas canvas, const Point* points, int count, uint8_t* out) {
  std::array<const uint8_t*, kRun> sources;
  for (int i = 0; i < count; ++i) {
    const Point point = points[i];
    sources[i] = canvas.isNear(point) ? canvas.at(static_cast<int>(roundHalfUp(point.x)),
                                                  static_cast<int>(roundHalfUp(point.y)))
                                      : canvas.fill;
  }
  copyPixels(out, count, canvas.pixelBytes, [&](int i) { return sources[i]; });
}

void sampleBilinear(Canvas canvas, const Point* points, int count, uint8_t* out) {
  struct Corners {
    std::array<const uint8_t*, 4> pixels;
    float across;
    float down;
  };
  std::array<Corners, kRun> corners;
  for (int i = 0; i < count; ++i) {
    const Point point = canvas.isNear(points[i]) ? points[i] : Point{.x = -1, .y = -1};
    const double x = std::floor(point.x);
    const double y = std::floor(point.y);
    const int left = static_cast<int>(x);
    const int top = static_cast<int>(y);
    const int right = left + static_cast<int>(point.x > x);
    const int bottom = top + static_cast<int>(point.y > y);
    corners[i] = {.pixels = {canvas.at(left, top), canvas.at(right, top), canvas.at(left, bottom),
                             canvas.at(right, bottom)},
                  .across = static_cast<float>(point.x - x),
                  .down = static_cast<float>(point.y - y)};
  }
  writePixels(reinterpret_cast<float*>(out), count, canvas.pixelBytes / 4, [&](int i) {
    return [near = corners[i]](int channel) {
      const auto corner = [&](int index) {
        return load(reinterpret_cast<const float*>(near.pixels[index]) + channel);
      };
      const F32x4 across = splat(near.across);
      return interpolate(interpolate(corner(0), corner(1), across),
                         interpolate(corner(2), corner(3), across), splat(near.down));
    };
  });
}

// `locate(image, x, y, count, points)` gives the sources of a run of output pixels.
template <class Locate>
Status warp(const void* images, const ImageSizes& sizes, int pixelBytes, Sampling sampling,
            const void* fill, void* out, const Locate& locate) {
  const auto sample = sampling == Sampling::kBilinear ? sampleBilinear : sampleNearest;
  const int64_t cycles = int64_t{sizes.outWidth} * (20 + sizes.channels);
  parallelFor(sizes.batch * sizes.outHeight, cycles, [&](int begin, int end) {
    std::array<Point, kRun> points;
    for (int row = begin; row < end; ++row) {
      const int image = row / sizes.outHeight;
      const Canvas canvas{.pixels = static_cast<const uint8_t*>(images) +
                                    image * sizes.height * sizes.width * pixelBytes,
                          .fill = static_cast<const uint8_t*>(fill),
                          .height = sizes.height,
                          .width = sizes.width,
                          .pixelBytes = pixelBytes};
      for (int x = 0, count = 0; x < sizes.outWidth; x += count) {
        count = std::min(kRun, sizes.outWidth - x);
        locate(image, x, row % sizes.outHeight, count, points.data());
        sample(canvas, points.data(), count,
               static_cast<uint8_t*>(out) + (row * sizes.outWidth + x) * pixelBytes);
      }
    }
  });
  return Status::kOk;
}

// Brings a coordinate back onto an axis of `length` pixels, as TensorFlow does. NaN stays NaN.
double foldBack(double at, double length, FillMode mode) {
  const double last = length - 1;
  if (!(at < 0 || at > last)) return at;
  if (length <= 1) return 0;
  if (mode == FillMode::kReflect) {
    const double period = 2 * length;
    at -= period * std::trunc(at / period);
    if (at < 0) at = at < -length ? at + period : -at - 1;
    else if (at >= length) at = period - at - 1;
  } else if (mode == FillMode::kWrap) {
    at -= length * (std::trunc(at / last) - static_cast<double>(at < 0));
  }
  return std::clamp(at, 0.0, last);
}

void project(const float* transform, int firstX, double y, int count, Point* points) {
  const F64x2 perX = {transform[0], transform[3]};
  const F64x2 fromY = F64x2{transform[1], transform[4]} * y;
  const F64x2 offset = {transform[2], transform[5]};
  const double depthPerX = transform[6];
  const double depthFromY = transform[7] * y;
  for (int i = 0; i < count; ++i) {
    const double x = firstX + i;
    const double depth = depthPerX * x + depthFromY + 1;
    F64x2 point = perX * x + fromY + offset;
    if (depth != 1) point /= depth == 0 ? std::numeric_limits<double>::quiet_NaN() : depth;
    store(&points[i].x, point);
  }
}

}  // namespace

Status transformImages(const float* images, const ImageSizes& sizes, const float* transforms,
                       bool oneForAll, Sampling sampling, FillMode mode, const float* fill,
                       float* out) {
  const auto locate = [&](int image, int x, int y, int count, Point* points) {
    project(transforms + (oneForAll ? 0 : 8 * image), x, y, count, points);
    if (mode == FillMode::kConstant) return;
    for (int i = 0; i < count; ++i) {
      points[i] = {.x = foldBack(points[i].x, sizes.width, mode),
                   .y = foldBack(points[i].y, sizes.height, mode)};
    }
  };
  return warp(images, sizes, 4 * sizes.channels, sampling, fill, out, locate);
}

Status rotateImages(const void* images, const ImageSizes& sizes, int elementBytes, double sine,
                    double cosine, double centerX, double centerY, const void* fill, void* out) {
  const auto locate = [=](int /*image*/, int x, int y, int count, Point* points) {
    const F64x2 perX = {cosine, sine};
    const F64x2 fromY = F64x2{-sine, cosine} * (y - centerY);
    const F64x2 center = {centerX, centerY};
    for (int i = 0; i < count; ++i) store(&points[i].x, perX * (x + i - center[0]) + fromY + center);
  };
  return warp(images, sizes, elementBytes * sizes.channels, Sampling::kNearest, fill, out, locate);
}

}  // namespace lanes
