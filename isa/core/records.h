// Where a core's vector functions are recorded, and the digest of each.
//
// A tiled kernel runs a few functions in turn. So each is recorded over the one that came at the same point last time,
// and if no record had to be rewritten, the digest is known without another pass.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "isa/record/instr.h"

namespace aicsim::isa {

class Records {
 public:
  using Digest = std::array<uint64_t, 2>;
  static constexpr Instr kEnd{.op = static_cast<Op>(kOpCount)};

  // For the next function. One more record follows the room, and equals no call's.
  std::span<Instr> room() { return {current_->instrs.data(), current_->instrs.size() - 1}; }
  // Keeps the records that are there.
  void Resize(size_t count);

  // Ends a function of `count` records, and moves on to other room. They stay valid until the next call.
  Digest Close(size_t count, bool rewritten);

 private:
  struct Buffer {
    std::vector<Instr> instrs{kEnd};
    size_t count = 0;
    Digest digest{};
    uint64_t follows = 0;  // Stands for the functions that ran before it.
  };

  Buffer& Oldest(const Buffer& in_use);

  std::array<Buffer, 48> buffers_;
  Buffer* current_ = buffers_.data();
  size_t newest_ = 0;
  uint64_t history_ = 0;
};

}  // namespace aicsim::isa
