// The register API's fills, copies and moves between lanes.
#pragma once

#include "isa/api/reg/arithmetic.h"

namespace AscendC::Reg {

#define AICSIM_MOVE(name)                                                                \
  template <class T = DefaultType, MaskMergeMode mode = MaskMergeMode::MERGING, class U> \
  inline void name(U& dst, const U& src, const MaskReg& mask, AICSIM_SITE) {             \
    using namespace aicsim::isa;                                                         \
    AICSIM_REG_TAKES(name, mode == MaskMergeMode::MERGING, "has only the MERGING mode"); \
    reg::Apply<Op::kMove, Instr::kMerging>(dst, src, nullptr, 0, mask, site);            \
  }                                                                                      \
  template <class T = DefaultType, class U>                                              \
  inline void name(U& dst, const U& src, AICSIM_SITE) {                                  \
    using namespace aicsim::isa;                                                         \
    reg::Apply<Op::kMove, 0>(dst, src, nullptr, 0, kUnmasked, site);                     \
  }
AICSIM_MOVE(Move)
AICSIM_MOVE(Copy)
#undef AICSIM_MOVE

template <class T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, class U, class S>
inline void Duplicate(S& dst, U scalar, const MaskReg& mask, AICSIM_SITE) {
  using namespace aicsim::isa;
  constexpr uint8_t kMode = Instr::kScalar | reg::MergingBit(mode) | reg::kPairBit<S>;
  reg::Duplicate<Op::kDuplicate, reg::kDTypeOf<S>, kMode>(dst.reg, nullptr, reg::BitsAs<S>(scalar), mask, site);
}

template <class T = DefaultType, class U, class S>
inline void Duplicate(S& dst, U scalar, AICSIM_SITE) {
  Reg::Duplicate(dst, scalar, aicsim::isa::kUnmasked, site);
}

template <class T = DefaultType, HighLowPart pos = HighLowPart::LOWEST, MaskMergeMode mode = MaskMergeMode::ZEROING,
          class S>
inline void Duplicate(S& dst, const S& src, const MaskReg& mask, AICSIM_SITE) {
  using namespace aicsim::isa;
  constexpr uint8_t kMode = static_cast<uint8_t>(pos) | reg::MergingBit(mode) | reg::kPairBit<S>;
  reg::Duplicate<Op::kDuplicateLane, reg::kDTypeOf<S>, kMode>(dst.reg, src.reg, 0, mask, site);
}

template <class T = DefaultType, IndexOrder order = IndexOrder::INCREASE_ORDER, class U, class S>
inline void Arange(S& dst, U first, AICSIM_SITE) {
  using namespace aicsim::isa;
  AICSIM_REG_DTYPE(Arange, Info(Op::kArange).dtypes, S);
  reg::Arange(reg::HeadOn<S>(Op::kArange, site, static_cast<int>(order) | Instr::kScalar), dst.reg,
              reg::BitsAs<S>(first));
}

#define AICSIM_INTERLEAVE(name)                                                                                       \
  template <class T = DefaultType, class U>                                                                           \
  inline void name(U& dst0, U& dst1, const U& src0, const U& src1, AICSIM_SITE) {                                     \
    using namespace aicsim::isa;                                                                                      \
    if (&dst0 == &dst1) reg::Report(reg::Breach::kSameResults, site);                                                 \
    if constexpr (sizeof(typename U::ActualT) == 8 * U::REG_NUM) reg::Report(reg::Breach::kSingleWideRegister, site); \
    reg::Interleave(reg::HeadOn<U>(Op::k##name, site), dst0.reg, dst1.reg, src0.reg, src1.reg);                       \
  }
AICSIM_INTERLEAVE(Interleave)
AICSIM_INTERLEAVE(DeInterleave)
#undef AICSIM_INTERLEAVE

template <class T = DefaultType, class U = DefaultType, HighLowPart part = HighLowPart::LOWEST, class S, class V>
inline void Pack(S& dst, const V& src, AICSIM_SITE) {
  using namespace aicsim::isa;
  AICSIM_REG_TAKES(Pack, 2 * sizeof(typename S::ActualT) == sizeof(typename V::ActualT),
                   "halves the width of each lane");
  AICSIM_REG_TAKES(Pack, V::REG_NUM == 1 || part == HighLowPart::LOWEST, "of a pair takes only LOWEST");
  reg::Pack(reg::HeadOn<S, V>(Op::kPack, site, static_cast<int>(part)), dst.reg[0], src.reg);
}

template <class T = DefaultType, class U = DefaultType, HighLowPart part = HighLowPart::LOWEST, class S, class V>
inline void UnPack(S& dst, const V& src, AICSIM_SITE) {
  using namespace aicsim::isa;
  AICSIM_REG_TAKES(UnPack, sizeof(typename S::ActualT) == 2 * sizeof(typename V::ActualT),
                   "doubles the width of each lane");
  AICSIM_REG_TAKES(UnPack, S::REG_NUM == 1 || part == HighLowPart::LOWEST, "into a pair takes only LOWEST");
  reg::UnPack(reg::HeadOn<S, V>(Op::kUnPack, site, static_cast<int>(part)), dst.reg, src.reg[0]);
}

#define AICSIM_NARROW_LANES(name, R) \
  AICSIM_REG_TAKES(name, sizeof(typename R::ActualT) <= 4 && R::REG_NUM == 1, "takes lanes of 8, 16 or 32 bits")

#define AICSIM_SQUEEZE(squeeze, unsqueeze)                                                                   \
  template <class T = DefaultType, GatherMaskMode store = GatherMaskMode::NO_STORE_REG, class U>             \
  inline void squeeze(U& dst, const U& src, const MaskReg& mask, AICSIM_SITE) {                              \
    using namespace aicsim::isa;                                                                             \
    AICSIM_NARROW_LANES(squeeze, U);                                                                         \
    reg::Squeeze(reg::HeadOn<U>(Op::kSqueeze, site, static_cast<int>(store)), dst.reg[0], src.reg[0], mask); \
  }                                                                                                          \
  template <class T = DefaultType, class U>                                                                  \
  inline void unsqueeze(U& dst, const MaskReg& mask, AICSIM_SITE) {                                          \
    using namespace aicsim::isa;                                                                             \
    AICSIM_REG_DTYPE(unsqueeze, DTypesInRegisters(Op::kUnsqueeze), U);                                       \
    reg::Unsqueeze(reg::HeadOn<U>(Op::kUnsqueeze, site), dst.reg[0], mask);                                  \
  }
AICSIM_SQUEEZE(Squeeze, Unsqueeze)
AICSIM_SQUEEZE(GatherMask, PrefixSum)
#undef AICSIM_SQUEEZE

template <class T = DefaultType, class U = DefaultType, class S, class V>
inline void Gather(S& dst, const S& src, const V& indices, AICSIM_SITE) {
  using namespace aicsim::isa;
  AICSIM_NARROW_LANES(Gather, S);
  AICSIM_REG_TAKES(Gather, sizeof(typename S::ActualT) == sizeof(typename V::ActualT),
                   "takes indices as wide as its lanes");
  reg::Shuffle(reg::HeadOn<S>(Op::kShuffle, site), dst.reg[0], src.reg[0], indices.reg[0]);
}

#undef AICSIM_NARROW_LANES

}  // namespace AscendC::Reg
