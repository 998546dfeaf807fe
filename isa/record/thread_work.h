// What the threads of a SIMT function did, as the instructions of their warps.
#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "isa/record/thread_code.h"
#include "isa/record/units.h"

namespace aicsim::isa {

// The lanes of one warp that carry out one site together. Those of an access all lie in one allocation, or in UB.
struct WarpStep {
  int count() const { return lanes == ~0U ? kWarpLanes : std::popcount(lanes); }

  uint64_t address = 0;  // Of the first lane; or if `listed`, the index of that in ThreadWork::addresses.
  int64_t stride = 0;    // To the next lane that takes part.
  uint64_t work = 0;     // The arithmetic that leads up to it, on the lane that has most.
  uint32_t lanes = 0;
  uint32_t unchanged = 0;  // The lanes whose store left the bytes as they were.
  uint16_t site = 0;
  uint8_t warp = 0;
  Space space = Space::kUb;
  bool accesses = false;
  bool listed = false;
  bool jumped = false;     // Back, in a loop.
  bool writable = false;   // The function may write to this allocation.
  bool scattered = false;  // In GM, at a site that follows no pattern. If it writes, its core is running alone.
};

// What the stores of one site have written to GM so far.
struct StoredValue {
  enum class Kind : uint8_t { kNone, kOne, kMany };

  Kind kind = Kind::kNone;
  uint64_t bits = 0;
};

// One stretch of a function, on pipe V. Each warp's steps are together, and in order.
struct ThreadWork {
  enum class End : uint8_t { kPause, kBarrier, kReturn };

  // Of the nth lane that takes part.
  uint64_t AddressOf(const WarpStep& step, int n) const {
    return step.listed ? addresses[step.address + n] : step.address + n * step.stride;
  }
  bool operator==(const ThreadWork&) const { return false; }  // It is never taken for a trip of a loop.

  Site site;
  std::span<const ThreadSite> sites;
  std::span<const WarpStep> steps;
  std::span<const uint64_t> addresses;
  Dim3 threads;
  int64_t block = 0;
  uint32_t cache_bytes = 0;
  bool begins = false;
  End end = End::kPause;
  std::span<const StoredValue> stored;  // By site.
  bool is_kernel = false;               // Nothing else runs in this launch.
  bool synchronises = false;            // It has fences, or waits for flags. Its core is running alone.
  bool talks = false;                   // With the kernel's scalar code, which runs before and after this stretch.
};

}  // namespace aicsim::isa
