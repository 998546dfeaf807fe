#include "sim/check/host_checks.h"

#include <fmt/core.h>

#include <optional>

#include "sim/check/reporter.h"

namespace aicsim::sim {
namespace {

using check::Mode;
using check::Span;

uint64_t CountOf(const HostChecks::Clock& clock, Stream stream) { return stream < clock.size() ? clock[stream] : 0; }

}  // namespace

void HostChecks::Wait(Stream stream, const Clock& finished) {
  if (clocks_.size() <= stream) clocks_.resize(stream + 1);
  Clock& clock = clocks_[stream];
  if (clock.size() < finished.size()) clock.resize(finished.size());
  for (size_t i = 0; i < finished.size(); ++i) clock[i] = std::max(clock[i], finished[i]);
  if (stream != kHost) return;
  for (auto& [allocation, streams] : unfinished_) {
    for (auto& [other, work] : streams) {
      const uint64_t done = CountOf(clock, other);
      work.erase(work.begin(), std::ranges::upper_bound(work, done, {}, &Unfinished::number));
    }
    std::erase_if(streams, [](const auto& entry) { return entry.second.empty(); });
  }
  std::erase_if(unfinished_, [](const auto& entry) { return entry.second.empty(); });
}

void HostChecks::WaitForAll() {
  Clock all;
  for (Stream stream = 0; stream < clocks_.size(); ++stream) all.push_back(CountOf(clocks_[stream], stream));
  Wait(kHost, all);
}

bool HostChecks::HasFinished(Stream stream, const Clock& work) const {
  return CountOf(clocks_[kHost], stream) >= CountOf(work, stream);
}

// A stream's new work follows all that the host has waited for.
const HostChecks::Clock& HostChecks::Enqueue(Stream stream) {
  if (clocks_.size() <= stream) clocks_.resize(stream + 1);
  if (stream != kHost) Wait(stream, clocks_[kHost]);
  Clock& clock = clocks_[stream];
  if (clock.size() <= stream) clock.resize(stream + 1);
  ++clock[stream];
  return clock;
}

void HostChecks::Issue(Stream stream, const std::string& kernel, const Accesses& accesses, isa::Severity severity) {
  const Clock& clock = Enqueue(stream);
  for (const auto& [allocation, list] : accesses) {
    if (stream == kHost && !unfinished_.contains(allocation)) continue;
    auto& streams = unfinished_[allocation];
    for (const auto& [other, work] : streams) {
      // Only the latest race with each stream is named.
      const auto races = [&](const Unfinished& earlier) {
        return std::ranges::any_of(list, [&](const check::Access& access) {
          const std::optional<Span> bytes =
              Conflict(access.mode, earlier.access.mode) ? access.bytes.Meet(earlier.access.bytes) : std::nullopt;
          if (bytes) ReportRace({access, kernel}, stream, earlier, *bytes, severity);
          return bytes.has_value();
        });
      };
      for (auto past = work.rbegin(); past != work.rend() && past->number > CountOf(clock, other) && !races(*past);)
        ++past;
    }
    if (stream == kHost) continue;
    std::vector<Unfinished>& own = streams[stream];
    // A loop of launches makes the same accesses again and again.
    const bool repeats =
        own.size() >= list.size() &&
        std::ranges::equal(std::span(own).last(list.size()), list, [](const Unfinished& a, const check::Access& b) {
          return a.access.mode == b.mode && a.access.bytes == b.bytes;
        });
    if (repeats) own.resize(own.size() - list.size());
    for (const check::Access& access : list) own.push_back({access, kernel, clock[stream]});
  }
}

void HostChecks::ReportRace(const Unfinished& later, Stream stream, const Unfinished& earlier, Span bytes,
                            isa::Severity severity) {
  const auto who = [](const Unfinished& work) {
    return work.kernel.empty() ? work.access.api : fmt::format("{} in {}", work.access.api, work.kernel);
  };
  const bool is_named = later.access.site != isa::Site();
  isa::Fault fault{
      isa::FaultKind::kHostRace,
      is_named ? later.access.site : earlier.access.site,
      fmt::format("{} {} bytes that {} may still be {}, on a stream that {} has not waited for", who(later),
                  severity == isa::Severity::kError ? check::Verb(later.access.mode) : "frees", who(earlier),
                  IsRead(earlier.access.mode) ? "reading" : "writing", stream == kHost ? "the host" : "its own"),
      stream == kHost ? "call aclrtSynchronizeStream first: a launch returns before its kernel has run"
                      : "use one stream, or put aclrtRecordEvent and aclrtStreamWaitEvent between the two",
      {},
      severity};
  if (is_named && earlier.access.site != isa::Site())
    fault.notes.push_back({earlier.access.site, "the earlier access is here"});
  fault.notes.push_back({{}, check::DescribeGm(*memory_.AtDeviceAddress(bytes.begin), bytes)});
  report_(std::move(fault), later.kernel.empty() ? earlier.kernel : later.kernel);
}

void HostChecks::Launched(Stream stream, const std::string& kernel, const Accesses& accesses) {
  Issue(stream, kernel, accesses, isa::Severity::kError);
}

void HostChecks::Freed(const Allocation& allocation) {
  const Span bytes = check::AddressesOf(allocation);
  const check::Access access{{}, "aclrtFree", isa::Space::kGm, Mode::kWrite, false, check::Shape(bytes)};
  Issue(kHost, "", {{allocation.device, {access}}}, isa::Severity::kWarning);
  unfinished_.erase(allocation.device);
  junk_.Mark(bytes, false);
}

void HostChecks::Copy(Stream stream, const char* api, const void* to, const void* from, uint64_t bytes) {
  Accesses accesses;
  const auto locate = [&](const void* start, Mode mode) {
    const Allocation* allocation = memory_.Before(start);
    if (allocation == nullptr || !allocation->Holds(start, 1)) return Span{};
    const Span span = Span{0, static_cast<int64_t>(bytes)}
                          .Shifted(static_cast<int64_t>(allocation->DeviceAddress(start)))
                          .Within(check::AddressesOf(*allocation));
    accesses[allocation->device].push_back({{}, api, isa::Space::kGm, mode, false, check::Shape(span)});
    return span;
  };
  const Span source = locate(from, Mode::kRead);
  const Span target = locate(to, Mode::kWrite);
  Issue(stream, "", accesses, isa::Severity::kError);

  std::vector<Span> junk;
  if (!source.empty()) junk_.ForEachRun(source, [&](Span run) { junk.push_back(run); });
  if (target.empty() && !junk.empty()) {
    return report_(
        {isa::FaultKind::kUnwrittenOutput,
         {},
         fmt::format("{} copies bytes to the host that nothing has given values", api),
         "if the host uses them, check the last tile and the last block's share: on the chip they are not zeros",
         {{{}, "the first are " + check::DescribeGm(*memory_.AtDeviceAddress(source.begin), junk.front())}}},
        "");
  }
  junk_.Mark(target, false);
  for (const Span run : junk) junk_.Mark(run.Shifted(target.begin - source.begin).Within(target), true);
}

}  // namespace aicsim::sim
