// The kernel's own scalar instructions, counted by class. Users' files include this: light, and C++17.
#pragma once

#include <cstdint>

namespace aicsim::isa {

enum class ScalarClass : uint8_t { kSimple, kMultiply, kDivide, kFloat, kBranch };
inline constexpr const char* kScalarClassNames[] = {"simple", "multiply", "divide", "float", "branch"};
inline constexpr int kScalarClassCount = sizeof(kScalarClassNames) / sizeof(kScalarClassNames[0]);

// What the scalar unit has computed since the last such command. It belongs to the line of the command that follows.
struct ScalarWork {
  uint64_t counts[kScalarClassCount] = {};

  bool any() const { return !(*this == ScalarWork()); }
  bool operator==(const ScalarWork& other) const {
    uint64_t differences = 0;
    for (int i = 0; i < kScalarClassCount; ++i) differences |= counts[i] ^ other.counts[i];
    return differences == 0;
  }
};

}  // namespace aicsim::isa
