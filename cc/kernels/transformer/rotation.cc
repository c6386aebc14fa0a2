#include "kernels/transformer/rotation.h"

#include "runtime/parallel.h"
#include "simd/vector.h"

namespace lanes {
namespace {

struct Pairs {
  const float* first;
  int toSecond;
  int step;
};

void rotateVector(Pairs x, Pairs cosines, Pairs sines, int pairs, bool isInterleaved, float* out) {
  const int toSecond = isInterleaved ? 1 : pairs;
  int i = 0;
  const auto turn = [&](auto read, auto write) {
    const auto a = read(x, 0);
    const auto b = read(x, x.toSecond);
    write(0, a * read(cosines, 0) - b * read(sines, 0));
    write(toSecond, b * read(cosines, cosines.toSecond) + a * read(sines, sines.toSecond));
  };
  if (kHasSimd && !isInterleaved && x.step == 1 && cosines.step == 1 && sines.step == 1) {
    for (; i <= pairs - kLanes; i += kLanes) {
      turn([&](Pairs from, int member) { return load(from.first + i + member); },
           [&](int member, F32x4 value) { store(out + i + member, value); });
    }
  }
  const int step = isInterleaved ? 2 : 1;
  for (; i < pairs; ++i) {
    turn([&](Pairs from, int member) { return from.first[i * from.step + member]; },
         [&](int member, float value) { out[i * step + member] = value; });
  }
}

}  // namespace

void rotatePairs(std::span<const float* const> inputs, const Rotation& shape, float* out) {
  const int length = 2 * shape.pairs + shape.rest;
  parallelFor(shape.vectors, 100 + length, [&](int begin, int end) {
    for (int vector = begin; vector < end; ++vector) {
      const auto pairsOf = [&](size_t input, int skipped = 0) -> Pairs {
        const MatrixLayout& layout = shape.layouts.items()[input];
        return {inputs[input] + offsetOf(layout, vector, 0, 0) + skipped, layout.rowStride,
                layout.columnStride};
      };
      const int position =
          shape.positionStride == 0 ? 0 : *reinterpret_cast<const int32_t*>(pairsOf(3).first);
      const int skipped = position * shape.positionStride;
      float* const to = out + vector * length;
      rotateVector(pairsOf(0), pairsOf(1, skipped), pairsOf(2, skipped), shape.pairs,
                   shape.isInterleaved, to);
      if (shape.rest == 0) continue;
      const Pairs rest = pairsOf(inputs.size() - 1);
      for (int i = 0; i < shape.rest; ++i) to[2 * shape.pairs + i] = rest.first[i * rest.step];
    }
  });
}

}  // namespace lanes
