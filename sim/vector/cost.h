// What a vector function costs and why, for the profile and its advice.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "isa/record/site.h"

namespace aicsim::sim {

// What a function's cycles mostly go on.
enum class VectorLimit : uint8_t {
  kStartUp,
  kPort,
  kDependence,
  kRegisters,
  kLoadStore,
  kBankConflict,
  kBarrier,
  kLoopOverhead,
  kDispatch,
};
const char* Name(VectorLimit limit);

// Where the vendor's compiler is not imitated, or its output is not known. A set of these is a bit each.
enum class VectorCaveat : uint8_t {
  kAssumedSequence,
  kSoftwareLoop,
  kFusion,  // It is several of the source's functions.
};
inline constexpr int kVectorCaveatCount = 3;
constexpr uint32_t Bit(VectorCaveat caveat) { return 1U << static_cast<int>(caveat); }
const char* Describe(VectorCaveat caveat);

// The life of one executed instruction. Cycle 0 is when the function leaves the vector pipe's queue.
struct VectorEvent {
  isa::Site site;
  std::string text;  // Such as "VADD v2, v0, v1, p0".
  std::string unit;  // "port 0", "load 1", "store" or "barrier".
  int64_t dispatch = 0;
  int64_t ready = 0;  // Its operands would have let it start.
  int64_t start = 0;
  int64_t done = 0;
};

// The function's cycles when it is timed again with one thing changed.
struct VectorAdvice {
  struct Shift {
    isa::Site site;  // Of an access to the buffer.
    uint32_t address = 0;
    uint32_t by_bytes = 0;
    int64_t cycles = 0;
  };

  int64_t cycles_without_conflicts = 0;
  int64_t cycles_without_spills = 0;
  std::optional<Shift> shift;  // The best move of one UB buffer, if any helps.
};

namespace vector {
struct Function;
}

struct VectorCost {
  struct Line {
    isa::Site site;
    int64_t cycles = 0;  // Those of all lines sum to the function's.
    int64_t instructions = 0;
  };

  int64_t cycles = 0;          // On an idle unit with its code cached, start-up and drain included.
  int64_t overlap_cycles = 0;  // Saved when it leaves the queue directly behind another function.
  int64_t instructions = 0;    // Chip instructions, after lowering.
  int64_t issue_cycles = 0;    // Of those instructions at full issue rate.
  int64_t code_bytes = 0;      // For the first fetch of its code.

  VectorLimit limit = VectorLimit::kStartUp;
  std::string busiest_unit;  // Of the ports: "sfu", "mul"..., or "ports" if it is their issue slots.
  uint32_t caveats = 0;
  isa::Site software_loop;  // Of those that the scalar unit runs, the one with the most trips.
  int spills = 0;           // Variables that live in UB.
  int64_t loads = 0;
  int64_t stores = 0;
  int64_t barriers = 0;
  std::array<int64_t, 2> port_starts{};
  int64_t bank_cycles = 0;      // In which some UB bank was in use.
  int64_t conflict_cycles = 0;  // Summed over accesses: how long each waited for banks.
  std::vector<Line> lines;      // In program order.

  // These run the model again. A copy of the cost can be asked at any time, even when its timer is gone.
  VectorAdvice Advise() const;
  int64_t CyclesInHardwareLoops() const;
  std::vector<VectorEvent> Events(int64_t most) const;

  std::shared_ptr<const vector::Function> function;  // Null for work that is no vector function, such as a sort.
};

}  // namespace aicsim::sim
