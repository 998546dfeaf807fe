#include "sim/timeline/timeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "isa/record/error.h"
#include "sim/io/spelling.h"

namespace aicsim::sim {
namespace {

int CoresOfBothKinds(const Chip& chip) { return std::min(chip.cores() + chip.cores() / 2, Chip::kMaxCores); }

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
      cores_(ParseCores(settings.trace_cores, CoresOfBothKinds(chip))) {
  std::tie(from_ns_, to_ns_) = ParseWindowNs(settings.trace_window);
  if (keep_) kept_.ub_bytes = chip.ub_bytes();
  for (int core = 0; core < CoresOfBothKinds(chip); ++core) {
    const bool instructions = settings.trace_instructions && !settings.trace.empty() && cores_[core];
    if ((keep_ && core < 2) || instructions) watchers_[core] = std::make_unique<CoreDetail>(chip, instructions);
  }
  if (settings.trace.empty()) return;
  if (!settings.options.timing) throw InputError("--trace needs timing: leave out --no-timing");
  trace_.emplace(settings.trace);
}

int64_t TimelineRecorder::Nanoseconds(Cycles cycles) const {
  return launch_start_ns_ + std::llround(static_cast<double>(cycles) * ns_per_cycle_);
}

int TimelineRecorder::FreeLane(int core, const std::string& track, int64_t start_ns, int64_t end_ns) {
  std::vector<int64_t>& ends = lane_ends_[{core, track}];
  const auto lane = std::ranges::find_if(ends, [&](int64_t end) { return end <= start_ns; }) - ends.begin();
  (lane == std::ssize(ends) ? ends.emplace_back() : ends[lane]) = end_ns;
  return static_cast<int>(lane);
}

bool TimelineRecorder::InWindow(Cycles start, Cycles end) const {
  return static_cast<double>(Nanoseconds(end)) >= from_ns_ && static_cast<double>(Nanoseconds(start)) <= to_ns_;
}

void TimelineRecorder::BeginLaunch(const LaunchProfile& launch) {
  group_ = launch.group;
  for (int core = 0; core < std::ssize(watchers_); ++core) {
    const bool is_first_vector_core = core == group_.cubes;
    if (watchers_[core])
      watchers_[core]->BeginLaunch(launch.kernel, launch.vf_fusion, keep_ && is_first_vector_core ? &kept_ : nullptr);
  }
}

void TimelineRecorder::Consume(const Slice& slice) {
  if (!cores_[slice.core] || write_error_) return;
  std::optional<VectorCost> function;
  if (watchers_[slice.core] && slice.pipe == isa::Pipe::kVector && slice.kind == Slice::Kind::kBusy) {
    function = watchers_[slice.core]->TakeFunction(slice.site);
  }
  if (!InWindow(slice.start, slice.end)) return;
  try {
    AddSlice(slice);
    if (function && function->function != nullptr && events_ <= max_events_) AddInstructions(slice, *function);
  } catch (const InputError&) {
    write_error_ = std::current_exception();
  }
}

void TimelineRecorder::AddInstructions(const Slice& slice, const VectorCost& function) {
  const Cycles origin = slice.end - function.cycles;  // Its start may overlap the function before it.
  for (const VectorEvent& event : function.Events(function.instructions)) {
    if (!InWindow(origin + event.start, origin + event.done) || ++events_ > max_events_) continue;
    Span span{.core = slice.core,
              .name = event.text,
              .file = event.site.file(),
              .line = event.site.line(),
              .start_ns = Nanoseconds(std::max<Cycles>(origin + event.start, 0)),
              .end_ns = Nanoseconds(origin + event.done)};
    span.lane = FreeLane(slice.core, event.unit, span.start_ns, span.end_ns);
    trace_->AddToTrack(span, "V " + event.unit);
  }
}

void TimelineRecorder::AddSlice(const Slice& slice) {
  const int64_t start_ns = Nanoseconds(slice.start);
  const int64_t end_ns = Nanoseconds(slice.end);
  const bool is_signal = slice.kind == Slice::Kind::kSignal;
  const bool traced = trace_ && ++events_ <= max_events_;
  const bool kept = keep_ && !is_signal && spans_.Wants(slice.core);
  if (!traced && !kept) return;

  Span span{.core = slice.core,
            .pipe = slice.pipe,
            .lane = is_signal ? 0 : FreeLane(slice.core, Name(slice.pipe), start_ns, end_ns),
            .waiting = slice.kind == Slice::Kind::kWait,
            .name = slice.name,
            .file = slice.site.file(),
            .line = slice.site.line(),
            .start_ns = start_ns,
            .end_ns = end_ns,
            .bytes = slice.bytes,
            .from = slice.from,
            .signalled_ns = Nanoseconds(slice.signalled)};
  if (traced) trace_->Add(span, group_.KindOf(slice.core));
  if (kept) spans_.Add(std::move(span));
}

void TimelineRecorder::EndLaunch(const LaunchProfile& launch) {
  const int64_t end_ns = launch_start_ns_ + std::llround(launch.task_us * 1000);
  if (trace_ && events_ <= max_events_) trace_->AddLaunch(launch.kernel, launch_start_ns_, end_ns);
  spans_.EndLaunch(launch, std::exchange(launch_start_ns_, end_ns));
}

void TimelineRecorder::Finish(Detail& detail) {
  detail = std::move(kept_);
  spans_.MoveTo(detail);
  if (write_error_) std::rethrow_exception(write_error_);
  if (!trace_) return;
  trace_->Finish(events_ > max_events_);
  if (events_ > max_events_) {
    fmt::print(stderr, "aicsim: the trace holds the first {} of {} events; see --trace-events and --trace-window\n",
               Grouped(static_cast<int64_t>(max_events_)), Grouped(static_cast<int64_t>(events_)));
  }
}

}  // namespace aicsim::sim
