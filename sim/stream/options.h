// How a run is simulated.
#pragma once

#include <cstdint>
#include <string>

#include "isa/core/core.h"

namespace aicsim::sim {

// What L2 holds when a launch starts.
enum class L2Start : uint8_t {
  kKept,   // What earlier launches left; nothing at the first.
  kCold,   // Nothing.
  kWarm,   // The launch's inputs, as far as they fit.
  kDirty,  // Other data, all of which must be written to HBM to make room.
};

struct Options {
  static constexpr int kMaxRepeats = 1000;

  std::string chip = "ascend950";  // A built-in chip, a part or a TOML file.
  int cores = 0;                   // How many of the chip's cores to use; 0 for all.
  int threads = 0;                 // Host threads; 0 for one per host core.
  bool check = true;
  bool timing = true;
  bool explain = false;        // Also find the critical path and advice, by timing the launch again with changes.
  bool auto_sync = true;       // The vendor compiler's --cce-auto-sync.
  bool vf_fusion = true;       // And its --cce-simd-vf-fusion.
  bool memoise = true;         // Of vector functions and loops. Off only to measure what that saves.
  bool saturate_half = false;  // Kernels start with bit 48 of the control register clear.
  uint64_t inexact_seed = 0;
  uint64_t max_commands = 100'000'000;  // Of one block.
  uint64_t max_function_calls = isa::Core::kDefaultMaxRecords;
  int max_silent_seconds = 10;  // Of kernel code between two API calls.
  std::string set;              // Changes to the chip's figures: KEY=VALUE,KEY=VALUE...
  L2Start l2 = L2Start::kKept;
  int repeat = 1;  // Each launch is timed so many times in a row, and the last counts. Its values are computed once.

  std::string trap;  // "nonfinite", or empty.
  std::string dump;  // FILE:LINE, or empty.
  bool halt_on_error = false;
  // aicsim sets these for the programs that it runs.
  std::string store_log;            // A file for what sim::StoreLog records.
  std::string copy_log;             // A file for the bytes that the host copies from the device.
  int64_t every_launch_blocks = 0;  // In place of the program's own numbers of blocks.
};

}  // namespace aicsim::sim
