// Everything that a run found out. Every view (terminal, JSON, HTML, CSV) renders this one value.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "isa/record/command.h"
#include "isa/record/fault.h"
#include "sim/profile/detail.h"
#include "sim/profile/tiling.h"

namespace aicsim::sim {

using Cycles = int64_t;

struct SourceLine {
  std::string file;  // Empty where no line is known.
  int line = 0;

  static SourceLine Of(isa::Site site) { return {site.file(), site.line()}; }
  auto operator<=>(const SourceLine&) const = default;
};

// All the occurrences of one kind of fault at one pair of lines.
struct Finding {
  struct Note {
    SourceLine where;
    std::string text;
  };

  std::string kind;
  isa::Severity severity = isa::Severity::kError;
  SourceLine where;
  std::string message;
  std::string fix;
  std::vector<Note> notes;
  std::string kernel;
  int first_core = 0;
  int cores = 0;
  int64_t count = 0;
};

// Why a pipe that has work queued cannot start it.
struct Stall {
  enum class Reason : uint8_t {
    kBuffer,  // A pipe further down the flow of data has yet to hand a buffer back.
    kBarrier,
    kQueue,
    kCores,
    kFetch,
    kLaunch,
    kPipe,  // For any other flag or mutex from `pipe`. It stays last.
  };
  static constexpr int kCount = isa::kPipeCount + static_cast<int>(Reason::kPipe);

  constexpr Stall(Reason reason = Reason::kPipe, isa::Pipe pipe = isa::Pipe::kScalar) : reason(reason), pipe(pipe) {}
  // Each has a number below kCount: first the waits for each pipe, and then the other reasons.
  constexpr explicit Stall(int number)
      : Stall(number < isa::kPipeCount ? Stall(Reason::kPipe, static_cast<isa::Pipe>(number))
                                       : Stall(static_cast<Reason>(number - isa::kPipeCount))) {}
  constexpr explicit operator int() const {
    return reason == Reason::kPipe ? static_cast<int>(pipe) : isa::kPipeCount + static_cast<int>(reason);
  }
  bool operator==(const Stall&) const = default;

  Reason reason;
  isa::Pipe pipe;
};

struct StallNames {
  const char* key;      // In stored profiles.
  const char* awaited;  // Completes "waits for".
};
constexpr StallNames NamesOf(Stall stall) {
  if (stall.reason == Stall::Reason::kPipe) return {RowOf(stall.pipe).key, RowOf(stall.pipe).awaited};
  constexpr StallNames kByReason[] = {{"buffer", "a free buffer"},   {"barrier", "all pipes to finish"},
                                      {"queue", "room in a queue"},  {"cores", "other cores"},
                                      {"fetch", "its code to load"}, {"launch", "its block to start"}};
  return kByReason[static_cast<int>(stall.reason)];
}
constexpr const char* Name(Stall stall) { return NamesOf(stall).awaited; }

// As reports list them.
std::array<isa::Pipe, isa::kPipeCount> PipesInFlowOrder();

// The three sum to the core's cycles.
struct PipeTime {
  Cycles busy = 0;
  Cycles waiting = 0;
  Cycles idle = 0;
};

// What one of a core's copy pipes moved. L2 hits and misses are whole sectors.
struct Traffic {
  int64_t copies = 0;
  int64_t bytes = 0;
  int64_t l2_hit_bytes = 0;
  int64_t l2_miss_bytes = 0;
  int64_t written_back_bytes = 0;  // Dirty sectors that its misses evicted.
};

struct CoreTime {
  Cycles cycles = 0;
  isa::CoreKind kind = isa::CoreKind::kVector;
  isa::ByPipe<PipeTime> pipes{};
  Traffic read;
  Traffic written;
  Cycles bank_conflict_cycles = 0;  // Part of V's busy time.
  Cycles thread_cycles = 0;         // Likewise.
};

// What one source line cost one pipe, summed over the cores of a kind. A pipe's lines sum to its busy and waiting
// cycles.
struct LineTime {
  SourceLine where;
  isa::Pipe pipe = isa::Pipe::kScalar;
  isa::CoreKind kind = isa::CoreKind::kVector;
  std::string api;  // Of the line's first command on this pipe.
  int64_t calls = 0;
  Cycles busy = 0;
  Cycles waiting = 0;
  Stall stall;          // The main cause of `waiting`.
  Cycles critical = 0;  // Its part of the critical path; known where advice is.
};

// The vector functions that one line calls, summed over cores. A call's cycles are those on an idle unit.
struct FunctionTime {
  struct Line {
    SourceLine where;
    Cycles cycles = 0;
    int64_t instructions = 0;
  };

  SourceLine where;
  int64_t calls = 0;
  Cycles cycles = 0;
  int64_t instructions = 0;
  std::string limit;        // What most of the cycles go on.
  int spills = 0;           // Variables that live in UB.
  std::vector<Line> lines;  // Inside the function; their cycles sum to its own.
};

// What the warps of SIMT functions did at one line, summed over cores.
struct ThreadLine {
  SourceLine where;
  std::string kind;          // "load", "store", "atomic", "barrier", "warp operation" or "other".
  int64_t steps = 0;         // Each is one warp, once.
  int64_t lanes = 0;         // That were active.
  int64_t instructions = 0;  // With the arithmetic that leads up to it.
  int64_t gm_requests = 0;
  int64_t sectors = 0;
  int64_t cache_hits = 0;  // Of those sectors.
  int64_t ub_requests = 0;
  int64_t subbank_passes = 0;
  Cycles atomic_cycles = 0;  // For which it held sectors of GM.
  Cycles wait_cycles = 0;    // Of each warp, for the loads that it needs.
};

// The least time that the launch's work could take on this chip; the largest of the last four counts.
struct Bound {
  double launch_us = 0;
  double latency_us = 0;   // Of one copy each way.
  double dispatch_us = 0;  // From the first block's start to the last's.
  double memory_us = 0;    // The distinct bytes at the sustained rates.
  double vector_us = 0;    // The vector instructions at full issue rate on all cores.
  double cube_us = 0;      // The Mmads likewise.
};

// Output that waits in L2 to be written to HBM, and the time that HBM needs for it.
struct WriteBack {
  int64_t bytes = 0;
  double us = 0;
};

// Work whose price is a guess.
struct Assumption {
  std::string what;
  std::vector<std::string> figures;  // The assumed ones that price it; none where aicsim guesses its instructions.
  double share = 0;                  // Of the task time, on the mean core. Other pipes may work meanwhile.
};

// One change to the kernel, and what the launch took when it was timed again with that change.
struct Advice {
  std::string kind;
  SourceLine where;
  std::string text;
  Cycles cycles = 0;
  double task_us = 0;
};

struct LaunchProfile {
  std::string kernel;
  std::string description;  // Of its arguments, where they are known.
  std::optional<Tiling> tiling;
  int blocks = 0;
  int cores = 0;
  isa::Group group;       // The cores of one block. It is not stored.
  bool vf_fusion = true;  // Whether it was compiled with --cce-simd-vf-fusion.
  bool timed = false;     // False without timing, and when the launch could not finish.
  bool warm = false;      // The kernel has run before, so the cores have its code and address translations.
  int repeats = 1;        // The times are those of the last of so many runs in a row.
  Cycles cycles = 0;      // On the slowest core.
  double task_us = 0;
  double bound_us = 0;
  Bound bound;
  std::string bound_by;  // "HBM", "L2", "vector issue", "the cube" or "launch and latency".
  int64_t distinct_read_bytes = 0;
  int64_t distinct_written_bytes = 0;
  WriteBack left_dirty;  // Its own, which a later launch will pay for.
  WriteBack inherited;   // Of earlier launches, which it paid for.
  int64_t instructions = 0;
  Cycles cube_cycles = 0;  // Of all the Mmads, at full rate.
  std::vector<CoreTime> core_times;
  std::vector<LineTime> lines;          // By file, line and pipe.
  std::vector<FunctionTime> functions;  // The heaviest first.
  std::vector<ThreadLine> thread_lines;
  std::vector<Advice> advice;           // The largest gain first. A long launch has it only with Options::explain.
  std::vector<Assumption> assumptions;  // The largest share first.
  std::vector<Finding::Note> notes;     // What limits the main vector functions, and what is not imitated.

  // The line at which the pipe waited longest in all; null if it never waited.
  const LineTime* LongestWait(isa::Pipe pipe, isa::CoreKind kind = isa::CoreKind::kVector) const;
  bool Has(isa::CoreKind kind) const;
  // The kind of core that a pipe's figures are of. Where both kinds have the pipe, it is the cube core.
  isa::CoreKind KindFor(isa::Pipe pipe) const;
};

struct Profile {
  std::string chip;
  int architecture = 0;  // 3510 or 2201.
  double clock_mhz = 0;
  bool checked = false;
  std::vector<LaunchProfile> launches;
  std::vector<Finding> findings;
  Detail detail;

  bool HasErrors() const;
  // In the order of flow. A run without cube cores has none of their pipes.
  std::vector<isa::Pipe> Pipes() const;
  // Mean busy time per core, as the vendor's profiler gives it.
  double BusyUs(const LaunchProfile& launch, isa::Pipe pipe) const {
    return BusyUs(launch, pipe, launch.KindFor(pipe));
  }
  double BusyUs(const LaunchProfile& launch, isa::Pipe pipe, isa::CoreKind kind) const;
};

}  // namespace aicsim::sim
