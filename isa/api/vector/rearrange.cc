#include "isa/api/vector/rearrange.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "isa/api/memory/transfer.h"
#include "isa/api/vector/elements.h"
#include "isa/lanes/ordering.h"

namespace aicsim::isa {
namespace {

using elements::Describe;
using elements::Load;
using elements::MoveElements;
using elements::Store;
using Kind = VectorOperand::Kind;

constexpr int kBlocksPerRepeat = kVectorBytes / kBlockBytes;
constexpr int kRows = AscendC::NCHW_CONV_ADDR_LIST_SIZE;

// The destination of Brcb and Gatherb: eight blocks for each repeat.
class BlockWriter {
 public:
  BlockWriter(VectorCall& call, const VectorOperand& dst, UbRef src, int64_t repeats,
              const AscendC::BrcbRepeatParams& params)
      : repeats_(call.Narrow("repeatTime", repeats, 8)),
        block_stride_(std::max(params.dstBlkStride, 1U)),
        repeat_stride_(params.dstRepStride),
        start_(call.At(dst.at)) {
    Describe(call, dst, src, repeats_);
    call.command.destination.block_stride = block_stride_;
    call.command.destination.repeat_stride = repeat_stride_;
    if (repeats_ == 0) return;
    call.Write("dst", dst.at,
               Repeated(Repeated(Run(kBlockBytes), kBlocksPerRepeat, block_stride_ * kBlockBytes), repeats_,
                        repeat_stride_ * kBlockBytes));
  }

  int64_t count() const { return repeats_ * kBlocksPerRepeat; }
  std::byte* operator[](int64_t i) const {
    return start_ + (i / kBlocksPerRepeat * repeat_stride_ + i % kBlocksPerRepeat * block_stride_) * kBlockBytes;
  }

 private:
  int64_t repeats_;
  int64_t block_stride_;
  int64_t repeat_stride_;
  std::byte* start_;
};

// The bytes that some offsets reach.
Region Covering(const VectorCall& call, const lanes::OffsetRange& offsets, uint32_t unit_bytes) {
  if (offsets.all_bits % unit_bytes != 0) {
    call.Report(FaultKind::kUbMisaligned,
                fmt::format("{} has an offset that is not a multiple of {}", call.call.api, unit_bytes),
                "give offsets in bytes, not in elements");
  }
  return Run(int64_t{offsets.highest} - offsets.lowest + unit_bytes, offsets.lowest);
}

void WarnOfOverlap(const VectorCall& call) {
  call.Warn(FaultKind::kOperandOverlap, fmt::format("{} reads bytes of src that lie in its own dst", call.call.api),
            "give the result a buffer of its own: this call does not work in place");
}

// Transposes 16 rows of `columns` elements. Each perfect shuffle moves one bit of the row's number below the column's.
void Transpose16(int element_bytes, int columns, std::byte* matrix) {
  std::array<std::byte, kRows * kBlockBytes> other;
  const int pairs = kRows * columns / 2;
  for (int round = 0; round < 2; ++round) {
    lanes::Interleave(element_bytes, other.data(), matrix, matrix + pairs * element_bytes, pairs);
    lanes::Interleave(element_bytes, matrix, other.data(), other.data() + pairs * element_bytes, pairs);
  }
}

}  // namespace

void BroadcastToBlocks(Call call, const VectorOperand& dst, UbRef src, int64_t repeats,
                       const AscendC::BrcbRepeatParams& params) {
  VectorCall brcb(call, Op::kBroadcastBlocks, dst.dtype);
  const BlockWriter blocks(brcb, dst, src, repeats, params);
  if (!brcb.HasWork(blocks.count())) return;
  brcb.Caution("dstBlkStride", params.dstBlkStride, 1, UINT16_MAX);
  brcb.Read("src", src, Run(blocks.count() * Bytes(dst.dtype)));
  brcb.command.lanewise = true;
  if (!brcb.Issue()) return;
  brcb.RequireDisjoint();
  WithElementOf(Bytes(dst.dtype), [&]<class T>(T) {
    std::array<T, kBlockBytes / sizeof(T)> block;
    for (int64_t i = 0; i < blocks.count(); ++i) {
      block.fill(Load<T>(brcb.At(src), i));
      Store(blocks[i], block);
    }
  });
}

void GatherWholeBlocks(Call call, const VectorOperand& dst, UbRef src, UbRef offsets, int64_t repeats,
                       const AscendC::BrcbRepeatParams& params) {
  VectorCall gather(call, Op::kGatherBlocks, dst.dtype);
  const BlockWriter blocks(gather, dst, src, repeats, params);
  if (!gather.HasWork(blocks.count())) return;
  const size_t offset_bytes = blocks.count() * sizeof(uint32_t);
  gather.Read("offset", offsets, Run(offset_bytes));
  if (!gather.in_bounds()) return;
  const auto* places =
      static_cast<std::byte*>(std::memcpy(gather.Scratch(0, offset_bytes), gather.At(offsets), offset_bytes));
  lanes::OffsetRange span;
  lanes::Include(span, places, blocks.count(), 0);
  gather.Read("src", src, Covering(gather, span, kBlockBytes));
  if (!gather.Issue()) return;
  const auto& written = gather.state.work.writes;
  bool overlaps = false;
  const bool may_overlap = Touches(written, src.address + span.lowest, span.highest - span.lowest + kBlockBytes);
  for (int64_t i = 0; i < blocks.count(); ++i) {
    overlaps |= may_overlap && Touches(written, src.address + Load<int32_t>(places, i), kBlockBytes);
    std::memmove(blocks[i], gather.At(src) + Load<int32_t>(places, i), kBlockBytes);
  }
  if (overlaps) WarnOfOverlap(gather);
}

void MoveIndexed(Call call, Op op, const Sweep& sweep, const VectorOperand& swept, UbRef indexed, UbRef offsets,
                 uint32_t base) {
  const bool gathers = op == Op::kGatherElements;
  const int element_bytes = Bytes(swept.dtype);
  SweptCall move(call, op, swept.dtype, sweep, 8 * std::max(element_bytes, 2));
  if (move.empty()) return;
  VectorOperand offset_tensor;
  offset_tensor.at = offsets;
  offset_tensor.dtype = DType::kU32;
  offset_tensor.kind = Kind::kTensor;
  const Stream lanes = move.StreamOf(gathers ? "dst" : "src", swept, 0);
  gathers ? move.WriteLanes(lanes) : move.ReadLanes(lanes);
  move.ReadLanes(move.StreamOf("offsets", offset_tensor, SweptCall::kDense));
  if (!move.in_bounds()) return;

  // The offsets are copied, because the call may overwrite them.
  const int64_t count = move.count();
  const auto* places = static_cast<std::byte*>(
      std::memcpy(move.Scratch(0, count * sizeof(uint32_t)), move.At(offsets), count * sizeof(uint32_t)));
  std::byte* const first_lane = move.At(swept.at);
  // Calls visit(elements, their offsets, how many) for each stretch of active lanes.
  const std::span<const Patch> patches = move.Patches({&lanes, 1});
  const auto for_each_stretch = [&](const auto& visit) {
    for (const Patch& patch : patches) {
      for (int64_t repeat = patch.first_repeat; repeat < patch.first_repeat + patch.repeats; ++repeat) {
        visit(first_lane + repeat * lanes.repeat_stride_bytes + patch.first_lane * element_bytes,
              places + (repeat * move.lanes() + patch.first_lane) * sizeof(uint32_t), patch.lanes);
      }
    }
  };
  lanes::OffsetRange span;
  for_each_stretch(
      [&](std::byte*, const std::byte* stretch, int64_t length) { lanes::Include(span, stretch, length, base); });
  if (gathers) {
    move.Read("src", indexed, Covering(move, span, element_bytes));
  } else {
    move.Write("dst", indexed, Covering(move, span, element_bytes));
    move.command.destination = {swept.dtype, indexed.address};
  }
  if (!move.Issue()) return;
  // The routine divides each offset by the element's size, and keeps 16 bits of that.
  const int64_t farthest = int64_t{span.highest} - static_cast<int32_t>(base);
  if (move.chip().registers && element_bytes <= 2 && farthest >= element_bytes << 16) {
    move.Report(FaultKind::kParamRange,
                fmt::format("{} has an offset of {} bytes, but those of {}-bit elements must be below {}", call.api,
                            farthest, 8 * element_bytes, element_bytes << 16),
                "move the base address closer, or work on 32-bit elements");
  }

  std::byte* const table = move.At(indexed);
  WithElementOf(element_bytes, [&]<class T>(T) {
    for_each_stretch([=](std::byte* elements, const std::byte* stretch, int64_t length) {
      (gathers ? MoveElements<T, true> : MoveElements<T, false>)(elements, table, stretch, length, base);
    });
    const auto& written = move.state.work.writes;
    if (gathers && !Touches(written, indexed.address + span.lowest, span.highest - span.lowest + sizeof(T))) return;
    bool clashes = false;
    for_each_stretch([&](std::byte* elements, const std::byte* stretch, int64_t length) {
      if (gathers) {
        for (int64_t i = 0; i < length; ++i)
          clashes |=
              Touches(written, indexed.address + static_cast<int32_t>(base + Load<uint32_t>(stretch, i)), sizeof(T));
      } else {
        std::byte* const stored = move.Scratch(1, length * sizeof(T));
        MoveElements<T, true>(stored, table, stretch, length, base);
        clashes |= std::memcmp(stored, elements, length * sizeof(T)) != 0;
      }
    });
    if (clashes && gathers) WarnOfOverlap(move);
    if (clashes && !gathers) {
      move.Warn(FaultKind::kOperandOverlap,
                fmt::format("{} sends different values to one offset, or overwrites its own src", call.api),
                "make the offsets unique: the chip does not say which value stays");
    }
  });
}

uint64_t GatherByPattern(Call call, const VectorOperand& dst, const VectorOperand& src, const VectorOperand& pattern,
                         bool counted, uint32_t count, const AscendC::GatherMaskParams& params) {
  VectorModes& modes = Core::Running(call.site).tensor_state().vector;
  modes.SetCounterMode(counted ? std::optional(call.site) : std::nullopt);
  Sweep sweep(counted ? count : kVectorBytes, true, params.repeatTimes,
              {params.src0BlockStride, params.src0RepeatStride});
  sweep.repeat_bits = 16;
  SweptCall gather(call, Op::kGatherMask, src.dtype, sweep, Bits(src.dtype), SweptCall::Counter::kEachRepeat);
  modes.SetCounterMode({});
  modes.ResetMask();
  const bool fixed = pattern.kind == Kind::kScalar;
  if (!fixed && Bits(pattern.dtype) != Bits(src.dtype)) {
    gather.Refuse(fmt::format("a pattern of {} for {}", Name(pattern.dtype), Name(src.dtype)),
                  Name(IntegerDType(Bytes(src.dtype), false)));
  }
  if (gather.empty() || (fixed && !gather.InRange("src1Pattern", pattern.bits, 1, 7))) return 0;

  const Stream source = gather.StreamOf("src0", src, 0);
  const int64_t lanes = gather.lanes();
  const int64_t pattern_stride = int64_t{params.src1RepeatStride} * kBlockBytes;
  gather.ReadLanes(source);
  if (!fixed)
    gather.Read("src1Pattern", pattern.at, Repeated(Run(CeilDiv(lanes, 8)), gather.repeats(), pattern_stride));
  // With strides of zero, UB does not bound the work.
  if (!gather.in_bounds() || !gather.InRange("number of elements", gather.repeats() * lanes, 0, 1 << 24)) return 0;

  const int element_bytes = Bytes(src.dtype);
  const std::byte* const all = gather.Gathered(source, 0);
  std::byte* const kept = gather.Scratch(1, gather.repeats() * lanes * element_bytes);
  int64_t total = 0;
  constexpr uint8_t kFixed[] = {0, 0x55, 0xAA, 0x11, 0x22, 0x44, 0x88, 0xFF};
  if (fixed && pattern.bits != 7 && lanes % 4 == 0) {
    const auto halve = [&](std::byte* to, const std::byte* from, bool odd) {
      lanes::Deinterleave(element_bytes, odd ? nullptr : to, odd ? to : nullptr, from, total /= 2);
      return to;
    };
    total = gather.repeats() * lanes;
    if (const int slot = pattern.bits - 3; slot < 0) {
      halve(kept, all, pattern.bits == 2);
    } else {
      halve(kept, halve(gather.Scratch(2, total * element_bytes), all, slot % 2 != 0), slot >= 2);
    }
  } else {
    const std::byte* bits = gather.At(pattern.at);
    if (fixed)
      bits = static_cast<std::byte*>(
          std::memset(gather.Scratch(2, CeilDiv(lanes, 8)), kFixed[pattern.bits], CeilDiv(lanes, 8)));
    for (int64_t repeat = 0; repeat < gather.repeats(); ++repeat) {
      total +=
          lanes::Compress(element_bytes, kept + total * element_bytes, bits + (fixed ? 0 : repeat * pattern_stride),
                          all + repeat * lanes * element_bytes, lanes);
    }
  }

  if (total > 0) gather.Write("dst", dst.at, Run(total * element_bytes));
  gather.command.destination = {dst.dtype, dst.at.address};
  gather.command.pattern = {fixed ? kFixed[pattern.bits] : uint64_t{0}, static_cast<uint64_t>(lanes)};
  if (!gather.Issue()) return 0;
  if (total > 0) std::memcpy(gather.At(dst.at), kept, total * element_bytes);
  if (dst.at.address > src.at.address && Touches(gather.state.work.reads, dst.at.address, 1)) WarnOfOverlap(gather);
  if (fixed) gather.UseReserveForMask();
  return gather.state.raw.kept_elements = total;
}

void Zip(Call call, Op op, const SourcePair& dst, const SourcePair& src, int64_t count) {
  VectorCall zip(call, op, dst.a.dtype);
  if (!zip.InRange("count", count, 0, INT32_MAX) || !zip.HasWork(count)) return;
  const int element_bytes = Bytes(dst.a.dtype);
  const bool one_source = src.b.kind == Kind::kNone;
  if (count % 2 != 0) {
    zip.Warn(FaultKind::kParamRange, fmt::format("{}'s count is {}, which is not even", call.api, count),
             "round it up, with room for one more element");
  }
  if (one_source) count /= 2;
  const int64_t bytes = count * element_bytes;
  Describe(zip, dst.a, src.a.at, CeilDiv(bytes, kVectorBytes));
  zip.Read("src0", src.a.at, Run(one_source ? 2 * bytes : bytes));
  if (!one_source) zip.Read("src1", src.b.at, Run(bytes));
  zip.Write("dst0", dst.a.at, Run(bytes));
  zip.Write("dst1", dst.b.at, Run(bytes));
  if (!zip.Issue()) return;
  zip.RequireDisjoint();
  if (std::abs(int64_t{dst.a.at.address} - dst.b.at.address) < bytes) {
    zip.Report(FaultKind::kOperandOverlap, fmt::format("{}'s dst0 and dst1 overlap", call.api),
               "give each result a buffer of its own, even if one is not used");
  }

  std::byte* const pairs = zip.Scratch(0, 2 * bytes);
  const std::byte* const second = one_source ? zip.At(src.a.at) + bytes : zip.At(src.b.at);
  if (op == Op::kInterleave) {
    lanes::Interleave(element_bytes, pairs, zip.At(src.a.at), second, count);
    std::memcpy(zip.At(dst.a.at), pairs, bytes);
    std::memcpy(zip.At(dst.b.at), pairs + bytes, bytes);
  } else {
    std::memcpy(pairs, zip.At(src.a.at), bytes);
    std::memcpy(pairs + bytes, second, bytes);
    lanes::Deinterleave(element_bytes, zip.At(dst.a.at), zip.At(dst.b.at), pairs, count);
  }
}

void TransposeTensor(Call call, const VectorOperand& dst, UbRef src, UbRef buffer,
                     const AscendC::TransposeParamsExt& params) {
  using enum AscendC::TransposeType;
  const bool square = params.transposeType == TRANSPOSE_ND2ND_B16;
  const bool from_planes = params.transposeType == TRANSPOSE_NCHW2NHWC;
  if (params.transposeType == TRANSPOSE_TYPE_NONE) return;
  VectorCall transpose(call, square ? Op::kTranspose : Op::kTransposeBlocks, dst.dtype,
                       square ? Variant::kPlain : Variant::kPlanes);
  if (!square && !from_planes && params.transposeType != TRANSPOSE_NHWC2NCHW)
    transpose.Refuse("this TransposeType", "TRANSPOSE_ND2ND_B16, TRANSPOSE_NCHW2NHWC, TRANSPOSE_NHWC2NCHW");
  if (square) {
    transpose.Caution("hSize", params.hSize, kRows, kRows);
    transpose.Caution("wSize", params.wSize, kRows, kRows);
  }

  const int64_t element_bytes = Bytes(dst.dtype);
  const int64_t plane = square ? kRows : int64_t{params.hSize} * params.wSize;
  const int64_t channels = square ? kRows : params.cSize;
  const int64_t matrices = square ? 1 : params.nSize;
  const int64_t matrix_bytes = plane * channels * element_bytes;
  if (!transpose.InRange("hSize * wSize", plane, 0, 4095) || matrices * matrix_bytes == 0) return;
  transpose.InRange("cSize", channels, 0, 4095);
  if (plane * element_bytes % kBlockBytes != 0) {
    transpose.Report(
        FaultKind::kParamRange,
        fmt::format("{}'s hSize * wSize is {} bytes, which is not a multiple of 32", call.api, plane * element_bytes),
        "pad each plane to whole 32-byte blocks");
  }
  Describe(transpose, dst, src, CeilDiv(matrices * matrix_bytes, kRows * kBlockBytes));
  transpose.Read("src", src, Run(matrices * matrix_bytes));
  transpose.Write("dst", dst.at, Run(matrices * matrix_bytes));
  const int64_t rows = from_planes ? channels : plane;
  const int64_t columns = from_planes ? plane : channels;
  transpose.command.pattern = {static_cast<uint64_t>(rows), static_cast<uint64_t>(columns)};
  if (!transpose.Issue()) return;
  if (!square || dst.at.address != src.address) transpose.RequireDisjoint();
  if (square)
    return Transpose16(element_bytes, kRows,
                       static_cast<std::byte*>(std::memmove(transpose.At(dst.at), transpose.At(src), matrix_bytes)));

  Transfer transfer{element_bytes};
  transfer.AddAxis(rows, element_bytes, columns * element_bytes);
  transfer.AddAxis(columns, rows * element_bytes, element_bytes);
  transfer.AddAxis(matrices, matrix_bytes, matrix_bytes);
  std::byte* const source = transpose.Scratch(0, matrices * matrix_bytes);
  std::memcpy(source, transpose.At(src), matrices * matrix_bytes);
  Move(transfer, transpose.At(dst.at), source);

  const int64_t tile_bytes = (element_bytes == 1 ? 2 : 1) * kRows * kBlockBytes;
  const int64_t buffer_bytes = (from_planes ? channels + 2 : 2 * channels + 1) * tile_bytes;
  if (channels == 1 || !transpose.InUb("sharedTmpBuffer", buffer, {0, buffer_bytes})) return;
  if (Touches(transpose.state.work.reads, buffer.address, buffer_bytes) ||
      Touches(transpose.state.work.writes, buffer.address, buffer_bytes)) {
    return transpose.Report(
        FaultKind::kScratchMisuse,
        fmt::format("{} uses {} bytes of sharedTmpBuffer, which overlap src or dst", call.api, buffer_bytes),
        "give the call a buffer of its own, of that size");
  }
  transpose.core.Spoil(buffer.address, buffer_bytes, call.api, call.site);
}

BlockList::BlockList(const uint64_t* addresses, Site) {
  for (int i = 0; i < kRows; ++i) rows[i] = UbRefOf(reinterpret_cast<const void*>(addresses[i]));
}

BlockList::BlockList(const AscendC::LocalTensor<uint64_t>& addresses, Site site) {
  const Checks checks({"TransDataTo5HD", site});
  if (!checks.InUb("list of addresses", addresses, {0, kRows * sizeof(uint64_t)})) return;
  for (int i = 0; i < kRows; ++i)
    rows[i].address = Load<uint64_t>(checks.core.ub + addresses.address_.bufferAddr, i) % Core::kMaxUbBytes;
}

void TransposeRows(Call call, DType dtype, const BlockList& dst, const BlockList& src,
                   const AscendC::TransDataTo5HDParams& params) {
  VectorCall transpose(call, Op::kTransposeBlocks, dtype);
  const int64_t repeats = transpose.Narrow("repeatTimes", params.repeatTimes, 8);
  if (repeats == 0) return;
  // 8-bit rows are half a block. A single repeat starts one stride on.
  const int element_bytes = Bytes(dtype);
  const int64_t row_bytes = element_bytes == 1 ? kBlockBytes / 2 : kBlockBytes;
  const int64_t dst_stride = int64_t{params.dstRepStride} * kBlockBytes;
  const int64_t src_stride = int64_t{params.srcRepStride} * kBlockBytes;
  const int64_t dst_start = (repeats == 1 ? dst_stride : 0) + (params.dstHighHalf ? kBlockBytes - row_bytes : 0);
  const int64_t src_start = (repeats == 1 ? src_stride : 0) + (params.srcHighHalf ? kBlockBytes - row_bytes : 0);
  for (int i = 0; i < kRows; ++i) {
    transpose.Read("source row", src.rows[i], Repeated(Run(row_bytes, src_start), repeats, src_stride));
    transpose.Write("destination row", dst.rows[i], Repeated(Run(row_bytes, dst_start), repeats, dst_stride));
  }
  transpose.command.repeats = repeats;
  transpose.command.destination = {dtype, dst.rows[0].address, 1, params.dstRepStride};
  transpose.DescribeSource(dtype, src.rows[0], 1, params.srcRepStride);
  if (!transpose.Issue()) return;

  std::array<std::byte, kRows * kBlockBytes> matrix;
  const auto copy_row = [=](std::byte* to, const std::byte* from) {
    row_bytes == kBlockBytes ? std::memcpy(to, from, kBlockBytes) : std::memcpy(to, from, kBlockBytes / 2);
  };
  for (int64_t repeat = 0; repeat < repeats; ++repeat) {
    for (int i = 0; i < kRows; ++i)
      copy_row(&matrix[i * row_bytes], transpose.At(src.rows[i]) + src_start + repeat * src_stride);
    Transpose16(element_bytes, row_bytes / element_bytes, matrix.data());
    for (int i = 0; i < kRows; ++i)
      copy_row(transpose.At(dst.rows[i]) + dst_start + repeat * dst_stride, &matrix[i * row_bytes]);
  }
}

}  // namespace aicsim::isa
