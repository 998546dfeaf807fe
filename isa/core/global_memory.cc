#include "isa/core/global_memory.h"

#include <algorithm>
#include <utility>

namespace aicsim::isa {

void GlobalMemory::Map(void* host, uint64_t bytes, std::string name, bool is_output) {
  auto* start = static_cast<std::byte*>(host);
  ranges_.insert(std::ranges::upper_bound(ranges_, start, {}, &Range::host),
                 {start, bytes, std::move(name), is_output, next_device_});
  hosts_[next_device_] = start;
  next_device_ += (bytes / kPageBytes + 1) * kPageBytes;
}

void GlobalMemory::MapConstants(void* host, uint64_t bytes) {
  constexpr uint64_t kAboveAllocations = uint64_t{1} << 46;
  const uint64_t next = std::exchange(next_device_, kAboveAllocations);
  Map(host, bytes, "the program's constants");
  next_device_ = next;
}

void GlobalMemory::Unmap(const void* host) {
  const auto same = std::ranges::equal_range(ranges_, static_cast<const std::byte*>(host), std::less(), &Range::host);
  for (const Range& range : same) hosts_.erase(range.device);
  ranges_.erase(same.begin(), same.end());
}

const GlobalMemory::Range* GlobalMemory::Before(const void* host) const {
  const auto after = std::ranges::upper_bound(ranges_, static_cast<const std::byte*>(host), std::less(), &Range::host);
  return after == ranges_.begin() ? nullptr : &*std::prev(after);
}

const GlobalMemory::Range* GlobalMemory::AtDeviceAddress(uint64_t device) const {
  const auto after = hosts_.upper_bound(device);
  if (after == hosts_.begin()) return nullptr;
  for (const Range& range : std::ranges::equal_range(ranges_, std::prev(after)->second, std::less(), &Range::host)) {
    if (device - range.device < range.bytes) return &range;
  }
  return nullptr;
}

}  // namespace aicsim::isa
