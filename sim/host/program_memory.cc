#include "sim/host/program_memory.h"

#include <algorithm>
#include <utility>

namespace aicsim::sim {
namespace {

constexpr uint64_t kSlackBytes = 64;  // The vendor's allocator rounds sizes up, and host copies rely on it.
constexpr uint64_t kGapBytes = uint64_t{1} << 30;
constexpr uint64_t kHugePagesFrom = 4 << 20;
constexpr int64_t kCreditPerCall = 16;

int64_t CostOfClosing(const ProgramMemory::Block& block) { return 1 + static_cast<int64_t>(block.bytes >> 20); }

}  // namespace

std::byte* ProgramMemory::Allocate(uint64_t bytes, Kind kind, int file) {
  if (bytes >= kLastAddress - kFirstAddress) return nullptr;
  // The address is only a wish. Where it is not granted, the block is merely closer to others.
  void* const address = mmap(reinterpret_cast<void*>(next_address_), bytes + kSlackBytes, PROT_READ | PROT_WRITE,
                             file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, file, 0);
  if (address == MAP_FAILED) return nullptr;
  next_address_ += (4 * bytes / kGapBytes + 2) * kGapBytes;
  if (next_address_ >= kLastAddress) next_address_ = kFirstAddress + kGapBytes;
  if (bytes >= kHugePagesFrom) madvise(address, bytes + kSlackBytes, MADV_HUGEPAGE);
  const auto& [start, block] = *blocks_.try_emplace(static_cast<std::byte*>(address), bytes, kind).first;
  if (kind == Kind::kDevice && open_.insert(start).second) cost_of_open_ += CostOfClosing(block);
  return start;
}

const std::pair<std::byte* const, ProgramMemory::Block>* ProgramMemory::Find(const void* address) const {
  const auto* const byte = static_cast<const std::byte*>(address);
  const auto after = blocks_.upper_bound(byte);
  if (after == blocks_.begin()) return nullptr;
  const auto& found = *std::prev(after);
  return static_cast<uint64_t>(byte - found.first) < found.second.bytes + kSlackBytes ? &found : nullptr;
}

void ProgramMemory::Free(std::byte* start) {
  const Block block = std::move(blocks_.extract(start).mapped());
  if (open_.erase(start) != 0) cost_of_open_ -= CostOfClosing(block);
  closed_.erase(start);
  lent_.erase(start);
  munmap(start, block.bytes + kSlackBytes);
}

void ProgramMemory::Lend(std::byte* start, int protection, std::function<bool()> is_released) {
  Block& block = blocks_.at(start);
  block.protection = lent_.insert(start).second ? protection : block.protection & protection;
  block.is_released = std::move(is_released);
  if (open_.insert(start).second) cost_of_open_ += CostOfClosing(block);
}

void ProgramMemory::Open(const void* address) {
  const auto* const found = Find(address);
  if (found == nullptr || closed_.erase(found->first) == 0) return;
  mprotect(found->first, found->second.bytes + kSlackBytes, PROT_READ | PROT_WRITE);
  open_.insert(found->first);
  cost_of_open_ += CostOfClosing(found->second);
}

void ProgramMemory::OpenAll() {
  while (!closed_.empty()) Open(*closed_.begin());
}

void ProgramMemory::CloseAll() {
  credit_ += kCreditPerCall;
  if (credit_ < cost_of_open_) return;
  credit_ -= std::exchange(cost_of_open_, 0);
  for (std::byte* const start : open_) {
    const Block& block = blocks_.at(start);
    mprotect(start, block.bytes + kSlackBytes, block.protection);
  }
  closed_.merge(open_);
}

void ProgramMemory::TakeBackLoans() {
  std::erase_if(lent_, [this](std::byte* start) {
    if (!blocks_.at(start).is_released()) return false;
    Open(start);
    open_.erase(start);
    cost_of_open_ -= CostOfClosing(blocks_.at(start));
    return true;
  });
}

}  // namespace aicsim::sim
