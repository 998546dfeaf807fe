// The ops that make masks from other masks, or from the bits of something else.
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "isa/api/reg/computed_mask.h"
#include "isa/api/reg/execute.h"
#include "isa/api/state/tensor_state.h"
#include "isa/api/vector/engine.h"
#include "isa/core/core.h"

void aicsim::isa::Mask::KeepFirstLanes(uint32_t count, uint32_t pitch) {
  bits_ = MaskBits::FirstLanes(count, pitch);
  full_pitches_ = 0;
}

namespace aicsim::isa::reg {
namespace {

using MaskPair = std::array<MaskBits, 2>;

// Entry k has 2^k ones, then as many zeros, and so on.
constexpr uint64_t kStripes[] = {0x5555555555555555, 0x3333333333333333, 0x0F0F0F0F0F0F0F0F,
                                 0x00FF00FF00FF00FF, 0x0000FFFF0000FFFF, 0x00000000FFFFFFFF};

// Puts a group of zeros after each group of `width` bits in the word's low half.
uint64_t Dilate(uint64_t word, unsigned width) {
  word &= kStripes[5];
  for (int k = 4; k >= std::countr_zero(width); --k) word = (word | word << (1 << k)) & kStripes[k];
  return word;
}

// Undoes Dilate.
uint64_t Contract(uint64_t word, unsigned width) {
  word &= kStripes[std::countr_zero(width)];
  for (int k = std::countr_zero(width); k < 5; ++k) word = (word | word >> (1 << k)) & kStripes[k + 1];
  return word;
}

MaskPair InterleaveGroups(const MaskBits& a, const MaskBits& b, unsigned width) {
  const auto halves = [&](int i) {
    return std::pair<uint32_t, uint32_t>(a.words[i / 2] >> 32 * (i % 2), b.words[i / 2] >> 32 * (i % 2));
  };
  MaskPair result;
  uint64_t word = 0;
#pragma GCC unroll 8
  for (int i = 0; i < 2 * MaskBits::kWords; ++i) {
    // Most masks repeat themselves.
    if (i == 0 || halves(i) != halves(i - 1))
      word = Dilate(halves(i).first, width) | Dilate(halves(i).second, width) << width;
    result[i / 4].words[i % 4] = word;
  }
  return result;
}

MaskPair DeInterleaveGroups(const MaskBits& a, const MaskBits& b, unsigned width) {
  MaskPair result{};
  for (int i = 0; i < 2 * MaskBits::kWords; ++i) {
    const uint64_t word = (i < 4 ? a : b).words[i % 4];
    result[0].words[i / 2] |= Contract(word, width) << 32 * (i % 2);
    result[1].words[i / 2] |= Contract(word >> width, width) << 32 * (i % 2);
  }
  return result;
}

MaskBits Combine(Op op, const MaskBits& first, const MaskBits& second, const MaskBits& mask) {
  const auto each_word = [&](auto function) {
    MaskBits bits;
    for (int i = 0; i < MaskBits::kWords; ++i) bits.words[i] = function(first.words[i], second.words[i], mask.words[i]);
    return bits;
  };
  switch (op) {
    case Op::kMaskNot:
      return each_word([](uint64_t a, uint64_t, uint64_t on) { return ~a & on; });
    case Op::kMaskAnd:
      return each_word([](uint64_t a, uint64_t b, uint64_t on) { return a & b & on; });
    case Op::kMaskOr:
      return each_word([](uint64_t a, uint64_t b, uint64_t on) { return (a | b) & on; });
    case Op::kMaskXor:
      return each_word([](uint64_t a, uint64_t b, uint64_t on) { return (a ^ b) & on; });
    case Op::kMaskMove:
      return each_word([](uint64_t a, uint64_t, uint64_t on) { return a & on; });
    default:  // MaskSelect.
      return each_word([](uint64_t a, uint64_t b, uint64_t on) { return (a & on) | (b & ~on); });
  }
}

}  // namespace

MaskBits RepeatBits(MaskBits bits, int times) {
  for (; times > 1; times /= 2) bits = InterleaveGroups(bits, bits, 1)[0];
  return bits;
}

MaskBits EveryNthBit(MaskBits low, MaskBits high, int step) {
  for (; step > 1; step /= 2) low = DeInterleaveGroups(low, std::exchange(high, {}), 1)[0];
  return low;
}

Mask MaskLogic(Op op, const Mask& a, const Mask& b, const Mask& mask, Site site) {
  const MaskBits bits = Combine(op, a.bits(), b.bits(), mask.bits());
  return KeepMask(bits, InstrHead{site, op, DType::kU8, DType::kU8}.Record(0, a.id, b.id, kNoValue, mask.id));
}

Mask MaskHalf(Op op, bool high, const Mask& src, Site site) {
  const MaskBits bits = op == Op::kMaskUnPack ? InterleaveGroups(src.bits(), {}, 1)[high]
                        : high                ? EveryNthBit({}, src.bits(), 2)
                                              : EveryNthBit(src.bits(), {}, 2);
  return KeepMask(bits, InstrHead{site, op, DType::kU8, DType::kU8, high}.Record(0, src.id));
}

void MaskShuffle(InstrHead call, Mask& dst0, Mask& dst1, const Mask& a, const Mask& b) {
  const auto shuffle = call.op == Op::kMaskInterleave ? InterleaveGroups : DeInterleaveGroups;
  const MaskPair bits = shuffle(a.bits(), b.bits(), Bytes(call.dtype));
  const ValueId id = call.Record(0, a.id, b.id);
  dst0 = KeepMask(bits[0], id);
  dst1 = KeepMask(bits[1], id + 1);
}

Mask MaskFromRegister(InstrHead call, const Register& src, uint32_t first_byte) {
  MaskBits bits{};
  std::memcpy(&bits, src.data() + first_byte, sizeof(bits) / Bytes(call.dtype));
  return KeepMask(RepeatBits(bits, Bytes(call.dtype)), call.Record(first_byte, src.id));
}

Mask MoveMask(InstrHead call) {
  const Checks checks({"Reg::MoveMask", call.site});
  CheckMaskIsOwn(checks);
  const auto& words = checks.state.vector.mask;
  return KeepMask(RepeatBits({{words[0], words[1]}}, Bytes(call.dtype)), call.Record(0));
}

}  // namespace aicsim::isa::reg
