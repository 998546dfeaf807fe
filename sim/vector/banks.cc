#include "sim/vector/banks.h"

#include <algorithm>
#include <bit>

namespace aicsim::sim::vector {

BankDemand DemandOf(const Footprint& footprint) {
  if (footprint.blocks == 0) {
    return {static_cast<uint16_t>((1U << std::min((footprint.bytes + kRowBytes - 1) / kRowBytes, kBanks)) - 1)};
  }
  uint16_t banks = 0;
  for (uint32_t block = 0; block < footprint.blocks; ++block) banks |= 1U << block * footprint.stride_blocks % kBanks;
  const int used = std::popcount(banks);
  return {banks, static_cast<uint16_t>(footprint.stride_blocks == 0 ? 1 : (footprint.blocks + used - 1) / used)};
}

BankDemand IdealDemand(BankDemand demand, int port) {
  return {
      std::rotl(static_cast<uint16_t>((1U << std::popcount(demand.banks)) - 1), port * static_cast<int>(kBanks) / 2)};
}

uint32_t GatherRounds(std::span<const uint32_t> addresses, uint32_t lane_bytes) {
  constexpr uint32_t kSubBankBytes = 8;
  constexpr uint32_t kSubBanks = kBankPeriodBytes / 2 / kSubBankBytes;  // Those of a group's two banks go together.
  constexpr uint32_t kMostRounds = 128;
  std::array<std::array<uint32_t, kMostRounds>, kSubBanks> words;
  std::array<uint32_t, kSubBanks> counts{};
  for (const uint32_t address : addresses) {
    if (address > Node::kAddressMask) continue;  // A disabled lane.
    for (uint32_t word = address / kSubBankBytes; word * kSubBankBytes < address + lane_bytes; ++word) {
      uint32_t* seen = words[word % kSubBanks].data();
      uint32_t& count = counts[word % kSubBanks];
      if (count < kMostRounds && std::find(seen, seen + count, word) == seen + count) seen[count++] = word;
    }
  }
  return std::max(1U, std::ranges::max(counts));
}

}  // namespace aicsim::sim::vector
