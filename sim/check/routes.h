// Where the elements of a memory-based call go, if not lane by lane: selects, gathers, scatters, transposes and zips.
#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "sim/check/shape.h"

namespace aicsim::sim::check {

// Visits each run of a region in order, with the number of bytes before it.
template <class Visit>
void ForEachRunInOrder(const isa::Region& region, Visit visit) {
  const auto run_bytes = static_cast<int64_t>(region.run_bytes);
  for (int64_t index = 0, runs = run_bytes == 0 ? 0 : static_cast<int64_t>(region.runs()); index < runs; ++index) {
    auto address = static_cast<int64_t>(region.address);
    for (int64_t i = 0, rest = index; i < region.rank; rest /= region.axes[i++].count) {
      address += rest % region.axes[i].count * region.axes[i].stride_bytes;
    }
    visit(Span{address, address + run_bytes}, index * run_bytes);
  }
}

inline int64_t SizeOf(const isa::Region& region) { return static_cast<int64_t>(region.run_bytes * region.runs()); }

// The bytes of UB whose values decide the call's routes: a mask or offsets. Most calls have none.
Span ChoicesOf(const isa::TensorOp& op);

// What those bytes held when each call was made, for the calls that have yet to be observed.
class Choices {
 public:
  void Push(Span bytes, const std::byte* ub) {
    if (taken_ == bytes_.size() || taken_ >= kFullBytes)
      bytes_.erase(bytes_.begin(), bytes_.begin() + std::exchange(taken_, 0));
    bytes_.insert(bytes_.end(), ub + bytes.begin, ub + bytes.end);
  }
  // Valid until the next Push.
  std::span<const std::byte> Pop(size_t count) {
    const std::span<const std::byte> oldest =
        std::span(bytes_).subspan(taken_, std::min(count, bytes_.size() - taken_));
    taken_ += oldest.size();
    return oldest;
  }
  bool IsFull() const { return bytes_.size() - taken_ >= kFullBytes; }
  void Clear() { *this = {}; }

 private:
  static constexpr size_t kFullBytes = 256 << 10;

  std::vector<std::byte> bytes_;
  size_t taken_ = 0;
};

// The element at `from[i]` goes to `to[i]`.
struct Routes {
  // `choices` is what ChoicesOf(op) held. False if the call does not merely move elements.
  bool Find(const isa::TensorOp& op, std::span<const std::byte> choices);

  int64_t element_bytes = 0;
  std::vector<uint32_t> from;
  std::vector<uint32_t> to;
};

// Whether a Select takes its result at this address from the operand that `op.reads[read]` is part of.
bool Selects(const isa::TensorOp& op, std::span<const std::byte> choices, size_t read, int64_t address);

}  // namespace aicsim::sim::check
