#include "isa/lanes/stream_loops.h"

#include "isa/lanes/primitives.h"
#include "isa/lanes/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/lanes/stream_loops.cc"
#include <hwy/foreach_target.h>
// Highway itself comes after the header that re-includes this file.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace aicsim::isa::lanes::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Copies the whole cache lines of the destination in vectors, and its ragged ends plainly.
template <bool kOut>
void CopyLines(std::byte* to, const std::byte* from, size_t bytes, ptrdiff_t ahead_bytes) {
  constexpr size_t kLineBytes = 64;
  const hn::CappedTag<uint64_t, kLineBytes / sizeof(uint64_t)> d;
  size_t done = -reinterpret_cast<uintptr_t>(to) % kLineBytes;
  if (done != 0) std::memcpy(to, from, done);
  for (; done + kLineBytes <= bytes; done += kLineBytes) {
    if (!kOut) hwy::Prefetch(from + done + ahead_bytes);
#pragma GCC unroll 4
    for (size_t i = 0; i < kLineBytes; i += hn::MaxLanes(d) * sizeof(uint64_t)) {
      const auto words = hn::LoadU(d, reinterpret_cast<const uint64_t*>(from + done + i));
      auto* target = reinterpret_cast<uint64_t*>(to + done + i);
      kOut ? hn::Stream(words, d, target) : hn::Store(words, d, target);
    }
  }
  if (done != bytes) std::memcpy(to + done, from + done, bytes - done);
}

}  // namespace
}  // namespace aicsim::isa::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aicsim::isa::lanes {

void StreamIn(std::byte* to, const std::byte* from, size_t bytes, ptrdiff_t ahead_bytes) {
  static const auto loop = AICSIM_FOR_TARGET(BestTarget(), CopyLines<false>);
  loop(to, from, bytes, ahead_bytes);
}

void StreamOut(std::byte* to, const std::byte* from, size_t bytes) {
  static const auto loop = AICSIM_FOR_TARGET(BestTarget(), CopyLines<true>);
  loop(to, from, bytes, 0);
}

void FinishStreaming() { hwy::FlushStream(); }

}  // namespace aicsim::isa::lanes
#endif
