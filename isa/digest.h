// The digest of a vector function's records.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "isa/instr.h"

namespace aicsim::isa {

// A tiled kernel repeats one function for each of its buffers, and comparing records is several times quicker than
// hashing them, so the last few are kept.
class Digests {
 public:
  using Digest = std::array<uint64_t, 2>;

  Digest Of(std::span<const Instr> instrs);

 private:
  struct Entry {
    std::vector<Instr> instrs;
    Digest digest{};
  };

  std::array<Entry, 4> recent_;
  size_t oldest_ = 0;
};

}  // namespace aicsim::isa
