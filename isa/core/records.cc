#include "isa/core/records.h"

#include <xxhash.h>

#include <algorithm>
#include <atomic>
#include <unordered_map>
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

// The buffers of one thread that no core is writing, by the history at which each was used last.
class Records::Shelf {
 public:
  static Shelf& OfThread() {
    thread_local Shelf shelf;
    return shelf;
  }

  Shelf() { ++shelves; }
  ~Shelf() { --shelves; }

  std::shared_ptr<Buffer> At(uint64_t history) const {
    const auto found = buffers_.find(history);
    return found == buffers_.end() ? blank_ : found->second;
  }

  void Remove(uint64_t history) {
    if (const auto node = buffers_.extract(history)) kept_ -= node.mapped()->instrs.size();
  }

  // It forgets the others when it holds more than its share.
  void Put(uint64_t history, const std::shared_ptr<Buffer>& buffer) {
    constexpr size_t kKeptByAll = 1 << 20;
    Remove(history);
    if (kept_ > kKeptByAll / shelves) buffers_.clear(), kept_ = 0;
    buffers_.emplace(history, buffer);
    kept_ += buffer->instrs.size();
  }

 private:
  static inline std::atomic<size_t> shelves = 0;

  const std::shared_ptr<Buffer> blank_ = std::make_shared<Buffer>();
  std::unordered_map<uint64_t, std::shared_ptr<Buffer>> buffers_;
  size_t kept_ = 0;  // Records.
};

void Records::Restart() {
  is_owned_ = false;
  history_ = 0;
  open_ = Shelf::OfThread().At(history_);
}

void Records::Own(size_t count) {
  if (!std::exchange(is_owned_, true)) {
    closed_ = nullptr;
    Shelf::OfThread().Remove(history_);
    if (open_.use_count() > 1) open_ = std::make_shared<Buffer>(*open_);
  }
  open_->instrs.resize(count + 1, kEnd);
  open_->instrs.back() = kEnd;
}

Records::Digest Records::Close(size_t count) {
  constexpr int kBitsPerFunction = 16;  // So the last four tell where a kernel is.
  Shelf& shelf = Shelf::OfThread();
  closed_ = std::move(open_);
  if (is_owned_ || count != closed_->count) {
    closed_->digest = DigestOf(std::span(closed_->instrs).first(count));
    closed_->count = count;
  }
  if (std::exchange(is_owned_, false)) shelf.Put(history_, closed_);
  history_ = history_ << kBitsPerFunction ^ closed_->digest[0] >> (64 - kBitsPerFunction);
  open_ = shelf.At(history_);
  return closed_->digest;
}

}  // namespace aicsim::isa
