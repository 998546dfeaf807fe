#include "isa/api/memory/transfer.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "isa/lanes/stream_loops.h"

namespace aicsim::isa {
namespace {

using Axis = Transfer::Axis;

// A run of kBytes to twice as many is two moves of kBytes that may overlap, which beats a call to memcpy.
template <int64_t kBytes>
void MoveShortRuns(std::byte* to, const std::byte* from, int64_t run_bytes, Axis axis) {
  const int64_t last = run_bytes - kBytes;
  for (uint32_t i = 0; i < axis.count; ++i, to += axis.to_stride_bytes, from += axis.from_stride_bytes) {
    std::memcpy(to, from, kBytes);
    if (last != 0) std::memcpy(to + last, from + last, kBytes);
  }
}

void MoveLongRuns(std::byte* to, const std::byte* from, int64_t run_bytes, Axis axis) {
  for (uint32_t i = 0; i < axis.count; ++i, to += axis.to_stride_bytes, from += axis.from_stride_bytes) {
    std::memcpy(to, from, run_bytes);
  }
}

// Lays copies of one run end to end, doubling what is there.
void RepeatRun(std::byte* to, const std::byte* from, int64_t run_bytes, Axis axis) {
  const int64_t total = run_bytes * axis.count;
  std::memcpy(to, from, run_bytes);
  for (int64_t done = run_bytes; done < total; done *= 2) std::memcpy(to + done, to, std::min(done, total - done));
}

// Lays copies of one element end to end, 16 bytes at a time.
template <size_t kElementBytes>
void RepeatElement(std::byte* to, const std::byte* from, int64_t, Axis axis) {
  uint64_t element = 0;
  std::memcpy(&element, from, kElementBytes);
  const uint64_t word = Replicated(element, kElementBytes);
  const uint64_t pattern __attribute__((vector_size(16))) = {word, word};
  const size_t last = axis.count * kElementBytes - sizeof(pattern);
  for (size_t done = 0; done < last; done += sizeof(pattern)) std::memcpy(to + done, &pattern, sizeof(pattern));
  std::memcpy(to + last, &pattern, sizeof(pattern));
}

// Rows are often short, so one call moves a whole plane of them.
template <auto move_row>
[[gnu::flatten]] void MovePlane(std::byte* to, const std::byte* from, int64_t run_bytes, Axis row, Axis rows) {
  constexpr int kRowsAhead = 8;
  for (uint32_t i = 0; i < rows.count; ++i, to += rows.to_stride_bytes, from += rows.from_stride_bytes) {
    __builtin_prefetch(from + kRowsAhead * rows.from_stride_bytes);
    move_row(to, from, run_bytes, row);
  }
}

using PlaneMover = void (*)(std::byte* to, const std::byte* from, int64_t run_bytes, Axis row, Axis rows);

PlaneMover ChooseMover(int64_t run_bytes, Axis row) {
  static constexpr PlaneMover kShort[] = {MovePlane<MoveShortRuns<1>>,  MovePlane<MoveShortRuns<2>>,
                                          MovePlane<MoveShortRuns<4>>,  MovePlane<MoveShortRuns<8>>,
                                          MovePlane<MoveShortRuns<16>>, MovePlane<MoveShortRuns<32>>,
                                          MovePlane<MoveShortRuns<64>>};
  static constexpr PlaneMover kElements[] = {MovePlane<RepeatElement<1>>, MovePlane<RepeatElement<2>>,
                                             MovePlane<RepeatElement<4>>, MovePlane<RepeatElement<8>>};
  const size_t size_class = std::bit_width<uint64_t>(run_bytes) - 1;
  if (row.from_stride_bytes == 0 && row.to_stride_bytes == run_bytes) {
    if (size_class < std::size(kElements) && run_bytes == 1 << size_class && run_bytes * row.count >= 16)
      return kElements[size_class];
    if (row.count >= 32) return MovePlane<RepeatRun>;
  }
  return size_class < std::size(kShort) ? kShort[size_class] : MovePlane<MoveLongRuns>;
}

}  // namespace

Transfer Simplified(const Transfer& transfer) {
  Transfer simple{transfer.run_bytes};
  for (int i = 0; i < transfer.rank; ++i) {
    const Axis& axis = transfer.axes[i];
    Axis* last = simple.rank > 0 ? &simple.axes[simple.rank - 1] : nullptr;
    if (last == nullptr && axis.to_stride_bytes == simple.run_bytes && axis.from_stride_bytes == simple.run_bytes) {
      simple.run_bytes *= axis.count;
    } else if (last != nullptr && axis.to_stride_bytes == last->count * last->to_stride_bytes &&
               axis.from_stride_bytes == last->count * last->from_stride_bytes &&
               uint64_t{last->count} * axis.count <= UINT32_MAX) {
      last->count *= axis.count;
    } else {
      simple.axes[simple.rank++] = axis;
    }
  }
  return simple;
}

void Move(const Transfer& transfer, std::byte* to, const std::byte* from, Uncached uncached) {
  Transfer simple = Simplified(transfer);
  // A transposing copy from far away reads each cache line once if it walks the source in order.
  if (uncached == Uncached::kSource && simple.rank > 1 && simple.axes[1].from_stride_bytes == simple.run_bytes &&
      simple.axes[0].from_stride_bytes > simple.run_bytes &&
      simple.axes[1].to_stride_bytes >= simple.axes[0].count * simple.axes[0].to_stride_bytes) {
    std::swap(simple.axes[0], simple.axes[1]);
  }
  const size_t run_bytes = simple.run_bytes;
  const Axis row = simple.rank > 0 ? simple.axes[0] : Axis{1, 0, 0};
  const bool repeats_run = simple.rank > 0 && row.from_stride_bytes == 0;
  if (uncached != Uncached::kNeither && run_bytes >= lanes::kMinStreamBytes && !repeats_run) {
    // The host's own prefetcher needs a few KiB to find each run, so short runs fetch a later one.
    constexpr int64_t kLongRunBytes = 2048;
    const int64_t ahead_bytes = simple.rank == 0 || simple.run_bytes > kLongRunBytes
                                    ? lanes::kMinStreamBytes
                                    : kLongRunBytes / simple.run_bytes * row.from_stride_bytes;
    simple.ForEach(to, from, [&](std::byte* run_to, const std::byte* run_from) {
      uncached == Uncached::kSource ? lanes::StreamIn(run_to, run_from, run_bytes, ahead_bytes)
                                    : lanes::StreamOut(run_to, run_from, run_bytes);
    });
    return;
  }
  const PlaneMover mover = ChooseMover(run_bytes, row);
  const Axis rows = simple.rank > 1 ? simple.axes[1] : Axis{1, 0, 0};
  simple.ForEach(
      to, from,
      [&](std::byte* plane_to, const std::byte* plane_from) { mover(plane_to, plane_from, run_bytes, row, rows); }, 2);
}

}  // namespace aicsim::isa
