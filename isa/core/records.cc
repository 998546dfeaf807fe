#include "isa/core/records.h"

#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "isa/core/decode.h"
#include "isa/record/ranks.h"

namespace aicsim::isa {
namespace {

Records::Digest DigestOf(std::span<const Instr> instrs) {
  struct Part {
    Records::Digest before{};
    std::array<Instr, 128> instrs;
  } part;
  Ranks ranks;
  for (size_t done = 0; done < instrs.size(); done += part.instrs.size()) {
    const size_t count = std::min(part.instrs.size(), instrs.size() - done);
    std::copy_n(&instrs[done], count, part.instrs.begin());
    for (Instr& instr : std::span(part.instrs).first(count)) {
      if (HasScalar(instr)) instr.operand = ranks.Of(instr.operand);
    }
    const XXH128_hash_t hash = XXH3_128bits(&part, sizeof(part.before) + count * sizeof(Instr));
    part.before = {hash.low64, hash.high64};
  }
  return part.before;
}

}  // namespace

void Records::Resize(size_t count) {
  current_->instrs.resize(count + 1, kEnd);
  current_->instrs.back() = kEnd;
  current_->count = 0;
}

Records::Digest Records::Close(size_t count, bool rewritten) {
  constexpr int kBitsPerFunction = 16;  // So the last four tell where a kernel is.
  Buffer& closed = *current_;
  if (rewritten || count != closed.count) {
    closed.digest = DigestOf(std::span(closed.instrs).first(count));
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
