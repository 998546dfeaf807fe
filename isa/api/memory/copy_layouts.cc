// The copies that change a layout on the way: NDDMA, slices, and to and from the NZ format.
#include <fmt/core.h>

#include <algorithm>

#include "isa/api/cube/cube.h"
#include "isa/api/memory/dma.h"

namespace aicsim::isa {
namespace {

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

  Copy& copy = dma.Describe(data);
  copy.nddma = true;
  copy.destination = {};
  DescribeSide(copy.destination, box, &Transfer::Axis::to_stride_bytes);
  for (Region* region : {&copy.source, &copy.destination}) {
    if (region->rank > 0 && region->axes[0].stride_bytes == element_bytes) JoinRuns(*region);
  }
  if (!dma.Issue(element_bytes)) return;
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
  for (int64_t i = 0; i < rows; ++i) {
    Transfer whole = row;
    Dma(call, Advanced(ends, offset_of_row(to, i), offset_of_row(from, i))).Run(whole);
  }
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

}  // namespace aicsim::isa
