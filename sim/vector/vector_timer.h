// What the 950's vector unit takes to run a vector function: lowering and the cycle-level model, behind a memo.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>

#include "isa/record/command.h"
#include "sim/chip/chip.h"
#include "sim/vector/cost.h"

namespace aicsim::sim {
namespace vector {

using Digest = std::array<uint64_t, 2>;
struct Source;

// One function, or several that are fused. It is timed only when asked, as a part of a fused run never is.
struct Piece {
  Digest digest{};
  bool may_fuse = false;
  int parts = 1;
  std::shared_ptr<const Source> source;  // Null once nothing needs it.
  std::optional<VectorCost> cost;
  std::optional<VectorCost> cost_behind_another;
};

}  // namespace vector

// Not thread-safe: each worker thread has its own.
class VectorTimer {
 public:
  using Handle = std::shared_ptr<vector::Piece>;

  VectorTimer(const Chip& chip, bool memoise);
  ~VectorTimer();

  // The result is valid until the next call of Find.
  const Handle& Find(const isa::VectorFunction& function);
  // On the 950 a memory-based call is library code that runs as a vector function.
  const Handle& Find(const isa::TensorOp& op);
  // Both pieces as one, or null if the compiler would leave them apart. Both must have `may_fuse`.
  Handle Join(const vector::Piece& first, const vector::Piece& second);

  const VectorCost& Time(vector::Piece& piece) { return piece.cost ? *piece.cost : Assess(piece); }
  // When it is queued directly behind a different function, whose end then hides less of its start.
  const VectorCost& TimeBehindAnother(vector::Piece& piece);
  // The result is valid until the next call.
  const VectorCost& Time(const isa::VectorFunction& function) { return Time(*Find(function)); }
  const VectorCost& Time(const isa::TensorOp& op) { return Time(*Find(op)); }

 private:
  const VectorCost& Assess(vector::Piece& piece);

  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace aicsim::sim
