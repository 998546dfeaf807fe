#include "tools/report/html.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "sim/io/spelling.h"
#include "sim/profile/json.h"
#include "sim/profile/sources.h"
#include "sim/profile/text.h"

namespace aicsim::tools {
namespace {

using sim::JsonList;
using sim::JsonString;

constexpr std::string_view kHead =
#include "page/head.inc"
    ;
constexpr char kScripts[] =
#include "page/scripts.inc"
    ;

// The page shows the terminal's own sentences.
std::string LaunchTexts(const sim::Profile& profile, const sim::LaunchProfile& launch) {
  std::vector<std::string> waits;
  for (const isa::CoreKindRow& kind : isa::kCoreKindTable) {
    for (const isa::Pipe pipe : isa::kPipes) {
      waits.push_back(
          fmt::format("\"{} {}\": {}", kind.name, Name(pipe), JsonString(sim::LongestWaitText(launch, pipe, kind.id))));
    }
  }
  return fmt::format(R"({{"verdict": {}, "circumstances": {}, "waits": {{{}}}, "advice": {}}})",
                     JsonString(sim::Verdict(launch)), JsonString(sim::Circumstances(profile, launch)), Join(waits),
                     JsonList(sim::AdviceLines(launch)));
}

std::string PipeNames(const sim::Profile& profile) {
  std::vector<std::string> names;
  for (const isa::Pipe pipe : profile.Pipes()) names.emplace_back(Name(pipe));
  return JsonList(names);
}

// Every file that the profile names, with its lines; none where it cannot be read.
std::string SourcesOf(const sim::Profile& profile) {
  std::set<std::string> files;
  const auto add = [&](const auto& items) {
    for (const auto& item : items) {
      if constexpr (requires { item.where; }) {
        files.insert(item.where.file);
      } else {
        files.insert(item.file);
      }
    }
  };
  for (const sim::LaunchProfile& launch : profile.launches) {
    add(launch.lines), add(launch.functions), add(launch.advice), add(launch.notes), add(launch.thread_lines);
    for (const sim::FunctionTime& function : launch.functions) add(function.lines);
  }
  add(profile.findings), add(profile.detail.timeline), add(profile.detail.buffers), add(profile.detail.pipelines);
  for (const sim::Finding& finding : profile.findings) add(finding.notes);
  for (const sim::Pipeline& pipeline : profile.detail.pipelines) add(pipeline.rows);
  files.erase("");
  std::vector<std::string> entries;
  for (sim::Sources sources; const std::string& file : files) {
    entries.push_back(fmt::format("[{}, {}]", JsonString(file), JsonList(sources.Lines(file))));
  }
  return Join(entries);
}

// A tenth of the size that they have in a profile: what slices share is listed once, and each is a row of numbers.
std::string PackedSlices(const std::vector<sim::Span>& spans) {
  std::map<std::tuple<std::string, std::string, int, isa::Pipe, isa::Pipe, bool>, size_t> indices;
  std::vector<std::string> kinds;
  std::vector<std::string> rows;
  for (const sim::Span& span : spans) {
    const auto [kind, is_new] =
        indices.try_emplace({span.name, span.file, span.line, span.pipe, span.from, span.waiting}, kinds.size());
    if (is_new) {
      kinds.push_back(fmt::format(
          R"({{"name": {}, "file": {}, "line": {}, "pipe": "{}", "from": "{}", "waiting": {}}})", JsonString(span.name),
          JsonString(span.file), span.line, Name(span.pipe), Name(span.from), span.waiting));
    }
    rows.push_back(fmt::format("[{},{},{},{},{},{},{}]", kind->second, span.core, span.lane, span.start_ns, span.end_ns,
                               span.bytes, span.waiting ? span.signalled_ns : 0));
  }
  return fmt::format(R"({{"kinds": [{}], "rows": [{}]}})", Join(kinds), Join(rows, ","));
}

}  // namespace

std::string HtmlPage(sim::Profile profile) {
  std::vector<std::string> launches;
  for (const sim::LaunchProfile& launch : profile.launches) launches.push_back(LaunchTexts(profile, launch));
  const std::string sources = SourcesOf(profile);
  const std::string slices = PackedSlices(std::exchange(profile.detail.timeline, {}));
  const std::string report =
      fmt::format(R"({{"profile": {}, "texts": [{}], "pipes": {}, "sources": [{}], "slices": {}}})",
                  sim::ToJson(profile), Join(launches), PipeNames(profile), sources, slices);
  // In JSON a '<' can only be inside a string, where the escape keeps it from closing the script.
  return fmt::format("{}<script type=\"application/json\" id=\"report\">{}</script>\n<script>\n{}</script>\n</html>\n",
                     kHead, Join(Split(report, '<'), "\\u003c"), kScripts);
}

}  // namespace aicsim::tools
