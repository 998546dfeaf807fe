#include "sim/launch/fault_log.h"

#include <algorithm>
#include <set>
#include <utility>

#include "sim/io/spelling.h"

namespace aicsim::sim {
namespace {

auto Identity(const Finding& finding) {
  return std::tuple(finding.severity, finding.where, finding.kind,
                    finding.notes.empty() ? SourceLine() : finding.notes.front().where);
}

Finding ToFinding(const isa::Fault& fault, const std::string& kernel, int core) {
  Finding finding{.kind = Info(fault.kind).name,
                  .severity = fault.severity,
                  .where = SourceLine::Of(fault.site),
                  .message = fault.message,
                  .fix = fault.fix,
                  .kernel = kernel,
                  .first_core = core};
  for (const isa::Fault::Note& note : fault.notes) finding.notes.push_back({SourceLine::Of(note.site), note.text});
  return finding;
}

bool Allows(std::string_view line, std::string_view kind) {
  constexpr std::string_view kMark = "aicsim:allow(";
  std::string comment(line.substr(std::min({line.find("//"), line.find("/*"), line.size()})));
  std::erase_if(comment, [](char c) { return c == ' ' || c == '\t'; });
  for (size_t at = 0; (at = comment.find(kMark, at)) != std::string::npos;) {
    at += kMark.size();
    if (std::ranges::count(Split(comment.substr(at, comment.find(')', at) - at), ','), kind) > 0) return true;
  }
  return false;
}

}  // namespace

bool IsAllowed(const Finding& finding, Sources& sources) {
  using enum isa::FaultKind;
  for (const isa::FaultKind kind : {kDeadlock, kRunaway, kCrash, kAssertion, kUbOverflow}) {
    if (finding.kind == Info(kind).name) return false;
  }
  const auto allows = [&](const SourceLine& where) {
    return Allows(sources.Line(where.file, where.line), finding.kind);
  };
  return allows(finding.where) || (!finding.notes.empty() && allows(finding.notes.front().where));
}

void FaultLog::Add(int core, const isa::Fault& fault) {
  if (has_halted_) return;
  auto& [findings, index, has_errors] = cores_[core];
  const uint64_t other = fault.notes.empty() ? 0 : fault.notes.front().site.bits();
  const auto [at, is_new] = index.try_emplace({fault.kind, fault.severity, fault.site.bits(), other}, findings.size());
  if (is_new) review_(findings.emplace_back(ToFinding(fault, kernel_, core)));
  ++findings[at->second].count;
  if (halts_) has_halted_ = findings[at->second].severity == isa::Severity::kError;
  has_errors |= fault.severity == isa::Severity::kError;
}

bool FaultLog::has_errors() const { return std::ranges::any_of(cores_, &Core::has_errors); }

void FaultLog::MergeInto(std::vector<Finding>& findings) const {
  std::map<size_t, std::set<int>> cores;
  for (const Core& core : cores_) {
    for (const Finding& finding : core.findings) {
      const size_t at = std::ranges::find(findings, Identity(finding), Identity) - findings.begin();
      if (at == findings.size()) findings.emplace_back(finding).count = 0;
      findings[at].count += finding.count;
      cores[at].insert(finding.first_core);
    }
  }
  for (const auto& [at, seen] : cores) findings[at].cores = std::max(findings[at].cores, static_cast<int>(seen.size()));
  std::ranges::stable_sort(findings, {}, &Finding::severity);
}

}  // namespace aicsim::sim
