// The rules on a lane-wise call's destination sharing bytes with a source.
#include <fmt/core.h>

#include <algorithm>
#include <bitset>

#include "isa/api/vector/engine.h"

namespace aicsim::isa {

void SweptCall::ReportOverlap(const Stream& source, int64_t repeat) const {
  Report(FaultKind::kOperandOverlap,
         repeat == 0 ? fmt::format("{}'s {} and dst overlap, but do not coincide", call.api, source.name)
                     : fmt::format("{}'s {} reads in repeat {} what is written elsewhere in the call", call.api,
                                   source.name, repeat),
         "work exactly in place, or give the result a buffer of its own");
}

void SweptCall::CheckDenseOverlap(const Stream& destination, const Stream& source) {
  const int64_t ahead = int64_t{source.at.address} - destination.at.address;
  const bool same_width = source.lane_bits == destination.lane_bits;
  if (ahead >= DenseBytes(destination) || -ahead >= DenseBytes(source) || (same_width && ahead == 0)) return;
  overlaps_ = true;
  if (same_width && std::abs(ahead) < source.BytesOf(reach_)) return ReportOverlap(source, 0);
  for (int64_t repeat = 1; repeat < repeats_; ++repeat) {
    const int64_t first = ahead + source.BytesOf(repeat * lanes_);
    if (first < destination.BytesOf(repeat * lanes_) && first + source.BytesOf(LanesOf(repeat)) > 0)
      return ReportOverlap(source, repeat);
  }
}

void SweptCall::CheckOverlap(const Stream& destination, const Stream& source, bool may_accumulate) {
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
  const bool same_width = source.lane_bits == destination.lane_bits;
  if (same_width && source.at.address == destination.at.address &&
      source.block_stride_bytes == destination.block_stride_bytes &&
      source.repeat_stride_bytes == destination.repeat_stride_bytes &&
      (repeats_ == 1 || may_accumulate || source.repeat_stride_bytes >= source.BytesOf(reach_))) {
    return;
  }
  overlaps_ = true;
  if (has_holes_) return;  // Lanes may share a block and no byte.

  std::bitset<Core::kMaxUbBytes / kBlockBytes> written;
  for (int64_t repeat = 0; repeat < repeats_; ++repeat) {
    const int64_t blocks = blocks_of(destination, repeat);
    for (int64_t i = 0, count = blocks_of(source, repeat); i < count; ++i) {
      const int64_t block = block_of(source, repeat, i);
      bool shifted = false;
      for (int64_t j = 0; same_width && j < blocks; ++j) shifted |= j != i && block == block_of(destination, repeat, j);
      if (shifted || (written[block] && !may_accumulate)) return ReportOverlap(source, repeat);
    }
    for (int64_t j = 0; j < blocks; ++j) written[block_of(destination, repeat, j)] = true;
  }
}

}  // namespace aicsim::isa
