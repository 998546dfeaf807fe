// Everything that a run found out. Every view (terminal, JSON, HTML, CSV) renders this one value.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "isa/command.h"
#include "isa/fault.h"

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

// The three sum to the core's cycles.
struct PipeTime {
  Cycles busy = 0;
  Cycles waiting = 0;
  Cycles idle = 0;
};

struct CoreTime {
  Cycles cycles = 0;
  std::array<PipeTime, isa::kPipeCount> pipes{};
};

struct LaunchProfile {
  std::string kernel;
  std::string description;  // Of its arguments, where they are known.
  int blocks = 0;
  int cores = 0;
  bool timed = false;  // False without timing, and when the launch could not finish.
  Cycles cycles = 0;   // On the slowest core.
  double task_us = 0;
  double bound_us = 0;
  int64_t instructions = 0;
  std::vector<CoreTime> core_times;
};

struct Profile {
  std::string chip;
  double clock_mhz = 0;
  bool checked = false;
  std::vector<LaunchProfile> launches;
  std::vector<Finding> findings;

  bool HasErrors() const;
  // Mean busy time per core, as the vendor's profiler gives it.
  double BusyUs(const LaunchProfile& launch, isa::Pipe pipe) const;
};

}  // namespace aicsim::sim
