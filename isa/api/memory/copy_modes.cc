// The modes that govern later copies: the pad value, atomics and loops.
#include <fmt/core.h>

#include <algorithm>

#include "isa/api/memory/checks.h"
#include "isa/api/memory/copy.h"

namespace aicsim::isa {

void SetPadBits(uint64_t bits, Site site) { Core::Running(site).tensor_state().dma.pad_bits = bits; }

void SetDmaAtomic(Op op, DType dtype, Site site) {
  Core& core = Core::Running(site);
  const auto index = [](const auto& table, auto value) -> uint64_t {
    return std::ranges::find(table, value) - table.begin();
  };
  const AtomicMode mode{index(AtomicMode::kDTypes, dtype) + 1, index(AtomicMode::kOps, op)};
  if (!mode.IsOn()) RefuseDType({"an atomic copy", site}, dtype, DType::kS8 | DType::kS16 | DType::kS32 | kReals);
  core.tensor_state().WriteControl(AtomicMode::kBits, mode.bits());
  core.tensor_state().dma.atomic_site = site;
}

void SetDmaAtomicType(DType dtype, Site site) {
  const AtomicMode mode = AtomicMode::Of(Core::Running(site).control);
  SetDmaAtomic(mode.IsOn() ? AtomicMode::kOps[mode.operation] : Op::kAdd, dtype, site);
}

}  // namespace aicsim::isa

namespace AscendC {

using namespace aicsim::isa;

void SetLoopModePara(const LoopModeParams& params, DataCopyMVType way, Site site) {
  const Checks checks({"SetLoopModePara", site});
  checks.Require(checks.chip().loop_mode);
  const bool in = way == DataCopyMVType::OUT_TO_UB;
  const auto loop = [&](uint32_t count, int64_t source_stride, int64_t destination_stride) {
    const int64_t ub_stride = in ? destination_stride : source_stride;
    if (count > 1 && ub_stride % kBlockBytes != 0) {
      checks.Report(FaultKind::kUbMisaligned,
                    fmt::format("a loop steps through UB by {} bytes, which is not a multiple of 32", ub_stride),
                    "pad each step to a 32-byte boundary");
    }
    if (count > 1) {
      checks.InRange("stride in UB", ub_stride, 0, (1 << 21) - 1);
      checks.InRange("stride in GM", in ? source_stride : destination_stride, 0, (int64_t{1} << 40) - 1);
    }
    return DmaModes::Loop{checks.Narrow("loop size", count, 21), source_stride, destination_stride};
  };
  const DmaModes::Loop inner = loop(params.loop1Size, params.loop1SrcStride, params.loop1DstStride);
  const DmaModes::Loop outer = loop(params.loop2Size, params.loop2SrcStride, params.loop2DstStride);
  (in ? checks.state.dma.loops_in : checks.state.dma.loops_out).emplace(DmaModes::Loops{site, {inner, outer}});
}

void ResetLoopModePara(DataCopyMVType way, Site site) {
  const Checks checks({"ResetLoopModePara", site});
  checks.Require(checks.chip().loop_mode);
  (way == DataCopyMVType::OUT_TO_UB ? checks.state.dma.loops_in : checks.state.dma.loops_out).reset();
}

void NdDmaDci(Site site) {
  const Checks checks({"NdDmaDci", site});
  checks.Require(checks.chip().nddma);
  checks.state.nddma_cache.Invalidate();
}

void DisableDmaAtomic(Site site) { Core::Running(site).tensor_state().WriteControl(AtomicMode::kBits, 0); }

}  // namespace AscendC
