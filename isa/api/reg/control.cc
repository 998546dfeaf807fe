#include "isa/api/reg/control.h"

#include <fmt/core.h>

#include <bit>

#include "isa/api/memory/checks.h"
#include "isa/lanes/lanes.h"

namespace aicsim::isa {
namespace {

std::string BitsIn(uint64_t field) {
  std::string text = std::has_single_bit(field) ? "bit " : "bits ";
  while (field != 0) {
    const int first = std::countr_zero(field);
    const int last = first + std::countr_one(field >> first) - 1;
    field &= ~uint64_t{1} << last;
    text += (first == last ? std::to_string(first) : fmt::format("{} to {}", first, last)) + (field != 0 ? ", " : "");
  }
  return text;
}

}  // namespace

void SetControlBits(uint64_t field, uint64_t bits, Site site) {
  Core& core = Core::Running(site);
  TensorState& state = core.tensor_state();
  const uint64_t changed = (core.control ^ bits) & field;
  if ((changed & AtomicMode::kBits) != 0) state.dma.atomic_site = site;
  if ((changed & ~AtomicMode::kBits) != 0) state.control.site = site;
  state.WriteControl(field, bits);
}

void SetControlField(Call call, uint64_t field, uint64_t bits) {
  const Checks checks(call);
  const uint64_t offered = checks.chip().control_bits;
  if ((field & ~offered) != 0) checks.Refuse(BitsIn(field & ~offered), BitsIn(offered));
  SetControlBits(field, bits, call.site);
}

// The manual's reset value has bit 48 clear, although kernels start with it set.
void ResetControlField(Call call, uint64_t field) {
  RequireRegisters(call);
  SetControlField(call, field, Core::kSaturatingControl);
  Checks(call).state.control.reset |= field;
}

void SetSaturation(int bit, bool value, Site site) {
  const Checks checks({"SetSaturationFlag", site});
  const uint64_t field = uint64_t{1} << bit;
  if ((field & (checks.chip().control_bits | lanes::Mode::kWrapCasts)) == 0)
    checks.Refuse("this SaturationMode", "FLOAT and CAST");
  SetControlBits(field, value ? field : 0, site);
}

int64_t SqueezedBytes(Site site) {
  RequireRegisters({"GetSpr", site});
  return running->squeezed_bytes;
}

void ClearSqueezedBytes(Site site) {
  RequireRegisters({"ClearSpr", site});
  running->squeezed_bytes = 0;
  Core::Running().tensor_state().squeeze = {.cleared = true};
}

}  // namespace aicsim::isa
