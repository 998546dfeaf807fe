// Starting vector functions, and the special registers that steer them: the control register and AR.
#pragma once

#include <cstdint>

#include "isa/api/memory/operands.h"

// Errors and reports name the function's first call, as nothing can follow the arguments to name this one.
template <auto function, class... Args>
inline void asc_vf_call(Args&&... args) {
  const aicsim::isa::VectorScope scope{aicsim::isa::Site()};
  function(static_cast<Args&&>(args)...);
}

namespace aicsim::isa {

template <int first, int last>
constexpr uint64_t ControlField() {
  static_assert(0 <= first && first <= last && last < 64, "a field of the control register lies within bits 0 to 63");
  return ~uint64_t{0} >> (63 - last) >> first << first;
}

// These refuse bits that the chip does not let the call write.
void SetControlField(Call call, uint64_t field, uint64_t bits);
void ResetControlField(Call call, uint64_t field);
// This writes any.
void SetControlBits(uint64_t field, uint64_t bits, Site site);
void SetSaturation(int bit, bool value, Site site);

int64_t SqueezedBytes(Site site);
void ClearSqueezedBytes(Site site);

}  // namespace aicsim::isa

namespace AscendC {

using ::asc_vf_call;

template <auto function, class... Args>
inline void VF_CALL(Args&&... args) {
  asc_vf_call<function>(static_cast<Args&&>(args)...);
}

template <int8_t startBit, int8_t endBit>
inline int64_t GetCtrlSpr() {
  return static_cast<int64_t>((aicsim::isa::running->control & aicsim::isa::ControlField<startBit, endBit>()) >>
                              startBit);
}

template <int8_t startBit, int8_t endBit>
inline void SetCtrlSpr(int64_t value, AICSIM_SITE) {
  using namespace aicsim::isa;
  SetControlField({"SetCtrlSpr", site}, ControlField<startBit, endBit>(), static_cast<uint64_t>(value) << startBit);
}

template <int8_t startBit, int8_t endBit>
inline void ResetCtrlSpr(AICSIM_SITE) {
  aicsim::isa::ResetControlField({"ResetCtrlSpr", site}, aicsim::isa::ControlField<startBit, endBit>());
}

// Each mode's value is its bit of the control register. Only INT saturates when its bit is set.
enum class SaturationMode : uint8_t { FLOAT = 48, FLOAT8 = 50, INT = 53, CAST = 59 };

template <SaturationMode mode>
inline void SetSaturationFlag(bool saturate, AICSIM_SITE) {
  SetSaturation(static_cast<int>(mode), saturate == (mode == SaturationMode::INT), site);
}

template <SaturationMode mode>
inline bool GetSaturationFlag() {
  return GetCtrlSpr<static_cast<int8_t>(mode), static_cast<int8_t>(mode)>() == (mode == SaturationMode::INT);
}

enum class OverrideStrategy : uint8_t { USE_API, USE_GLOBAL };

template <OverrideStrategy strategy>
inline void SetSaturationStrategy(AICSIM_SITE) {
  SetCtrlSpr<60, 60>(static_cast<int64_t>(strategy), site);
}

inline OverrideStrategy GetSaturationStrategy() { return static_cast<OverrideStrategy>(GetCtrlSpr<60, 60>()); }

enum class SpecialPurposeReg { AR };

template <SpecialPurposeReg>
inline int64_t GetSpr(AICSIM_SITE) {
  return SqueezedBytes(site);
}

template <SpecialPurposeReg>
inline void ClearSpr(AICSIM_SITE) {
  ClearSqueezedBytes(site);
}

namespace Reg {
using AscendC::ClearSpr;
using AscendC::GetSpr;
using AscendC::SpecialPurposeReg;
}  // namespace Reg

}  // namespace AscendC
