// An exact set of bytes: a run, repeated along a few axes. Strided copies, masked vector calls and the tiles of a whole
// loop are one shape each, and no operation here but ForEachRun takes time in proportion to their bytes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "isa/record/command.h"

namespace aicsim::sim::check {

// The bytes from `begin` up to `end`.
struct Span {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
  bool empty() const { return end <= begin; }
  bool Overlaps(Span other) const { return begin < other.end && other.begin < end; }
  bool Contains(Span other) const { return begin <= other.begin && other.end <= end; }
  Span Within(Span other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }
  Span With(Span other) const { return {std::min(begin, other.begin), std::max(end, other.end)}; }
  Span Shifted(int64_t bytes) const { return {begin + bytes, end + bytes}; }
  auto operator<=>(const Span&) const = default;
};

inline Span BytesAt(uint64_t address, int64_t bytes) { return Span{0, bytes}.Shifted(static_cast<int64_t>(address)); }

// Lengthens the last run instead, if `bytes` go on from it.
inline void AppendRun(std::vector<Span>& runs, Span bytes) {
  if (!runs.empty() && runs.back().end == bytes.begin) {
    runs.back().end = bytes.end;
  } else {
    runs.push_back(bytes);
  }
}

// Makes runs that touch one. They are in order, and there is one at least.
void JoinRuns(std::vector<Span>& runs);

class Shape {
 public:
  Shape() : Shape(Span{}) {}
  explicit Shape(Span run) : hull_(run) { axes_[0] = {run.size(), 1}; }
  explicit Shape(const isa::Region& region)
      : Shape(Span{0, static_cast<int64_t>(region.run_bytes)}.Shifted(static_cast<int64_t>(region.address))) {
    if (region.rank != 0) RepeatAlong(region.used_axes());
  }
  // Most shapes are one run, and copying all the room for axes would take longer than any check of them.
  Shape(const Shape& other) { *this = other; }
  Shape& operator=(const Shape& other) {  // NOLINT(bugprone-unhandled-self-assignment)
    hull_ = other.hull_;
    rank_ = other.rank_;
    axes_[0] = other.axes_[0];
    if (rank_ > 1) axes_ = other.axes_;
    return *this;
  }

  // From the first byte to the last.
  Span hull() const { return hull_; }
  bool empty() const { return hull_.empty(); }
  bool IsRun() const { return rank_ == 1; }
  // How many runs it has, or the largest number if that is more.
  int64_t runs() const;

  // The stride of its outermost axis, and the length of what that repeats. It must not be one run.
  int64_t pitch() const { return Whole().outer().stride; }
  int64_t row_bytes() const { return Whole().Inner(0).hull.size(); }

  // Some of the bytes that both hold, if there are any.
  std::optional<Span> Meet(const Shape& other) const {
    if (!hull_.Overlaps(other.hull_)) return std::nullopt;
    return rank_ == 1 && other.rank_ == 1 ? hull_.Within(other.hull_) : Meet(Whole(), other.Whole());
  }

  bool operator==(const Shape& other) const {
    return hull_ == other.hull_ && rank_ == other.rank_ &&
           std::equal(axes_.begin(), axes_.begin() + rank_, other.axes_.begin());
  }
  uint64_t Hash(uint64_t seed) const;

  // The union of its copies that lie each of `steps` times `stride` further on. It must come from one Region.
  Shape Swept(Span steps, int64_t stride) const;

  // Becomes the union of the two, if that is a shape.
  bool Absorb(const Shape& other);

  // Visits the parts of its runs that lie in `window`. Runs may repeat, and need not come in order.
  template <class Visit>
  void ForEachRun(Span window, Visit&& visit) const {
    ForEachRun(Whole(), window, visit);
  }

  // Visits itself, or its parts along each axis that has at most `most`: their hulls are tighter.
  template <class Visit>
  void ForEachPart(int64_t most, Visit&& visit) const {
    int few = rank_ - 1;
    while (few > 0 && axes_[few].count > most) --few;
    if (few == 0) return visit(*this);
    const auto [count, stride] = axes_[few];
    Shape part = *this;
    std::copy(axes_.begin() + few + 1, axes_.begin() + rank_, part.axes_.begin() + few);
    --part.rank_;
    part.hull_.end -= (count - 1) * stride;
    for (int64_t i = 0; i < count; ++i, part.hull_ = part.hull_.Shifted(stride)) part.ForEachPart(most, visit);
  }

 private:
  static constexpr int kMaxRank = 6;

  struct Axis {
    int64_t count;
    int64_t stride;
    bool operator==(const Axis&) const = default;
  };

  // The innermost `rank` axes of a shape, at one position of the others.
  struct Part {
    const Axis* axes;
    int rank;
    Span hull;

    const Axis& outer() const { return axes[rank - 1]; }
    Part Inner(int64_t i) const {
      return {axes, rank - 1, {hull.begin + i * outer().stride, hull.end - (outer().count - 1 - i) * outer().stride}};
    }
  };

  Part Whole() const { return {axes_.data(), rank_, hull_}; }
  void RepeatAlong(std::span<const isa::Region::Axis> axes);
  bool Repeat(Axis axis);
  void MergeAxes();
  static std::optional<Span> Meet(const Part& a, const Part& b);
  // The steps i at which `moving`, shifted by i strides, overlaps `fixed`.
  static Span StepsOver(Span moving, int64_t stride, Span fixed);

  template <class Visit>
  static void ForEachRun(const Part& part, Span window, Visit& visit) {
    if (part.rank == 1) {
      if (part.hull.Overlaps(window)) visit(part.hull.Within(window));
      return;
    }
    const Span steps = StepsOver(part.Inner(0).hull, part.outer().stride, window).Within({0, part.outer().count});
    for (int64_t i = steps.begin; i < steps.end; ++i) ForEachRun(part.Inner(i), window, visit);
  }

  Span hull_;
  int rank_ = 1;
  std::array<Axis, kMaxRank> axes_;  // The first `rank_`, by rising stride. The first is the run: its stride is 1.
};

}  // namespace aicsim::sim::check
