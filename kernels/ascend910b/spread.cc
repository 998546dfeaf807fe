// Expanding a compact input on the 910B: each value fills a block.
#include "kernels/schedule/spread.h"

#include "kernels/ascend910b/repeats.h"

namespace aicsim::kernels {
inline namespace AICSIM_ARCH {
namespace {

// Brcb has no 8-bit form. So each byte becomes a float16, fills the two blocks that narrow to one, and goes back.
__aicore__ void FillByteBlocks(const Bytes& expanded, const Bytes& values, int64_t count, uint32_t scratch_offset) {
  const Bytes wide_blocks = expanded[scratch_offset];
  const Bytes wide = wide_blocks[tiling::RoundUp(count, kValuesPerRepeat) * 2 * tiling::kBlockBytes];
  AscendC::Cast(wide.ReinterpretCast<half>(), values, AscendC::RoundMode::CAST_NONE, count);
  AscendC::PipeBarrier<PIPE_V>();
  FillBlocks<half>(wide_blocks, wide, count, 2);
  FillBlocks<half>(wide_blocks[tiling::kBlockBytes], wide, count, 2);
  AscendC::PipeBarrier<PIPE_V>();
  AscendC::Cast(expanded, wide_blocks.ReinterpretCast<half>(), AscendC::RoundMode::CAST_RINT,
                count * tiling::kBlockBytes);
}

}  // namespace

__aicore__ void PrepareSpread(const tiling::Plan&, int, const Bytes&) {}

__aicore__ void Spread(const tiling::Plan& plan, int tensor, const tiling::Index&, const Bytes& expanded,
                       const Bytes& slot) {
  const tiling::Operand& operand = plan.operands[tensor];
  const int64_t count = plan.copied.Span(tensor);
  if (operand.bytes == 1) FillByteBlocks(expanded, slot, count, operand.scratch_offset);
  if (operand.bytes == 2) FillBlocks<uint16_t>(expanded, slot, count);
  if (operand.bytes == 4) FillBlocks<uint32_t>(expanded, slot, count);
}

}  // namespace AICSIM_ARCH
}  // namespace aicsim::kernels
