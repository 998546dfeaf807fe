#include "isa/core/scalar_runs.h"

#include <algorithm>
#include <span>
#include <utility>

#include "isa/record/command.h"

namespace aicsim::isa {

void ScalarRuns::MakeRoom(Sink& sink) {
  if (count_ == kRuns) EmitRuns(sink);
}

void ScalarRuns::Begin(const Access& access, const Place& place) {
  runs_[count_++] = {access.site, access.at, access.at + access.bytes, access.writes, AccessesIn(access.bytes),
                     0,           place};
}

ScalarOp ScalarRuns::Describe(const Access& access, const Place& place) {
  return {.site = access.site,
          .api = place.api,
          .kind = access.writes ? ScalarOp::Kind::kWrite : ScalarOp::Kind::kRead,
          .space = place.in_gm ? Space::kGm : Space::kUb,
          .address = place.address,
          .bytes = static_cast<uint32_t>(access.bytes),
          .count = AccessesIn(access.bytes),
          .raw = place.raw};
}

bool ScalarRuns::IsReference(const void* element) const {
  return std::ranges::count(std::span(references_, std::min(references_made_, kRuns)), element) != 0;
}

void ScalarRuns::EmitTo(Sink& sink) {
  references_made_ = 0;
  EmitRuns(sink);
}

void ScalarRuns::EmitRuns(Sink& sink) {
  for (const Run& run : std::span(runs_, std::exchange(count_, 0))) {
    ScalarOp op = Describe({run.site, run.begin, static_cast<uint64_t>(run.end - run.begin), run.writes}, run.place);
    op.count = run.accesses;
    sink.Consume(op);
  }
}

}  // namespace aicsim::isa
