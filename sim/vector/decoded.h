// A node with everything that the pipeline needs of it worked out once, however often it runs.
#pragma once

#include <array>
#include <cstdint>

#include "sim/vector/banks.h"
#include "sim/vector/program.h"

namespace aicsim::sim::vector {

// What dispatch can run out of.
enum class Resource : uint8_t { kVectorRegister, kMaskRegister, kSharedEntry, kLoadEntry, kNone };
inline constexpr int kResourceCount = 4;

// How a consumer takes a result, which decides how soon it can. kAnew starts over with an unaligned state.
enum class Taker : uint8_t { kEarly, kLate, kMemory, kAnew };
inline constexpr int kTakerCount = 4;

struct Decoded {
  static constexpr int kNames = 3 * Register::kNames;  // Of all files together.

  struct Result {
    uint16_t name = 0;
    Resource resource = Resource::kNone;
    std::array<int, kTakerCount> usable{};  // By Taker: cycles from the start, if no bank delays it.
  };

  Decoded(const UnitSpec& spec, const Node& node);

  const Node* node;
  const TimingClass* timing = nullptr;  // Null for a barrier, a scalar move or a loop.
  Role role;
  uint8_t timing_class;
  Resource entry;
  Taker taker = Taker::kMemory;
  bool split = false;    // A load with two results.
  int delay_cycles = 0;  // From its dispatch to its earliest start.

  int source_count = 0;
  int result_count = 0;
  std::array<uint16_t, 4> sources{};
  std::array<Result, 2> results{};
  std::array<uint64_t, 2> write_backs{};  // For vectors and for masks: bit n is set if one completes n cycles on.
  BankDemand demand;                      // At address 0.

 private:
  void UseState(const UnitSpec& spec, Register state, bool reads_state);
};

}  // namespace aicsim::sim::vector
