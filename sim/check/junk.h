// uninit-read: follows the bytes of UB and GM that nothing has written, and whatever is computed from them, and reports
// them where they escape: into a store to GM, an atomic, or a scalar.
#pragma once

#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "sim/check/footprint.h"
#include "sim/check/gm_junk.h"
#include "sim/check/reporter.h"
#include "sim/check/routes.h"
#include "sim/check/sweep.h"

namespace aicsim::sim::check {

class Junk {
 public:
  Junk(const GmJunk& gm, const Reporter& report) : gm_(gm), report_(report) { Reset(); }

  // All of UB is junk again.
  void Reset();

  void Follow(const isa::Copy& copy, std::span<const Access> accesses);
  // `choices` is what ChoicesOf(op) held when the call was made.
  void Follow(const isa::TensorOp& op, std::span<const Access> accesses, std::span<const std::byte> choices);
  void Follow(const isa::VectorFunction& function, const Footprint& footprint);
  void Follow(const isa::ScalarOp& op);
  void Spoil(const Access& access);
  // The scalar unit reads what the last reduction left in the vector unit's accumulator.
  void ReadAccumulator(isa::Site site);

  // Trips that have changed nothing so far may be left out if this holds, and their stores are then given to Skip.
  bool MaySkip(std::span<const Sweep> sweeps, Span trips);
  void Skip(std::span<const Sweep> sweeps, Span trips);

  // Counts the steps that may make a later one turn out otherwise.
  uint64_t changes() const { return changes_; }
  GmView& gm() { return gm_; }

 private:
  // An index of `sources_`, shifted left, and a bit that is set once the junk has been computed on.
  using Origin = uint32_t;
  static constexpr Origin kNeverWritten = 0;
  static constexpr Origin kComputed = 1;

  // The call that first used junk, or that made it.
  struct Source {
    isa::Fault::Note note;
    bool is_gm = false;
  };

  // Which of `elements` results are junk, if they are made from equal shares of `read` in order. With `only_whole`, a
  // result is junk only if all its share is.
  JunkRuns Results(const JunkMap& map, const isa::Region& read, const Access& reader, int64_t elements,
                   bool only_whole = false);
  void Write(const Shape& written, JunkRuns junk = {}) { changes_ += ub_.Write(written, std::move(junk)) ? 1 : 0; }

  Origin OriginOf(const JunkRun& run, const Access& reader);
  Origin Intern(isa::Site site, bool is_gm, const auto& describe);
  isa::Fault Escape(const JunkRun& run, const Access& read, std::string_view how);
  void RequireWritten(const Access& access, std::string_view how);
  bool IsPadding(const JunkRun& run, Span stored) const;

  void Load(const isa::Copy& copy, std::span<const Access> accesses);
  void Store(const isa::Copy& copy, std::span<const Access> accesses);
  JunkRuns ResultsOf(const isa::TensorOp& op, size_t read, const Access& reader, std::span<const std::byte> choices);
  void FollowRoutes(std::span<const Access> accesses);
  void FollowLanes(const isa::VectorFunction& function);

  bool Touches(std::span<const Access> accesses) const;
  template <class Step>
  void UnlessIdle(std::span<const Access> accesses, uint64_t salt, Step step);

  JunkMap ub_;
  GmView gm_;
  std::optional<JunkRun> accumulator_;
  const Reporter& report_;
  std::vector<Source> sources_{1};
  uint64_t changes_ = 0;
  uint64_t choices_met_ = 0;           // The part of `changes_` that changed nothing: data has routed junk.
  std::unordered_set<uint64_t> idle_;  // Hashes of steps that have changed nothing since `idle_since_`.
  uint64_t idle_since_ = 0;
  Routes routes_;  // Scratch space.
};

}  // namespace aicsim::sim::check
