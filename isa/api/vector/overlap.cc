// The rules on a lane-wise call's destination sharing bytes with a source.
#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "isa/api/vector/engine.h"

namespace aicsim::isa {

void SweptCall::ReportOverlap(const Stream& source, int64_t repeat) const {
  Report(FaultKind::kOperandOverlap,
         repeat == 0 ? fmt::format("{}'s {} and dst overlap, but do not coincide", call.api, source.name)
                     : fmt::format("{}'s {} reads in repeat {} what is written elsewhere in the call", call.api,
                                   source.name, repeat),
         "work exactly in place, or give the result a buffer of its own");
}

[[gnu::noinline]] void SweptCall::CheckElementOverlap(const Stream& element) const {
  if (!Touches(state.work.writes, element.at.address, element.BytesOf(1))) return;
  Warn(FaultKind::kOperandOverlap, fmt::format("{}'s dst overlaps the element that stands for its scalar", call.api),
       "keep the scalar outside dst");
}

[[gnu::noinline]] void SweptCall::WarnOfNarrowerSource() const {
  Warn(FaultKind::kOperandOverlap, fmt::format("{}'s dst overlaps a source of a narrower dtype", call.api),
       "give the result a buffer of its own");
}

// A bit for each byte of one block of a repeat that an active lane has.
uint32_t SweptCall::ActiveBytes(const Stream& stream, int64_t block) const {
  if (!has_holes_ || stream.lane_bits < 8) return ~uint32_t{0};
  const int lane_bytes = stream.lane_bits / 8;
  uint32_t bytes = 0;
  for (int64_t i = 0; i < stream.block_bytes; ++i)
    bytes |= uint32_t{IsActive((block * stream.block_bytes + i) / lane_bytes)} << i;
  return bytes << stream.at.address % kBlockBytes;
}

void SweptCall::CheckDenseOverlap(const Stream& destination, const Stream& source) {
  const int64_t ahead = int64_t{source.at.address} - destination.at.address;
  const bool same_width = source.lane_bits == destination.lane_bits;
  if (ahead >= DenseBytes(destination) || -ahead >= DenseBytes(source) || (same_width && ahead == 0)) return;
  CheckShiftedOverlap(destination, source);
}

[[gnu::noinline]] void SweptCall::CheckShiftedOverlap(const Stream& destination, const Stream& source) {
  const int64_t ahead = int64_t{source.at.address} - destination.at.address;
  const bool same_width = source.lane_bits == destination.lane_bits;
  overlaps_ = true;
  if (same_width && std::abs(ahead) < source.BytesOf(reach_)) return ReportOverlap(source, 0);
  for (int64_t repeat = 1; repeat < repeats_; ++repeat) {
    const int64_t first = ahead + source.BytesOf(repeat * lanes_);
    if (first < destination.BytesOf(repeat * lanes_) && first + source.BytesOf(LanesOf(repeat)) > 0)
      return ReportOverlap(source, repeat);
  }
}

[[gnu::noinline]] void SweptCall::CheckOverlap(const Stream& destination, const Stream& source, bool may_accumulate) {
  const auto block_of = [](const Stream& stream, int64_t repeat, int64_t block) {
    return (stream.at.address + repeat * stream.repeat_stride_bytes + block * stream.block_stride_bytes) / kBlockBytes;
  };
  const auto blocks_of = [&](const Stream& stream, int64_t repeat) {
    return CeilDiv(stream.BytesOf(LanesOf(repeat)), stream.block_bytes);
  };
  const auto end_of = [&](const Stream& stream) {
    const int64_t last = repeats_ - 1;
    const int64_t before = std::max<int64_t>(last - 1, 0);
    return std::max(block_of(stream, last, blocks_of(stream, last) - 1),
                    block_of(stream, before, blocks_of(stream, before) - 1)) +
           1;
  };
  if (block_of(source, 0, 0) >= end_of(destination) || block_of(destination, 0, 0) >= end_of(source)) return;

  may_accumulate &= source.repeat_stride_bytes == 0 || destination.repeat_stride_bytes == 0;
  if (may_accumulate && repeats_ > 1 && !(DType::kS32 | kHalfAndFloat).Has(source.dtype)) {
    Warn(FaultKind::kOperandOverlap,
         fmt::format("{} may gather its result in src1 only for int32, float16 and float32", call.api),
         "give the result a buffer of its own");
  }
  const bool same_width = source.lane_bits == destination.lane_bits;
  if (same_width && source.at.address == destination.at.address &&
      source.block_stride_bytes == destination.block_stride_bytes &&
      source.repeat_stride_bytes == destination.repeat_stride_bytes &&
      (repeats_ == 1 || may_accumulate || source.repeat_stride_bytes >= source.BytesOf(reach_))) {
    return;
  }
  overlaps_ = true;

  // Under a mask with holes, lanes may share a block and no byte.
  std::array<uint32_t, 8> read_bytes;
  std::array<uint32_t, 8> written_bytes;
  for (size_t i = 0; i < read_bytes.size(); ++i) {
    read_bytes[i] = ActiveBytes(source, i);
    written_bytes[i] = ActiveBytes(destination, i);
  }
  const int64_t first = block_of(destination, 0, 0);
  std::vector<uint32_t> written(end_of(destination) - first);
  for (int64_t repeat = 0; repeat < repeats_; ++repeat) {
    const int64_t blocks = blocks_of(destination, repeat);
    for (int64_t i = 0, count = blocks_of(source, repeat); i < count; ++i) {
      const int64_t block = block_of(source, repeat, i);
      if (block < first || block - first >= std::ssize(written)) continue;
      uint32_t others = may_accumulate ? 0 : written[block - first];
      for (int64_t j = 0; same_width && j < blocks; ++j)
        others |= j != i && block == block_of(destination, repeat, j) ? written_bytes[j % 8] : 0;
      if ((others & read_bytes[i % 8]) != 0) return ReportOverlap(source, repeat);
    }
    for (int64_t j = 0; j < blocks; ++j) written[block_of(destination, repeat, j) - first] |= written_bytes[j % 8];
  }
}

}  // namespace aicsim::isa
