// Hides the host's memory latency behind vector work. It changes nothing that a kernel or a model can observe.
//
// Tiled kernels refill a UB buffer from evenly spaced places in GM. So while a register load reads a buffer, the host
// prefetches the same part of that buffer's likely next source.
#pragma once

#include <cstddef>
#include <cstdint>

namespace aicsim::isa {

class ReadAhead {
 public:
  static constexpr uint32_t kPageBytes = 1024;
  static constexpr uint32_t kPages = 512;

  // `bytes` of dense data have come from `from` to `to`, which is `offset` bytes into UB.
  void Filled(const std::byte* to, uint32_t offset, const std::byte* from, uint32_t bytes) {
    const auto source = reinterpret_cast<uintptr_t>(from);
    const uint32_t first = offset / kPageBytes;
    const uintptr_t distance = 2 * source - last_source_[first] - reinterpret_cast<uintptr_t>(to);
    const bool plausible = source - last_source_[first] - 1 < kFurthestStep;
    last_source_[first] = source;
    for (uint32_t page = first; page * kPageBytes < offset + bytes; ++page) distance_[page] = plausible ? distance : 0;
  }

  // `kBytes` are being read at `at`, which is `offset` bytes into UB.
  template <uint32_t kBytes>
  __attribute__((always_inline)) void Reading(const void* at, uintptr_t offset) const {
    const auto* next = reinterpret_cast<const char*>(reinterpret_cast<uintptr_t>(at) + distance_[offset / kPageBytes]);
    __builtin_prefetch(next, 0, 2);
    if (kBytes > 64) __builtin_prefetch(next + 64, 0, 2);
    if (kBytes > 128) __builtin_prefetch(next + 128, 0, 2);
    if (kBytes > 192) __builtin_prefetch(next + 192, 0, 2);
  }

 private:
  static constexpr uintptr_t kFurthestStep = uintptr_t{1} << 26;

  uintptr_t distance_[kPages]{};  // From each page of UB to its next source.
  uintptr_t last_source_[kPages]{};
};

}  // namespace aicsim::isa
