// The runs of scalar accesses that have ended since a core's last other command. A few are emitted one by one. Many
// come from a loop that follows no pattern, such as a gather, and are emitted as one ScalarScatter.
#pragma once

#include <vector>

#include "isa/core/scalar_runs.h"
#include "isa/record/command.h"

namespace aicsim::isa {

class ScalarLog {
 public:
  // `access` is the whole run.
  void Add(const ScalarRuns::Access& access, const ScalarRuns::Place& place, uint32_t count);
  // Takes an access with no run, if it is scattering and the same line has been to that buffer or allocation.
  bool TryToAdd(Site site, const std::byte* at, uint64_t bytes, bool writes);

  bool is_scattering() const { return part_count_ > kFewParts; }
  // It still has room for one ScalarRuns.
  bool is_full() const { return part_count_ >= kMaxParts || groups_.size() >= kMaxGroups; }
  // Without `may_scatter`, always one by one.
  void EmitTo(Sink& sink, bool may_scatter);
  void Clear();

 private:
  static constexpr size_t kFewParts = 64;
  static constexpr size_t kMaxParts = 8192;
  static constexpr size_t kMaxGroups = 32;

  struct Group {
    bool Holds(Site line, const std::byte* at, uint64_t bytes, bool writes) const {
      return op.site == line && (op.kind == ScalarOp::Kind::kWrite) == writes && at >= low && at + bytes <= high;
    }

    ScalarOp op;  // Its address is that of `low`.
    const std::byte* low;
    const std::byte* high;
  };

  void AddPart(const Group& group, const std::byte* at, uint64_t bytes, uint32_t count);

  std::vector<Group> groups_;
  std::vector<ScalarScatter::Part> parts_;  // It only grows.
  size_t part_count_ = 0;
  std::vector<ScalarOp> spans_;  // Scratch space.
};

}  // namespace aicsim::isa
