#include "sim/timeline/trace.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/chip/chip.h"
#include "sim/profile/json.h"

namespace aicsim::sim {
namespace {

constexpr int kLanesPerTrack = 1000;

// The same number may be a cube core's in one launch and a vector core's in another.
int ProcessOf(int core, isa::CoreKind kind) { return 1 + core + (kind == isa::CoreKind::kCube ? Chip::kMaxCores : 0); }

int Track(int index, int lane) { return (index + 1) * kLanesPerTrack + lane; }

// From whole nanoseconds, so that no rounding in a viewer can make neighbours overlap.
std::string Microseconds(int64_t ns) { return fmt::format("{}.{:03}", ns / 1000, ns % 1000); }

}  // namespace

TraceWriter::TraceWriter(const std::string& path) : file_(path) {
  file_.Write(R"({"displayTimeUnit":"ns","traceEvents":[
{"ph":"M","name":"process_name","pid":0,"tid":0,"args":{"name":"launches"}})");
}

void TraceWriter::NameTrack(int process, int track, std::string_view name, int lane) {
  if (named_.emplace(process, 0).second) {
    const int core = (process - 1) % Chip::kMaxCores;
    file_.Write(fmt::format(R"(,
{{"ph":"M","name":"process_name","pid":{0},"tid":0,"args":{{"name":"{2}core {1}"}}}},
{{"ph":"M","name":"process_sort_index","pid":{0},"tid":0,"args":{{"sort_index":{3}}}}})",
                            process, core, process > Chip::kMaxCores ? "cube " : "", core + 1));
  }
  if (named_.emplace(process, track).second) {
    file_.Write(fmt::format(R"(,
{{"ph":"M","name":"thread_name","pid":{0},"tid":{1},"args":{{"name":"{2}{3}"}}}},
{{"ph":"M","name":"thread_sort_index","pid":{0},"tid":{1},"args":{{"sort_index":{1}}}}})",
                            process, track, name, lane == 0 ? "" : fmt::format(" ({})", lane + 1)));
  }
}

void TraceWriter::AddSlice(const Span& span, int process, int track) {
  file_.Write(fmt::format(R"(,
{{"ph":"X","name":{},"cat":"{}","pid":{},"tid":{},"ts":{},"dur":{},"args":{{"code":{}{}}}}})",
                          JsonString(span.name), span.waiting ? "wait" : "work", process, track,
                          Microseconds(span.start_ns), Microseconds(span.end_ns - span.start_ns),
                          JsonString(fmt::format("{}:{}", span.file, span.line)),
                          span.bytes == 0 ? "" : fmt::format(",\"bytes\":{}", span.bytes)));
}

void TraceWriter::Add(const Span& span, isa::CoreKind kind) {
  const int process = ProcessOf(span.core, kind);
  const int track = Track(static_cast<int>(span.pipe), span.lane);
  NameTrack(process, track, Name(span.pipe), span.lane);
  AddSlice(span, process, track);
  if (!span.waiting || span.from == isa::Pipe::kAll) return;
  const int source = Track(static_cast<int>(span.from), 0);
  NameTrack(process, source, Name(span.from), 0);
  file_.Write(fmt::format(R"(,
{{"ph":"s","name":"flag","cat":"{0}To{1}","id":{2},"pid":{3},"tid":{4},"ts":{5}}},
{{"ph":"f","bp":"e","name":"flag","cat":"{0}To{1}","id":{2},"pid":{3},"tid":{6},"ts":{7}}})",
                          Name(span.from), Name(span.pipe), ++arrows_, process, source, Microseconds(span.signalled_ns),
                          track, Microseconds(std::clamp(span.signalled_ns, span.start_ns, span.end_ns))));
}

void TraceWriter::AddToTrack(const Span& span, const std::string& track) {
  const int process = ProcessOf(span.core, isa::CoreKind::kVector);
  const auto index = std::ranges::find(extra_tracks_, track) - extra_tracks_.begin();
  if (index == std::ssize(extra_tracks_)) extra_tracks_.push_back(track);
  const int id = Track(isa::kPipeCount + static_cast<int>(index), span.lane);
  NameTrack(process, id, track, span.lane);
  AddSlice(span, process, id);
}

void TraceWriter::AddLaunch(const std::string& kernel, int64_t start_ns, int64_t end_ns) {
  file_.Write(fmt::format(R"(,
{{"ph":"X","name":{},"cat":"launch","pid":0,"tid":0,"ts":{},"dur":{}}})",
                          JsonString(kernel), Microseconds(start_ns), Microseconds(end_ns - start_ns)));
}

void TraceWriter::Finish(bool cut) {
  file_.Write(fmt::format("\n],\"otherData\":{{\"complete\":{}}}}}\n", !cut));
  file_.Commit();
}

}  // namespace aicsim::sim
