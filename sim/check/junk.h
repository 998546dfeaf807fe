// uninit-read: follows the bytes of UB that nothing has written, and whatever is computed from them, and reports them
// where they escape: into GM, or into a scalar.
#pragma once

#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "sim/check/footprint.h"
#include "sim/check/reporter.h"

namespace aicsim::sim::check {

class Junk {
 public:
  Junk(const Buffers& buffers, const Reporter& report) : buffers_(buffers), report_(report) { Reset(); }

  // All of UB is junk again.
  void Reset();

  void Follow(const isa::Copy& copy, std::span<const Access> accesses);
  void Follow(const isa::TensorOp& op, std::span<const Access> accesses);
  void Follow(const isa::VectorFunction& function, const Footprint& footprint);
  void Follow(const isa::ScalarOp& op);
  void Spoil(const Access& access);
  // Looks for what the scalar unit has stored through raw pointers.
  void ScalarHandsOver();

  uint64_t changes() const { return changes_; }

 private:
  // An index of `origins_`: the call that first used junk, or that wrote junk as padding.
  using Origin = uint32_t;
  static constexpr Origin kNeverWritten = 0;

  struct Run {
    Span bytes;
    Origin origin = kNeverWritten;
    bool operator==(const Run&) const = default;
  };
  using Runs = std::vector<Run>;  // Unless it says otherwise, by address and apart.

  std::span<const Run> Within(Span bytes) const;
  std::optional<Run> FirstIn(const Shape& shape) const;
  // Which of `elements` results are junk, if they are made from equal shares of `read` in order. With `only_whole`, a
  // result is junk only if all its share is.
  Runs JunkResults(const isa::Region& read, const Access& reader, int64_t elements, bool only_whole = false);
  // Appends where those results lie in `written`.
  static void Place(const Runs& results, const isa::Region& written, int64_t element_bytes, Runs& junk);
  static Runs Selected(const Runs& results, const isa::TensorOp& select, size_t source);
  // Bytes `written` become clean but for `junk`, which need not be sorted.
  void Write(const Shape& written, Runs junk = {});

  Origin OriginOf(const Run& run, const Access& reader);
  Origin Intern(isa::Site site, const auto& describe);
  void AdoptRawStores(Span bytes, std::span<const Access> done = {});
  void Escape(const Access& read, std::string_view how);
  void FollowLanes(const isa::VectorFunction& function);
  bool Touches(std::span<const Access> accesses) const;
  template <class Step>
  void UnlessIdle(std::span<const Access> accesses, uint64_t salt, Step step);

  const Buffers& buffers_;
  const Reporter& report_;
  Runs runs_;  // The last goes on far past UB.
  std::vector<isa::Fault::Note> origins_{1};
  uint64_t changes_ = 0;               // Counts changes to `runs_`, and reports.
  std::unordered_set<uint64_t> idle_;  // Hashes of steps that have changed nothing since `idle_since_`.
  uint64_t idle_since_ = 0;
  int hand_overs_ = 0;
  std::vector<Span> spans_;  // Scratch space.
  Runs merged_;
};

}  // namespace aicsim::sim::check
