// What the runtime keeps for the one program that it is linked into. Only the runtime includes this.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>

#include "sim/host/program_memory.h"
#include "sim/session/session.h"

namespace aicsim::sim {

struct Program {
  // It is never destroyed, since the destructors of the user's globals may still free device memory.
  static Program& Get();
  // Throws InputError for bad settings.
  Session& OpenSession();

  std::recursive_mutex mutex;
  Settings defaults;
  std::optional<Session> session;
  ProgramMemory memory;
  int64_t allocation_count = 0;
  double elapsed_us = 0;
  uint64_t dynamic_ub_bytes = 0;
  int64_t refused_tests = 0;
  bool is_forked = false;
};

// Makes sure that the findings are reported, and set the exit status, however the process ends.
void WatchEnding();
// Reports, once. Returns the status that must replace the program's own, or 0.
int ReportEnding();
// Whether the address is in memory that was closed to the host. If so it is now open, and the touch is a finding.
bool ReportHostAccess(const void* address);

void PrintError(const std::exception& error);

}  // namespace aicsim::sim
