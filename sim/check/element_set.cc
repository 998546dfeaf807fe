#include "sim/check/element_set.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "sim/check/gm_junk.h"

namespace aicsim::sim::check {

ElementSet::ElementSet(Span allocation, int shift, size_t most_bytes)
    : allocation_(allocation), shift_(shift), most_bytes_(most_bytes) {}

void ElementSet::UseBits() {
  bits_.resize(words());
  for (const uint32_t index : std::exchange(list_, {})) bits_[index / 64] |= uint64_t{1} << index % 64;
}

// A list gives way early, since it grows through fresh memory.
bool ElementSet::MakeRoom(size_t count) {
  if (!bits_.empty()) return true;
  const size_t bytes = IndexOf(allocation_.end) > UINT32_MAX ? SIZE_MAX : (list_.size() + count) * sizeof(uint32_t);
  const size_t bytes_of_bits = (words() - 1) * sizeof(uint64_t);
  if (std::min(bytes, bytes_of_bits) > most_bytes_) return is_whole_ = false;
  if (bytes > bytes_of_bits / 2 && bytes_of_bits <= most_bytes_) UseBits();
  return true;
}

void ElementSet::AddIndices(auto indices) {
  if (!MakeRoom(indices.size())) return;
  if (bits_.empty()) return void(list_.insert(list_.end(), indices.begin(), indices.end()));
  uint64_t* const bits = bits_.data();
  for (const uint64_t index : indices) bits[index / 64] |= uint64_t{1} << index % 64;
}

void ElementSet::Add(std::span<const uint64_t> addresses, uint32_t bytes) {
  if (bytes != 1U << shift_) {
    for (const uint64_t address : addresses) Add(BytesAt(address, bytes));
    return;
  }
  uint64_t indices[isa::kWarpLanes];
  std::ranges::transform(addresses, indices,
                         [low = allocation_.begin, shift = shift_](uint64_t at) { return (at - low) >> shift; });
  AddIndices(std::span(indices, addresses.size()));
}

void ElementSet::Add(Span bytes) {
  const uint64_t end = IndexOf(bytes.end - 1) + 1;
  if (!MakeRoom(end - IndexOf(bytes.begin))) return;
  for (uint64_t index = IndexOf(bytes.begin), count = 1; index != end; index += count) {
    if (bits_.empty()) {
      list_.push_back(index);
    } else {
      count = std::min(end - index, 64 - index % 64);
      bits_[index / 64] |= ~uint64_t{0} >> (64 - count) << index % 64;
    }
  }
}

void ElementSet::Add(const ElementSet& other) {
  is_whole_ &= other.is_whole_;
  if (other.bits_.empty() && shift_ == other.shift_) {
    AddIndices(std::span(other.list_));
  } else if (other.bits_.empty()) {
    for (const uint32_t index : other.list_) Add(other.BytesOf({index, int64_t{index} + 1}));
  } else if (shift_ != other.shift_) {
    other.Find(allocation_, [this](Span run) { return Add(run), false; });
  } else if (MakeRoom(64 * words())) {
    std::ranges::transform(bits_, other.bits_, bits_.begin(), std::bit_or());
  }
}

ElementSet ElementSet::Take() { return std::exchange(*this, ElementSet(allocation_, shift_, most_bytes_)); }

std::optional<Span> ElementSet::AnyIn(const ElementSet& other) const {
  if (shift_ != other.shift_ || other.bits_.empty()) return Meet(other, allocation_);
  for (const uint32_t index : list_) {
    if ((other.bits_[index / 64] >> index % 64 & 1) != 0) return BytesOf({index, int64_t{index} + 1});
  }
  for (size_t word = 0; word < bits_.size(); ++word) {
    const uint64_t common = bits_[word] & other.bits_[word];
    if (common != 0) return BytesOf(Span{0, 1}.Shifted(static_cast<int64_t>(64 * word) + std::countr_zero(common)));
  }
  return std::nullopt;
}

std::optional<Span> ElementSet::Find(Span window, const std::function<bool(Span)>& visit) const {
  window = window.Within(allocation_);
  if (window.empty()) return std::nullopt;
  const auto first = static_cast<int64_t>(IndexOf(window.begin));
  const auto end = static_cast<int64_t>(IndexOf(window.end - 1) + 1);
  if (bits_.empty() && sorted_ != list_.size()) {
    const auto rest = list_.begin() + static_cast<ptrdiff_t>(sorted_);
    std::sort(rest, list_.end());
    std::inplace_merge(list_.begin(), rest, list_.end());
    list_.erase(std::ranges::unique(list_).begin(), list_.end());
    sorted_ = list_.size();
  }
  auto next = std::ranges::lower_bound(list_, first);
  for (Span run{0, first};;) {
    if (bits_.empty()) {
      run.begin = run.end = next != list_.end() ? *next : end;
      for (; next != list_.end() && *next == run.end && run.end < end; ++next) ++run.end;
    } else {
      run.begin = NextBit(bits_, run.end, end, true);
      run.end = NextBit(bits_, run.begin, end, false);
    }
    if (run.empty()) return std::nullopt;
    const Span bytes = BytesOf(run).Within(window);
    if (visit(bytes)) return bytes;
  }
}

std::optional<Span> ElementSet::FirstIn(Span window) const {
  return Find(window, [](Span) { return true; });
}

std::optional<Span> ElementSet::Meet(const Shape& bytes, Span window) const {
  std::optional<Span> common;
  bytes.ForEachRun(window, [&](Span run) {
    if (!common) common = FirstIn(run);
  });
  return common;
}

std::optional<Span> ElementSet::Meet(const ElementSet& other, Span window) const {
  const std::optional<Span> run = Find(window, [&](Span own) { return other.FirstIn(own).has_value(); });
  return run ? other.FirstIn(*run) : std::nullopt;
}

std::optional<Span> Meet(const Shape& a, const ElementSet* only_a, const Shape& b, const ElementSet* only_b) {
  const Span window = a.hull().Within(b.hull());
  if (only_a != nullptr) return only_b != nullptr ? only_a->Meet(*only_b, window) : only_a->Meet(b, window);
  return only_b != nullptr ? only_b->Meet(a, window) : a.Meet(b);
}

}  // namespace aicsim::sim::check
