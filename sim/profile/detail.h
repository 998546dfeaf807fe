// The bulky parts of a profile, kept only on request and each within a fixed size.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "isa/record/command.h"

namespace aicsim::sim {

// A stretch of one pipe's time, in nanoseconds from the start of the run.
struct Span {
  int core = 0;
  isa::Pipe pipe = isa::Pipe::kScalar;
  int lane = 0;  // Spans in one lane of a pipe never overlap.
  bool waiting = false;
  std::string name;
  std::string file;
  int line = 0;
  int64_t start_ns = 0;
  int64_t end_ns = 0;
  uint64_t bytes = 0;
  // Of a wait: the pipe that ended it and when that pipe signalled, or kAll.
  isa::Pipe from = isa::Pipe::kAll;
  int64_t signalled_ns = 0;
};

// A UB buffer of the first core.
struct BufferSpan {
  std::string kernel;
  std::string what;
  std::string file;
  int line = 0;
  uint32_t address = 0;
  uint32_t bytes = 0;

  bool operator==(const BufferSpan&) const = default;
};

// The first instructions of a vector function, in cycles from its start.
struct Pipeline {
  struct Row {
    std::string name;
    std::string unit;
    std::string file;
    int line = 0;
    int64_t dispatched = 0;
    int64_t started = 0;
    int64_t done = 0;
  };

  std::string kernel;
  std::string file;
  int line = 0;
  int64_t cycles = 0;
  int64_t instructions = 0;
  std::string limit;
  std::vector<Row> rows;
};

// The part of the timeline that is one launch's. It stands for every launch of that kernel that took the same cycles.
struct LaunchSpan {
  std::string kernel;
  int64_t cycles = 0;
  int64_t start_ns = 0;
  int64_t spans = 0;  // They follow those of the launch before.
  bool cut = false;   // Even one core's were too many, so they end early.
};

struct Detail {
  std::vector<Span> timeline;
  std::vector<LaunchSpan> launches;
  bool timeline_cut = false;  // In any launch.
  uint32_t ub_bytes = 0;
  std::vector<BufferSpan> buffers;
  std::vector<Pipeline> pipelines;
};

}  // namespace aicsim::sim
