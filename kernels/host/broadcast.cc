#include "kernels/host/broadcast.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <functional>
#include <numeric>
#include <thread>
#include <utility>

#include "isa/lanes/lanes.h"

namespace aicsim::host {
namespace {

// Starting a thread costs about as much as dividing 50,000 elements.
constexpr int64_t kElementsPerThread = 1 << 17;
constexpr size_t kMaxElementBytes = 16;
constexpr size_t kShortRowBytes = 32;

// The slack lets a short row be written as one wide store.
struct alignas(64) Scratch : std::array<std::byte, 2 * kMaxRow * kMaxElementBytes + kShortRowBytes> {};

// Reads one operand in the output's order.
class Reader {
 public:
  Reader(const View& view, const std::vector<int64_t>& shape, int64_t position)
      : width_(Bytes(view.dtype)), at_(view.data.data()), end_(at_ + view.data.size()) {
    int64_t dense = 1;
    for (size_t back = 1; back <= shape.size(); ++back) {
      const int64_t count = shape[shape.size() - back];
      const size_t axis = view.shape.size() - back;
      const bool broadcasts = back > view.shape.size() || view.shape[axis] == 1;
      const int64_t stride = broadcasts ? 0 : (view.strides.empty() ? dense : view.strides[axis]) * width_;
      if (!broadcasts) dense *= count;
      if (!axes_.empty() && stride == axes_.back().stride * axes_.back().count) {
        axes_.back().count *= count;
      } else if (count > 1) {
        axes_.push_back({count, stride});
      }
    }
    axes_.resize(std::max<size_t>(axes_.size(), 2));
    for (Axis& axis : axes_) {
      axis.index = position % axis.count;
      position /= axis.count;
      at_ += axis.index * axis.stride;
    }
  }

  // The next `count` elements, then copies of the last up to a whole number of kRowLanes.
  const std::byte* Next(int64_t count) {
    const Axis& row = axes_[0];
    if (count == kMaxRow && axes_.size() == 2 && axes_[1].stride == 0 && row.count <= count) return NextOfOneRow();
    const std::byte* start = at_;
    const bool within_row = count <= row.count - row.index;
    if (within_row && ((row.stride == width_ && count % kRowLanes == 0) || (row.stride == 0 && spread_ == start))) {
      Skip(0, count);
      return row.stride == 0 ? scratch_.data() : start;
    }
    spread_ = within_row && row.stride == 0 && count == kMaxRow ? start : nullptr;
    std::byte* to = scratch_.data();
    for (int64_t done = 0; done < count;) done += Gather(to + done * width_, count - done);
    for (; count % kRowLanes != 0; ++count) std::memcpy(to + count * width_, to + (count - 1) * width_, width_);
    return to;
  }

 private:
  struct Axis {
    int64_t count = 1;
    int64_t stride = 0;  // In bytes.
    int64_t index = 0;
  };

  // An operand that is one short row over and over is laid out once, and each run starts at another point of that.
  const std::byte* NextOfOneRow() {
    constexpr int64_t kRun = kMaxRow;
    Axis& row = axes_[0];
    const auto go_to = [&](int64_t index) { at_ += (index - std::exchange(row.index, index)) * row.stride; };
    const int64_t start = row.index;
    if (!std::exchange(laid_out_, true)) {
      go_to(0);
      for (int64_t done = 0; done < 2 * kRun;) done += Gather(scratch_.data() + done * width_, 2 * kRun - done);
    }
    go_to((start + kRun) % row.count);
    return scratch_.data() + start * width_;
  }

  void Skip(size_t from_axis, int64_t steps) {
    for (size_t i = from_axis; i < axes_.size(); ++i, steps = 1) {
      Axis& axis = axes_[i];
      at_ += steps * axis.stride;
      if ((axis.index += steps) < axis.count) return;
      at_ -= axis.count * axis.stride;
      axis.index = 0;
    }
  }

  // Copies whole rows if it can, else part of one, and returns how many elements that was.
  int64_t Gather(std::byte* to, int64_t wanted) {
    const Axis& row = axes_[0];
    const bool whole = row.index == 0 && wanted >= row.count;
    const int64_t length = whole ? row.count : std::min(wanted, row.count - row.index);
    const int64_t rows = whole ? std::min(wanted / length, axes_[1].count - axes_[1].index) : 1;
    if (width_ == 1) CopyRows<uint8_t>(to, rows, length);
    if (width_ == 2) CopyRows<uint16_t>(to, rows, length);
    if (width_ == 4) CopyRows<uint32_t>(to, rows, length);
    if (width_ == 8) CopyRows<uint64_t>(to, rows, length);
    if (width_ == 16) CopyRows<std::array<uint64_t, 2>>(to, rows, length);
    whole ? Skip(1, rows) : Skip(0, length);
    return rows * length;
  }

  // Each of `count` adjacent elements two or four times, by interleaving them with themselves.
  void Repeat(std::byte* to, int64_t count, int64_t times) const {
    const auto width = static_cast<int>(width_);
    if (times == 2) return isa::lanes::Interleave(width, to, at_, at_, count);
    std::array<std::byte, kMaxRow * sizeof(uint32_t)> twice;
    isa::lanes::Interleave(width, twice.data(), at_, at_, count);
    isa::lanes::Interleave(2 * width, to, twice.data(), twice.data(), count);
  }

  template <class T>
  void CopyRows(std::byte* to, int64_t rows, int64_t length) const {
    const int64_t step = axes_[0].stride;
    const int64_t pitch = axes_[1].stride;
    const size_t bytes = length * sizeof(T);
    const std::byte* const end = end_;
    if (step == 0 && pitch == sizeof(T) && (length == 2 || length == 4) && bytes <= 16) return Repeat(to, rows, length);
    for (const std::byte* from = at_; rows > 0; --rows, from += pitch, to += bytes) {
      if (step == 0 && bytes <= kShortRowBytes) {
        std::array<T, kShortRowBytes / sizeof(T)> copies;
        T element;
        std::memcpy(&element, from, sizeof(T));
        copies.fill(element);
        std::memcpy(to, &copies, kShortRowBytes);
      } else if (step == 0) {
        isa::lanes::Fill(sizeof(T), to, from, length);
      } else if (step != sizeof(T)) {
        for (int64_t i = 0; i < length; ++i) std::memcpy(to + i * sizeof(T), from + i * step, sizeof(T));
      } else if (bytes <= kShortRowBytes && static_cast<size_t>(end - from) >= kShortRowBytes) {
        std::memcpy(to, from, kShortRowBytes);
      } else {
        std::memcpy(to, from, bytes);
      }
    }
  }

  const int64_t width_;
  const std::byte* at_;
  const std::byte* const end_;
  std::vector<Axis> axes_;             // Innermost first, with neighbours merged.
  const std::byte* spread_ = nullptr;  // The element that fills the scratch, if one does.
  bool laid_out_ = false;
  Scratch scratch_;
};

}  // namespace

bool ForEachRow(RowFunction function, const View& x, const View& y, const std::vector<int64_t>& shape, std::byte* out,
                int threads) {
  const int64_t total = std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
  if (total == 0) return false;
  const int64_t shards = std::clamp<int64_t>(total / kElementsPerThread, 1, std::max(threads, 1));
  const int64_t share = (total / shards / kMaxRow + 1) * kMaxRow;
  const int64_t width = Bytes(x.dtype);
  std::atomic<bool> found = false;

  const auto run_shard = [&](int64_t begin) {
    Reader in_x(x, shape, begin);
    Reader in_y(y, shape, begin);
    Scratch tail;
    for (const int64_t end = std::min(total, begin + share); begin < end; begin += kMaxRow) {
      const size_t count = std::min<int64_t>(kMaxRow, end - begin);
      const size_t padded = (count + kRowLanes - 1) / kRowLanes * kRowLanes;
      const bool direct = out != nullptr && padded == count;
      if (function(in_x.Next(count), in_y.Next(count), direct ? out + begin * width : tail.data(), padded))
        found = true;
      if (out != nullptr && !direct) std::memcpy(out + begin * width, tail.data(), count * width);
    }
  };
  {
    std::vector<std::jthread> others;
    for (int64_t begin = share; begin < total; begin += share) others.emplace_back(run_shard, begin);
    run_shard(0);
  }
  return found;
}

}  // namespace aicsim::host
