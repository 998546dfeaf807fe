#include "tiling/space.h"

#include <algorithm>

namespace aicsim::tiling {

int64_t Space::elements() const {
  int64_t count = 1;
  for (int a = 0; a < rank; ++a) count *= axes[a].extent;
  return count;
}

int64_t Space::DistinctElements(int tensor) const {
  int64_t count = 1;
  for (int a = 0; a < rank; ++a) count *= axes[a].stride[tensor] != 0 ? axes[a].extent : 1;
  return count;
}

int64_t Space::Span(int tensor) const {
  int64_t span = 1;
  for (int a = 0; a < rank; ++a) span += (axes[a].extent - 1) * axes[a].stride[tensor];
  return span;
}

void Space::Fold(const Axis& axis) {
  bool even = rank > 0;
  for (int t = 0; even && t < tensors; ++t) even = last().stride[t] == axis.stride[t] * axis.extent;
  if (even) {
    axes[rank - 1] = {last().extent * axis.extent, axis.stride};
  } else {
    Append(axis);
  }
}

Axis Space::Remove(int axis) {
  if (axis < 0) return {};
  const Axis removed = axes[axis];
  std::copy(axes.begin() + axis + 1, axes.begin() + rank, axes.begin() + axis);
  --rank;
  return removed;
}

Space Space::Merged() const {
  Space merged{tensors};
  for (int a = 0; a < rank; ++a) {
    if (axes[a].extent != 1) merged.Fold(axes[a]);
  }
  return merged;
}

Space Space::MergedRows() const {
  Space rows = *this;
  const Axis columns = rows.RemoveLast();
  rows = rows.Merged();
  rows.Fold(columns);
  return rows;
}

void Cursor::Next() {
  for (int a = space_.rank - 1; a >= 0; --a) {
    const Axis& axis = space_.axes[a];
    const bool wraps = ++index_[a] == axis.extent;
    for (int t = 0; t < space_.tensors; ++t) offsets_[t] += axis.stride[t] * (wraps ? 1 - axis.extent : 1);
    if (!wraps) return;
    index_[a] = 0;
  }
  done_ = true;
}

}  // namespace aicsim::tiling
