#include "kernels/movement/concat.h"

#include "layout/interleave.h"
#include "layout/runs.h"

namespace lanes {
namespace {

// Enough rows to use up a cache line of an input that has one float in each.
constexpr int kMinBlockRows = 16;

struct Range {
  int begin;
  int end;
};

void copyBlock(Parts parts, Ints edges, Range rows, Range columns, int rowBytes, uint8_t* out) {
  const int count = rows.end - rows.begin;
  const auto width = [&](int input) { return edges[input + 1] - edges[input]; };
  const auto source = [&](int input) { return parts[input] + rows.begin * width(input); };
  const auto isWord = [&](int input) {
    return edges[input] >= columns.begin && edges[input] <= columns.end - 4 && width(input) == 4;
  };

  out += rows.begin * rowBytes;
  int input = static_cast<int>(std::ranges::upper_bound(edges, columns.begin) - edges.begin()) - 1;
  while (edges[input] < columns.end) {
    SourceRows words{};
    int taken = 0;
    for (; taken < kLanes && isWord(input + taken); ++taken) words[taken] = source(input + taken);
    if (taken > 1) {
      interleave(out + edges[input], rowBytes, words, taken, count);
      input += taken;
      continue;
    }
    const int begin = std::max(edges[input], columns.begin);
    const int end = std::min(edges[input + 1], columns.end);
    copyRuns(out + begin, source(input) + (begin - edges[input]), {count, rowBytes, width(input)},
             end - begin);
    ++input;
  }
}

}  // namespace

void concat(Parts parts, Ints edges, int rows, int rowBytes, uint8_t* out) {
  const int first = edges.front();
  const int width = edges.back() - first;
  if (rows < width / kCacheLine) {
    const auto copyColumns = [&](int begin, int end) {
      copyBlock(parts, edges, {0, rows}, {first + begin, first + end}, rowBytes, out);
    };
    parallelCopy(width, rows, copyColumns, 1024);
    return;
  }
  const int blockRows = std::max(kMinBlockRows, kBlockBytes / width / kLanes * kLanes);
  const auto copyRows = [&](int begin, int end) {
    while (begin < end) {
      const Range block{begin, begin + std::min(blockRows, end - begin)};
      copyBlock(parts, edges, block, {first, first + width}, rowBytes, out);
      begin = block.end;
    }
  };
  parallelCopy(rows, width, copyRows, blockRows);
}

void append(const uint8_t* added, const uint8_t* old, int addedBytes, int oldBytes, uint8_t* out) {
  const std::array parts = {old, added};
  const std::array edges = {0, oldBytes, oldBytes + addedBytes};
  const int first = oldBytes == 0 || old == out ? 1 : 0;
  concat(Parts(parts).subspan(first), Ints(edges).subspan(first), 1, edges.back(), out);
}

}  // namespace lanes
