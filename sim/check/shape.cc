#include "sim/check/shape.h"

#include <xxhash.h>

#include <cstdlib>

namespace aicsim::sim::check {
namespace {

int64_t FloorDiv(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

}  // namespace

void JoinRuns(std::vector<Span>& runs) {
  size_t last = 0;
  for (const Span run : runs) {
    if (run.begin > runs[last].end) runs[++last] = run;
    runs[last] = runs[last].With(run);
  }
  runs.resize(last + 1);
}

void Shape::RepeatAlong(std::span<const isa::Region::Axis> axes) {
  for (const auto [count, stride] : axes) {
    if (empty()) return;
    if (count == 0) {
      *this = Shape();
    } else {
      if (stride < 0) hull_ = hull_.Shifted((count - 1) * stride);
      Repeat({count, std::abs(stride)});
    }
  }
}

int64_t Shape::runs() const {
  int64_t runs = 1;
  for (int i = 1; i < rank_; ++i) {
    if (__builtin_mul_overflow(runs, axes_[i].count, &runs)) return INT64_MAX;
  }
  return runs;
}

Shape Shape::Swept(Span steps, int64_t stride) const {
  Shape swept = *this;
  swept.hull_ = hull_.Shifted((stride < 0 ? steps.end - 1 : steps.begin) * stride);
  swept.Repeat({steps.size(), std::abs(stride)});
  return swept;
}

bool Shape::Repeat(Axis axis) {
  if (axis.count == 1 || axis.stride == 0) return true;
  if (rank_ == kMaxRank) return false;
  int at = rank_++;
  for (; axes_[at - 1].stride > axis.stride; --at) axes_[at] = axes_[at - 1];
  axes_[at] = axis;
  hull_.end += (axis.count - 1) * axis.stride;
  MergeAxes();
  return true;
}

// An axis that steps in time with the one inside it, and leaves no gap, only makes that one longer.
void Shape::MergeAxes() {
  int kept = 0;
  for (int i = 1; i < rank_; ++i) {
    Axis& inner = axes_[kept];
    const Axis outer = axes_[i];
    if (outer.stride <= inner.count * inner.stride && outer.stride % inner.stride == 0) {
      inner.count += (outer.count - 1) * (outer.stride / inner.stride);
    } else {
      axes_[++kept] = outer;
    }
  }
  rank_ = kept + 1;
}

uint64_t Shape::Hash(uint64_t seed) const {
  return XXH3_64bits_withSeed(axes_.data(), rank_ * sizeof(Axis), seed + hull_.begin);
}

bool Shape::Absorb(const Shape& other) {
  if (rank_ == 1 && hull_.Contains(other.hull_)) return true;
  const Shape& major = rank_ >= other.rank_ ? *this : other;
  const Shape& minor = rank_ >= other.rank_ ? other : *this;
  const int missing = major.rank_ - minor.rank_;
  if (missing > 1) return false;
  const int64_t offset = minor.hull_.begin - major.hull_.begin;
  const Span hull = hull_.With(other.hull_);

  int along = 0;
  while (along < minor.rank_ && major.axes_[along] == minor.axes_[along]) ++along;
  if (along == major.rank_) {  // The same shape in another place.
    if (!Repeat({2, std::abs(offset)})) return false;
    hull_ = hull;
    return true;
  }

  // Otherwise they may differ along one axis only, on which they must touch.
  const auto [count, stride] = major.axes_[along];
  const Axis minor_axis = missing == 1 ? Axis{1, stride} : minor.axes_[along];
  if (minor_axis.stride != stride) return false;
  for (int i = along + 1; i < major.rank_; ++i) {
    if (major.axes_[i] != minor.axes_[i - missing]) return false;
  }
  const Span steps = Span{0, minor_axis.count}.Shifted(offset / stride);
  if (offset % stride != 0 || steps.begin > count || steps.end < 0) return false;
  if (&major != this) *this = major;
  axes_[along].count = steps.With({0, count}).size();
  hull_ = hull;
  MergeAxes();
  return true;
}

Span Shape::StepsOver(Span moving, int64_t stride, Span fixed) {
  return {FloorDiv(fixed.begin - moving.end, stride) + 1, FloorDiv(fixed.end - 1 - moving.begin, stride) + 1};
}

std::optional<Span> Shape::Meet(const Part& a, const Part& b) {
  if (a.outer().stride < b.outer().stride) return Meet(b, a);
  if (a.rank == 1) return a.hull.Within(b.hull);
  // Along axes of one stride, only the difference between the two positions matters.
  const bool in_step = a.outer().stride == b.outer().stride;
  const auto b_at = [&](int64_t i) { return in_step ? b.Inner(i) : b; };
  const Span leads = StepsOver(a.Inner(0).hull, a.outer().stride, b_at(0).hull)
                         .Within({in_step ? 1 - b.outer().count : 0, a.outer().count});
  for (int64_t lead = leads.begin; lead < leads.end; ++lead) {
    const int64_t i = std::max<int64_t>(lead, 0);
    if (const std::optional<Span> common = Meet(a.Inner(i), b_at(i - lead))) return common;
  }
  return std::nullopt;
}

}  // namespace aicsim::sim::check
