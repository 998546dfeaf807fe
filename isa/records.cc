#include "isa/records.h"

#include <xxhash.h>

#include <algorithm>
#include <utility>

namespace aicsim::isa {

void Records::Resize(size_t count) {
  current_->instrs.resize(count + 1, kEnd);
  current_->instrs.back() = kEnd;
  current_->count = 0;
}

Records::Digest Records::Close(size_t count, bool rewritten) {
  constexpr int kBitsPerFunction = 16;  // So the last four tell where a kernel is.
  Buffer& closed = *current_;
  if (rewritten || count != closed.count) {
    const XXH128_hash_t hash = XXH3_128bits(closed.instrs.data(), count * sizeof(Instr));
    closed.digest = {hash.low64, hash.high64};
    closed.count = count;
  }
  history_ = history_ << kBitsPerFunction ^ closed.digest[0] >> (64 - kBitsPerFunction);
  current_ = std::ranges::find(buffers_, history_, &Buffer::follows);
  if (current_ == buffers_.end()) current_ = &Oldest(closed);
  current_->follows = history_;
  return closed.digest;
}

// The buffers are a ring, which ends early where they would take too much memory.
Records::Buffer& Records::Oldest(const Buffer& in_use) {
  constexpr size_t kMaxKeptRecords = 1 << 15;
  const auto release = [&](Buffer& buffer) {
    if (&buffer != &in_use) buffer = {};
  };
  size_t kept = 0;
  for (const Buffer& buffer : std::span(buffers_).first(++newest_)) kept += buffer.instrs.size();
  if (kept > kMaxKeptRecords || newest_ == buffers_.size()) {
    std::ranges::for_each(std::span(buffers_).subspan(std::exchange(newest_, 0)), release);
  }
  Buffer& oldest = buffers_[newest_];
  if (oldest.instrs.size() > kMaxKeptRecords && oldest.count < kMaxKeptRecords / 2) release(oldest);
  return oldest;
}

}  // namespace aicsim::isa
