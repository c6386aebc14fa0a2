#include "kernels/quantized/quantized.h"
#include "runtime/parallel.h"

namespace lanes::quantized {

void widenNibbles(const uint8_t* nibbles, int count, int offset, uint8_t* out) {
  parallelForElements(count, /*cyclesPer256=*/40, [=](int begin, int end) {
    const U8x16 offsets = splatByte(offset);
    for (int i = begin; i < end; i += kByteLanes) {
      const U8x16 pairs = load(nibbles + (i >> 1));
      storeBytes(out + i, interleave(pairs & 0xf, pairs >> 4).low + offsets, end - i);
    }
  });
}

}  // namespace lanes::quantized
