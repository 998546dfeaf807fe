// What the cube's C API does that no call of the basic API does.
#include <fmt/core.h>

#include <bit>

#include "isa/api/c/cube.h"
#include "isa/api/cube/work.h"

namespace aicsim::isa::cube {
namespace {

// Empty unless the address is that of an array or a tensor in one of the cube's memories.
std::optional<uint32_t> LocalAddressOf(uintptr_t address) {
  const uintptr_t local = address - reinterpret_cast<uintptr_t>(Core::Running().ub);
  return local <= UINT32_MAX && IsOfCube(SpaceAt(local)) ? std::optional<uint32_t>(local) : std::nullopt;
}

}  // namespace

Operand OperandAt(uintptr_t address, Space space, DType dtype) {
  const std::optional<uint32_t> local = LocalAddressOf(address);
  if (!local) return {UbRef{BaseOf(space) + static_cast<uint32_t>(address % GroupMemory::kUbAlignment)}, dtype};
  for (const UbLayout::Array& array : Core::Running().tensor_state().layout.arrays) {
    if (*local >= array.buffer->address && *local < array.buffer->end()) return {UbRef{*local, array.buffer}, dtype};
  }
  return {UbRef{*local}, dtype};
}

void CopyToStripsAsSet(Call call, const Operand& to, const Operand& from, bool by_columns, uint64_t pitch_bytes,
                       uint16_t rows, uint32_t columns, uint64_t matrix_bytes, bool small_c0) {
  if (small_c0 && columns <= 4) NotModelled("a copy into L1 with smallc0_en", call.site);
  const auto [matrices, row_step, strip_step, matrix_step] =
      std::bit_cast<std::array<uint16_t, 4>>(RunningCubeModes(call.site).strips_word);
  const uint32_t element = Bytes(from.dtype);
  if (by_columns) {
    return ColumnsToStrips(call, to, from,
                           {matrices, rows, columns, matrix_bytes / element, pitch_bytes / element, strip_step,
                            row_step, matrix_step * kBlockBytes / element});
  }
  RowsToStrips(
      call, to, {from.gm, DType::kU8},
      {matrices, rows, columns * element, matrix_bytes, pitch_bytes, strip_step, row_step, matrix_step * kBlockBytes});
}

void CopyPitchedRows(Call call, const Operand& to, const Operand& from, const Bursts& pitches, Padding padding) {
  const Checks checks(call);
  const int64_t pad_bytes = int64_t{padding.leftPadding + padding.rightPadding} * Bytes(to.dtype);
  const int64_t pitch = pitches.count > 1 ? pitches.destination_gap : WholeBlocks(pitches.length + pad_bytes);
  const bool is_compact = pitch == pitches.length && pitch % kBlockBytes != 0;
  if (!is_compact && pitch % kBlockBytes != 0) {
    return checks.Report(FaultKind::kBufferMisaligned,
                         fmt::format("{} steps through L1 by {} bytes, which is not a multiple of 32", call.api, pitch),
                         "make the stride a multiple of 32, or equal to the burst's length");
  }
  const Bursts bursts{pitches.count, pitches.length, pitches.source_gap - pitches.length,
                      (pitch - WholeBlocks(pitches.length + pad_bytes)) / int64_t{kBlockBytes}};
  const AscendC::LoopModeParams loops = checks.state.dma.cube.loops;
  padding.isPad = true;
  padding.paddingValue = checks.state.dma.cube.copy_pad_bits;
  for (int64_t outer = 0; outer < loops.loop2Size; ++outer) {
    for (int64_t inner = 0; inner < loops.loop1Size; ++inner) {
      CopyPaddedRows(call, to.Plus(outer * loops.loop2DstStride + inner * loops.loop1DstStride),
                     from.Plus(outer * loops.loop2SrcStride + inner * loops.loop1SrcStride), bursts, padding,
                     is_compact ? AscendC::PaddingMode::Compact : AscendC::PaddingMode::Normal);
    }
  }
}

void MultiplyAt(Call call, uintptr_t c, DType sums, Operand a, Operand b, AscendC::MmadParams params, bool option,
                Product product) {
  const Checks checks(call);
  (checks.chip().newer_cube ? params.disableGemv : params.kDirectionAlign) = option;
  if (checks.state.dma.cube.hif8 && product == Product::kPlain && IsFloat(a.dtype) && Bits(a.dtype) == 8)
    a.dtype = b.dtype = DType::kHiF8;
  const bool is_plain = c >> 32 == (reinterpret_cast<uintptr_t>(checks.core.ub) + BaseOf(Space::kL0C)) >> 32;
  const bool has_bias = params.cmatrixSource && !params.cmatrixInitVal;
  Multiply(call, OperandAt(c, Space::kL0C, sums), a, b,
           has_bias ? OperandAt(is_plain || LocalAddressOf(c) ? 0 : c >> 32, Space::kBias, sums) : Operand(), params,
           product);
}

void UnloadAsSet(Call call, const Operand& given, const Operand& from, const SumsCopy& copy) {
  const Checks checks(call);
  const CubeModes& modes = checks.state.dma.cube;
  const auto mode = static_cast<QuantMode_t>(copy.mode % 64);
  Operand to = given;
  if (to.dtype == DType::kU8) to.dtype = ResultOf(mode, from.dtype, DType::kU8);  // It may have been a void*.
  const bool is_in_strips = !copy.to_rows && !copy.to_columns;
  Unloading all{is_in_strips   ? AscendC::CO2Layout::NZ
                : copy.to_rows ? AscendC::CO2Layout::ROW_MAJOR
                               : AscendC::CO2Layout::COLUMN_MAJOR,
                copy.rows,
                copy.columns,
                copy.source_strip_rows,
                copy.destination_stride * (is_in_strips && !checks.chip().newer_cube ? C0(to.dtype) : 1),
                mode,
                modes.scale,
                copy.relu != 0,
                copy.unit_flag,
                copy.splits_channels};
  if (!is_in_strips) TakeMatrices(checks, all);
  if (all.layout == AscendC::CO2Layout::COLUMN_MAJOR) all.source_row_step = modes.source_row_step;
  if (copy.relu > 1 || copy.others != 0) all.unmodelled = "more than one quantisation and a plain ReLU";
  all.split = copy.split;
  all.vector_core = to.vector_core;
  Unload(call, to, from, all);
}

}  // namespace aicsim::isa::cube
