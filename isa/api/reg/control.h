// Starting vector functions, and the special registers that steer them: the control register and AR.
#pragma once

#include <cstdint>

#include "isa/core/core_state.h"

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
inline void SetCtrlSpr(int64_t value) {
  uint64_t& control = aicsim::isa::running->control;
  control ^= (control ^ static_cast<uint64_t>(value) << startBit) & aicsim::isa::ControlField<startBit, endBit>();
}

// The manual's reset value has bit 48 clear, although kernels start with it set.
template <int8_t startBit, int8_t endBit>
inline void ResetCtrlSpr() {
  SetCtrlSpr<startBit, endBit>(static_cast<int64_t>(aicsim::isa::CoreState::kSaturatingControl >> startBit));
}

// Each mode's value is its bit of the control register. Only INT saturates when its bit is set.
enum class SaturationMode : uint8_t { FLOAT = 48, FLOAT8 = 50, INT = 53, CAST = 59 };

template <SaturationMode mode>
inline void SetSaturationFlag(bool saturate) {
  SetCtrlSpr<static_cast<int8_t>(mode), static_cast<int8_t>(mode)>(saturate == (mode == SaturationMode::INT));
}

template <SaturationMode mode>
inline bool GetSaturationFlag() {
  return GetCtrlSpr<static_cast<int8_t>(mode), static_cast<int8_t>(mode)>() == (mode == SaturationMode::INT);
}

enum class OverrideStrategy : uint8_t { USE_API, USE_GLOBAL };

template <OverrideStrategy strategy>
inline void SetSaturationStrategy() {
  SetCtrlSpr<60, 60>(static_cast<int64_t>(strategy));
}

inline OverrideStrategy GetSaturationStrategy() { return static_cast<OverrideStrategy>(GetCtrlSpr<60, 60>()); }

enum class SpecialPurposeReg { AR };

template <SpecialPurposeReg>
inline int64_t GetSpr() {
  return aicsim::isa::running->squeezed_bytes;
}

template <SpecialPurposeReg>
inline void ClearSpr() {
  aicsim::isa::running->squeezed_bytes = 0;
}

namespace Reg {
using AscendC::ClearSpr;
using AscendC::GetSpr;
using AscendC::SpecialPurposeReg;
}  // namespace Reg

}  // namespace AscendC
