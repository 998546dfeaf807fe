// Copies into and out of L1, and into the bias table and the fixpipe buffer.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "isa/api/c/cube.h"
#include "isa/api/cube/work.h"
#include "isa/lanes/lanes.h"

namespace aicsim::isa::cube {
namespace {

// Copies that do not convert see only the size of an element.
DType OfSize(uint32_t bytes) {
  return bytes == 2 ? DType::kF16 : bytes == 4 ? DType::kF32 : bytes == 8 ? DType::kU64 : DType::kU8;
}

bool IsPlainCopy(const Mover& mover, const Operand& to, const Operand& from) {
  return mover && mover.IsIn("source", from, {Space::kGm, Space::kL1, Space::kUb}) &&
         mover.IsIn("destination", to, {Space::kL1, Space::kBias, Space::kFixpipe, Space::kGm, Space::kUb});
}

template <class Again>
bool GoesToServer(Call call, const Operand& to, const Operand& from, int64_t source_bytes, Again again) {
  CopyServer* server = Core::Running(call.site).tensor_state().copy_server;
  return server != nullptr && to.space() == Space::kL1 && from.is_set() && !IsOfCube(from.space()) &&
         source_bytes > 0 && server->Takes(call, to, from, source_bytes, again);
}

// A 16-bit bias is widened on its way.
void CopyRuns(Call call, const Operand& to, const Operand& from, int64_t runs, int64_t bytes, int64_t to_gap_bytes,
              int64_t from_gap_bytes) {
  if (GoesToServer(call, to, from, runs * (bytes + from_gap_bytes) - from_gap_bytes,
                   [=](auto l1, auto gm) { CopyRuns(call, l1, gm, runs, bytes, to_gap_bytes, from_gap_bytes); }))
    return;
  Mover mover(call, to, from);
  if (!IsPlainCopy(mover, to, from)) return;
  const int64_t growth = to.space() == Space::kBias && Bits(from.dtype) == 16 ? 2 : 1;
  Transfer transfer{bytes};
  transfer.AddAxis(runs, growth * bytes + to_gap_bytes, bytes + from_gap_bytes);
  if (growth == 1) return mover.Run(transfer);
  if (!mover.Issue(Strided(2 * bytes, {Along(runs, 2 * bytes + to_gap_bytes)}),
                   Strided(bytes, {Along(runs, bytes + from_gap_bytes)})))
    return;
  transfer.ForEach(mover.to, mover.from, [&](std::byte* run, const std::byte* source) {
    lanes::Convert({DType::kF32, from.dtype}, run, source, bytes / 2);
  });
}

// The shape of an ND2NZ or DN2NZ copy, in bytes but for the counts.
struct Strips {
  int64_t matrices, rows, row_bytes;
  int64_t matrix_step, strip_step, row_step;

  int64_t count() const { return CeilDiv(row_bytes, kBlockBytes); }
  Region Written() const {
    return Strided(kBlockBytes, {Along(rows, row_step), Along(count(), strip_step), Along(matrices, matrix_step)});
  }
  // The rest of a row's last block becomes zero.
  void Lay(std::byte* to, const std::byte* row) const {
    const std::byte* const end = row + row_bytes;
    const int64_t step = strip_step;
    for (; end - row >= kBlockBytes; row += kBlockBytes, to += step) std::memcpy(to, row, kBlockBytes);
    if (row != end) std::fill(std::copy(row, end, to), to + kBlockBytes, std::byte{0});
  }
};

// One matrix, from its columns.
template <class T>
void LayColumns(const Strips& strips, std::byte* to, const std::byte* from, int64_t column_step) {
  constexpr int64_t kC0 = kBlockBytes / sizeof(T);
  for (int64_t strip = 0; strip < strips.count(); ++strip, from += kC0 * column_step, to += strips.strip_step) {
    const int64_t columns = std::min<int64_t>(kC0, strips.row_bytes / sizeof(T) - strip * kC0);
    for (int64_t row = 0; row < strips.rows; ++row) {
      std::byte* const block = to + row * strips.row_step;
      if (columns < kC0) std::memset(block, 0, kBlockBytes);
      for (int64_t column = 0; column < columns; ++column)
        std::memcpy(block + column * sizeof(T), from + column * column_step + row * sizeof(T), sizeof(T));
    }
  }
}

template <class Params>
Strips StripsOf(const Mover& mover, const Params& params, int64_t matrices, int64_t element_bytes) {
  mover.InRange("nValue", params.nValue, 0, 16384);
  const Strips strips{matrices,
                      params.nValue,
                      params.dValue * element_bytes,
                      params.dstNzMatrixStride * element_bytes,
                      int64_t{params.dstNzC0Stride} * kBlockBytes,
                      int64_t{params.dstNzNStride} * kBlockBytes};
  mover.CheckOverlap(strips.Written());
  return strips;
}

}  // namespace

Operand DestinationOf(const CopyEnds& ends) {
  const DType dtype = OfSize(ends.element_bytes);
  return ends.way == CopyEnds::Way::kOut ? Operand(ends.gm, dtype) : Operand(ends.ub_to, dtype);
}

Operand SourceOf(const CopyEnds& ends) {
  const DType dtype = OfSize(ends.element_bytes);
  return ends.way == CopyEnds::Way::kIn ? Operand(ends.gm, dtype) : Operand(ends.ub_from, dtype);
}

void CopyRun(Call call, const Operand& to, const Operand& from, int64_t bytes) {
  const int64_t moved = bytes / kBlockBytes * kBlockBytes;
  if (moved != bytes) {
    Checks(call).Report(
        FaultKind::kCopyTruncated,
        fmt::format("{} of {} bytes moves only {}: it rounds down to 32-byte blocks", call.api, bytes, moved),
        "round the count up, or copy one row with Nd2NzParams, which takes any length");
  }
  CopyRuns(call, to, from, 1, moved, 0, 0);
}

void CopyBursts(Call call, const Operand& to, const Operand& from, const Bursts& bursts) {
  const Checks checks(call);
  constexpr int64_t kFixpipeUnit = 128;
  const int64_t unit = to.space() == Space::kBias      ? checks.chip().table_unit_bytes
                       : to.space() == Space::kFixpipe ? kFixpipeUnit
                                                       : kBlockBytes;
  CopyRuns(call, to, from, checks.Narrow("blockCount", bursts.count, 12), bursts.length * unit,
           bursts.destination_gap * unit, bursts.source_gap * kBlockBytes);
}

void CopyToFixpipeBuffer(Call call, const Operand& to, const Operand& from, const Bursts& bursts) {
  const int64_t unit = 2 * Checks(call).chip().table_unit_bytes;
  CopyRuns(call, to, from, bursts.count, bursts.length * unit, bursts.destination_gap * unit,
           bursts.source_gap * kBlockBytes);
}

void CopyPaddedRows(Call call, const Operand& to, const Operand& from, const Bursts& bursts, const Padding& padding,
                    AscendC::PaddingMode mode) {
  if (from.in_gm && GoesToServer(call, to, from, bursts.length,
                                 [=](auto l1, auto gm) { CopyPaddedRows(call, l1, gm, bursts, padding, mode); }))
    return;
  Mover mover(call, to, from);
  if (!mover || !mover.IsIn("source", from, {Space::kGm}) || !mover.IsIn("destination", to, {Space::kL1})) return;
  mover.Require(mover.chip().newer_cube, "DataCopyPad into L1");
  const bool compact = mode == AscendC::PaddingMode::Compact;
  const int64_t element_bytes = Bytes(to.dtype);
  const int64_t left = compact ? 0 : padding.leftPadding * element_bytes;
  const int64_t row_bytes =
      compact ? bursts.length : WholeBlocks(left + bursts.length + padding.rightPadding * element_bytes);
  const int64_t to_step = row_bytes + (compact ? 0 : bursts.destination_gap * kBlockBytes);
  const int64_t from_step = bursts.length + bursts.source_gap;
  if (!mover.InRange("blockCount", bursts.count, 0, 4095) ||
      !mover.Issue(Strided(row_bytes, {Along(bursts.count, to_step)}),
                   Strided(bursts.length, {Along(bursts.count, from_step)}))) {
    return;
  }
  const uint64_t pad = padding.isPad ? padding.paddingValue : mover.state.dma.pad_bits.value_or(0);
  for (int64_t row = 0; row < bursts.count; ++row) {
    lanes::Fill(element_bytes, mover.to + row * to_step, &pad, row_bytes / element_bytes);
    std::memcpy(mover.to + row * to_step + left, mover.from + row * from_step, bursts.length);
  }
}

void RowsToStrips(Call call, const Operand& to, const Operand& from, const AscendC::Nd2NzParams& params) {
  constexpr int64_t kRowsAhead = 8;
  const auto reach = static_cast<int64_t>((params.ndNum - 1) * params.srcNdMatrixStride +
                                          (params.nValue - 1) * params.srcDValue + params.dValue);
  if (GoesToServer(call, to, from, reach * Bytes(from.dtype),
                   [=](auto l1, auto gm) { RowsToStrips(call, l1, gm, params); }))
    return;
  Mover mover(call, to, from);
  if (!mover || !mover.IsIn("source", from, {Space::kGm, Space::kUb}) || !mover.IsIn("destination", to, {Space::kL1}))
    return;
  const int64_t element_bytes = Bytes(from.dtype);
  const Strips strips = StripsOf(mover, params, params.ndNum, element_bytes);
  if (strips.rows > 1)
    mover.InRange("srcDValue", params.srcDValue, 0, mover.chip().newer_cube ? int64_t{1} << 40 : UINT16_MAX);
  const auto row_step = static_cast<int64_t>(params.srcDValue * element_bytes);
  const auto matrix_step = static_cast<int64_t>(params.srcNdMatrixStride * element_bytes);
  if (!mover.Issue(strips.Written(),
                   Strided(strips.row_bytes, {Along(strips.rows, row_step), Along(strips.matrices, matrix_step)})))
    return;
  if (strips.rows == 1 && strips.count() > 1 && strips.strip_step > kBlockBytes)
    mover.state.sums.NoteSpreadRow({to.local.address, static_cast<uint32_t>(strips.count() * strips.strip_step)});
  for (int64_t matrix = 0; matrix < strips.matrices; ++matrix) {
    for (int64_t row = 0; row < strips.rows; ++row) {
      const std::byte* source = mover.from + matrix * matrix_step + row * row_step;
      for (int64_t line = 0; line < std::min<int64_t>(strips.row_bytes, 512); line += 64)
        __builtin_prefetch(source + kRowsAhead * row_step + line);
      strips.Lay(mover.to + matrix * strips.matrix_step + row * strips.row_step, source);
    }
  }
}

void BurstsToStrips(Call call, const Operand& to, const Operand& from, const Bursts& bursts,
                    AscendC::Nd2NzParams params) {
  const int64_t element_bytes = Bytes(from.dtype);
  const int64_t ub_pitch = WholeBlocks(bursts.length) + bursts.source_gap * kBlockBytes;
  const int64_t gm_pitch = bursts.length + bursts.destination_gap;
  if (bursts.count > 1 && ub_pitch != gm_pitch) {
    if (params.srcDValue * element_bytes != static_cast<uint64_t>(gm_pitch))
      NotModelled("DataCopyPad from UB to L1 whose bursts are not the rows of its matrix", call.site);
    params.srcDValue = ub_pitch / element_bytes;
  }
  RowsToStrips(call, to, from, params);
}

void ColumnsToStrips(Call call, const Operand& to, const Operand& from, const AscendC::Dn2NzParams& params) {
  if (from.in_gm &&
      GoesToServer(call, to, from, params.nValue, [=](auto l1, auto gm) { ColumnsToStrips(call, l1, gm, params); }))
    return;
  Mover mover(call, to, from);
  if (!mover || !mover.IsIn("destination", to, {Space::kL1})) return;
  mover.Require(mover.chip().newer_cube, "DataCopy with Dn2NzParams");
  const int64_t element_bytes = Bytes(from.dtype);
  const Strips strips = StripsOf(mover, params, params.dnNum, element_bytes);
  const auto column_step = static_cast<int64_t>(params.srcDValue * element_bytes);
  const auto matrix_step = static_cast<int64_t>(params.srcDnMatrixStride * element_bytes);
  if (!mover.Issue(strips.Written(), Strided(strips.rows * element_bytes,
                                             {Along(params.dValue, column_step), Along(strips.matrices, matrix_step)})))
    return;
  const auto lay = element_bytes == 1   ? LayColumns<uint8_t>
                   : element_bytes == 2 ? LayColumns<uint16_t>
                   : element_bytes == 4 ? LayColumns<uint32_t>
                                        : LayColumns<uint64_t>;
  for (int64_t matrix = 0; matrix < strips.matrices; ++matrix)
    lay(strips, mover.to + matrix * strips.matrix_step, mover.from + matrix * matrix_step, column_step);
}

// It is a copy that reads no bytes of L1.
void FillBlocks(Call call, const Operand& to, uint32_t repeats, uint32_t blocks, uint32_t gap, uint64_t bits) {
  const Work work(call);
  if (!work.RunsOn(CoreKind::kCube)) return;
  if (!(work.chip().newer_cube ? work.IsIn("destination", to, {Space::kL1})
                               : work.IsIn("destination", to, {Space::kL1, Space::kL0A, Space::kL0B})))
    return;
  Mover mover(call, to, {UbRef{BaseOf(Space::kL1)}, to.dtype});
  const int64_t unit = to.space() == Space::kL1 ? kBlockBytes : kFractalBytes;
  if (!mover.Issue(Strided(blocks * unit, {Along(repeats, (blocks + gap) * unit)}), {})) return;
  for (int64_t i = 0; i < repeats; ++i)
    lanes::Fill(Bytes(to.dtype), mover.to + i * (blocks + gap) * unit, &bits, blocks * unit / Bytes(to.dtype));
}

}  // namespace aicsim::isa::cube
