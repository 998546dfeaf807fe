#include "isa/api/state/tensor_state.h"

#include <fmt/core.h>

#include <bit>

#include "isa/core/core.h"

namespace aicsim::isa {

void Core::BeginTensorState() {
  tensor_state_ = std::make_shared<TensorState>();
  if (setup_.leftovers == nullptr) return;
  control ^= setup_.leftovers->flipped_control;
  tensor_state_->Inherit(*setup_.leftovers);
}

void Core::EndBlock() {
  tensor_state_->EndBlock(setup_.leftovers, setup_.control);
  Emit(BlockEnd{});
}

void TensorState::Inherit(const Leftovers& left) {
  using Origin = VectorModes::Origin;
  vector.mask = left.vector.mask;
  vector.mask_site = left.vector.mask_site;
  if (!left.known || left.vector.mask_origin == Origin::kUnknown) {
    vector.mask_origin = Origin::kUnknown;
  } else if (vector.mask != VectorModes().mask) {
    vector.mask_origin = Origin::kInherited;
  }
  vector.counter_mode = left.vector.counter_mode;
  vector.counter_mode_inherited = vector.counter_mode.has_value();
  dma = left.dma;
  dma.pad_bits.reset();
  dma.cube.repeat = {};
  if (dma.loops_in) dma.loops_in->inherited = true;
  if (dma.loops_out) dma.loops_out->inherited = true;
  control = {.inherited = left.flipped_control, .site = left.control_site};
}

void TensorState::EndBlock(Leftovers* left, uint64_t launch_control) const {
  Core& core = Core::Running();
  const auto leak = [&](Site site, const char* mode, const char* reset) {
    core.Report({FaultKind::kStateLeak, site,
                 fmt::format("{} is still on when the kernel ends, and the next kernel inherits it", mode),
                 fmt::format("call {} once it has served", reset)});
  };
  if (AtomicMode::Of(core.control).IsOn()) leak(dma.atomic_site, "atomic mode", "DisableDmaAtomic");
  if (dma.cube.hf32 && core.kind == CoreKind::kCube)
    leak(dma.cube.hf32_site, "HF32 mode", "SetHF32Mode(HF32Mode::DISABLE)");
  sums.EndBlock();
  if (dma.loops_in) leak(dma.loops_in->site, "loop mode", "ResetLoopModePara");
  if (dma.loops_out) leak(dma.loops_out->site, "loop mode", "ResetLoopModePara");
  if (vector.counter_mode) leak(*vector.counter_mode, "counter mode", "SetMaskNorm");
  if (const uint64_t bits = control.inherited & ~AtomicMode::kBits; bits != 0) {
    core.Report({FaultKind::kStateLeak, left->control_site,
                 fmt::format("bit {} of the control register is left changed, and a later kernel runs under it",
                             std::countr_zero(bits)),
                 "write its old value back once it has served"});
  }
  if (left != nullptr) *left = {true, vector, dma, (core.control ^ launch_control) & ~control.reset, control.site};
}

void TensorState::WriteControl(uint64_t field, uint64_t bits) {
  running->control = (running->control & ~field) | (bits & field);
  control.inherited &= ~field;
  control.reset &= ~field;
}

}  // namespace aicsim::isa
