// Where a core's vector functions are recorded, and the digest of each.
//
// A tiled kernel runs a few functions in turn. So each is recorded over the one that came at the same point last time,
// and if no record had to be rewritten, the digest is known without another pass. The cores of a thread run the same
// functions, and share the records until one of them must change any.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "isa/record/instr.h"

namespace aicsim::isa {

class Records {
 public:
  using Digest = std::array<uint64_t, 2>;
  static constexpr Instr kEnd{.op = static_cast<Op>(kOpCount)};

  // For the first function of a block.
  void Restart();
  // For the next function. One more record follows the room, and equals no call's.
  std::span<Instr> room() { return {open_->instrs.data(), open_->instrs.size() - 1}; }
  // Gives room for `count` that may be written. It keeps the records that are there.
  void Own(size_t count);
  bool is_owned() const { return is_owned_; }

  // Ends a function of `count` records, and moves on to other room. They stay valid until the next call of Own.
  Digest Close(size_t count);

 private:
  struct Buffer {
    std::vector<Instr> instrs{kEnd};
    size_t count = 0;
    Digest digest{};
  };
  class Shelf;

  std::shared_ptr<Buffer> open_;
  std::shared_ptr<Buffer> closed_;
  bool is_owned_ = false;
  uint64_t history_ = 0;  // Stands for the functions that ran before the open one.
};

}  // namespace aicsim::isa
