// A box of indices, and how each of several tensors is addressed within it.
#pragma once

#include <array>
#include <cstdint>

namespace aicsim::tiling {

inline constexpr int kMaxRank = 8;
inline constexpr int kMaxAxes = kMaxRank + 1;  // A layout may add an innermost axis of its own.
inline constexpr int kMaxTensors = 16;         // The inputs and outputs of one kernel.
inline constexpr int kBlockBytes = 32;
inline constexpr int kVectorBytes = 256;

using Index = std::array<int64_t, kMaxAxes>;
using Offsets = std::array<int64_t, kMaxTensors>;

constexpr int64_t CeilDiv(int64_t value, int64_t unit) { return value / unit + (value % unit != 0 ? 1 : 0); }
constexpr int64_t RoundUp(int64_t value, int64_t unit) { return CeilDiv(value, unit) * unit; }
constexpr int64_t RoundDown(int64_t value, int64_t unit) { return value / unit * unit; }

struct Axis {
  int64_t extent = 1;
  Offsets stride{};  // In elements; 0 where a tensor broadcasts.
};

struct Space {
  int tensors = 0;
  int rank = 0;
  std::array<Axis, kMaxAxes> axes{};  // The outermost first.

  const Axis& last() const { return axes[rank - 1]; }
  int64_t elements() const;
  // Of one tensor, not counting those that it repeats by broadcasting.
  int64_t DistinctElements(int tensor) const;
  // From a tensor's first element to its last, both included.
  int64_t Span(int tensor) const;

  // Adds an innermost axis.
  void Append(const Axis& axis) { axes[rank++] = axis; }
  // The same, but lengthens the innermost axis instead where every tensor steps evenly across the two.
  void Fold(const Axis& axis);
  // Takes an axis out. Past the outermost there are axes of extent 1 without end.
  Axis Remove(int axis);
  Axis RemoveLast() { return Remove(rank - 1); }
  // The fewest axes that visit the same elements in the same order; none for a single element.
  Space Merged() const;
  // The same, but a last axis remains, whatever its extent.
  Space MergedRows() const;
};

// Visits the indices of a space in row-major order: for (Cursor at(space); !at.done(); at.Next()).
class Cursor {
 public:
  explicit Cursor(const Space& space) : space_(space) {}

  bool done() const { return done_; }
  int64_t offset(int tensor) const { return offsets_[tensor]; }
  void Next();

 private:
  const Space& space_;
  Index index_{};
  Offsets offsets_{};
  bool done_ = false;
};

}  // namespace aicsim::tiling
