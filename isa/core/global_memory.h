// The host ranges that kernels may address as global memory (GM).
//
// Each range has a device address that depends only on the order and sizes of the mappings, so that timing and
// findings are the same in every process.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace aicsim::isa {

class GlobalMemory {
 public:
  struct Range {
    std::byte* host = nullptr;
    uint64_t bytes = 0;
    std::string name;        // For reports: "x", "allocation 2".
    bool is_output = false;  // Every byte is meant to be written by the next launch.
    uint64_t device = 0;

    uint64_t DeviceAddress(const void* at) const { return device + (static_cast<const std::byte*>(at) - host); }
    bool Holds(const void* at, uint64_t size) const {
      const uint64_t offset = reinterpret_cast<uintptr_t>(at) - reinterpret_cast<uintptr_t>(host);
      return offset <= bytes && size <= bytes - offset;
    }
  };

  // The caller keeps owning the bytes.
  void Map(void* host, uint64_t bytes, std::string name, bool is_output = false);
  // One such range at a time. Its size, which depends on the compiler, moves no other range's device address.
  void MapConstants(void* host, uint64_t bytes);
  void Unmap(const void* host);

  // The last range that starts at or before the address, whether or not it reaches that far; null if there is none.
  const Range* Before(const void* host) const;
  const Range* AtDeviceAddress(uint64_t device) const;

  const std::vector<Range>& ranges() const { return ranges_; }

 private:
  static constexpr uint64_t kPageBytes = uint64_t{2} << 20;

  std::vector<Range> ranges_;             // By host address.
  std::map<uint64_t, std::byte*> hosts_;  // By device address.
  uint64_t next_device_ = uint64_t{1} << 32;
};

}  // namespace aicsim::isa
