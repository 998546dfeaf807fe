#include "isa/core/tensor_state.h"

#include <fmt/core.h>

#include "isa/core/core.h"

namespace aicsim::isa {

void TensorState::CheckAtBlockEnd() const {
  const auto leak = [](Site site, const char* mode, const char* reset) {
    Core::Running().Report({FaultKind::kStateLeak, site,
                            fmt::format("{} is still on when the kernel ends, and the next kernel inherits it", mode),
                            fmt::format("call {} once it has served", reset)});
  };
  if (AtomicMode::Of(running->control).IsOn()) leak(dma.atomic_site, "atomic mode", "DisableDmaAtomic");
  if (dma.loops_in) leak(dma.loops_in->site, "loop mode", "ResetLoopModePara");
  if (dma.loops_out) leak(dma.loops_out->site, "loop mode", "ResetLoopModePara");
  if (vector.counter_mode) leak(*vector.counter_mode, "counter mode", "SetMaskNorm");
}

}  // namespace aicsim::isa
