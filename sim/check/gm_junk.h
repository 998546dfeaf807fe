// The bytes of GM that hold junk: nothing has written them, or a kernel has stored junk there. They outlast a launch.
//
// Cores only read the shared record while they run. Each keeps its own stores aside until no core is running, so no
// finding depends on the host's threads. A core that may rely on another's store has waited for longer than that.
// Scattered stores are too many to keep aside, and their core runs alone.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "sim/check/junk_map.h"

namespace aicsim::sim::check {

// The first bit from `from` on that has this value, or `end`.
int64_t NextBit(const std::vector<uint64_t>& bits, int64_t from, int64_t end, bool value);

class GmJunk {
 public:
  void Mark(Span bytes, bool junk);
  // Mark for many short writes.
  void Clean(std::span<const Span> writes);
  // False only if none of the bytes is junk.
  bool MayHold(Span bytes) const { return !pages_.empty() && FirstPage(bytes) != pages_.end(); }
  // In order. Runs that adjoin are not always joined.
  void ForEachRun(Span window, const std::function<void(Span)>& visit) const;

 private:
  static constexpr int64_t kPageBytes = 64 << 10;

  // Junk that is one run needs no bits, which is how fresh memory starts and how it is usually filled.
  struct Page {
    Span run;                    // From the start of the page. With bits, it only bounds them.
    std::vector<uint64_t> bits;  // One for each byte.
    int64_t bit_count = 0;

    // Whether any junk is left.
    bool Mark(Span bytes, bool junk);
    void SetBits(Span bytes, bool junk);
  };
  using Pages = std::map<int64_t, Page>;  // By address.

  Pages::const_iterator FirstPage(Span bytes) const;

  Pages pages_;
};

// GM as one core sees it.
class GmView {
 public:
  struct Store {
    Shape bytes;
    bool junk;

    bool Absorb(const Store& other) { return junk == other.junk && bytes.Absorb(other.bytes); }
  };

  explicit GmView(GmJunk& shared) : shared_(shared) {}

  void Write(const Shape& bytes, bool junk);
  // No other core may be running, unless there are no such writes.
  void WriteScattered(std::span<const Span> writes);
  bool MayHold(Span bytes) const { return has_stored_junk_ || shared_.MayHold(bytes); }
  // The junk among these bytes, or null if there is none. Valid until the next call.
  const JunkMap* Read(const Shape& bytes) { return MayHold(bytes.hull()) ? ReadSlowly(bytes) : nullptr; }
  // Moves its stores to the end of `stores`.
  void Publish(std::vector<Store>& stores);
  // Takes the stores out of the list.
  static void Apply(std::vector<Store>& stores, GmJunk& junk);

 private:
  const JunkMap* ReadSlowly(const Shape& bytes);

  GmJunk& shared_;
  std::vector<Store> stores_;  // In order.
  bool has_stored_junk_ = false;
  JunkMap found_;
};

}  // namespace aicsim::sim::check
