// Brings a call's active lanes to its kernel, through stages where they do not adjoin in UB.
#include <algorithm>
#include <cstring>

#include "isa/api/vector/engine.h"

namespace aicsim::isa {
namespace {

void MoveBlocks(std::byte* to, int64_t to_stride, const std::byte* from, int64_t from_stride, int64_t block_bytes,
                int64_t bytes) {
  // A constant length compiles to two moves.
  for (; block_bytes == kBlockBytes && bytes >= kBlockBytes; bytes -= kBlockBytes, to += to_stride, from += from_stride)
    std::memcpy(to, from, kBlockBytes);
  for (; bytes > 0; bytes -= block_bytes, to += to_stride, from += from_stride)
    std::memcpy(to, from, std::min(bytes, block_bytes));
}

}  // namespace

void SweptCall::WalkDense(std::span<const Stream> streams, Sources sources, const Kernel& kernel, int64_t step) const {
  const std::span<const Stream> inputs = streams.subspan(1);
  for (size_t i = 0; overlaps_ && i < inputs.size(); ++i) {
    if (inputs[i].scalar) continue;
    const size_t bytes = DenseBytes(inputs[i]);
    sources[i] = static_cast<std::byte*>(std::memcpy(Scratch(i, bytes), sources[i], bytes));
  }
  for (int64_t first = 0; first < count(); first += step) {
    kernel(Start(streams[0], 0) + streams[0].BytesOf(first), sources, first, std::min(step, count() - first));
    for (size_t i = 0; i < inputs.size(); ++i) sources[i] += inputs[i].scalar ? 0 : inputs[i].BytesOf(step);
  }
}

// Several repeats share a pass through the stage if none can see another's results.
int64_t SweptCall::RepeatsPerStage(std::span<const Stream> streams) const {
  const Stream& destination = streams.front();
  const int64_t bytes = destination.BytesOf(reach_);
  const int64_t last_block = (bytes - 1) / destination.block_bytes;
  const int64_t span = last_block * (destination.block_stride_bytes - destination.block_bytes) + bytes;
  if (overlaps_ || destination.repeat_stride_bytes < span || command.op == Op::kArange) return 1;
  const bool staged = has_holes_ || bytes % lanes::kLoopBytes != 0 || !std::ranges::all_of(streams, &Stream::Adjoins);
  const bool whole_bytes = lanes_ % 8 == 0 && (has_holes_ || reach_ * destination.lane_bits % 8 == 0);
  return staged && whole_bytes ? std::max<int64_t>(kChunkLanes / lanes_, 1) : 1;
}

[[gnu::noinline]] void SweptCall::WalkInParts(std::span<const Stream> streams, const Kernel& kernel,
                                              bool in_chunks) const {
  const Stream& destination = streams.front();
  const std::span<const Stream> inputs = streams.subspan(1);
  Sources sources{};
  std::array<uint64_t, 3> scalars{};
  for (size_t i = 0; i < inputs.size(); ++i) {
    sources[i] = Start(inputs[i], 0);
    if (!inputs[i].scalar || !inputs[i].InUb()) continue;
    std::memcpy(&scalars[i], sources[i], inputs[i].BytesOf(1));
    sources[i] = reinterpret_cast<const std::byte*>(&scalars[i]);
  }
  if (dense_) return WalkDense(streams, sources, kernel, in_chunks ? kChunkLanes : count());

  // Lanes that do not adjoin in UB, or that the result could overwrite, pass through a stage.
  const int64_t batch = RepeatsPerStage(streams);
  int64_t stage_bytes = kVectorBytes;
  for (const Stream& stream : streams) stage_bytes = std::max(stage_bytes, stream.BytesOf(batch * lanes_));
  std::byte* const stages = Scratch(0, 5 * stage_bytes);
  std::byte* const result = stages + 3 * stage_bytes;
  std::byte* const before = stages + 4 * stage_bytes;
  std::array<std::byte, kChunkLanes / 8> active{};
  for (int64_t i = 0; has_holes_ && i < batch; ++i)
    std::memcpy(&active[i * lanes_ / 8], mask_.data(), CeilDiv(reach_, 8));
  const auto lies_dense = [&](const Stream& stream) {
    return stream.Adjoins() && (batch == 1 || stream.repeat_stride_bytes == stream.BytesOf(lanes_));
  };

  for (int64_t first = 0; first < repeats_; first += batch) {
    const int64_t repeats = std::min(batch, repeats_ - first);
    const int64_t count = (repeats - 1) * lanes_ + LanesOf(first + repeats - 1);
    const auto move = [&](std::byte* stage, const Stream& stream, bool in) {
      for (int64_t i = first; i < first + repeats; ++i, stage += stream.BytesOf(lanes_)) {
        const int64_t bytes = stream.BytesOf(LanesOf(i));
        in ? MoveBlocks(stage, stream.block_bytes, Start(stream, i), stream.block_stride_bytes, stream.block_bytes,
                        bytes)
           : MoveBlocks(Start(stream, i), stream.block_stride_bytes, stage, stream.block_bytes, stream.block_bytes,
                        bytes);
      }
    };
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i].scalar) continue;
      sources[i] = Start(inputs[i], first);
      if (lies_dense(inputs[i]) && !overlaps_) continue;
      move(stages + i * stage_bytes, inputs[i], true);
      sources[i] = stages + i * stage_bytes;
    }
    std::byte* const target = Start(destination, first);
    const bool in_place = lies_dense(destination) && (batch == 1 || reach_ == lanes_ || has_holes_);
    if (in_place && !has_holes_) {
      kernel(target, sources, first * lanes_, count);
      continue;
    }

    if (reads_destination_ || destination.lane_bits == 4) move(result, destination, true);
    if (has_holes_ && destination.lane_bits > 1 && (!in_place || destination.lane_bits == 4))
      move(before, destination, true);
    // A whole repeat is quicker than a ragged one, and the mask drops the rest.
    const int64_t computed = has_holes_ ? repeats * lanes_ : count;
    const int64_t bytes = destination.BytesOf(count);
    kernel(result, sources, first * lanes_, computed);
    if (has_holes_ && destination.lane_bits == 1) {
      lanes::Compute(Op::kAnd, DType::kU8, {}, result, result, active.data(), nullptr, bytes);
    } else if (has_holes_ && destination.lane_bits == 4) {
      for (int64_t i = 0; i < bytes; ++i) result[i] = IsActive(2 * i) ? result[i] : before[i];
    } else if (has_holes_) {
      if (in_place) {
        lanes::Select(destination.lane_bits / 8, target, active.data(), result, target, count);
        continue;
      }
      lanes::Select(destination.lane_bits / 8, result, active.data(), result, before, computed);
    }
    move(result, destination, false);
  }
}

const std::byte* SweptCall::Gathered(const Stream& stream, uint64_t filler) const {
  const bool dense = AreDense({&stream, 1});
  if (dense && last_reach_ == lanes_) return Start(stream, 0);
  const int element_bytes = stream.lane_bits / 8;
  const int64_t repeat_bytes = stream.BytesOf(lanes_);
  std::byte* const all = Scratch(0, repeats_ * repeat_bytes);
  const int64_t whole = dense ? repeats_ - 1 : 0;
  lanes::Fill(element_bytes, all + whole * repeat_bytes, &filler, (repeats_ - whole) * lanes_);
  if (dense) return static_cast<std::byte*>(std::memcpy(all, Start(stream, 0), DenseBytes(stream)));
  for (int64_t repeat = 0; repeat < repeats_; ++repeat) {
    std::byte* const row = all + repeat * repeat_bytes;
    MoveBlocks(row, kBlockBytes, Start(stream, repeat), stream.block_stride_bytes, kBlockBytes,
               stream.BytesOf(LanesOf(repeat)));
    if (has_holes_) lanes::Select(element_bytes, row, mask_.data(), row, &filler, reach_, lanes::kScalarB);
  }
  return all;
}

}  // namespace aicsim::isa
