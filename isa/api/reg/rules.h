// The rules of the register API's pages that are checked when a call runs. Kernels instantiate calls in branches that
// never run, so what a page leaves out ends the launch and not the build.
#pragma once

#include <cstdint>

#include "isa/api/memory/operands.h"
#include "isa/api/reg/registers.h"
#include "isa/record/offers.h"

namespace aicsim::isa::reg {

enum class Breach : uint8_t {
  kSameResults,
  kResultIsSource,
  kNegativeShift,
  kNoLayout,
  kNoSaturation,
  kNormalPostMode,
  kSingleWideRegister,
  kRepeatedIndex,
  kNoFirstBlock,
  kHeldBack,
  kUnstoredSqueeze,
  kNoSqueeze,
  kUnclearedOffset,
  kFifthUnalignedRegister,
};

[[gnu::cold]] void Report(Breach breach, Site site);
[[noreturn]] void RefuseCast(DType to, DType from, lanes::Rounding rounding, Site site);
void CheckShiftCounts(DType dtype, const Register& counts, const Mask& mask, int pitch, Site site);

// As a call's first template argument, this lets it take every dtype that its instruction does.
struct AsInstruction {};

}  // namespace aicsim::isa::reg
