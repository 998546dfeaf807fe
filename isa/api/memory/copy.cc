#include "isa/api/memory/copy.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "isa/api/cube/cube.h"
#include "isa/api/memory/checks.h"
#include "isa/api/memory/transfer.h"
#include "isa/api/vector/lanewise.h"
#include "isa/lanes/lanes.h"

namespace aicsim::isa {
namespace {

using Way = CopyEnds::Way;

constexpr int64_t kMaxBursts = 4095;
constexpr int64_t kMaxPaddedBytes = (1 << 21) - 1;
// An allocation this large is taken not to fit the host's caches.
constexpr uint64_t kUncachedBytes = 8 << 20;

Region Side(const Transfer& transfer, int64_t Transfer::Axis::* stride) {
  Region region{.run_bytes = static_cast<uint64_t>(transfer.run_bytes), .rank = transfer.rank};
  for (int i = 0; i < transfer.rank; ++i) region.axes[i] = {transfer.axes[i].count, transfer.axes[i].*stride};
  return region;
}

// Makes one run of a region's first axis, along which the runs adjoin.
void JoinRuns(Region& region) {
  region.run_bytes *= region.axes[0].count;
  std::shift_left(region.axes.begin(), region.axes.begin() + region.rank--, 1);
}

bool IsEmpty(const Transfer& transfer) {
  return transfer.run_bytes == 0 ||
         std::ranges::count(std::span(transfer.axes).first(transfer.rank), 0, &Transfer::Axis::count) > 0;
}

// The ends of a copy, further on by so many bytes.
CopyEnds Advanced(CopyEnds ends, int64_t to_bytes, int64_t from_bytes) {
  ends.ub_to.address += to_bytes;
  ends.ub_from.address += from_bytes;
  ends.gm.pointer = static_cast<const std::byte*>(ends.gm.pointer) + (ends.way == Way::kIn ? from_bytes : to_bytes);
  return ends;
}

bool IsOfCube(const CopyEnds& ends) {
  return SpaceAt(ends.ub_to.address) != Space::kUb || SpaceAt(ends.ub_from.address) != Space::kUb;
}

// One DMA command: describe it, issue it, and if that succeeds move its bytes.
class Dma : public Checks {
 public:
  Dma(Call call, const CopyEnds& ends)
      : Checks(call), ends_(ends), allocation_(core.memory().Before(ends.gm.pointer)) {}

  // Reports a single run that leaves its allocation, and cuts it there. The chip would move that much too.
  void ClipToAllocation(Transfer& transfer) const {
    if (transfer.rank > 0 || allocation_ == nullptr || !allocation_->Holds(ends_.gm.pointer, 1)) return;
    const int64_t inside = allocation_->host + allocation_->bytes - static_cast<const std::byte*>(ends_.gm.pointer);
    if (transfer.run_bytes > inside && !InGm(ends_.gm.pointer, {0, transfer.run_bytes})) transfer.run_bytes = inside;
  }

  void AddLoops(Transfer& transfer) {
    if (ends_.way == Way::kWithinUb) return;
    const auto& loops = ends_.way == Way::kIn ? state.dma.loops_in : state.dma.loops_out;
    if (!loops) return;
    if (loops->inherited) ReportInherited("a loop mode", loops->site);
    for (const DmaModes::Loop& loop : loops->levels) {
      transfer.AddAxis(loop.count, loop.destination_stride_bytes, loop.source_stride_bytes);
    }
    CheckGmAlignment(kBlockBytes, "in loop mode");
    loops_ = true;
  }

  void CheckGmAlignment(uint32_t alignment, const char* when) const {
    if (allocation_ == nullptr || !std::has_single_bit(alignment) ||
        (allocation_->DeviceAddress(ends_.gm.pointer) & (alignment - 1)) == 0 ||
        !allocation_->Holds(ends_.gm.pointer, 1)) {
      return;
    }
    Warn(FaultKind::kConstraint,
         fmt::format("{}'s address in GM is not a multiple of {}, as it must be {}", call.api, alignment, when),
         "align it; only DataCopyPad outside loop mode starts at any byte");
  }

  void ReportOverlap() const {
    Report(FaultKind::kOperandOverlap, fmt::format("{}'s loops write some bytes more than once", call.api),
           "make each loop's destination stride at least as long as what the loops within it write");
  }

  Copy Describe(const Transfer& transfer) const {
    const AtomicMode mode = ends_.way == Way::kOut ? AtomicMode::Of(core.control) : AtomicMode();
    const bool sums = mode.IsOn() && AtomicMode::kOps[mode.operation] == Op::kAdd;
    return {.site = call.site,
            .api = call.api,
            .pipe = pipe(),
            .source = Side(transfer, &Transfer::Axis::from_stride_bytes),
            .destination = Side(transfer, &Transfer::Axis::to_stride_bytes),
            .element_bytes = ends_.element_bytes,
            .atomic = mode.IsOn(),
            .bypass_l2 = ends_.gm.bypass_l2,
            .summed = sums ? AtomicMode::kDTypes[mode.type - 1] : DType::kBool};
  }

  // Checks both ends, fills in their addresses and emits the command.
  bool Issue(Copy& copy, uint32_t ub_alignment = kBlockBytes) {
    if (core.kind == CoreKind::kCube) return false;
    Extent written = ExtentOf(copy.destination);
    written.high += copy.left_pad_bytes + copy.right_pad_bytes;
    from = Locate("source", copy.source, ExtentOf(copy.source), ends_.way == Way::kIn, ends_.ub_from, ub_alignment);
    to = Locate("destination", copy.destination, written, ends_.way == Way::kOut, ends_.ub_to, ub_alignment);
    if (from == nullptr || to == nullptr) return false;
    if (loops_ && !copy.atomic && OverlapsItself(copy.destination)) ReportOverlap();
    if (copy.atomic && (state.control.inherited & AtomicMode::kBits) != 0)
      ReportInherited("an atomic mode", state.dma.atomic_site);
    copy.destination.address += copy.left_pad_bytes;
    to += copy.left_pad_bytes;
    core.Emit(copy);
    return !core.rehearsing;
  }

  void MoveBytes(const Transfer& transfer) const {
    if (ends_.way == Way::kWithinUb) return MoveWithinUb(transfer);
    const bool large = allocation_->bytes >= kUncachedBytes;
    if (ends_.way == Way::kIn && large) {
      if (const Transfer simple = Simplified(transfer); simple.rank == 0)
        core.read_ahead.Filled(to, to - core.ub, from, simple.run_bytes);
    }
    if (ends_.way == Way::kIn) return Move(transfer, to, from, large ? Uncached::kSource : Uncached::kNeither);
    if (const AtomicMode mode = AtomicMode::Of(core.control); mode.IsOn()) return Combine(transfer, mode);
    Move(transfer, to, from, large ? Uncached::kDestination : Uncached::kNeither);
  }

  void Run(Transfer transfer) {
    if (IsEmpty(transfer)) return;
    ClipToAllocation(transfer);
    Copy copy = Describe(transfer);
    if (Issue(copy)) MoveBytes(transfer);
  }

  std::byte* to = nullptr;
  const std::byte* from = nullptr;

 private:
  Pipe pipe() const {
    return ends_.way == Way::kIn ? Pipe::kMte2 : ends_.way == Way::kOut ? Pipe::kMte3 : Pipe::kVector;
  }

  std::byte* Locate(const char* operand, Region& region, Extent extent, bool in_gm, UbRef ub,
                    uint32_t alignment) const {
    if (!in_gm) {
      region.address = ub.address;
      return InUb(operand, ub, extent, alignment) ? core.ub + ub.address : nullptr;
    }
    const std::optional<uint64_t> address = InGm(ends_.gm.pointer, extent);
    region.space = Space::kGm;
    region.address = address.value_or(0);
    return address ? static_cast<std::byte*>(const_cast<void*>(ends_.gm.pointer)) : nullptr;
  }

  void MoveWithinUb(const Transfer& transfer) const {
    if (to > from && to < from + transfer.run_bytes) {
      Warn(FaultKind::kOperandOverlap, fmt::format("{} overwrites bytes of its source before it reads them", call.api),
           "copy through another buffer");
    }
    transfer.ForEach(to, from,
                     [&](std::byte* run, const std::byte* source) { std::memmove(run, source, transfer.run_bytes); });
  }

  void Combine(const Transfer& transfer, AtomicMode mode) const {
    const DType dtype = AtomicMode::kDTypes[mode.type - 1];
    core.host().TakeTurn();
    transfer.ForEach(to, from, [&](std::byte* run, const std::byte* source) {
      lanes::Compute(AtomicMode::kOps[mode.operation], dtype, {core.control}, run, run, source, nullptr,
                     transfer.run_bytes / Bytes(dtype));
    });
  }

  const CopyEnds& ends_;
  const GlobalMemory::Range* allocation_;
  bool loops_ = false;
  PipeWork work_{core, pipe()};
};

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

// Copies each face of the data outwards, one axis after another, which also fills the corners.
void PadWithNearest(std::byte* data, std::span<const NdDmaAxis> axes, int64_t element_bytes) {
  for (size_t padded = 0; padded < axes.size(); ++padded) {
    const auto stride = [&](size_t i) { return axes[i].destination_stride * element_bytes; };
    Transfer face{element_bytes};
    std::byte* first = data;
    for (size_t i = 0; i < axes.size(); ++i) {
      const uint32_t left = i < padded ? axes[i].left_padding : 0;
      const uint32_t right = i < padded ? axes[i].right_padding : 0;
      if (i != padded) face.AddAxis(left + axes[i].size + right, stride(i), stride(i));
      first -= left * stride(i);
    }
    std::byte* last = first + (axes[padded].size - 1) * stride(padded);
    for (int i = 1; i <= axes[padded].left_padding; ++i) Move(face, first - i * stride(padded), first);
    for (int i = 1; i <= axes[padded].right_padding; ++i) Move(face, last + i * stride(padded), last);
  }
}

// The pieces that a slice takes along one axis.
struct SliceAxis {
  int64_t count;
  int64_t step;  // In elements of that axis.
};

SliceAxis PiecesOf(const AscendC::SliceInfo& slice, int64_t piece) {
  const int64_t step = piece + slice.stride;
  return {step == 0 ? 0 : (int64_t{slice.endIndex} - slice.startIndex + 1 + slice.stride) / step, step};
}

void CheckSlices(const Checks& checks, std::span<const AscendC::SliceInfo> slices, const AscendC::SliceInfo* others,
                 int64_t element_bytes) {
  for (size_t i = 0; i < slices.size(); ++i) {
    const AscendC::SliceInfo& slice = slices[i];
    const int64_t piece = i == 0 ? int64_t{slice.burstLen} * kBlockBytes / element_bytes : 1;
    const SliceAxis pieces = PiecesOf(slice, piece);
    const char* broken =
        slice.burstLen != (i == 0 ? others[i].burstLen : 1)
            ? "burstLen must be the same on both sides, and 1 beyond the first axis"
        : slice.shapeValue != 0 && slice.endIndex > slice.shapeValue ? "endIndex is past shapeValue"
        : pieces.count < 1 || slice.startIndex + pieces.count * pieces.step - slice.stride != slice.endIndex + 1
            ? "startIndex to endIndex is not a whole number of pieces with gaps between"
            : nullptr;
    if (broken == nullptr) continue;
    checks.Warn(FaultKind::kParamRange, fmt::format("in axis {} of {}'s slices, {}", i, checks.call.api, broken),
                "endIndex is the last element that is copied, and burstLen counts 32-byte blocks");
  }
}

// With ascending strides, each loop must step past all that the loops within it write.
bool Interleaves(const Region& region) {
  const std::span axes = region.used_axes();
  if (!std::ranges::is_sorted(axes, {}, &Region::Axis::stride_bytes)) return false;
  int64_t span = region.run_bytes;
  for (const auto [count, stride_bytes] : axes) {
    if (stride_bytes < span) return true;
    span += (count - 1) * stride_bytes;
  }
  return false;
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
  Copy copy = dma.Describe(transfer);
  if (compact && bursts.count > 1) JoinRuns(copy.destination);
  const int64_t data_end = left + copy.destination.run_bytes;
  copy.left_pad_bytes = left;
  copy.right_pad_bytes = WholeBlocks(data_end + right) - data_end;
  // The 910B fills from the first element whenever no padding is asked for; the 950 only if it is given no value.
  const bool first_element = left + right == 0 && (!padding.isPad || !dma.chip().pad_value_fills_rows);
  const std::optional<uint64_t> value = padding.isPad ? padding.paddingValue : dma.state.dma.pad_bits;
  copy.pad_is_junk = !first_element && !value;
  if (!dma.Issue(copy)) return;
  const uint64_t bits = value.value_or(~uint64_t{0});
  if (copy.left_pad_bytes + copy.right_pad_bytes != 0) Pad(dma, copy, transfer, first_element ? nullptr : &bits);
  dma.MoveBytes(transfer);
}

void CopyNdDma(Call call, const CopyEnds& ends, const NdDmaAxis* axes, int rank, bool pad_with_nearest,
               uint64_t pad_bits) {
  Dma dma(call, ends);
  dma.Require(dma.chip().nddma, "DataCopy with NdDmaParams");
  const int64_t element_bytes = ends.element_bytes;
  Transfer data{element_bytes};
  Transfer box{element_bytes};  // With the padding.
  int64_t data_offset = 0;
  bool padded = false;
  for (const NdDmaAxis& axis : std::span(axes, rank)) {
    const uint32_t padding = axis.left_padding + axis.right_padding;
    const bool moves = axis.size + padding > 1;
    if (!dma.InRange("loopSize", axis.size, 0, (1 << 20) - 1) ||
        (moves && !dma.InRange("loopDstStride", axis.destination_stride, 0, (1 << 20) - 1)) ||
        (moves && !dma.InRange("loopSrcStride", axis.source_stride, 0, (int64_t{1} << 40) - 1))) {
      return;
    }
    dma.InRange("padding", std::max(axis.left_padding, axis.right_padding), 0, UINT8_MAX);
    dma.Caution("loopSize", axis.size, 1, (1 << 20) - 1);
    const int64_t to_stride = axis.destination_stride * element_bytes;
    data.AddAxis(axis.size, to_stride, axis.source_stride * element_bytes);
    box.AddAxis(axis.size + padding, to_stride, 0);
    data_offset += axis.left_padding * to_stride;
    padded |= padding != 0;
  }
  if (IsEmpty(data)) return;

  Copy copy = dma.Describe(data);
  copy.nddma = true;
  copy.destination = Side(box, &Transfer::Axis::to_stride_bytes);
  for (Region* region : {&copy.source, &copy.destination}) {
    if (region->rank > 0 && region->axes[0].stride_bytes == element_bytes) JoinRuns(*region);
  }
  if (!dma.Issue(copy, element_bytes)) return;
  if (OverlapsItself(copy.destination)) {
    dma.ReportOverlap();
  } else if (Interleaves(copy.destination)) {
    dma.Warn(FaultKind::kOperandOverlap,
             fmt::format("{}'s loops interleave in UB, although their loopDstStride ascends", call.api),
             "make each stride at least as long as what the loops within it write");
  }
  if (padded && element_bytes == 8 && (pad_with_nearest || pad_bits != 0)) {
    dma.Warn(FaultKind::kParamRange, fmt::format("{} pads 64-bit elements only with the constant 0", call.api),
             "fill the padding with Duplicate, or copy the data as 32-bit elements");
  }
  if (dma.state.nddma_cache.ReadsStale(dma.from, data)) {
    dma.Report(FaultKind::kConstraint,
               fmt::format("{} reads again what has been rewritten since, so the NDDMA's cache may give the old bytes",
                           call.api),
               "call NdDmaDci before this copy");
  }
  if (padded && !pad_with_nearest) Move(box, dma.to, reinterpret_cast<const std::byte*>(&pad_bits));
  dma.to += data_offset;
  dma.MoveBytes(data);
  if (padded && pad_with_nearest) PadWithNearest(dma.to, std::span(axes, rank), element_bytes);
}

// One DMA for each row of the slice.
void CopySlices(Call call, const CopyEnds& ends, const AscendC::SliceInfo* to, const AscendC::SliceInfo* from,
                uint32_t rank) {
  const Checks checks(call);
  if (!checks.InRange("dimValue", rank, 1, AscendC::K_MAX_SHAPE_DIM)) return;
  const int64_t element_bytes = ends.element_bytes;
  if (element_bytes > 4 && !checks.chip().wide_copies) checks.Refuse("slices of 64-bit elements", "up to 32 bits");
  CheckSlices(checks, {to, rank}, from, element_bytes);
  CheckSlices(checks, {from, rank}, to, element_bytes);
  const auto offset_of_row = [&](const AscendC::SliceInfo* slices, int64_t row) {
    int64_t offset = slices[0].startIndex;
    int64_t pitch = 1;
    for (uint32_t i = 1; i < rank; ++i) {
      const SliceAxis axis = PiecesOf(slices[i], 1);
      const int64_t count = std::max<int64_t>(axis.count, 1);
      pitch *= slices[i - 1].shapeValue;
      offset += (slices[i].startIndex + row % count * axis.step) * pitch;
      row /= count;
    }
    return offset * element_bytes;
  };

  Transfer row{int64_t{from[0].burstLen} * kBlockBytes};
  const SliceAxis pieces = PiecesOf(from[0], row.run_bytes / element_bytes);
  row.AddAxis(std::max<int64_t>(pieces.count, 0), row.run_bytes + to[0].stride * element_bytes,
              pieces.step * element_bytes);
  int64_t rows = 1;
  for (uint32_t i = 1; i < rank; ++i) rows *= PiecesOf(from[i], 1).count;
  for (int64_t i = 0; i < rows; ++i) Dma(call, Advanced(ends, offset_of_row(to, i), offset_of_row(from, i))).Run(row);
}

// One DMA for each column of blocks of each matrix.
void CopyToNz(Call call, const CopyEnds& ends, const AscendC::Nd2NzParams& params) {
  if (IsOfCube(ends)) return cube::RowsToStrips(call, cube::DestinationOf(ends), cube::SourceOf(ends), params);
  const int64_t element_bytes = ends.element_bytes;
  const int64_t row_bytes = params.dValue * element_bytes;
  const Checks checks(call);
  if (element_bytes > 4) checks.Refuse("Nd2NzParams for 64-bit elements", "up to 32 bits");
  checks.Caution("ndNum", params.ndNum, 0, 4095);
  checks.Caution("nValue", params.nValue, 0, 16384);
  checks.Caution("dValue", params.dValue, 0, UINT16_MAX);
  if (row_bytes > kBlockBytes) checks.Caution("dstNzC0Stride", params.dstNzC0Stride, 1, 16384);
  if (params.nValue > 1) {
    checks.Caution("srcDValue", params.srcDValue, 1, UINT16_MAX);
    checks.Caution("dstNzNStride", params.dstNzNStride, 1, 16384);
  }
  if (params.ndNum > 1) {
    checks.Caution("srcNdMatrixStride", params.srcNdMatrixStride, 0, UINT16_MAX);
    checks.Caution("dstNzMatrixStride", params.dstNzMatrixStride, 1, UINT16_MAX);
  }
  for (int64_t matrix = 0; matrix < params.ndNum; ++matrix) {
    for (int64_t start = 0; start < row_bytes; start += kBlockBytes) {
      const int64_t bytes = std::min<int64_t>(row_bytes - start, kBlockBytes);
      CopyRows(call,
               Advanced(ends, matrix * params.dstNzMatrixStride * element_bytes + start * params.dstNzC0Stride,
                        matrix * params.srcNdMatrixStride * element_bytes + start),
               {params.nValue, bytes, static_cast<int64_t>(params.srcDValue) * element_bytes - bytes,
                params.dstNzNStride - 1},
               {true, 0, static_cast<uint8_t>((kBlockBytes - bytes) / element_bytes), 0}, AscendC::PaddingMode::Normal);
    }
  }
}

void CopyFromNz(Call call, const CopyEnds& ends, const AscendC::Nz2NdParamsFull& params) {
  const int64_t element_bytes = ends.element_bytes;
  const Checks checks(call);
  if (element_bytes != 2 && element_bytes != 4 && !checks.chip().wide_copies)
    checks.Refuse("Nz2NdParamsFull for these elements", "those of 16 and 32 bits");
  checks.Caution("ndNum", params.ndNum, 0, 4095);
  checks.Caution("nValue", params.nValue, 1, 8192);
  checks.Caution("dValue", params.dValue, 1, 8192);
  checks.Caution("srcNStride", params.srcNStride, 0, 4096);
  if (params.nValue > 1) checks.Caution("dstDStride", params.dstDStride, 1, UINT16_MAX);
  if (params.ndNum > 1) {
    checks.Caution("srcNdMatrixStride", params.srcNdMatrixStride, 1, 512);
    checks.Caution("dstNdMatrixStride", params.dstNdMatrixStride, 1, UINT16_MAX);
  }
  if (params.dValue % AscendC::BLOCK_CUBE != 0) {
    checks.Report(FaultKind::kParamRange,
                  fmt::format("{}'s dValue is {}, which is not a multiple of 16", call.api, params.dValue),
                  "pad the rows, or copy their ends with DataCopyPad");
  }
  Transfer transfer{AscendC::BLOCK_CUBE * element_bytes};
  transfer.AddAxis(params.nValue, params.dstDStride * element_bytes, transfer.run_bytes);
  transfer.AddAxis(params.dValue / AscendC::BLOCK_CUBE, transfer.run_bytes, params.srcNStride * transfer.run_bytes);
  transfer.AddAxis(params.ndNum, params.dstNdMatrixStride * element_bytes,
                   params.srcNdMatrixStride * AscendC::BLOCK_CUBE * transfer.run_bytes);
  Dma(call, ends).Run(transfer);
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
    Dma(call, Advanced({to, pattern, element_bytes}, done, 0)).Run({std::min(piece, bytes - done)});
  }
  // Its page asks for no barrier before a later copy to the same bytes of GM.
  checks.core.Emit(Sync{.site = call.site, .pipe = Pipe::kMte3, .origin = Sync::Origin::kLibrary});
}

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
