// Copies of bytes and of rows, and the filling of GM.
#include "isa/api/memory/copy.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "isa/api/cube/cube.h"
#include "isa/api/memory/dma.h"
#include "isa/api/vector/lanewise.h"
#include "isa/lanes/lanes.h"

namespace aicsim::isa {
namespace {

using Way = CopyEnds::Way;

constexpr int64_t kMaxBursts = 4095;
constexpr int64_t kMaxPaddedBytes = (1 << 21) - 1;

// Fills the blocks that hold the padding of a copy into UB, before the data overwrites its part of them. The filler is
// an element's bits, or else the run's first element.
void Pad(const Dma& dma, const Copy& copy, const Transfer& transfer, const uint64_t* bits) {
  const int64_t left = copy.left_pad_bytes;
  const int64_t last = copy.destination.run_bytes + copy.right_pad_bytes - kBlockBytes;
  const bool two_on_right = copy.right_pad_bytes > kBlockBytes;
  const uint32_t element_bytes = copy.element_bytes;
  const int64_t first_bytes =
      bits != nullptr ? 0 : std::min<int64_t>({element_bytes, sizeof(uint64_t), transfer.run_bytes});
  const auto fill = [=](std::byte* run, const std::byte* source) {
    uint64_t element = bits != nullptr ? *bits : 0;
    for (int64_t i = 0; i < first_bytes; ++i) {
      element |= static_cast<uint64_t>(source[i]) << 8 * i;
    }
    const uint64_t word = Replicated(element, element_bytes);
    const uint64_t block[] = {word, word, word, word};
    if (left != 0) std::memcpy(run - left, block, kBlockBytes);
    if (two_on_right) std::memcpy(run + last - kBlockBytes, block, kBlockBytes);
    std::memcpy(run + last, block, kBlockBytes);
  };
  transfer.ForEach(dma.to, dma.from, fill, transfer.rank - copy.destination.rank);
}

}  // namespace

void CopyBytes(Call call, const CopyEnds& ends, int64_t bytes) {
  if (IsOfCube(ends)) return cube::CopyRun(call, cube::DestinationOf(ends), cube::SourceOf(ends), bytes);
  Dma dma(call, ends);
  Transfer transfer{bytes / kBlockBytes * kBlockBytes};
  if (transfer.run_bytes != bytes) {
    dma.Report(FaultKind::kCopyTruncated,
               fmt::format("{} of {} bytes moves only {}: it rounds down to 32-byte blocks", call.api, bytes,
                           transfer.run_bytes),
               "use DataCopyPad, which takes any length");
  }
  dma.CheckGmAlignment(ends.element_bytes, "for these elements");
  dma.AddLoops(transfer);
  dma.Run(transfer);
}

void CopyBlocks(Call call, const CopyEnds& ends, const Bursts& bursts) {
  if (IsOfCube(ends)) return cube::CopyBursts(call, cube::DestinationOf(ends), cube::SourceOf(ends), bursts);
  Dma dma(call, ends);
  Transfer transfer{bursts.length * kBlockBytes};
  transfer.AddAxis(dma.Narrow("blockCount", bursts.count, 12), (bursts.length + bursts.destination_gap) * kBlockBytes,
                   (bursts.length + bursts.source_gap) * kBlockBytes);
  dma.CheckGmAlignment(ends.element_bytes, "for these elements");
  dma.AddLoops(transfer);
  dma.Run(transfer);
}

void CopyPadded(Call call, const CopyEnds& ends, const Bursts& bursts, const Padding& padding,
                AscendC::PaddingMode mode) {
  if (IsOfCube(ends))
    return cube::CopyPaddedRows(call, cube::DestinationOf(ends), cube::SourceOf(ends), bursts, padding, mode);
  const Checks checks(call);
  const bool in = ends.way == Way::kIn;
  if (std::has_single_bit(ends.element_bytes) && (bursts.length & (ends.element_bytes - 1)) != 0) {
    checks.Warn(FaultKind::kParamRange,
                fmt::format("{}'s blockLen is {} bytes, which is not a whole number of {}-byte elements", call.api,
                            bursts.length, ends.element_bytes),
                "blockLen counts bytes: multiply the count by the element's size");
  }
  if (ends.element_bytes == 8 && padding.isPad && padding.leftPadding + padding.rightPadding != 0)
    checks.Caution("paddingValue for 64-bit elements", padding.paddingValue, 0, 0);
  if (bursts.count > 1 && checks.chip().signed_gaps) {
    if (mode == AscendC::PaddingMode::Normal)
      checks.InRange(in ? "dstStride" : "srcStride", in ? bursts.destination_gap : bursts.source_gap, 0, UINT16_MAX);
    if (!in) checks.InRange("dstStride", bursts.destination_gap, 0, (int64_t{1} << 40) - 1);
  }
  CopyRows(call, ends, bursts, padding, mode);
}

void CopyRows(Call call, const CopyEnds& ends, const Bursts& bursts, const Padding& padding,
              AscendC::PaddingMode mode) {
  Dma dma(call, ends);
  const bool compact = mode == AscendC::PaddingMode::Compact;
  const bool in = ends.way == Way::kIn;
  if (compact) dma.Require(dma.chip().loop_mode, "PaddingMode::Compact");
  const int64_t left = compact ? 0 : padding.leftPadding * ends.element_bytes;
  const int64_t right = compact ? 0 : padding.rightPadding * ends.element_bytes;
  if (!dma.InRange("blockCount", bursts.count, 0, kMaxBursts) ||
      !dma.InRange("blockLen", bursts.length, 0, kMaxPaddedBytes) ||
      !dma.InRange("leftPadding in bytes", left, 0, kBlockBytes) ||
      !dma.InRange("rightPadding in bytes", right, 0, kBlockBytes)) {
    return;
  }
  if (bursts.count > 1 && in && !dma.InRange("srcStride", bursts.source_gap, -bursts.length, (int64_t{1} << 40) - 1))
    return;

  // Gaps count bytes in GM and blocks in UB.
  const int64_t ub_gap = in ? bursts.destination_gap : bursts.source_gap;
  const int64_t ub_pitch = compact ? bursts.length : WholeBlocks(left + bursts.length + right) + ub_gap * kBlockBytes;
  const int64_t gm_pitch = bursts.length + (in ? bursts.source_gap : bursts.destination_gap);
  Transfer transfer{bursts.length};
  transfer.AddAxis(bursts.count, in ? ub_pitch : gm_pitch, in ? gm_pitch : ub_pitch);
  dma.AddLoops(transfer);
  if (!in || IsEmpty(transfer)) return dma.Run(transfer);

  dma.ClipToAllocation(transfer);
  Copy& copy = dma.Describe(transfer);
  if (compact && bursts.count > 1) JoinRuns(copy.destination);
  const int64_t data_end = left + copy.destination.run_bytes;
  copy.left_pad_bytes = left;
  copy.right_pad_bytes = WholeBlocks(data_end + right) - data_end;
  // The 910B fills from the first element whenever no padding is asked for; the 950 only if it is given no value.
  const bool first_element = left + right == 0 && (!padding.isPad || !dma.chip().pad_value_fills_rows);
  const std::optional<uint64_t> value = padding.isPad ? padding.paddingValue : dma.state.dma.pad_bits;
  copy.pad_is_junk = !first_element && !value;
  if (!dma.Issue()) return;
  const uint64_t bits = value.value_or(~uint64_t{0});
  if (copy.left_pad_bytes + copy.right_pad_bytes != 0) Pad(dma, copy, transfer, first_element ? nullptr : &bits);
  dma.MoveBytes(transfer);
}

void FillGm(Call call, GmRef to, DType dtype, uint64_t count, uint64_t bits) {
  const Checks checks(call);
  checks.RequireDType(dtype, kAnyBits | DType::kF64, kWords);
  const uint32_t element_bytes = Bytes(dtype);
  const int64_t bytes = std::min(count, uint64_t{1} << 48) * element_bytes;
  if (bytes == 0 || !checks.InGm(to.pointer, {0, bytes})) return;
  const AscendC::TBuffAddr space = FreeSpace(AscendC::TPosition::VECCALC, call.site);
  const int64_t piece = std::min<int64_t>(space.dataLen, AscendC::MAX_REPEAT_TIMES * kVectorBytes);
  if (piece == 0) {
    checks.core.Fail({FaultKind::kUbOverflow, call.site,
                      fmt::format("{} needs some free UB, but there is none", call.api),
                      "call it before InitBuffer takes all of UB"});
  }

  if (checks.state.layout.pools_end != 0 && call.api != std::string_view("InitOutput")) {
    checks.Warn(FaultKind::kConstraint, fmt::format("{} is supported only before the first InitBuffer", call.api),
                "call it earlier");
  }

  // It lays its pattern over all of that, however small the fill. To lay the same one again disturbs no copy in flight.
  const AscendC::LocalTensor<uint32_t> pattern(space);
  const uint64_t word = Replicated(bits, element_bytes);
  StagedFill& staged = checks.state.fill;
  const auto* words = reinterpret_cast<const uint64_t*>(checks.core.ub + space.bufferAddr);
  int64_t kept = staged.word == word ? std::clamp<int64_t>(int64_t{staged.end} - space.bufferAddr, 0, piece) : 0;
  if (std::count(words, words + kept / sizeof(word), word) * int64_t{sizeof(word)} != kept) kept = 0;
  staged = {static_cast<uint32_t>(space.bufferAddr + piece), word};
  if (kept < piece) {
    const PipeWork work(checks.core, Pipe::kVector);
    ApplyLanewise(call, Op::kDuplicate, (piece - kept) / sizeof(uint32_t), pattern[kept / sizeof(uint32_t)],
                  VectorOperand::Of<uint32_t>(word));
    lanes::Fill(sizeof(word), checks.core.ub + space.bufferAddr, &word, piece / sizeof(word));  // For 64-bit elements.
  }
  checks.Hand(Pipe::kVector, Pipe::kMte3);
  for (int64_t done = 0; done < bytes; done += piece) {
    Transfer part{std::min(piece, bytes - done)};
    Dma(call, Advanced({to, pattern, element_bytes}, done, 0)).Run(part);
  }
  // Its page asks for no barrier before a later copy to the same bytes of GM.
  checks.core.Emit(Sync{.site = call.site, .pipe = Pipe::kMte3, .origin = Sync::Origin::kLibrary});
}

}  // namespace aicsim::isa
