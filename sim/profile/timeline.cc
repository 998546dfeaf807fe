#include "sim/profile/timeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "isa/error.h"
#include "sim/io/spelling.h"

namespace aicsim::sim {
namespace {

constexpr size_t kMaxKeptSpans = 20'000;

std::bitset<Chip::kMaxCores> ParseCores(const std::string& text, int count) {
  std::bitset<Chip::kMaxCores> cores;
  if (text.empty()) return 0b1111;
  if (Lowercase(text) == "all") return cores.set();
  for (const std::string& part : Split(text, ',')) {
    const std::vector<std::string> ends = Split(part, '-');
    const int first = ParseNumber<int>(Trimmed(ends.front())).value_or(count);
    const int last = ParseNumber<int>(Trimmed(ends.back())).value_or(count);
    if (ends.size() > 2 || first > last || last >= count) {
      throw InputError(
          fmt::format("--trace-cores cannot be '{}': write all, or cores below {} as in 0,4-7", text, count));
    }
    for (int core = first; core <= last; ++core) cores.set(core);
  }
  return cores;
}

std::pair<double, double> ParseWindowNs(const std::string& text) {
  const std::vector<std::string> ends = Split(text.empty() ? ":" : text, ':');
  const double from = ends.front().empty() ? 0 : ParseNumber<double>(ends.front()).value_or(NAN);
  const double to = ends.back().empty() ? INFINITY : ParseNumber<double>(ends.back()).value_or(NAN);
  if (ends.size() != 2 || !(from < to)) {
    throw InputError(fmt::format("--trace-window cannot be '{}': write FROM:TO in microseconds, as in 10:12.5", text));
  }
  return {from * 1000, to * 1000};
}

}  // namespace

TimelineRecorder::TimelineRecorder(const Settings& settings, const Chip& chip)
    : keep_(settings.timeline),
      max_events_(settings.trace_events),
      ns_per_cycle_(1000 / chip.clock_mhz()),
      cores_(ParseCores(settings.trace_cores, chip.cores())) {
  std::tie(from_ns_, to_ns_) = ParseWindowNs(settings.trace_window);
  if (settings.trace.empty()) return;
  if (!settings.options.timing) throw InputError("--trace needs timing: leave out --no-timing");
  trace_.emplace(settings.trace);
}

int64_t TimelineRecorder::Nanoseconds(Cycles cycles) const {
  return launch_start_ns_ + std::llround(static_cast<double>(cycles) * ns_per_cycle_);
}

int TimelineRecorder::FreeLane(int core, int track, int64_t start_ns, int64_t end_ns) {
  std::vector<int64_t>& ends = lane_ends_[{core, track}];
  const auto lane = std::ranges::find_if(ends, [&](int64_t end) { return end <= start_ns; }) - ends.begin();
  (lane == std::ssize(ends) ? ends.emplace_back() : ends[lane]) = end_ns;
  return static_cast<int>(lane);
}

void TimelineRecorder::Consume(const Slice& slice) {
  if (!cores_[slice.core]) return;
  const int64_t start_ns = Nanoseconds(slice.start);
  const int64_t end_ns = Nanoseconds(slice.end);
  if (static_cast<double>(end_ns) < from_ns_ || static_cast<double>(start_ns) > to_ns_) return;
  const bool is_signal = slice.kind == Slice::Kind::kSignal;
  const bool traced = trace_ && ++events_ <= max_events_ && !write_error_;
  const bool kept = keep_ && !is_signal && !(kept_.timeline_cut = kept_.timeline.size() == kMaxKeptSpans);
  if (!traced && !kept) return;

  Span span{.core = slice.core,
            .pipe = slice.pipe,
            .lane = is_signal ? 0 : FreeLane(slice.core, static_cast<int>(slice.pipe), start_ns, end_ns),
            .waiting = slice.kind == Slice::Kind::kWait,
            .name = slice.name,
            .file = slice.site.file(),
            .line = slice.site.line(),
            .start_ns = start_ns,
            .end_ns = end_ns,
            .bytes = slice.bytes,
            .from = slice.from,
            .signalled_ns = Nanoseconds(slice.signalled)};
  try {
    if (traced) trace_->Add(span);
  } catch (const InputError&) {
    write_error_ = std::current_exception();
  }
  if (kept) kept_.timeline.push_back(std::move(span));
}

void TimelineRecorder::EndLaunch(const LaunchProfile& launch) {
  const int64_t end_ns = launch_start_ns_ + std::llround(launch.task_us * 1000);
  if (trace_ && events_ <= max_events_) trace_->AddLaunch(launch.kernel, launch_start_ns_, end_ns);
  launch_start_ns_ = end_ns;
}

void TimelineRecorder::Finish(Detail& detail) {
  detail.timeline = std::move(kept_.timeline);
  detail.timeline_cut = kept_.timeline_cut;
  if (write_error_) std::rethrow_exception(write_error_);
  if (!trace_) return;
  trace_->Finish(events_ > max_events_);
  if (events_ > max_events_) {
    fmt::print(stderr, "aicsim: the trace holds the first {} of {} events; see --trace-events and --trace-window\n",
               Grouped(static_cast<int64_t>(max_events_)), Grouped(static_cast<int64_t>(events_)));
  }
}

}  // namespace aicsim::sim
