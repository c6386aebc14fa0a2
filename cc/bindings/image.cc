#include "bindings/bind.h"
#include "kernels/image/resample.h"
#include "kernels/image/rgba.h"
#include "kernels/image/warp.h"

namespace lanes {

EMSCRIPTEN_BINDINGS(image) {
  bind<resize>("resize(images, type, sizes, alignment, sampling, out)");
  bind<resizeGradient>("resizeGradient(dy, sizes, alignment, sampling, dx)");
  bind<cropAndResize>(
      "cropAndResize(images, type, sizes, boxes, imageIndices, boxCount, sampling, outside, out)");
  bind<transformImages>(
      "transformImages(images, sizes, transforms, oneForAll, sampling, mode, fill, out)");
  bind<rotateImages>(
      "rotateImages(images, sizes, elementBytes, sine, cosine, centerX, centerY, fill, out)");
  bind<toRgba>("toRgba(image, isInteger, pixelCount, channels, alpha, out)");
}

}  // namespace lanes
