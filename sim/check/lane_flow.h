// How bytes flow through one vector function: from UB into registers, from register to register, and back to UB.
//
// One definition, Links, serves both directions. Backwards from the stores it gives the bytes that matter, so that
// the unused lanes of a full-width load are no access. Forwards it follows junk.
#pragma once

#include <array>
#include <bit>
#include <functional>
#include <vector>

#include "isa/core/decode.h"
#include "isa/record/command.h"
#include "sim/check/shape.h"

namespace aicsim::sim::check {

// Each byte of its result depends only on the same byte of its sources.
constexpr bool IsBitwise(isa::Op op) {
  using enum isa::Op;
  return op == kAnd || op == kOr || op == kXor || op == kNot || op == kMove;
}

// A set of the bytes of a vector register, or of the bits of a mask register.
class Lanes {
 public:
  static constexpr int kCount = isa::kVectorBytes;

  Lanes() = default;
  explicit Lanes(const isa::MaskBits& bits) : bits_(bits) {}
  static Lanes All() { return ~Lanes(); }
  static Lanes Run(int first, int count);
  // `count` bytes at `offset` in every lane of `pitch` bytes.
  static Lanes InEach(int pitch, int offset, int count);

  const isa::MaskBits& bits() const { return bits_; }
  bool any() const { return (bits_.words[0] | bits_.words[1] | bits_.words[2] | bits_.words[3]) != 0; }
  // Every lane of `pitch` bytes that has a member.
  Lanes Whole(int pitch) const;
  // The first member at or after `from`, or kCount.
  int Next(int from) const;
  template <class Visit>
  void ForEachRun(Visit visit) const {
    for (int first = Next(0), end = 0; first < kCount; first = Next(end)) visit(first, end = (~*this).Next(first));
  }

  Lanes operator~() const {
    return Map(*this, [](uint64_t a, uint64_t) { return ~a; });
  }
  Lanes operator&(const Lanes& other) const { return Map(other, std::bit_and()); }
  Lanes operator|(const Lanes& other) const { return Map(other, std::bit_or()); }
  Lanes& operator|=(const Lanes& other) { return *this = *this | other; }

 private:
  template <class Function>
  Lanes Map(const Lanes& other, Function function) const {
    Lanes result;
    for (int i = 0; i < isa::MaskBits::kWords; ++i)
      result.bits_.words[i] = function(bits_.words[i], other.bits_.words[i]);
    return result;
  }

  isa::MaskBits bits_{};
};

// Within each group of `pitch` bytes, all the `to` bytes of a result depend on all the `from` bytes of a source.
struct Link {
  isa::ValueId source;
  Lanes from;
  Lanes to;
  int pitch = Lanes::kCount;

  Lanes Forwards(const Lanes& of_source) const { return (of_source & from).Whole(pitch) & to; }
  Lanes Backwards(const Lanes& of_result) const { return (of_result & to).Whole(pitch) & from; }
};

// Some bytes of UB, and the lanes that they are loaded into or stored from.
struct Transfer {
  Span bytes;
  int first_lane;
  int lanes_per_byte = 1;  // More for a mask.

  Lanes LanesOf(Span part) const {
    return Lanes::Run(first_lane + static_cast<int>(part.begin - bytes.begin) * lanes_per_byte,
                      static_cast<int>(part.size()) * lanes_per_byte);
  }

  // Visits the runs of its bytes whose lanes are all among `lanes`.
  template <class Visit>
  void ForEachRunOf(const Lanes& lanes, Visit visit) const {
    (lanes & LanesOf(bytes)).ForEachRun([&](int first, int end) {
      const Span run{(first - first_lane + lanes_per_byte - 1) / lanes_per_byte, (end - first_lane) / lanes_per_byte};
      if (!run.empty()) visit(run.Shifted(bytes.begin));
    });
  }
};

// A store counts as having results too: the bytes that it moves.
class LaneFlow {
 public:
  // A mask or an index that is computed from data differs between runs of one function. The flow can take it from this
  // run. Or it can hold for every run, with all the links that any run may have, or only those that each one has. An
  // access whose addresses data decides is then left out.
  enum class Reach : uint8_t { kThisRun, kAnyRun, kEveryRun };

  LaneFlow(const isa::VectorFunction& function, Reach reach);

  std::span<const isa::Instr> instrs() const { return instrs_; }
  // Whether the flow of some run may differ from it.
  bool approximate() const { return approximate_; }
  // Whether data decides which lanes a store writes.
  bool masks_stores() const { return masks_stores_; }
  bool leaves_out_any() const { return leaves_out_any_; }
  bool uses_unwritten_register() const { return demanded_[isa::kUnwritten].any(); }
  bool LeavesOut(uint32_t index);

  // The bytes of a result on which something stored depends.
  const Lanes& demanded(uint32_t index, int which) const { return demanded_[isa::ResultOf(index, which)]; }
  uint32_t side_offset(uint32_t index) const { return side_offsets_[index]; }

  // The source in a slot, or kNoValue if the function did not compute it.
  isa::ValueId Source(uint32_t index, int slot) const {
    const isa::ValueId id = isa::SourceOf(instrs_[index], slot);
    return id >= isa::ResultOf(0) && id < isa::ResultOf(index) ? id : isa::kNoValue;
  }

  // These return scratch space, which the next call reuses.
  std::span<const Link> Links(uint32_t index, int which);
  // Of the demanded bytes of a load or a store.
  std::span<const Transfer> Transfers(uint32_t index, int which) {
    return Transfers(index, which, demanded(index, which));
  }

 private:
  // Lanes whose mask bit counts as set, and as clear.
  struct Mask {
    Lanes set = Lanes::All();
    Lanes clear;
  };
  // The bits of a mask that every run sets, and that any run may.
  struct Bounds {
    Lanes least;
    Lanes most = Lanes::All();
  };

  Mask MaskIn(uint32_t index, int slot);
  Bounds BoundsOf(isa::ValueId mask) const;
  Bounds BoundsOfResult(uint32_t index) const;
  Lanes BitsOf(isa::ValueId mask) const;
  bool IsKnown(isa::ValueId id);
  std::span<const Transfer> Transfers(uint32_t index, int which, const Lanes& lanes);

  void Add(uint32_t index, int slot, const Lanes& from, const Lanes& to, int pitch = Lanes::kCount);
  void AddMove(uint32_t index, int slot, int from, int to, int bytes);
  void LinkLanewise(uint32_t index);
  void LinkReduction(uint32_t index);
  void LinkPermutation(uint32_t index, int which);
  void LinkMaskLogic(uint32_t index, int which);
  void LinkAccess(uint32_t index, int which);

  std::span<const isa::Instr> instrs_;
  std::span<const uint32_t> side_words_;
  Reach reach_;
  bool leaves_out_any_ = false;
  bool approximate_ = false;
  bool masks_stores_ = false;
  std::vector<uint32_t> side_offsets_;
  std::vector<bool> from_data_;  // By record.
  std::vector<Lanes> demanded_;  // By ValueId.
  std::vector<Bounds> bounds_;   // By the place of a mask in the side words.
  std::vector<Link> links_;
  std::vector<Transfer> transfers_;
};

}  // namespace aicsim::sim::check
