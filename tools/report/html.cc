#include "tools/report/html.h"

#include <fmt/core.h>

#include <set>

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
  for (int index = 0; index < isa::kPipeCount; ++index) {
    const auto pipe = static_cast<isa::Pipe>(index);
    waits.push_back(fmt::format("\"{}\": {}", Name(pipe), JsonString(sim::LongestWaitText(launch, pipe))));
  }
  return fmt::format(
      R"({{"verdict": {}, "circumstances": {}, "waits": {{{}}}, "advice": {}, "path": {}, "notes": {}}})",
      JsonString(sim::Verdict(launch)), JsonString(sim::Circumstances(profile, launch)), Join(waits),
      JsonList(sim::AdviceLines(launch)), JsonList(sim::CriticalPathLines(launch)), JsonList(sim::NoteLines(launch)));
}

}  // namespace

std::string HtmlPage(const sim::Profile& profile) {
  std::vector<std::string> launches;
  std::set<std::string> files;
  for (const sim::LaunchProfile& launch : profile.launches) {
    launches.push_back(LaunchTexts(profile, launch));
    for (const sim::LineTime& line : launch.lines) files.insert(line.where.file);
    for (const sim::FunctionTime& function : launch.functions) {
      for (const sim::FunctionTime::Line& line : function.lines) files.insert(line.where.file);
    }
  }
  std::vector<std::string> texts;
  for (sim::Sources sources; const std::string& file : files)
    texts.push_back(JsonString(file) + ": " + JsonList(sources.Lines(file)));
  const std::string report =
      fmt::format(R"({{"profile": {}, "launches": [{}], "findings": {}, "sources": {{{}}}}})", sim::ToJson(profile),
                  Join(launches), JsonString(sim::FindingsText(profile.findings, false)), Join(texts));
  // In JSON a '<' can only be inside a string, where the escape keeps it from closing the script.
  return fmt::format("{}<script type=\"application/json\" id=\"report\">{}</script>\n<script>\n{}</script>\n</html>\n",
                     kHead, Join(Split(report, '<'), "\\u003c"), kScripts);
}

}  // namespace aicsim::tools
