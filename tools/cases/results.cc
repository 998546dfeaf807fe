#include "tools/cases/results.h"

#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <memory>
#include <nlohmann/json.hpp>

#include "sim/io/file.h"
#include "sim/io/json_field.h"
#include "sim/io/spelling.h"

namespace aicsim::tools {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CaseResult, id, table, setting, failure, skipped, seconds, cycles,
                                                task_us, vec_us, findings)

namespace {

using Json = nlohmann::json;

// Of an entry that release 0.1 recorded, which holds only cycles.
constexpr double kNoTaskTime = -1;

// To a tenth of a nanosecond, which is less than a cycle, so that a baseline is the same from every host.
double AsRecorded(double task_us) { return std::round(task_us * 1e4) / 1e4; }

std::string Dumped(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

// A case a line, so that a change to it reads well in a diff.
std::string CasesDocument(const std::vector<std::string>& lines) {
  return fmt::format("{{\"format\": 1, \"cases\": [\n{}\n]}}\n", Join(lines, ",\n"));
}

std::string XmlText(const std::string& text) {
  std::string escaped;
  const JsonField valid_utf8 = JsonField::Parse(Dumped(text), "a name");
  for (const char c : valid_utf8.Text()) {
    if (std::string_view("<>&\"'\n").find(c) != std::string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(c));
    } else {
      escaped += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return escaped;
}

}  // namespace

std::string CaseResult::Pack() const { return Dumped(*this); }
CaseResult CaseResult::Unpack(const std::string& text) {
  return JsonField::Parse(text, "a result").json().get<CaseResult>();
}

Baseline::Baseline(const std::string& path) {
  const JsonField file = JsonField::Parse(ReadFile(path), path);
  if (file["format"].Number() != 1) file.Refuse("this release reads baselines of format 1");
  for (const JsonField& entry : file["cases"].Items()) {
    CaseResult recorded{.id = entry["id"].Text(),
                        .setting = entry["setting"].Text(),
                        .cycles = entry.Integer("cycles", -1, int64_t{1} << 53, -1),
                        .task_us = entry.Find("task_us") ? entry["task_us"].Number() : kNoTaskTime};
    for (const JsonField& kind : entry.Items("findings")) recorded.findings.push_back(kind.Text());
    entries_[{recorded.setting, recorded.id}] = recorded;
  }
}

std::string Baseline::Compare(const CaseResult& result, double tolerance_percent) const {
  const auto found = entries_.find({result.setting, result.id});
  if (found == entries_.end())
    return fmt::format("the baseline does not have it for {}; --update adds it", result.setting);
  const CaseResult& recorded = found->second;
  if (result.findings != recorded.findings) {
    return fmt::format("its findings are [{}], and the baseline's are [{}]", Join(result.findings),
                       Join(recorded.findings));
  }
  const bool has_time = recorded.task_us != kNoTaskTime;
  const double now = has_time ? AsRecorded(result.task_us) : static_cast<double>(result.cycles);
  const double then = has_time ? recorded.task_us : static_cast<double>(recorded.cycles);
  const double percent = 100 * (now - then) / std::abs(then);
  if (now == then || std::abs(percent) <= tolerance_percent) return "";
  if (!has_time) {
    return fmt::format(
        "it takes {} cycles, {:+.1f}% on the baseline's {}. Cycles leave out the launch, so it may be slower or "
        "faster; --update records its task time",
        Grouped(result.cycles), percent, Grouped(recorded.cycles));
  }
  return fmt::format("it is {}: it takes {:.3f} us, {:+.1f}% on the baseline's {:.3f} us; --update accepts that",
                     now > then ? "slower" : "faster", now, percent, then);
}

void Baseline::Update(const std::string& path, const std::vector<CaseResult>& results) {
  // The file is replaced, so it is its folder that is locked.
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> folder(
      std::fopen(std::filesystem::absolute(path).parent_path().c_str(), "re"), std::fclose);
  if (folder) flock(fileno(folder.get()), LOCK_EX);
  Baseline baseline = std::filesystem::exists(path) ? Baseline(path) : Baseline();
  for (const CaseResult& result : results) {
    if (result.failure.empty() && !result.skipped) baseline.entries_[{result.setting, result.id}] = result;
  }
  std::vector<std::string> lines;
  for (const auto& [key, entry] : baseline.entries_) {
    Json line = {{"id", entry.id}, {"setting", entry.setting}, {"cycles", entry.cycles}, {"findings", entry.findings}};
    if (entry.task_us != kNoTaskTime) line["task_us"] = AsRecorded(entry.task_us);
    lines.push_back(Dumped(line));
  }
  WriteFile(path, CasesDocument(lines));
}

std::string ResultsJson(const std::vector<CaseResult>& results) {
  std::vector<std::string> lines;
  for (const CaseResult& result : results) lines.push_back(result.Pack());
  return CasesDocument(lines);
}

std::string ResultsJUnit(const std::vector<CaseResult>& results) {
  std::string cases;
  for (const CaseResult& result : results) {
    cases += fmt::format(R"(  <testcase classname="{}" name="{}" time="{:.3f}">)", XmlText(result.table),
                         XmlText(result.id), result.seconds);
    if (result.skipped) cases += "<skipped/>";
    if (!result.failure.empty()) {
      cases += fmt::format(R"(<failure message="{}">{}</failure>)", XmlText(Split(result.failure, '\n')[0]),
                           XmlText(result.failure));
    }
    cases += "</testcase>\n";
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "<testsuite name=\"aicsim\" tests=\"{}\" failures=\"{}\" errors=\"0\" "
      "skipped=\"{}\">\n{}</testsuite>\n</testsuites>\n",
      results.size(), std::ssize(results) - std::ranges::count(results, "", &CaseResult::failure),
      std::ranges::count(results, true, &CaseResult::skipped), cases);
}

}  // namespace aicsim::tools
