#include "isa/core/scalar_runs.h"

#include <algorithm>
#include <span>
#include <utility>

#include "isa/core/scalar_log.h"

namespace aicsim::isa {

void ScalarRuns::MakeRoom(Sink& sink, bool may_scatter) {
  if (count_ == kRuns) LogRuns();
  if (has_logged_ && log_->is_full()) Emit(sink, may_scatter);
}

bool ScalarRuns::LengthenAmongOthers(Site site, const std::byte* at, uint64_t bytes, bool writes) {
  if (count_ == 0) return has_logged_ && log_->TryToAdd(site, at, bytes, writes);
  const std::byte* const end = at + bytes;
  const auto must_precede = [&](const Run& later) {
    return later.writes != writes && later.begin < end && at < later.end;
  };
  for (Run *run = runs_, *last = runs_ + count_; run != last; ++run) {
    if (run->site != site || run->writes != writes) continue;
    const bool follows = at == run->end;
    // A repeat may pass later runs, since it tells the sanitizer nothing new.
    const bool fits = follows ? end <= run->bound && std::none_of(run + 1, last, must_precede)
                              : end == run->end && at >= run->begin && run->repeats < kRepeats;
    if (!fits) continue;
    run->end = end;
    run->accesses += AccessesIn(bytes);
    run->repeats += !follows;
    return true;
  }
  return false;
}

void ScalarRuns::Begin(const Access& access, const Place& place) {
  constexpr ptrdiff_t kGmRunBytes = 16384;  // Longer runs would keep the memory system waiting to hear of them.
  if (has_logged_ && log_->is_scattering()) return log_->Add(access, place, AccessesIn(access.bytes));
  const std::byte* const end = access.at + access.bytes;
  const std::byte* const bound = place.in_gm ? access.at + std::min(place.high - access.at, kGmRunBytes) : place.high;
  for (Run& earlier : std::span(runs_, count_)) {
    if (earlier.writes != access.writes && std::max(end, bound) > earlier.end)
      earlier.clear_until = std::min(earlier.clear_until, access.at);
  }
  runs_[count_++] = {access.site, access.at, end, bound, bound, access.writes, AccessesIn(access.bytes), 0, place};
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

void ScalarRuns::EmitTo(Sink& sink, bool may_scatter) {
  references_made_ = 0;
  Emit(sink, may_scatter);
}

void ScalarRuns::LogRuns() {
  has_logged_ = true;
  for (const Run& run : std::span(runs_, std::exchange(count_, 0))) log_->Add(run.whole(), run.place, run.accesses);
}

void ScalarRuns::Emit(Sink& sink, bool may_scatter) {
  if (has_logged_) {
    LogRuns();
    has_logged_ = false;
    return log_->EmitTo(sink, may_scatter);
  }
  for (const Run& run : std::span(runs_, std::exchange(count_, 0))) {
    ScalarOp op = Describe(run.whole(), run.place);
    op.count = run.accesses;
    sink.Consume(op);
  }
}

}  // namespace aicsim::isa
