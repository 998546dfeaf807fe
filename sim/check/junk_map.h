// Which bytes of a memory hold junk, as runs, and where the junk of each came from.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/check/shape.h"

namespace aicsim::sim::check {

struct JunkRun {
  Span bytes;
  uint64_t origin = 0;  // What it means is up to the map's owner.
  bool operator==(const JunkRun&) const = default;
};
using JunkRuns = std::vector<JunkRun>;

// Those of `runs`, which are by address and apart, that overlap `bytes`.
inline std::span<const JunkRun> RunsWithin(const JunkRuns& runs, Span bytes) {
  const auto first =
      std::ranges::partition_point(runs, [&](const JunkRun& run) { return run.bytes.end <= bytes.begin; });
  return {first,
          std::partition_point(first, runs.end(), [&](const JunkRun& run) { return run.bytes.begin < bytes.end; })};
}

class JunkMap {
 public:
  const JunkRuns& runs() const { return runs_; }
  std::span<const JunkRun> Within(Span bytes) const { return RunsWithin(runs_, bytes); }
  // Once every buffer has been written, the first junk lies past them all.
  bool Touches(Span bytes) const {
    if (runs_.empty() || bytes.end <= runs_.front().bytes.begin) return false;
    const auto first =
        std::ranges::partition_point(runs_, [&](const JunkRun& run) { return run.bytes.end <= bytes.begin; });
    return first != runs_.end() && first->bytes.begin < bytes.end;
  }
  std::optional<JunkRun> FirstIn(const Shape& shape) const;
  // The junk among these bytes alone, and its hash.
  JunkRuns Clipped(Span bytes) const;
  uint64_t Hash(Span bytes, uint64_t seed) const;

  // Bytes `written` become clean, and then `junk`, which need not be sorted, is laid down.
  void Write(const Shape& written, JunkRuns junk = {});
  // The same for runs in any order, which it sorts.
  void Write(std::span<Span> written, JunkRuns junk);
  void Reset(JunkRuns junk) {
    runs_.clear();
    Write(Shape(), std::move(junk));
  }

 private:
  void Replace(std::span<const JunkRun> old, std::span<Span> written, JunkRuns junk);

  JunkRuns runs_;            // By address, and apart.
  std::vector<Span> spans_;  // Scratch space.
  JunkRuns merged_;
};

}  // namespace aicsim::sim::check
