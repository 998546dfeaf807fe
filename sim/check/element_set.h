// Elements of one allocation that lie in no pattern, as threads or scalar loops gather and scatter them. It is a list
// while they are few, and then a bit for each element of the allocation.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "sim/check/shape.h"

namespace aicsim::sim::check {

class ElementSet {
 public:
  // Of a core's scattered elements at one line, which are kept to be compared with other accesses.
  static constexpr size_t kKeptBytes = 1 << 20;

  // Elements have 2^shift bytes. Once it takes `most_bytes` of memory, it leaves out what else is added.
  ElementSet(Span allocation, int shift, size_t most_bytes = SIZE_MAX);

  // Those of one warp.
  void Add(std::span<const uint64_t> addresses, uint32_t bytes);
  void Add(Span bytes);
  // Of the same allocation.
  void Add(const ElementSet& other);
  // Gives its elements, and is empty again.
  ElementSet Take();
  // For a set that is searched as it grows.
  void UseBits();

  bool empty() const { return list_.empty() && bits_.empty(); }
  bool is_whole() const { return is_whole_; }
  Span allocation() const { return allocation_; }
  int shift() const { return shift_; }

  // Visits the runs within `window` in order, until `visit` returns true. Gives that run.
  std::optional<Span> Find(Span window, const std::function<bool(Span)>& visit) const;
  std::optional<Span> FirstIn(Span window) const;
  // Some of the bytes that both hold, if there are any.
  std::optional<Span> Meet(const Shape& bytes, Span window) const;
  std::optional<Span> Meet(const ElementSet& other, Span window) const;
  // The same in no order, which spares it a sort.
  std::optional<Span> AnyIn(const ElementSet& other) const;

  ElementSet* heir = nullptr;  // Takes its elements when their block ends.

 private:
  uint64_t IndexOf(int64_t address) const { return static_cast<uint64_t>(address - allocation_.begin) >> shift_; }
  Span BytesOf(Span indices) const {
    return Span{indices.begin << shift_, indices.end << shift_}.Shifted(allocation_.begin);
  }
  size_t words() const { return IndexOf(allocation_.end) / 64 + 1; }
  bool MakeRoom(size_t count);
  void AddIndices(auto indices);

  Span allocation_;
  int shift_;
  size_t most_bytes_;
  bool is_whole_ = true;
  mutable std::vector<uint32_t> list_;  // It is sorted only when it is searched.
  mutable size_t sorted_ = 0;
  std::vector<uint64_t> bits_;
};

// Of two accesses whose shapes meet: some bytes that they really share. Either set may be null.
std::optional<Span> Meet(const Shape& a, const ElementSet* only_a, const Shape& b, const ElementSet* only_b);

}  // namespace aicsim::sim::check
