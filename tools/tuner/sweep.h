// Ranks the variants of a user's kernel. It chooses which to run and judges what they leave; the caller runs them.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "tools/compare/closeness.h"

namespace aicsim::tools {

struct SweepAxis {
  std::string name;
  std::vector<std::string> values;

  // NAME=V1,V2... A comma within brackets belongs to its value. Throws InputError.
  static SweepAxis Parse(const std::string& text);
};

// The index of a value on each axis. With none, it is the run as given.
using SweepPoint = std::vector<size_t>;

// A run leaves these in its folder, as far as it has them:
//
//   profile.json   its profile
//   failure        why it failed, as text
//   outputs/       its tensors, as WriteOutputFolder writes them
//   copied         of a program, the bytes that it copied from the device
//   printed        of a program, its standard output
struct SweepRun {
  SweepPoint point;
  std::string folder;
};

struct Sweeping {
  static constexpr size_t kMaxVariants = 10'000;

  std::vector<SweepAxis> axes;
  size_t budget = 0;  // How many variants to try; 0 for all.
  // If the run as given works, its output is the right one. Otherwise that of the most variants is.
  bool runs_as_given = true;
  bool compares = true;
  Closeness closeness;
  std::string folder;   // For the runs' own.
  size_t at_once = 16;  // Their outputs are on disk together. The result does not depend on it.
  std::function<void(const std::vector<SweepRun>&)> run;

  // How many runs there will be. Throws InputError if that is too many.
  size_t Runs() const;
};

struct SweptVariant : SweepRun {
  std::string dropped;  // Why; empty for one that is ranked.
  bool ran = false;     // It got as far as a profile.
  double task_us = 0;   // Of all its launches.
  double bound_us = 0;
};

struct SweepResult {
  std::vector<SweptVariant> variants;  // The fastest first, and the dropped ones last.
  double as_given_us = 0;              // 0 if that run did not work.

  bool has_winner() const { return variants.front().dropped.empty(); }
};

SweepResult RunSweep(const Sweeping& sweeping);

// "BUFFERS=2 blocks=64".
std::string PointText(const Sweeping& sweeping, const SweepPoint& point);
std::string SweepText(const Sweeping& sweeping, const SweepResult& result);
// A list with an object for each variant: its values, its task_us or why it was dropped, and its point.
std::string SweepJson(const Sweeping& sweeping, const SweepResult& result);

}  // namespace aicsim::tools
