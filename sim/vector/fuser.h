// Finds the runs of adjacent vector functions that the vendor's compiler fuses, in one core's commands on the 950.
//
// It holds a function back until it sees whether the next one joins it. Barriers on V and scalar work do not end a run;
// any other command does, and so does a call from a line that is in the run already, which is the next trip of a loop.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "isa/record/command.h"
#include "sim/vector/vector_timer.h"

namespace aicsim::sim {

class Fuser {
 public:
  class Sink {
   public:
    virtual ~Sink() = default;
    // A function as the chip runs it. A fused one has the site of its first part.
    virtual void AddFunction(isa::Site site, const char* name, const VectorCost& cost) = 0;
    // A command that Defers took, now in its place.
    virtual void Resume(const isa::Command& command) = 0;
  };

  // The same commands give the same functions after equal states.
  struct State {
    vector::Digest run{};
    std::vector<isa::Site> sites;
    size_t deferred = 0;
    std::optional<isa::Site> last;
    bool operator==(const State&) const = default;
  };

  // Unless it `fuses`, each function goes straight to the sink. `timer` may be null on a chip that has no functions.
  Fuser(VectorTimer* timer, bool fuses, Sink& sink) : timer_(timer), fuses_(fuses), sink_(sink) {}

  // Must see every command first. If it returns false the command is the caller's, who gives a function to Add.
  bool Defers(const isa::Command& command) { return holding() && DefersInRun(command); }
  void Add(const isa::VectorFunction& function);
  void Add(const isa::TensorOp& op);

  // Whether the commands so far bear on the next function.
  bool holding() const { return run_ != nullptr || last_; }
  State state() const;

 private:
  bool DefersInRun(const isa::Command& command);
  void Add(isa::Site site, const char* name, const VectorTimer::Handle& piece);
  void Release();
  void Emit(isa::Site site, const char* name, vector::Piece& piece);

  VectorTimer* const timer_;
  const bool fuses_;
  Sink& sink_;
  VectorTimer::Handle run_;
  const char* name_ = "";
  std::vector<isa::Site> sites_;        // Of the run's parts.
  std::vector<isa::Command> deferred_;  // Since its last part.
  std::optional<isa::Site> last_;  // Of the last function that went to the sink, if only scalar work has followed it.
};

}  // namespace aicsim::sim
