#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <utility>

#include "isa/record/error.h"
#include "tools/dev/bench/tables.h"
#include "tools/dev/bench/threads.h"
#include "tools/tensor/random.h"

namespace aicsim::bench {
namespace {

constexpr int64_t kGatheredElements = 2 << 20;  // 8 MiB.
constexpr uint32_t kLongestRow = 32;
constexpr int64_t kLanes = 32;

void GatherInLoop(ThreadData d) {
  for (int64_t i = 0; i < d.count; ++i) d.out[i] = d.x[d.index[i]];
}

void CountBytesInLoop(ThreadData d) {
  std::array<uint32_t, kBins> counts{};
  for (const uint8_t byte : std::span(reinterpret_cast<const uint8_t*>(d.index), d.count)) ++counts[byte];
  std::memcpy(d.out, counts.data(), sizeof counts);
}

void TransposeInLoop(ThreadData data) {
  const auto [x, index, out, count, width] = data;
  const int64_t height = count / width;
  for (int64_t top = 0; top < height; top += kTileSide) {
    for (int64_t column = 0; column < width; ++column) {
      for (int64_t row = top; row < top + kTileSide; ++row) out[column * height + row] = x[row * width + column];
    }
  }
}

void SumRowsInLoop(ThreadData d) {
  for (int64_t row = 0; row < d.count; ++row) {
    float sum = 0;
    for (uint32_t i = d.index[row]; i < d.index[row + 1]; ++i) sum += d.x[i];
    d.out[row] = sum;
  }
}

void SumWarpsInLoop(ThreadData d) {
  for (int64_t first = 0; first < d.count; first += kLanes) {
    std::array<float, kLanes> sums;
    std::copy_n(d.x + first, kLanes, sums.begin());
    for (int64_t distance = kLanes / 2; distance != 0; distance /= 2) {
      const std::array others = sums;
      for (int64_t lane = 0; lane < kLanes; ++lane) sums[lane] += others[lane ^ distance];
    }
    std::ranges::copy(sums, d.out + first);
  }
}

void PadInLoop(ThreadData d) {
  for (int64_t i = 0; i < d.count; ++i)
    d.out[i] = d.x[i / (d.width + 1) * d.width + std::min(i % (d.width + 1), d.width - 1)];
}

struct ThreadRow {
  const char* name;
  double target;
  void (*kernel)(const ThreadData&);
  void (*loop)(ThreadData);
  int64_t elements_of_thread = 16;
  int64_t width = 1000;
};

constexpr ThreadRow kThreadRows[] = {
    {"random gather from 8 MiB, 16 elements a thread", 12, GatherByThreads, GatherInLoop},
    {"random gather from 8 MiB, one element a thread", 20, GatherByThreads, GatherInLoop, 1},
    {"histogram of bytes, atomics in UB", 35, CountBytesByThreads, CountBytesInLoop, 64},
    {"transpose through UB", 50, TransposeByThreads, TransposeInLoop, 16, 31 * kTileSide},
    {"transpose by strided stores", 50, TransposeDirectlyByThreads, TransposeInLoop, 64, 31 * kTileSide},
    {"sums of uneven rows", 18, SumRowsByThreads, SumRowsInLoop, 64},
    {"five shuffles an element", 60, SumWarpsByThreads, SumWarpsInLoop},
    {"padding, with a 64-bit division an element", 12, PadByThreads, PadInLoop},
};

std::pair<Timed, Timed> Prepare(const ThreadRow& row, int64_t elements) {
  using isa::DType;
  using tools::Tensor;
  const bool gathers = row.kernel == GatherByThreads;
  const Tensor x = Random(DType::kF32, {gathers ? kGatheredElements : elements}, 1);
  const Tensor index(DType::kU32, {elements});
  auto* const indices = reinterpret_cast<uint32_t*>(index.data());
  for (int64_t i = 0; i < elements; ++i)
    indices[i] = tools::RandomWord(2, i) % (gathers ? kGatheredElements : UINT32_MAX);
  int64_t count = elements;
  if (row.loop == TransposeInLoop) count -= count % (row.width * kTileSide);
  if (row.kernel == SumRowsByThreads) {
    count = 0;
    for (uint32_t start = 0; start < elements; ++count)
      start += std::exchange(indices[count], start) % (kLongestRow + 1);
    --count;
  }
  const Tensor out(DType::kF32, {row.kernel == CountBytesByThreads ? kBins : count});
  const Tensor expected(DType::kF32, out.shape());
  const auto data = [=](const Tensor& result) {
    return ThreadData{reinterpret_cast<const float*>(x.data()), reinterpret_cast<const uint32_t*>(index.data()),
                      reinterpret_cast<float*>(result.data()), count, row.width};
  };
  const Timed simulated = Simulating(kOneThread, [=](sim::Device& device) {
    for (const Tensor& tensor : {x, index, out}) device.memory().Map(tensor.data(), tensor.bytes(), "tensor");
    const int64_t blocks = std::min(elements / kThreads / row.elements_of_thread, sim::Kernel::kMaxBlocks);
    device.Launch({"threads", blocks, [&, given = data(out)] { row.kernel(given); }});
  });
  const Timed looped = Timing([=] { row.loop(data(expected)); });
  std::memset(out.data(), 0, out.bytes());
  simulated();
  looped();
  if (std::memcmp(out.data(), expected.data(), out.bytes()) != 0)
    throw InputError(std::string(row.name) + ": the threads and the loop differ");
  return {simulated, looped};
}

}  // namespace

void TimeThreads(const Request& request) {
  Table table(request, "Threads", /*repeats=*/3, {"ns", 1e9 / static_cast<double>(request.elements)});
  for (const ThreadRow& row : kThreadRows)
    table.Compare(row.name, row.target, [&] { return Prepare(row, request.elements); });
}

}  // namespace aicsim::bench
