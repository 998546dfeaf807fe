// Finds the loops in one core's commands, and passes their trips on in bulk.
//
// It logs a hash of each command. When one comes again, what has come since is taken to be trip 0 of a loop. Trip 1 is
// compared with that and kept, and from then on commands are only counted for as long as they match it. A wrong guess
// costs little, and the guess at a command that comes once a trip is right. What it finds depends on no other core.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "sim/stream/likeness.h"
#include "sim/stream/observer.h"

namespace aicsim::sim {

class LoopFinder {
 public:
  // Starts on another core's commands. Unless `enabled`, each is passed on as it comes.
  void Reset(Observer& next, bool enabled);

  // Takes the command if it is the next of the loop. `Kind` is an alternative of isa::Command.
  template <class Kind>
  [[gnu::always_inline]] bool Continues(const Kind& command) {
    if (expected_ == nullptr || !AreAlike(command, **expected_)) return false;
    if constexpr (std::is_same_v<Kind, isa::Copy>) {
      const size_t index = expected_ - commands_.data();
      if (GmSide(command).address != gm_addresses_[index] + trip_ * gm_strides_[index]) return false;
    }
    if (++expected_ == std::to_address(commands_.end())) {
      expected_ = commands_.data();
      ++trip_;
    }
    return true;
  }
  // Takes any other command.
  void Pass(const isa::Command& command);

  void PassWholeTrips();
  // Passes on all that it has held back, and leaves the loop.
  void Flush();

 private:
  // The latest commands that may be part of a loop.
  class Log {
   public:
    struct Entry {
      uint64_t hash;
      uint64_t gm_address;  // Of a copy.
    };

    size_t size() const { return entries_.size(); }
    const Entry& Ago(size_t commands) const { return entries_[entries_.size() - commands]; }
    // Gives how many commands ago the same one came, or 0 if it has not.
    size_t Append(Entry entry);
    void Clear();

   private:
    uint64_t& PlaceOf(uint64_t hash);

    std::vector<Entry> entries_;
    uint64_t first_ = 1;            // Entries are numbered, and the numbers of those that have gone are below this.
    std::vector<uint64_t> places_;  // The number of each hash's last entry, in open addressing.
  };
  class Catalogue;

  bool Keep(const isa::Command& command, Log::Entry entry);
  void LogLaterTrips(size_t part);
  void Forget();
  Trips TripsFrom(int64_t begin, int64_t end) const { return {commands_, gm_addresses_, gm_strides_, begin, end}; }

  // Set from trip 2 on.
  const isa::Command* const* expected_ = nullptr;
  int64_t trip_ = 1;  // That is under way.
  std::vector<const isa::Command*> commands_;
  std::vector<uint64_t> gm_addresses_;
  std::vector<int64_t> gm_strides_;

  Observer* next_ = nullptr;
  bool enabled_ = false;
  size_t period_ = 0;   // The commands of a trip, or 0 outside a loop.
  int64_t passed_ = 1;  // Trips that `next_` has had.
  size_t kept_bytes_ = 0;
  std::shared_ptr<Catalogue> catalogue_;  // What `commands_` point to.
  Log log_;
};

}  // namespace aicsim::sim
