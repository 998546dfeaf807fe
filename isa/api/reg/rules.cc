#include "isa/api/reg/rules.h"

#include "isa/api/memory/checks.h"

namespace aicsim::isa::reg {

void Report(Breach breach, Site site) {
  using enum FaultKind;
  const auto report = [&](Severity severity, FaultKind kind, const char* message, const char* fix) {
    Core::Running(site).Report({kind, site, message, fix, {}, severity});
  };
  constexpr Severity kError = Severity::kError;
  constexpr Severity kWarning = Severity::kWarning;
  switch (breach) {
    case Breach::kSameResults:
      return report(kError, kOperandOverlap, "the two results of this call are one register",
                    "give each result a register of its own, even if one is not used");
    case Breach::kResultIsSource:
      return report(kWarning, kOperandOverlap, "this call changes the width of its lanes, and so may not work in place",
                    "give the result a register of its own");
    case Breach::kNegativeShift:
      return report(kWarning, kParamRange, "a shift is given a negative count, which has no defined result",
                    "shift the other way, or mask those lanes out");
    case Breach::kNoLayout:
      return report(kWarning, kConstraint, "Reg::Cast changes the width of its lanes, but its RegLayout is UNKNOWN",
                    "say where the narrower elements lie, such as RegLayout::ZERO");
    case Breach::kNoSaturation:
      return report(kWarning, kConstraint, "Reg::Cast between these dtypes can overflow, but its SatMode is UNKNOWN",
                    "give SatMode::SAT or SatMode::NO_SAT");
    case Breach::kNormalPostMode:
      return report(kWarning, kConstraint, "a contiguous load or store with a stride has no POST_MODE_NORMAL",
                    "add the offset to the pointer, or use POST_MODE_UPDATE");
    case Breach::kSingleWideRegister:
      return report(kWarning, kConstraint, "Interleave and DeInterleave take 64-bit elements only in register pairs",
                    "declare the registers with RegTraitNumTwo");
    case Breach::kRepeatedIndex:
      return report(kWarning, kOperandOverlap,
                    "a scatter sends different values to one index, and the chip does not say which stays",
                    "make the indices of the enabled lanes unique");
    case Breach::kNoFirstBlock:
      return report(kError, kConstraint,
                    "an unaligned load takes its first bytes from a register that was never filled",
                    "call LoadUnAlignPre first");
    case Breach::kHeldBack:
      return report(kWarning, kConstraint, "the last bytes of an unaligned store are held back and never reach UB",
                    "call StoreUnAlignPost after the last StoreUnAlign");
    case Breach::kUnstoredSqueeze:
      return report(kWarning, kConstraint, "Squeeze with STORE_REG follows another with no StoreUnAlign between them",
                    "store after each such Squeeze, or use NO_STORE_REG");
    case Breach::kNoSqueeze:
      return report(kWarning, kConstraint, "StoreUnAlign through AR follows no Squeeze with STORE_REG of its own",
                    "let each such store follow one Squeeze with STORE_REG");
    case Breach::kUnclearedOffset:
      return report(kWarning, kStateLeak, "StoreUnAlign stores at the offset in AR, which this kernel has not cleared",
                    "call ClearSpr first");
    case Breach::kFifthUnalignedRegister:
      return report(kError, kConstraint,
                    "more than four unaligned loads, or stores, are under way at once, which does not compile",
                    "finish one stream before starting another, or split the vector function");
  }
}

void RefuseCast(DType to, DType from, lanes::Rounding rounding, Site site) {
  Checks({"Reg::Cast", site}).RequireCast(to, from, rounding, &CastOffer::in_registers);
  __builtin_unreachable();
}

void CheckShiftCounts(DType dtype, const Register& counts, const Mask& mask, int pitch, Site site) {
  if (IsUnsigned(dtype)) RefuseDType({"a shift's count", site}, dtype, kSignedInts);
  uint64_t any = 0;
  for (uint32_t i = 0; i < kVectorBytes; i += sizeof(any))
    any |= *reinterpret_cast<const InstrWords::Word*>(counts.data() + i);
  if ((any & 0x8080808080808080) == 0) return;
  for (uint32_t i = 0; i < kVectorBytes; i += pitch) {
    if ((mask.bits().words[i / 64] >> i % 64 & 1) != 0 && std::to_integer<int>(counts.data()[i + pitch - 1]) >= 0x80)
      return Report(Breach::kNegativeShift, site);
  }
}

}  // namespace aicsim::isa::reg
