#include "isa/api/transfer.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "isa/lanes/stream_loops.h"

namespace aicsim::isa {
namespace {

using Axis = Transfer::Axis;

// Joins the axes that continue the run, or the axis below them, on both sides.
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
template <class Element>
void RepeatElement(std::byte* to, const std::byte* from, int64_t, Axis axis) {
  Element element;
  std::memcpy(&element, from, sizeof(element));
  std::array<Element, 16 / sizeof(Element)> pattern;
  pattern.fill(element);
  const size_t last = axis.count * sizeof(Element) - sizeof(pattern);
  for (size_t done = 0; done < last; done += sizeof(pattern)) std::memcpy(to + done, &pattern, sizeof(pattern));
  std::memcpy(to + last, &pattern, sizeof(pattern));
}

using RowMover = void (*)(std::byte* to, const std::byte* from, int64_t run_bytes, Axis axis);

RowMover ChooseMover(int64_t run_bytes, Axis axis) {
  constexpr RowMover kShort[] = {MoveShortRuns<1>,  MoveShortRuns<2>,  MoveShortRuns<4>, MoveShortRuns<8>,
                                 MoveShortRuns<16>, MoveShortRuns<32>, MoveShortRuns<64>};
  constexpr RowMover kElements[] = {RepeatElement<uint8_t>, RepeatElement<uint16_t>, RepeatElement<uint32_t>,
                                    RepeatElement<uint64_t>};
  const size_t size_class = std::bit_width<uint64_t>(run_bytes) - 1;
  if (axis.from_stride_bytes == 0 && axis.to_stride_bytes == run_bytes) {
    if (size_class < std::size(kElements) && run_bytes == 1 << size_class && run_bytes * axis.count >= 16) {
      return kElements[size_class];
    }
    if (axis.count >= 32) return RepeatRun;
  }
  return size_class < std::size(kShort) ? kShort[size_class] : MoveLongRuns;
}

}  // namespace

void Move(const Transfer& transfer, std::byte* to, const std::byte* from, Uncached uncached) {
  const Transfer simple = Simplified(transfer);
  const size_t run_bytes = simple.run_bytes;
  const Axis row = simple.rank > 0 ? simple.axes[0] : Axis{1, 0, 0};
  const bool repeats_run = simple.rank > 0 && row.from_stride_bytes == 0;
  if (uncached != Uncached::kNeither && run_bytes >= lanes::kMinStreamBytes && !repeats_run) {
    const auto stream = uncached == Uncached::kSource ? lanes::StreamIn : lanes::StreamOut;
    simple.ForEach(to, from,
                   [&](std::byte* run_to, const std::byte* run_from) { stream(run_to, run_from, run_bytes); });
    if (uncached == Uncached::kDestination) lanes::FinishStreaming();
    return;
  }
  const RowMover mover = ChooseMover(run_bytes, row);
  simple.ForEach(
      to, from, [&](std::byte* row_to, const std::byte* row_from) { mover(row_to, row_from, run_bytes, row); }, 1);
}

}  // namespace aicsim::isa
