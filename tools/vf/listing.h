// Instruction listings in JSON: reading them, and timing them with the model that kernels use.
// docs/vector-unit.md has the format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/chip/chip.h"
#include "sim/vector/cost.h"

namespace aicsim::vf {

// What a case's count covers.
enum class Span : uint8_t { kIsolated, kBackToBack, kMeanOfFive, kSumOfLaunches };
const char* Name(Span span);

struct Case {
  static constexpr int64_t kMaxInstructions = int64_t{1} << 25;  // Executed in one launch.
  static constexpr int64_t kMaxNodes = int64_t{1} << 19;         // In the code, with repeats written out.

  std::string name;
  Span span = Span::kIsolated;
  int64_t launches = 1;
  double reference_cycles = 0;  // 0 if it has none.
  bool loose = false;           // Its reference is reported but not scored.
  sim::VectorCost cost;         // Of one isolated launch.

  int64_t Cycles() const;  // Over its span.
  double ErrorPercent() const { return 100 * (static_cast<double>(Cycles()) / reference_cycles - 1); }
};

struct Listing {
  std::string family;
  std::vector<Case> cases;
};

// Reads and times the cases named in `only`, or all of them. Throws InputError, naming `file` and the place in it.
Listing TimeListing(const sim::Chip& chip, std::string_view json, const std::string& file,
                    const std::vector<std::string>& only = {});

}  // namespace aicsim::vf
