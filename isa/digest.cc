#include "isa/digest.h"

#include <xxhash.h>

#include <cstring>

namespace aicsim::isa {

Digests::Digest Digests::Of(std::span<const Instr> instrs) {
  constexpr size_t kMaxKeptRecords = 4096;
  for (const Entry& entry : recent_) {
    if (entry.instrs.size() == instrs.size() &&
        std::memcmp(entry.instrs.data(), instrs.data(), instrs.size_bytes()) == 0)
      return entry.digest;
  }
  const XXH128_hash_t hash = XXH3_128bits(instrs.data(), instrs.size_bytes());
  const Digest digest = {hash.low64, hash.high64};
  if (instrs.size() <= kMaxKeptRecords) {
    Entry& entry = recent_[oldest_++ % recent_.size()];
    entry.instrs.assign(instrs.begin(), instrs.end());
    entry.digest = digest;
  }
  return digest;
}

}  // namespace aicsim::isa
