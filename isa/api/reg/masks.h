// The register API's ways to make and combine masks.
#pragma once

#include <cstdint>

#include "isa/api/reg/types.h"

namespace aicsim::isa::reg {

// How many leading lanes a pattern covers, of `lanes`.
constexpr uint32_t ReachOf(AscendC::Reg::MaskPattern pattern, uint32_t lanes) {
  const uint32_t reaches[] = {lanes, 1, 2, 3, 4, 8, 16, 32, 64, 128, lanes, lanes, lanes / 2, lanes / 4, 0, 0};
  const uint32_t reach = reaches[static_cast<int>(pattern)];
  return reach < lanes ? reach : lanes;
}

constexpr uint8_t StepOf(AscendC::Reg::MaskPattern pattern) {
  return pattern == AscendC::Reg::MaskPattern::M3 ? 3 : pattern == AscendC::Reg::MaskPattern::M4 ? 4 : 1;
}

template <uint32_t pitch, uint32_t count = kVectorBytes / pitch, uint32_t step = 1>
inline constexpr Mask kStaticMask(MaskBits::FirstLanes(count, pitch, step));

}  // namespace aicsim::isa::reg

namespace AscendC::Reg {

template <class T, MaskPattern pattern = MaskPattern::ALL, const RegTrait& regTrait = RegTraitNumOne>
inline MaskReg CreateMask(AICSIM_SITE) {
  using namespace aicsim::isa;
  constexpr uint32_t kPitch = sizeof(typename RegTensor<T, regTrait>::ActualT) / regTrait.REG_NUM;
  constexpr uint32_t kCount = reg::ReachOf(pattern, kVectorBytes / kPitch);
  constexpr uint8_t kStep = reg::StepOf(pattern);
  MaskReg mask = reg::kStaticMask<kPitch, kCount, kStep>;
  mask.id =
      reg::InstrHead{site, Op::kCreateMask, reg::UnsignedOf(kPitch), reg::UnsignedOf(kPitch), kStep}.Record(kCount);
  return mask;
}

template <class T, const RegTrait& regTrait = RegTraitNumOne>
__attribute__((always_inline)) inline MaskReg UpdateMask(uint32_t& remaining, AICSIM_SITE) {
  using namespace aicsim::isa;
  constexpr uint32_t kPitch = sizeof(typename RegTensor<T, regTrait>::ActualT) / regTrait.REG_NUM;
  constexpr uint32_t kLanes = kVectorBytes / kPitch;
  const uint32_t count = remaining < kLanes ? remaining : kLanes;
  remaining -= count;
  MaskReg mask = reg::kStaticMask<kPitch>;
  if (__builtin_expect(count != kLanes, 0)) mask.KeepFirstLanes(count, kPitch);
  mask.id = reg::InstrHead{site, Op::kUpdateMask, reg::UnsignedOf(kPitch), reg::UnsignedOf(kPitch), 1}.Record(count);
  return mask;
}

template <class T>
inline MaskReg MoveMask(AICSIM_SITE) {
  using namespace aicsim::isa;
  AICSIM_REG_TAKES(MoveMask, sizeof(T) == 2 || sizeof(T) == 4, "takes types of 16 or 32 bits");
  return reg::MoveMask(reg::HeadOn<RegTensor<T>>(Op::kMoveMask, site));
}

template <class T = DefaultType, int16_t offset, class U>
inline void MaskGenWithRegTensor(MaskReg& dst, const U& src, AICSIM_SITE) {
  using namespace aicsim::isa;
  constexpr int kPitch = sizeof(typename U::ActualT);
  AICSIM_REG_TAKES(MaskGenWithRegTensor, (kPitch == 2 || kPitch == 4) && offset >= 0 && offset < 8 * kPitch,
                   "takes offsets below 16 for 16-bit types, and below 32 for 32-bit ones");
  dst = reg::MaskFromRegister(reg::HeadOn<U>(Op::kMaskFromRegister, site), src.reg[0],
                              offset * sizeof(MaskBits) / kPitch);
}

#define AICSIM_MASK_LOGIC(name, op)                                                                            \
  inline void name(MaskReg& dst, const MaskReg& src0, const MaskReg& src1, const MaskReg& mask, AICSIM_SITE) { \
    dst = aicsim::isa::reg::MaskLogic(aicsim::isa::Op::op, src0, src1, mask, site);                            \
  }
AICSIM_MASK_LOGIC(And, kMaskAnd)
AICSIM_MASK_LOGIC(MaskAnd, kMaskAnd)
AICSIM_MASK_LOGIC(Or, kMaskOr)
AICSIM_MASK_LOGIC(MaskOr, kMaskOr)
AICSIM_MASK_LOGIC(Xor, kMaskXor)
AICSIM_MASK_LOGIC(MaskXor, kMaskXor)
AICSIM_MASK_LOGIC(Select, kMaskSelect)
AICSIM_MASK_LOGIC(MaskSel, kMaskSelect)
#undef AICSIM_MASK_LOGIC

#define AICSIM_MASK_UNARY(name, op, ...)                                                             \
  inline void name(MaskReg& dst, const MaskReg& src, const MaskReg& mask __VA_ARGS__, AICSIM_SITE) { \
    dst = aicsim::isa::reg::MaskLogic(aicsim::isa::Op::op, src, aicsim::isa::kUnmasked, mask, site); \
  }
AICSIM_MASK_UNARY(Not, kMaskNot, )
AICSIM_MASK_UNARY(MaskNot, kMaskNot, )
AICSIM_MASK_UNARY(Move, kMaskMove, = aicsim::isa::kUnmasked)
AICSIM_MASK_UNARY(MaskMov, kMaskMove, = aicsim::isa::kUnmasked)
#undef AICSIM_MASK_UNARY

#define AICSIM_MASK_HALF(name, op)                                                                  \
  template <HighLowPart part = HighLowPart::LOWEST>                                                 \
  inline void name(MaskReg& dst, const MaskReg& src, AICSIM_SITE) {                                 \
    dst = aicsim::isa::reg::MaskHalf(aicsim::isa::Op::op, part == HighLowPart::HIGHEST, src, site); \
  }
AICSIM_MASK_HALF(Pack, kMaskPack)
AICSIM_MASK_HALF(MaskPack, kMaskPack)
AICSIM_MASK_HALF(UnPack, kMaskUnPack)
AICSIM_MASK_HALF(MaskUnPack, kMaskUnPack)
#undef AICSIM_MASK_HALF

#define AICSIM_MASK_SHUFFLE(name, op)                                                                     \
  template <class T>                                                                                      \
  inline void name(MaskReg& dst0, MaskReg& dst1, const MaskReg& src0, const MaskReg& src1, AICSIM_SITE) { \
    using namespace aicsim::isa;                                                                          \
    if (&dst0 == &dst1) reg::Report(reg::Breach::kSameResults, site);                                     \
    reg::MaskShuffle(reg::HeadOn<RegTensor<T>>(Op::op, site), dst0, dst1, src0, src1);                    \
  }
AICSIM_MASK_SHUFFLE(Interleave, kMaskInterleave)
AICSIM_MASK_SHUFFLE(MaskInterleave, kMaskInterleave)
AICSIM_MASK_SHUFFLE(DeInterleave, kMaskDeInterleave)
AICSIM_MASK_SHUFFLE(MaskDeInterleave, kMaskDeInterleave)
#undef AICSIM_MASK_SHUFFLE

}  // namespace AscendC::Reg
