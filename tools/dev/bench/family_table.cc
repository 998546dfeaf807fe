// The table of op families: their data, their launches, and the check that a kernel and its loop do the same work.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "isa/record/error.h"
#include "kernels/host/host_operators.h"
#include "tools/dev/bench/families.h"
#include "tools/dev/bench/tables.h"
#include "tools/tensor/random.h"

namespace aicsim::bench {
namespace {

using isa::DType;
using tools::Tensor;

constexpr int kFamilyRepeats = 3;
constexpr double kFamilyTarget = 6;
constexpr int64_t kBlocks = 32;  // Few enough to meet at a barrier on both chips.

// Fills each run of `length` elements of `bytes` with the multiples of `step`, in random order.
void Shuffle(const Tensor& tensor, size_t bytes, size_t length, size_t step) {
  for (size_t i = 0, place = 0; i < tensor.bytes() / bytes; ++i, place = place + 1 == length ? 0 : place + 1) {
    const uint64_t value = place * step;
    std::byte* const other = tensor.data() + (i - ((tools::RandomWord(3, i) >> 32) * (place + 1) >> 32)) * bytes;
    std::memmove(tensor.data() + i * bytes, other, bytes);
    std::memcpy(other, &value, bytes);
  }
}

void SortQuarters(const Tensor& tensor) {
  auto* const values = reinterpret_cast<float*>(tensor.data());
  constexpr int64_t kQuarter = kTileBytes / 4 / sizeof(float);
  for (int64_t i = 0; i < tensor.elements(); i += 2)
    values[i] = i % kQuarter == 0 ? 0 : values[i - 2] - std::abs(values[i]);
}

class FamilyTable {
 public:
  explicit FamilyTable(const Request& request)
      : table_(request, "Op families", kFamilyRepeats),
        tiles_(std::max<int64_t>(request.elements * 4 / kTileBytes / kBlocks, 1) * kBlocks) {}

  void Run() {
    if (yardsticks_.empty()) return;
    const std::vector<Family> families = Families();
    for (const Family& family : families) {
      AgainstLoop(family, "", kOneThread);
      if (family.on_910b) AgainstLoop(family, ", 910B", {.chip = "ascend910b", .threads = 1});
    }
    const Family& add =
        *std::ranges::find_if(families, [](const Family& f) { return f.op == "Add" && f.dtype == DType::kF32; });
    table_.Compare("a barrier of all cores after each tile, against none", kFamilyTarget,
                   [&] { return std::pair(Launches(add, kOneThread, 1, true), Launches(add, kOneThread)); });
    table_.Compare("a launch for each 32 tiles, against one launch", kFamilyTarget,
                   [&] { return std::pair(Launches(add, kOneThread, tiles_ / kBlocks), Launches(add, kOneThread)); });
    table_.Compare("100 empty launches on 64 cores, against 0.5 ms each", 1, [] {
      const auto launches = [](sim::Device& device) {
        for (int i = 0; i < 100; ++i) device.Launch({"empty", 64, [] {}});
      };
      return std::pair(Simulating(kOneThread, launches), Timed([] { return 100 * 0.5e-3; }));
    });
    HostOperator("dense", {1, 1}, {1, 1});
    HostOperator("rows of 4 by a column", {1, 4}, {1, 1});
    HostOperator("rows of 3 by a row", {1, 3}, {0, 3});
  }

 private:
  // The shapes are of one row; a first extent of 0 stands for a single row.
  void HostOperator(const char* what, tools::Shape x, tools::Shape y) {
    table_.Compare(fmt::format("host operator AicpuDiv float32, {}", what), 1.25, [&] {
      const int64_t elements = tiles_ * kTileBytes / 4;
      x[0] = elements / x[1];
      y[0] = y[0] == 0 ? 1 : x[0];
      Prepare({.dtype = DType::kF32, .data = Data::kBinary});
      const auto view = [](const Tensor& tensor, const tools::Shape& shape) {
        return host::View{DType::kF32, shape, {tensor.data(), shape[0] * shape[1] * sizeof(float)}};
      };
      const Loop divide = yardsticks_.at({"Div", DType::kF32}).loop;
      return std::pair(Timing([=, this] {
                         if (const auto refusal = AicpuDiv(view(x_, x), view(y_, y), view(out_, x)))
                           throw InputError(refusal->reason);
                       }),
                       Timing([=, this] { divide(x_.data(), y_.data(), expected_.data(), elements); }));
    });
  }

  void AgainstLoop(const Family& family, const char* chip, const sim::Options& options) {
    const size_t comma = std::min(family.op.find(','), family.op.size());
    const std::string op = family.op.substr(0, comma);
    const std::string name = fmt::format("{} {}{} {}{}{}", family.api, op, op.starts_with("Cast to") ? " from" : "",
                                         Name(family.dtype), family.op.substr(comma), chip);
    table_.Compare(name, kFamilyTarget, [&] {
      const Yardstick yardstick = yardsticks_.at({op, family.dtype});
      const Timed kernel = Launches(family, options);
      const Timed loop = Timing(
          [&, yardstick] { yardstick.loop(x_.data(), y_.data(), expected_.data(), tiles_ * family.tile_elements()); });
      return std::pair(kernel, [&, loop, yardstick] {
        const double seconds = loop();
        if (yardstick.exact && std::memcmp(out_.data(), expected_.data(), out_.bytes()) != 0)
          throw InputError(name + " differs from its loop");
        return seconds;
      });
    });
  }

  // Makes the data, which the next call replaces.
  Timed Launches(const Family& family, const sim::Options& options, int64_t launches = 1, bool barriers = false) {
    Prepare(family);
    return Simulating(options, [=, this, &family](sim::Device& device) {
      for (const Tensor& tensor : {x_, y_, out_}) device.memory().Map(tensor.data(), tensor.bytes(), "tensor");
      for (int64_t i = 0; i < launches; ++i) {
        const auto at = [&](const Tensor& tensor) {
          return reinterpret_cast<uint8_t*>(tensor.data()) + i * tensor.bytes() / launches;
        };
        device.Launch(
            {"sweep", kBlocks, [&] { Sweep(family, at(x_), at(y_), at(out_), tiles_ / launches, barriers); }});
      }
    });
  }

  void Prepare(const Family& family) {
    const int64_t bytes = tiles_ * kTileBytes;
    const int size = Bytes(family.dtype);
    if (out_.bytes() == 0) out_ = Tensor(DType::kU8, {bytes}), expected_ = Tensor(DType::kU8, {bytes});
    std::memset(out_.data(), 0, bytes);
    std::memset(expected_.data(), 0, bytes);
    if (std::exchange(prepared_, {family.dtype, family.data}) == std::pair(family.dtype, family.data)) return;
    const DType dtype = Bits(family.dtype) == 4 ? DType::kS8 : family.dtype;
    x_ = Random(dtype, {bytes / size}, 1);
    y_ = family.y_bits() == 0 ? Tensor(dtype, {bytes / size}) : Random(dtype, {bytes / size}, 2);
    if (family.data == Data::kLaneOrder) Shuffle(y_, size, isa::kVectorBytes / size, 1);
    if (family.data == Data::kTileOrder) Shuffle(y_, sizeof(uint32_t), family.tile_elements(), size);
    if (family.data == Data::kSorted) SortQuarters(x_);
  }

  Table table_;
  int64_t tiles_;
  Yardsticks yardsticks_ = BestYardsticks();
  std::pair<DType, Data> prepared_{};
  Tensor x_, y_, out_, expected_;
};

}  // namespace

void TimeFamilies(const Request& request) { FamilyTable(request).Run(); }

}  // namespace aicsim::bench
