#include "sim/profile/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "sim/io/spelling.h"
#include "sim/profile/json.h"
#include "sim/profile/sources.h"

namespace aicsim::sim {
namespace {

using isa::Pipe;
using isa::Severity;

constexpr size_t kKernelsInFull = 2;
constexpr size_t kPathLinesShown = 4;
constexpr size_t kThreadLinesShown = 4;
constexpr size_t kFindingsInFull = 20;
constexpr size_t kAssumptionsShown = 3;
constexpr double kLeastShareShown = 0.05;  // Of the task time.

std::string ShortPlace(const SourceLine& where) {
  return where.file.empty() ? "" : fmt::format("{}:{}", where.file.substr(where.file.rfind('/') + 1), where.line);
}

// Of the time that all cores of the kind took together.
double Percent(const LaunchProfile& launch, isa::CoreKind kind, Pipe pipe, Cycles PipeTime::* part) {
  double sum = 0;
  double total = 0;
  for (const CoreTime& core : launch.core_times) {
    if (core.kind != kind) continue;
    sum += static_cast<double>(core.pipes[pipe].*part);
    total += static_cast<double>(core.cycles);
  }
  return total == 0 ? 0 : 100 * sum / total;
}

std::string Tally(const std::vector<Finding>& findings) {
  std::vector<std::string> parts;
  for (const auto& [severity, noun] : {std::pair(Severity::kError, "error"),
                                       {Severity::kWarning, "warning"},
                                       {Severity::kAdvice, "hint"},
                                       {Severity::kAllowed, "allowed finding"}}) {
    if (const int64_t count = std::ranges::count(findings, severity, &Finding::severity))
      parts.push_back(Counted(count, noun));
  }
  return Join(parts);
}

std::string ByteSize(int64_t bytes) {
  return bytes < 1'000'000 ? fmt::format("{:.0f} kB", static_cast<double>(bytes) / 1e3)
                           : fmt::format("{:.1f} MB", static_cast<double>(bytes) / 1e6);
}

// The part of the verdict on L2. Empty if it hardly matters.
std::string WriteBackText(const LaunchProfile& launch) {
  std::vector<std::string> parts;
  if (const WriteBack& paid = launch.inherited; paid.us >= kLeastShareShown * launch.task_us) {
    parts.push_back(fmt::format("paid {:.2f} us to write back {} of earlier output", paid.us, ByteSize(paid.bytes)));
  }
  if (const WriteBack& left = launch.left_dirty; left.us >= kLeastShareShown * launch.task_us) {
    parts.push_back(
        fmt::format("leaves {} dirty in L2, which can cost later launches {:.2f} us", ByteSize(left.bytes), left.us));
  }
  return parts.empty() ? "" : "\nIt " + Join(parts, ", and ") + ".";
}

std::string AssumptionsText(const LaunchProfile& launch) {
  std::vector<std::string> parts;
  for (const Assumption& assumption : launch.assumptions) {
    if (parts.size() == kAssumptionsShown || (!parts.empty() && assumption.share < kLeastShareShown)) break;
    parts.push_back(
        fmt::format("{} ({:.0f}%{})", assumption.what, 100 * assumption.share, parts.empty() ? " of the time" : ""));
  }
  return "Assumed, not measured: " + Join(parts, "; ") + ".";
}

std::string PipeTable(const LaunchProfile& launch, isa::CoreKind kind) {
  if (!launch.Has(kind)) return "";
  std::string text = launch.Has(isa::CoreKind::kCube)
                         ? fmt::format("\n{} cores", isa::kCoreKindTable[static_cast<int>(kind)].name)
                         : "";
  text += "\npipe   busy  waiting  idle   longest wait\n";
  for (const Pipe pipe : PipesInFlowOrder()) {
    if (!Has(kind, pipe)) continue;
    text += fmt::format("{:<5}{:>5.0f}%{:>8.0f}%{:>5.0f}%", Name(pipe), Percent(launch, kind, pipe, &PipeTime::busy),
                        Percent(launch, kind, pipe, &PipeTime::waiting), Percent(launch, kind, pipe, &PipeTime::idle));
    if (const std::string wait = LongestWaitText(launch, pipe, kind); !wait.empty()) text += "   " + wait;
    text += "\n";
  }
  return text;
}

// The accesses of threads that take the most instructions, passes and sectors.
std::string ThreadTable(const LaunchProfile& launch) {
  std::vector<ThreadLine> lines = launch.thread_lines;
  std::erase_if(lines, [](const ThreadLine& line) { return line.gm_requests + line.ub_requests == 0; });
  if (lines.empty()) return "";
  std::ranges::stable_sort(lines, std::greater(), [](const ThreadLine& line) {
    return line.instructions + line.subbank_passes + line.sectors + line.atomic_cycles;
  });
  const auto mean = [](int64_t sum, int64_t count) {
    return count == 0 ? "" : fmt::format("{:.1f}", static_cast<double>(sum) / static_cast<double>(count));
  };
  std::string text = "\nthreads  lanes  sectors  hits  passes  wait   for each warp\n";
  for (const ThreadLine& line : std::span(lines).first(std::min(lines.size(), kThreadLinesShown))) {
    const bool is_cached = line.kind == "load" && line.sectors > 0;
    text += fmt::format(
        "{:<8}{:>6}{:>9}{:>6}{:>8}{:>6}   {}\n", line.kind, mean(line.lanes, line.steps),
        mean(line.sectors, line.gm_requests), is_cached ? fmt::format("{}%", 100 * line.cache_hits / line.sectors) : "",
        mean(line.subbank_passes, line.ub_requests),
        (line.wait_cycles + line.atomic_cycles) / std::max<int64_t>(line.steps, 1), ShortPlace(line.where));
  }
  return text;
}

std::string Explanation(const LaunchProfile& launch) {
  std::string text;
  const std::vector<std::string> path = CriticalPathLines(launch);
  if (!path.empty()) text += "\ncritical path\n  " + Join(path, "\n  ") + "\n";
  std::vector<std::string> lines = AdviceLines(launch);
  for (size_t i = 0; i < lines.size(); ++i) lines[i] = fmt::format("{}. {}", i + 1, lines[i]);
  for (std::string& note : NoteLines(launch)) lines.push_back(std::move(note));
  if (path.empty()) lines.emplace_back("Timeline: --trace FILE. Full report: --html FILE.");
  return lines.empty() ? text : text + "\n" + Join(lines, "\n") + "\n";
}

// A kernel that is launched many times is shown once, by its longest launch.
struct KernelLaunches {
  const LaunchProfile* longest = nullptr;
  int64_t count = 0;
  double total_us = 0;
};

std::vector<KernelLaunches> ByKernel(const Profile& profile) {
  std::map<std::string, KernelLaunches> by_name;
  for (const LaunchProfile& launch : profile.launches) {
    KernelLaunches& kernel = by_name[launch.kernel];
    if (kernel.count++ == 0 || launch.task_us > kernel.longest->task_us) kernel.longest = &launch;
    kernel.total_us += launch.task_us;
  }
  std::vector<KernelLaunches> kernels;
  for (const auto& [name, kernel] : by_name) kernels.push_back(kernel);
  std::ranges::stable_sort(kernels, std::greater(), &KernelLaunches::total_us);
  return kernels;
}

std::string Diagnostic(const SourceLine& where, std::string_view label, const std::string& message, Sources& sources) {
  if (where.file.empty()) return fmt::format("{}: {}\n", label, message);
  const std::string_view code = sources.Line(where.file, where.line);
  return fmt::format("{}:{}: {}: {}\n", where.file, where.line, label, message) +
         (code.empty() ? "" : fmt::format("{:>5} | {}\n", where.line, code));
}

}  // namespace

std::string Verdict(const LaunchProfile& launch) {
  if (!launch.timed) return launch.kernel + ": not timed.";
  const auto busy = [&](Pipe pipe) {
    return std::max(Percent(launch, isa::CoreKind::kVector, pipe, &PipeTime::busy),
                    Percent(launch, isa::CoreKind::kCube, pipe, &PipeTime::busy));
  };
  const Pipe busiest = std::ranges::max(PipesInFlowOrder(), {}, busy);
  return fmt::format("{}: {:.2f} us, {:.2f} times the {:.2f} us bound set by {}. Busiest pipe: {} ({:.0f}%).",
                     launch.kernel, launch.task_us, launch.task_us / launch.bound_us, launch.bound_us, launch.bound_by,
                     Name(busiest), busy(busiest)) +
         WriteBackText(launch);
}

std::string Circumstances(const Profile& profile, const LaunchProfile& launch) {
  std::vector<Finding> own = profile.findings;
  std::erase_if(own, [&](const Finding& finding) { return finding.kernel != launch.kernel; });
  std::vector<std::string> parts;
  if (!launch.description.empty()) parts.push_back(launch.description);
  parts.push_back(profile.chip + ", " + Counted(launch.cores, "core") +
                  (launch.blocks == launch.cores ? "" : ", " + Counted(launch.blocks, "block")));
  if (launch.timed) parts.push_back(Counted(launch.cycles, "cycle") + (launch.cores > 1 ? " on the slowest" : ""));
  if (launch.repeats > 1) parts.push_back(fmt::format("last of {} runs", launch.repeats));
  if (launch.repeats == 1 && launch.warm) parts.emplace_back("warm start");
  parts.push_back("checks: " + (!own.empty() ? Tally(own) : profile.checked ? "clean" : "off"));
  return Join(parts, "   ");
}

std::string LongestWaitText(const LaunchProfile& launch, Pipe pipe, isa::CoreKind kind) {
  const LineTime* wait = launch.LongestWait(pipe, kind);
  return wait == nullptr ? "" : std::string(Trimmed(ShortPlace(wait->where) + "  " + Name(wait->stall)));
}

std::vector<std::string> CriticalPathLines(const LaunchProfile& launch) {
  std::vector<LineTime> path = launch.lines;
  std::erase_if(path, [&](const LineTime& line) { return 50 * line.critical <= launch.cycles; });
  std::ranges::stable_sort(path, std::greater(), &LineTime::critical);
  std::vector<std::string> lines;
  for (const LineTime& line : std::span(path).first(std::min(path.size(), kPathLinesShown))) {
    lines.push_back(fmt::format("{:>3}%  {}  {} on {}", (100 * line.critical + launch.cycles / 2) / launch.cycles,
                                ShortPlace(line.where), line.api, Name(line.pipe)));
  }
  return lines;
}

std::vector<std::string> AdviceLines(const LaunchProfile& launch) {
  std::vector<std::string> lines;
  for (const Advice& advice : launch.advice) {
    lines.push_back(fmt::format("{}  {} Re-timed: {:.2f} us ({:+.0f}%).", ShortPlace(advice.where), advice.text,
                                advice.task_us, 100 * (advice.task_us / launch.task_us - 1)));
  }
  return lines;
}

std::vector<std::string> NoteLines(const LaunchProfile& launch) {
  std::vector<std::string> lines;
  for (const Finding::Note& note : launch.notes) lines.emplace_back(Trimmed(ShortPlace(note.where) + "  " + note.text));
  if (!launch.assumptions.empty()) lines.push_back(AssumptionsText(launch));
  return lines;
}

std::string ProfileText(const Profile& profile) {
  std::vector<std::string> blocks;
  for (const KernelLaunches& kernel : ByKernel(profile)) {
    const LaunchProfile& launch = *kernel.longest;
    std::string text = Verdict(launch) + "\n";
    if (kernel.count > 1 && launch.timed) {
      text += fmt::format("That is the longest of {} launches, which take {:.2f} us in all.\n", Grouped(kernel.count),
                          kernel.total_us);
    }
    if (blocks.size() < kKernelsInFull)
      text += Circumstances(profile, launch) + "\n" +
              (launch.timed ? PipeTable(launch, isa::CoreKind::kCube) + PipeTable(launch, isa::CoreKind::kVector) +
                                  ThreadTable(launch) + Explanation(launch)
                            : "");
    if (launch.tiling) text += "\n" + TilingText(*launch.tiling, launch.blocks);
    blocks.push_back(std::move(text));
  }
  return Join(blocks, "\n");
}

std::string FindingsText(const std::vector<Finding>& findings, bool colour) {
  Sources sources;
  std::string text;
  for (const Finding& finding : std::span(findings).first(std::min(findings.size(), kFindingsInFull))) {
    const std::string label = colour
                                  ? fmt::format("\033[1;{}m{}\033[0m", finding.severity == Severity::kError ? 31 : 35,
                                                SeverityName(finding.severity))
                                  : SeverityName(finding.severity);
    text += "\n" + Diagnostic(finding.where, label, fmt::format("{} [{}]", finding.message, finding.kind), sources);
    for (const Finding::Note& note : finding.notes) text += Diagnostic(note.where, "note", note.text, sources);
    text += fmt::format("note: in {}; first on core {}; {} on {}\n", finding.kernel, finding.first_core,
                        Counted(finding.count, "time"), Counted(finding.cores, "core"));
    if (!finding.fix.empty()) text += "fix: " + finding.fix + "\n";
  }
  if (findings.empty()) return "";
  return text + Tally(findings) + (findings.size() > kFindingsInFull ? "; --json lists them all\n" : "\n");
}

}  // namespace aicsim::sim
