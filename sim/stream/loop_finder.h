// Finds the loops in one core's commands, and passes their trips on in bulk.
//
// It keeps a copy of what has come since some command. When that command comes again, the copy is taken to be a trip,
// and commands are only counted for as long as they match it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <memory>
#include <vector>

#include "sim/stream/observer.h"

namespace aicsim::sim {

class LoopFinder {
 public:
  // Starts on another core's commands. Unless `enabled`, each is passed on as it comes.
  void Reset(Observer& next, bool enabled);

  // Takes the command if it is the next of the loop. `Kind` is an alternative of isa::Command.
  template <class Kind>
  [[gnu::always_inline]] bool Continues(const Kind& command) {
    if (expected_ == nullptr) return false;
    const Kind* kept = std::get_if<Kind>(expected_);
    if (kept == nullptr || !Matches(command, *kept)) return false;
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
  static constexpr size_t kFirstPatience = 64;

  template <class Kind>
  static bool Matches(const Kind& command, const Kind& kept) {
    return command == kept;
  }
  bool Matches(const isa::Copy& copy, const isa::Copy& kept);
  static bool Matches(const isa::VectorFunction& function, const isa::VectorFunction& kept);
  static bool Matches(const isa::TensorOp& op, const isa::TensorOp& kept);

  bool MayRepeat(const isa::Command& command);
  bool Keep(const isa::Command& command);
  template <class T>
  bool Own(std::span<const T>& items);
  bool OwnRecords(isa::VectorFunction& function);
  void Forget();

  Observer* next_ = nullptr;
  std::vector<isa::Command> commands_;
  std::vector<int64_t> gm_strides_;
  std::unique_ptr<std::byte[]> arena_;  // What `commands_` point to.
  size_t arena_used_ = 0;
  // And their records, by digest. These outlast a loop, since the next core is likely to run the same.
  std::map<std::array<uint64_t, 2>, std::vector<isa::Instr>> functions_;
  size_t records_ = 0;

  const isa::Command* expected_ = nullptr;
  int64_t trip_ = 1;    // That `expected_` is in. The copy is of trip 0.
  int64_t passed_ = 1;  // Trips that `next_` has had.

  size_t patience_ = kFirstPatience;  // How many commands it keeps before it gives up on the first.
  int failures_ = 0;
  int64_t rest_ = 0;  // Commands to pass before it looks again.
};

}  // namespace aicsim::sim
