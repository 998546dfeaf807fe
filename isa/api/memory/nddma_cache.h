// The cache through which the NDDMA reads GM. Nothing keeps it up to date with what other cores write.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "isa/api/memory/transfer.h"

namespace aicsim::isa {

class NdDmaCache {
 public:
  // Notes a read, and says whether the cache may give it bytes that have changed in GM.
  bool ReadsStale(const std::byte* from, const Transfer& transfer);
  // Another core may rewrite what this one has read only once it has signalled, so the bytes are copied only then.
  void BeforeSignal();
  void Invalidate() { count_ = bytes_ = 0; }

 private:
  static constexpr int64_t kBytes = 32 << 10;

  struct Read {
    const std::byte* from = nullptr;
    Transfer transfer{0};
    int64_t bytes = 0;
    std::vector<std::byte> held;
  };

  Read& At(size_t age) { return reads_[(next_ - 1 - age) % reads_.size()]; }

  std::array<Read, 16> reads_;  // The latest ones.
  size_t next_ = 0;
  size_t count_ = 0;
  int64_t bytes_ = 0;
  bool holds_bytes_ = false;
};

}  // namespace aicsim::isa
