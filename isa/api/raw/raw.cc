// What the raw intrinsics and the C API do that no call of the other APIs does.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "isa/api/c/copy.h"
#include "isa/api/c/registers.h"
#include "isa/api/memory/checks.h"
#include "isa/api/raw/pointer_forms.h"

namespace aicsim::isa::raw {

void KeepByPattern(Call call, const VectorOperand& dst, const VectorOperand& src, const void* bits, uint8_t pattern,
                   const AscendC::GatherMaskParams& params) {
  TensorState& state = Checks(call).state;
  const VectorModes modes = state.vector;  // GatherMask leaves them reset, but the instruction alone does not.
  GatherByPattern(call, dst, src, pattern == 0 ? At(bits, src.dtype) : VectorOperand::Of<uint8_t>(pattern),
                  modes.counter_mode.has_value(), modes.mask[0], params);
  state.vector = modes;
}

void RequirePointerCalls(Call call) {
  const Checks checks(call);
  if (!checks.chip().pointer_calls) checks.Refuse("UB pointers", "registers, inside a vector function");
}

int64_t KeptCount(Site site) { return static_cast<int64_t>(Core::Running(site).tensor_state().raw.kept_elements); }

void CopyAtPitches(Call call, const CopyEnds& ends, const Bursts& pitches, Padding padding) {
  const Checks checks(call);
  const bool in = ends.way == CopyEnds::Way::kIn;
  const int64_t pad_bytes = int64_t{padding.leftPadding + padding.rightPadding} * ends.element_bytes;
  const int64_t ub_pitch = in ? pitches.destination_gap : pitches.source_gap;
  const bool compact = ub_pitch == pitches.length && ub_pitch % kBlockBytes != 0;
  if (pitches.count > 1 && !compact && ub_pitch % kBlockBytes != 0) {
    return checks.Report(
        FaultKind::kUbMisaligned,
        fmt::format("{} steps through UB by {} bytes, which is not a multiple of 32", call.api, ub_pitch),
        "make the stride a multiple of 32, or equal to the burst's length");
  }
  int64_t ub_gap = compact ? 0 : (ub_pitch - WholeBlocks(pitches.length + pad_bytes)) / kBlockBytes;
  int64_t gm_gap = (in ? pitches.source_gap : pitches.destination_gap) - pitches.length;
  if (pitches.count == 1) ub_gap = gm_gap = 0;
  padding.paddingValue = checks.state.dma.pad_bits.value_or(0);
  CopyRows(call, ends, {pitches.count, pitches.length, in ? gm_gap : ub_gap, in ? ub_gap : gm_gap}, padding,
           compact && pitches.count > 1 ? AscendC::PaddingMode::Compact : AscendC::PaddingMode::Normal);
}

void SetCopyLoopSizes(AscendC::DataCopyMVType way, uint32_t inner, uint32_t outer, Site site) {
  AscendC::LoopModeParams& loops = Core::Running(site).tensor_state().raw.copy_loops[static_cast<int>(way)];
  loops.loop1Size = inner;
  loops.loop2Size = outer;
  inner <= 1 && outer <= 1 ? ResetLoopModePara(way, site) : SetLoopModePara(loops, way, site);
}

void SetCopyLoopStrides(AscendC::DataCopyMVType way, int level, uint64_t source, uint64_t destination, Site site) {
  AscendC::LoopModeParams& loops = Core::Running(site).tensor_state().raw.copy_loops[static_cast<int>(way)];
  (level == 1 ? loops.loop1SrcStride : loops.loop2SrcStride) = source;
  (level == 1 ? loops.loop1DstStride : loops.loop2DstStride) = destination;
  SetCopyLoopSizes(way, loops.loop1Size, loops.loop2Size, site);
}

NdDmaAxis& NdDmaAxisSetting(int axis, Site site) { return Core::Running(site).tensor_state().raw.nddma_axes[axis]; }

void SetNdDmaPad(uint64_t bits, Site site) { Core::Running(site).tensor_state().raw.nddma_pad_bits = bits; }

void CopyNdDmaAsSet(Call call, const CopyEnds& ends, const uint32_t (&sizes)[5], uint8_t left, uint8_t right,
                    bool constant) {
  const RawState& state = Checks(call).state.raw;
  std::array<NdDmaAxis, 5> axes = state.nddma_axes;
  for (size_t i = 0; i < axes.size(); ++i) axes[i].size = sizes[i];
  axes[0].left_padding = left;
  axes[0].right_padding = right;
  CopyNdDma(call, ends, axes.data(), axes.size(), !constant, state.nddma_pad_bits);
}

// The chip's loop unit keeps these counters. Here the function's loop markers give them.
AddressRegister AddressInLoops(const uint32_t (&strides)[4], int64_t element_bytes) {
  Core& core = Core::Running();
  OpenLoops& open = core.tensor_state().raw.open_loops;
  if (open.function != core.functions_ended()) open = {.function = core.functions_ended()};
  auto& loops = open.loops;
  auto* end = loops.begin() + open.depth;
  for (const Instr* instr = core.first + open.records_read; instr != core.next; ++instr) {
    if (instr->op != Op::kLoopTrip && instr->op != Op::kLoopExit) continue;
    auto* loop = std::find_if(loops.begin(), end, [&](const auto& known) { return known.id == instr->operand; });
    if (loop == loops.end()) NotModelled("asc_update_addr_reg in so deep a nest of loops", instr->site);
    *loop = {instr->operand, loop == end ? 0 : loop->trip + 1};
    end = instr->op == Op::kLoopTrip ? loop + 1 : loop;
  }
  open.records_read = core.next - core.first;
  open.depth = static_cast<int>(end - loops.begin());
  AddressRegister address{0, static_cast<uint32_t>(strides[0] * element_bytes)};
  for (int i = 0; i < 4 && i < end - loops.begin(); ++i) {
    address.offset_bytes += end[-1 - i].trip * static_cast<int32_t>(strides[i]) * element_bytes;
  }
  return address;
}

}  // namespace aicsim::isa::raw
