#include "isa/api/memory/nddma_cache.h"

#include <algorithm>

namespace aicsim::isa {
namespace {

template <class Visit>
void ForEachSourceByte(const std::byte* from, Transfer transfer, const Visit& visit) {
  for (Transfer::Axis& axis : transfer.axes) axis.to_stride_bytes = 0;
  transfer.ForEach(nullptr, from, [&](std::byte*, const std::byte* run) {
    for (int64_t i = 0; i < transfer.run_bytes; ++i) visit(run + i);
  });
}

}  // namespace

bool NdDmaCache::ReadsStale(const std::byte* from, const Transfer& transfer) {
  // An axis that repeats its source reads nothing more.
  Transfer source{transfer.run_bytes};
  int64_t bytes = transfer.run_bytes;
  for (int i = 0; i < transfer.rank; ++i) {
    if (transfer.axes[i].from_stride_bytes == 0) continue;
    source.axes[source.rank++] = transfer.axes[i];
    bytes *= transfer.axes[i].count;
  }

  bool stale = false;
  if (holds_bytes_) {
    std::vector<const std::byte*> changed;
    holds_bytes_ = false;
    for (size_t age = 0; age < count_; ++age) {
      const Read& read = At(age);
      if (read.held.empty()) continue;
      holds_bytes_ = true;
      auto held = read.held.begin();
      // Only the bytes that this read may reach are compared, since other cores may be writing the rest.
      const std::byte* end = from + source.run_bytes;
      for (int i = 0; i < source.rank; ++i) end += (source.axes[i].count - 1) * source.axes[i].from_stride_bytes;
      ForEachSourceByte(read.from, read.transfer, [&](const std::byte* at) {
        if (const std::byte old = *held++; at >= from && at < end && *at != old) changed.push_back(at);
      });
    }
    std::ranges::sort(changed);
    if (!changed.empty())
      ForEachSourceByte(from, source, [&](const std::byte* at) { stale |= std::ranges::binary_search(changed, at); });
  }

  while (count_ > 0 && (count_ == reads_.size() || bytes_ + bytes > kBytes)) bytes_ -= At(--count_).bytes;
  if (bytes > kBytes) return stale;
  ++next_;
  ++count_;
  bytes_ += bytes;
  At(0).from = from;
  At(0).transfer = source;
  At(0).bytes = bytes;
  At(0).held.clear();
  return stale;
}

void NdDmaCache::BeforeSignal() {
  for (size_t age = 0; age < count_; ++age) {
    Read& read = At(age);
    if (!read.held.empty()) continue;
    ForEachSourceByte(read.from, read.transfer, [&](const std::byte* at) { read.held.push_back(*at); });
    holds_bytes_ = true;
  }
}

}  // namespace aicsim::isa
