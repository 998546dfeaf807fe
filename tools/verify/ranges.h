// The results that a graph's operators are allowed, for a run of elements at a time. It shares no code with the
// generator's sequences, which it checks.
//
// An exact operator on exact operands has one result. An operator that is only bounded has a range, and the operators
// after it take ranges to ranges.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "tools/fuse/graph.h"

namespace aicsim::fuse {

struct Ranges {
  static constexpr int kMost = 512;
  // Loops run in whole groups of this many, so that they compile to vector code.
  static constexpr int kGroup = 16;

  Element Low(int i, DType dtype) const { return IsFloat(dtype) ? Element{low[i]} : Element{.integer = whole_low[i]}; }
  Element High(int i, DType dtype) const {
    return IsFloat(dtype) ? Element{high[i]} : Element{.integer = whole_high[i]};
  }
  void Set(int i, const Element& least, const Element& most, bool any = false);
  void Copy(int i, const Ranges& from, int at);

  // Of floats. Both are NaN where the result must be.
  std::array<float, kMost> low{}, high{};
  // Of integers and bools.
  std::array<int64_t, kMost> whole_low{}, whole_high{};
  std::array<uint8_t, kMost> is_any{};  // No result is promised.
};

// How far a node may stray from its definition, beyond what its operator always may.
struct Licence {
  bool is_loose = false;       // As Graph::Loose says.
  int bits = 24;               // As BitsThatShow says.
  bool may_not_round = false;  // Its users may get it in float32.
  bool may_be_fused = false;   // It is a product that need not be rounded before it is added.
};

void ReadRanges(DType dtype, const std::byte* from, int64_t stride, int count, Ranges& to);
// Of an elementwise node. `from` is its last operand's dtype.
void ApplyToRanges(const Node& node, DType from, const Licence& licence, std::span<const Ranges* const> operands,
                   int count, Ranges& to);

}  // namespace aicsim::fuse
