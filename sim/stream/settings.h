// What a user can choose about a run. One table serves the command line (--trace-cores) and, for a program that runs
// as its own process, the environment (AICSIM_TRACE_CORES).
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/stream/options.h"

namespace aicsim::sim {

struct Settings {
  Options options;
  bool report = true;  // Print the profile. Findings are always printed.
  std::string json;
  bool timeline = false;  // Keep a bounded timeline in the profile, for the HTML page.
  std::string trace;
  std::string trace_cores;   // "all", or a list such as "0,4-7"; empty for the first few.
  std::string trace_window;  // "FROM:TO" in microseconds from the start of the run.
  bool trace_instructions = false;
  uint64_t trace_events = 200'000;

  // NAME=VALUE entries for what differs from the defaults.
  std::vector<std::string> ToEnvironment() const;
  // `base`, overridden by the environment.
  static Settings FromEnvironment(Settings base);
  static Settings FromEnvironment() { return FromEnvironment({}); }
};

struct Setting {
  const char* name;
  const char* value_name;  // Null for a switch, which is on or off.
  const char* help;        // Null for one that only the environment carries.
  bool is_output;          // About reports, not about the simulation.
  std::string (*get)(const Settings&);
  bool (*parse)(Settings&, std::string_view);

  // Throws InputError for a value that it cannot take.
  void Set(Settings& settings, std::string_view text) const;
};

std::span<const Setting> AllSettings();

}  // namespace aicsim::sim
