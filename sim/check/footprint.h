// What one vector function does to UB, and its races with itself. A regular kernel runs the same few functions over
// and over, so each is analysed once and remembered by its digest.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "isa/record/fault.h"
#include "sim/check/access.h"
#include "sim/check/lane_flow.h"

namespace aicsim::sim::check {

// Of a load or a store.
Access AccessOf(const isa::Instr& instr, Span bytes);

struct Footprint {
  // Accesses of one line that follow on from each other, and so belong to one buffer: the one that holds `base`.
  struct Stream {
    int64_t base;
    Span bytes;
    const char* api;
    isa::Site site;
    Mode mode;
  };
  // Two accesses that may pass each other.
  struct Race {
    Access earlier;
    Access later;
    Span bytes;
    bool same_register;  // The vendor's pages disagree on whether that orders them.
  };
  struct Division {
    isa::Site site;
    uint32_t side_offset;  // Of the lanes whose divisor is zero.
    Lanes demanded;
  };

  // The accesses of one line to one table, at addresses that come from data.
  struct Indexed {
    Span SpanIn(const isa::VectorFunction& function) const;  // Of gathers or scatters.

    isa::Instr first;
    std::vector<uint32_t> side_offsets;
  };

  explicit Footprint(LaneFlow& flow);

  std::vector<Access> accesses;
  std::vector<Access> empty_stores;  // What they would write if their masks enabled anything.
  std::vector<Stream> streams;
  std::vector<Race> races;
  std::vector<Division> divisions;  // Of integers.
  std::vector<Indexed> gathers;     // Which `accesses` and `streams` lack,
  std::vector<Indexed> scatters;    // as they do these, and squeezed stores.
  bool approximate;                 // It may hold accesses that a given run does not make.
  bool masks_stores;                // Data decides which of its writes are made.
  bool uses_unwritten_register;
  // A layout of buffers that holds every stream.
  mutable std::optional<uint64_t> fits_layout;
};

// Belongs to one thread.
class FootprintMemo {
 public:
  // Valid until the next call.
  const Footprint& Of(const isa::VectorFunction& function, bool exact);

 private:
  using Key = std::array<uint64_t, 2>;

  const Footprint& Find(const Key& key, const isa::VectorFunction& function, bool exact);

  // With each line's gathers as the span of this run's addresses. Null if a store of the function meets one.
  Footprint* WithGathers(const Footprint& general, const isa::VectorFunction& function);

  std::map<Key, Footprint> footprints_;
  std::optional<Footprint> with_gathers_;
  std::vector<uint32_t> owners_;
  size_t size_ = 0;
};

}  // namespace aicsim::sim::check
