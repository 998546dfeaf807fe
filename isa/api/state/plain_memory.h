// What a block's scalar accesses reach besides UB, and how they are recorded. Users' files do not include this.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "isa/core/global_memory.h"
#include "isa/core/scalar_runs.h"

namespace aicsim::isa {

class Core;
struct UbBuffer;

class PlainMemory {
 public:
  // A stretch of the host's addresses: an allocation in GM, or else memory that is the kernel's own affair.
  struct Window {
    uintptr_t low = 0;
    uintptr_t bytes = 0;
    bool is_gm = false;

    bool Holds(const void* at) const { return reinterpret_cast<uintptr_t>(at) - low < bytes; }
  };

  // Empty for an address that the kernel must not touch.
  Window WindowOf(const void* at, const GlobalMemory& memory) {
    for (const Window& window : windows_) {
      if (window.Holds(at)) return window;
    }
    return Discover(at, memory);
  }
  void ForbidHostMemory();

  // Zeros, for an access that is out of bounds.
  void* Stray(uint64_t bytes);
  void* BlockLocal(const void* variable, uint64_t bytes);
  bool IsFirstWarningAt(Site site);

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };

  Window Discover(const void* at, const GlobalMemory& memory);
  void* Allocate(uint64_t bytes);

  bool reaches_host_ = true;
  std::vector<Window> windows_;
  std::vector<std::vector<Line>> allocations_;
  std::vector<std::pair<const void*, void*>> block_locals_;
  void* stray_ = nullptr;
  uint64_t stray_bytes_ = 0;
  std::vector<Site> warned_;
};

// Records an access that no run could take, and that is in bounds. Gives the address to use.
void* BeginUbRun(Core& core, const ScalarRuns::Access& access, const char* api, bool raw, const UbBuffer* buffer);
// The same for GM, with the check of its bounds.
void* BeginGmRun(Core& core, const ScalarRuns::Access& access, const char* api, bool raw);

}  // namespace aicsim::isa
