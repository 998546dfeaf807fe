#include "isa/core/scalar_runs.h"

#include <algorithm>
#include <span>
#include <utility>

#include "isa/record/command.h"

namespace aicsim::isa {

bool ScalarRuns::Add(const Access& access, uint32_t buffer_end) {
  const std::span runs(runs_, count_);
  Run* const own =
      std::to_address(std::ranges::find_if(runs, [&](const Run& run) { return run.IsFollowedBy(access); }));
  const auto index = static_cast<uint32_t>(own - runs_);
  const auto comes_first = [&](const Run& run) {
    return run.first.writes != access.writes && run.Overlaps(access.address, access.bytes);
  };
  if (index == kRuns || std::ranges::any_of(runs.subspan(index), comes_first)) return false;

  if (index == count_) runs_[count_++].first = access;
  own->end = access.address + access.bytes;
  own->limit = buffer_end;
  for (Run& other : runs) {
    if (&other == own) continue;
    if (other.end >= own->end) own->limit = std::min(own->limit, other.first.address);
    if (other.end <= own->end) other.limit = std::min(other.limit, own->first.address);
  }
  return true;
}

void ScalarRuns::EmitTo(Sink& sink) {
  for (const Run& run : std::span(runs_, std::exchange(count_, 0))) {
    const Access& first = run.first;
    const uint32_t bytes = run.end - first.address;
    sink.Consume(ScalarOp{.site = first.site,
                          .api = first.api,
                          .kind = first.writes ? ScalarOp::Kind::kWrite : ScalarOp::Kind::kRead,
                          .address = first.address,
                          .bytes = bytes,
                          .count = bytes / first.bytes});
  }
}

}  // namespace aicsim::isa
