#include "sim/launch/fault_log.h"

#include <algorithm>
#include <set>
#include <utility>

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

}  // namespace

void FaultLog::Add(isa::Fault fault) {
  const uint64_t other = fault.notes.empty() ? 0 : fault.notes.front().site.bits();
  const auto [at, is_new] = index_.try_emplace({fault.kind, fault.severity, fault.site.bits(), other}, entries_.size());
  if (is_new) entries_.push_back({std::move(fault)});
  ++entries_[at->second].count;
}

void FaultLog::Merge(std::span<const FaultLog> logs, const std::string& kernel, std::vector<Finding>& findings) {
  std::map<size_t, std::set<int>> cores;
  for (int core = 0; core < std::ssize(logs); ++core) {
    for (const Entry& entry : logs[core].entries_) {
      Finding finding = ToFinding(entry.first, kernel, core);
      const size_t at = std::ranges::find(findings, Identity(finding), Identity) - findings.begin();
      if (at == findings.size()) findings.push_back(std::move(finding));
      findings[at].count += entry.count;
      cores[at].insert(core);
    }
  }
  for (const auto& [at, seen] : cores) findings[at].cores = std::max(findings[at].cores, static_cast<int>(seen.size()));
  std::ranges::stable_sort(findings, {}, &Finding::severity);
}

}  // namespace aicsim::sim
