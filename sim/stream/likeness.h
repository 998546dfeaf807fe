// When two commands count as the same one of a loop: they are equal, but for the GM address of a copy.
#pragma once

#include <algorithm>
#include <cstdint>
#include <tuple>

#include "isa/record/command.h"

namespace aicsim::sim {

// Whether a loop may hold it. Not if it may involve other cores.
bool MayRepeat(const isa::Command& command);

// Equal for commands that are alike, within one process.
uint64_t HashOf(const isa::Command& command);

// `Kind` is an alternative of isa::Command.
template <class Kind>
bool AreAlike(const Kind& a, const Kind& b) {
  return a == b;
}

inline bool AreAlike(const isa::Region& a, const isa::Region& b) {
  return a.space == b.space && (a.space == isa::Space::kGm || a.address == b.address) && a.run_bytes == b.run_bytes &&
         a.rank == b.rank && std::equal(a.axes.begin(), a.axes.begin() + a.rank, b.axes.begin());
}

inline bool AreAlike(const isa::Copy& a, const isa::Copy& b) {
  const auto rest = [](const isa::Copy& c) {
    return std::tie(c.site, c.api, c.pipe, c.element_bytes, c.left_pad_bytes, c.right_pad_bytes, c.pad_is_junk, c.nddma,
                    c.atomic, c.bypass_l2, c.receiver, c.is_alongside);
  };
  return rest(a) == rest(b) && AreAlike(a.source, b.source) && AreAlike(a.destination, b.destination);
}

inline bool AreAlike(const isa::VectorFunction& a, const isa::VectorFunction& b) {
  return a.digest == b.digest && a.site == b.site && a.api == b.api && std::ranges::equal(a.side_words, b.side_words);
}

inline bool AreAlike(const isa::TensorOp& a, const isa::TensorOp& b) {
  const auto rest = [](const isa::TensorOp& o) {
    return std::tie(o.site, o.api, o.op, o.scalar_source, o.counted, o.repeats, o.destination, o.lanewise, o.sets_mask,
                    o.expanded, o.pattern[0], o.pattern[1]);
  };
  const auto same_bytes = [](const isa::Region& x, const isa::Region& y) { return AreAlike(x, y); };
  return rest(a) == rest(b) && std::ranges::equal(a.sources, b.sources) &&
         std::ranges::equal(a.reads, b.reads, same_bytes) && std::ranges::equal(a.writes, b.writes, same_bytes) &&
         (a.flow == nullptr || b.flow == nullptr ? a.flow == b.flow : AreAlike(*a.flow, *b.flow));
}

template <class Kind>
bool AreAlike(const Kind& a, const isa::Command& b) {
  const Kind* same_kind = std::get_if<Kind>(&b);
  return same_kind != nullptr && AreAlike(a, *same_kind);
}

inline bool AreAlike(const isa::Command& a, const isa::Command& b) {
  return std::visit([&](const auto& kind) { return AreAlike(kind, b); }, a);
}

}  // namespace aicsim::sim
