// uninit-read: follows the bytes of UB and GM that nothing has written, and whatever is computed from them, and reports
// them where they escape: into a store to GM, an atomic, or a scalar.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "sim/check/footprint.h"
#include "sim/check/gm_junk.h"
#include "sim/check/reporter.h"
#include "sim/check/routes.h"
#include "sim/check/sweep.h"

namespace aicsim::sim::check {

class Junk {
 public:
  // A regular kernel takes the same few steps on the same junk over and over, on every core. So each step is worked out
  // once for a thread, and remembered by a hash of all that it depends on.
  struct Memo {
    struct Step {
      std::vector<std::pair<Span, JunkRuns>> results;  // What it leaves in the spans that it changes.
      std::unordered_map<uint64_t, isa::Fault::Note> notes;
      std::optional<JunkRun> first_read;
      bool needs_data = false;  // It is left for a step that knows this run's masks and indices.
    };
    std::unordered_map<uint64_t, Step> steps;
    size_t size = 0;
  };

  Junk(GmJunk& gm, Memo& memo, const Buffers& buffers, const Reporter& report)
      : gm_(gm), memo_(memo), buffers_(buffers), report_(report) {
    Reset();
  }

  // All of UB is junk again.
  void Reset();

  void Follow(const isa::Copy& copy, std::span<const Access> accesses);
  // `choices` is what ChoicesOf(op) held when the call was made.
  void Follow(const isa::TensorOp& op, std::span<const Access> accesses, std::span<const std::byte> choices);
  void Follow(const isa::VectorFunction& function, const Footprint& footprint);
  void Follow(const isa::ScalarOp& op);
  void Follow(const isa::ScalarScatter& scatter);
  void Follow(const isa::Mmad& mmad);
  // Another core has written these bytes.
  void Receive(const Shape& bytes) { ub_.Write(bytes); }
  // Junk cannot be followed through a thread's plain C++, so to read it is the fault.
  void FollowThreads(std::span<const Access> relied_on, std::span<const Access> accesses);
  void Spoil(const Access& access);
  // The scalar unit reads what the last reduction left in the vector unit's accumulator.
  void ReadAccumulator(isa::Site site);

  // Trips that have changed nothing so far may be left out if this holds, and their stores are then given to Skip.
  bool MaySkip(std::span<const Sweep> sweeps, Span trips);
  void Skip(std::span<const Sweep> sweeps, Span trips);

  // If it is the same after a trip of a loop as before, the next trip will change nothing either.
  struct State {
    JunkRuns ub;
    uint64_t surprises;
    bool operator==(const State&) const = default;
  };
  State state() const { return {ub_.runs(), surprises_}; }
  GmView& gm() { return gm_; }

 private:
  // Stands for the line that first used the junk or that made it, with these two bits.
  using Origin = uint64_t;
  static constexpr Origin kNeverWritten = 0;
  static constexpr Origin kComputed = 1;
  static constexpr Origin kFromGm = 2;

  // Which of `elements` results are junk, if they are made from equal shares of `read` in order. With `only_whole`, a
  // result is junk only if all its share is.
  JunkRuns Results(const JunkMap& map, const isa::Region& read, const Access& reader, int64_t elements,
                   bool only_whole = false);

  Origin OriginOf(const JunkRun& run, const Access& reader);
  Origin Intern(isa::Site site, bool is_gm, const auto& describe);
  isa::Fault Escape(const JunkRun& run, const Access& read, std::string_view how);
  void RequireWritten(const Access& access, std::string_view how);
  bool IsPadding(const JunkRun& run, Span stored) const;

  void Load(const isa::Copy& copy, std::span<const Access> accesses);
  void LoadWhole(std::span<const Access> accesses);
  void Store(const isa::Copy& copy, std::span<const Access> accesses);
  JunkRuns ResultsOf(const isa::TensorOp& op, size_t read, const Access& reader, std::span<const std::byte> choices);
  void Move(const isa::TensorOp& op, std::span<const Access> accesses, std::span<const std::byte> choices);
  void FollowRoutes(std::span<const Access> accesses);
  void NoteIfEmpty(const Access& store);
  bool FollowEveryRun(const isa::VectorFunction& function);
  void FollowLanes(LaneFlow flow, JunkMap& ub);

  bool Touches(std::span<const Access> accesses) const;
  // Says whether the step needs data.
  bool Memoise(std::span<const Access> accesses, uint64_t salt, const auto& step);
  Memo::Step Record(std::span<const Access> accesses, const std::function<void()>& step);

  JunkMap ub_;
  GmView gm_;
  std::optional<JunkRun> first_read_;  // The first junk that the last memory-based call read.
  std::optional<JunkRun> accumulator_;
  std::vector<Access> empty_stores_;  // The latest whose masks enabled nothing, over bytes that were never written.
  Memo& memo_;
  const Buffers& buffers_;
  const Reporter& report_;
  std::unordered_map<Origin, isa::Fault::Note> notes_;
  Memo::Step* recording_ = nullptr;
  uint64_t surprises_ = 0;  // Steps that report, or whose outcome depends on data or on GM.
  Routes routes_;           // Scratch space.
};

}  // namespace aicsim::sim::check
