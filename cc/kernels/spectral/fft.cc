#include "kernels/spectral/fft.h"

#include <algorithm>

#include "kernels/spectral/plan_cache.h"
#include "layout/shape.h"
#include "runtime/memory.h"
#include "runtime/thread_pool.h"
#include "simd/bulk.h"

namespace lanes {
namespace {

// Past 4 MB of work space, the threads share each pass rather than take a row and a space each.
constexpr int kMaxWorkPerThread = 1 << 19;

// Calls body(plan, firstRow, rowCount, work) on blocks of rows that the plan can take at once.
// `work` has room for `copies` of the block, and for the plan's work space.
template <class Body>
Status forBlocks(int rows, int length, int copies, const Body& body) {
  const CachedPlan cached(length);
  if (!cached) return Status::kOutOfMemory;
  const Plan& plan = *cached;
  const int step = plan.rowsAtOnce();
  const int blocks = divideUp(rows, step);
  const int64_t workLength = plan.workLength() + int64_t{copies} * std::min(step, rows) * length;
  const auto runBlocks = [&](int begin, int end, Complex* work) {
    for (int block = begin; block < end; ++block) {
      body(plan, block * step, std::min(step, rows - block * step), work);
    }
  };
  if (blocks == 1 || workLength > kMaxWorkPerThread) {
    const Scratch<Complex> work(workLength);
    if (!work) return Status::kOutOfMemory;
    runBlocks(0, blocks, work.data());
  } else {
    const ThreadScratch<Complex> work(workLength);
    if (!work) return Status::kOutOfMemory;
    parallelFor(blocks, step * plan.cyclesPerRow(),
                [&](int begin, int end) { runBlocks(begin, end, work.mine()); });
  }
  return Status::kOk;
}

void widen(const float* in, int count, Complex* out) {
  int i = 0;
  for (; i <= count - kLanes; i += kLanes) storeInterleaved(out + i, {load(in + i), F32x4{}});
  for (; i < count; ++i) out[i] = {.re = in[i], .im = 0};
}

void takeRealParts(const Complex* in, int count, float* out) {
  int i = 0;
  for (; i <= count - kLanes; i += kLanes) store(out + i, loadInterleaved(in + i).re);
  for (; i < count; ++i) out[i] = in[i].re;
}

// The whole spectrum of a real row. The bins that are their own mirror images have to be real.
void mirror(const Complex* bins, int length, Complex* out) {
  out[0] = {.re = bins[0].re, .im = 0};
  for (int i = 1; i <= length / 2; ++i) {
    const Complex bin = bins[i];
    out[i] = bin;
    out[length - i] = {.re = bin.re, .im = 2 * i == length ? 0 : -bin.im};
  }
}

}  // namespace

Status fft(const Complex* in, int rows, int length, bool inverse, Complex* out) {
  if (length == 1) {
    copyElements(&out->re, &in->re, 2 * rows);
    return Status::kOk;
  }
  const Direction direction = inverse ? Direction::inverse(length) : Direction::forward();
  return forBlocks(rows, length, 0, [&](const Plan& plan, int first, int count, Complex* work) {
    plan.transform(in + first * length, count, direction, work, out + first * length);
  });
}

Status realFft(const float* in, int rows, int length, Complex* out) {
  if (length == 1) {
    widen(in, rows, out);
    return Status::kOk;
  }
  const int bins = length / 2 + 1;
  return forBlocks(rows, length, 2, [&](const Plan& plan, int first, int count, Complex* signal) {
    Complex* spectrum = signal + count * length;
    widen(in + first * length, count * length, signal);
    plan.transform(signal, count, Direction::forward(), spectrum + count * length, spectrum);
    for (int row = 0; row < count; ++row) {
      copyElements(&out[(first + row) * bins].re, &spectrum[row * length].re, 2 * bins);
    }
  });
}

Status inverseRealFft(const Complex* in, int rows, int length, float* out) {
  if (length == 1) {
    takeRealParts(in, rows, out);
    return Status::kOk;
  }
  const int bins = length / 2 + 1;
  return forBlocks(rows, length, 2, [&](const Plan& plan, int first, int count, Complex* spectrum) {
    Complex* signal = spectrum + count * length;
    for (int row = 0; row < count; ++row) {
      mirror(in + (first + row) * bins, length, spectrum + row * length);
    }
    plan.transform(spectrum, count, Direction::inverse(length), signal + count * length, signal);
    takeRealParts(signal, count * length, out + first * length);
  });
}

}  // namespace lanes
