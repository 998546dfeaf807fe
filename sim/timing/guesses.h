// Counts the cycles of the work whose price is least certain. sim/advice/assumptions.cc says why each kind is.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "sim/profile/profile.h"

namespace aicsim::sim::timing {

enum class Guess : uint8_t {
  kLibraryCalls,
  kSequences,
  kSoftwareLoops,
  kFusion,
  kOwnCode,
  kQueueCalls,
  kScalarGm,
  kCrossCore,
  kAtomicCopies,
  kRaggedCopies,
  kShortBursts,
};
inline constexpr int kGuessCount = static_cast<int>(Guess::kShortBursts) + 1;

struct Guesses {
  void Add(Guess guess, Cycles more) { cycles[static_cast<int>(guess)] += more; }
  void AddLibraryCall(const char* api, Cycles more) {
    Add(Guess::kLibraryCalls, more);
    if (std::ranges::find(library_calls, api) == library_calls.end()) library_calls.push_back(api);
  }

  std::array<Cycles, kGuessCount> cycles{};
  std::vector<const char*> library_calls;
};

}  // namespace aicsim::sim::timing
