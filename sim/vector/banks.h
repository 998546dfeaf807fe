// The unified buffer's banks as the vector unit sees them: 16 banks of 32-byte rows, where banks n and n + 8 form a
// group. A bank does one access a cycle and a group one write. Loads win over stores.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "sim/vector/program.h"

namespace aicsim::sim::vector {

inline constexpr uint32_t kBanks = 16;
inline constexpr uint32_t kRowBytes = 32;
inline constexpr uint32_t kBankPeriodBytes = kBanks * kRowBytes;

// The rows that an access still needs. It needs `rounds` rows from each bank of `banks`.
struct BankDemand {
  uint16_t banks = 0;
  uint16_t rounds = 1;
};

// At address 0.
BankDemand DemandOf(const Footprint& footprint);

// The same at a node's memory operand.
inline BankDemand DemandAt(BankDemand demand, uint32_t operand) {
  return {std::rotl(demand.banks, static_cast<int>(operand / kRowBytes % kBanks)),
          static_cast<uint16_t>(demand.rounds + (operand >> Node::kAddressBits))};
}

// The same access, if it lay in the best place for the first or the second UB port.
BankDemand IdealDemand(BankDemand demand, int port);

// How many rows a gather needs from its busiest sub-bank, given each lane's address. Lanes that share a row share a
// read.
uint32_t GatherRounds(std::span<const uint32_t> addresses, uint32_t lane_bytes);

class Banks {
 public:
  // Reserves the earliest cycles from `now` on, and returns the last of them.
  int64_t Read(int64_t now, BankDemand demand) {
    int64_t cycle = now;
    for (int round = 0; round < demand.rounds; ++round) {
      cycle = now;
      for (uint16_t left = demand.banks; (left = Take(cycle, left)) != 0;) ++cycle;
    }
    return cycle;
  }

  // Writes those of the `left` banks that are free in this cycle, and returns the others.
  uint16_t Write(int64_t now, uint16_t left) {
    const uint16_t free = left & ~At(now);
    const uint16_t written = free & ~(free << kBanks / 2);
    At(now) |= written;
    return left & ~written;
  }

  // Ends a cycle, and says whether any bank was in use.
  bool EndCycle(int64_t now) {
    const bool used = At(now) != 0;
    At(now) = 0;
    return used;
  }

  static constexpr int kHorizonCycles = 512;  // Reads are reserved less far ahead than this.

 private:
  uint16_t& At(int64_t cycle) { return busy_[cycle & (kHorizonCycles - 1)]; }
  uint16_t Take(int64_t cycle, uint16_t wanted) {
    const uint16_t refused = wanted & At(cycle);
    At(cycle) |= wanted;
    return refused;
  }

  std::array<uint16_t, kHorizonCycles> busy_{};
};

}  // namespace aicsim::sim::vector
