#include "sim/vector/fusion.h"

#include <algorithm>
#include <span>
#include <utility>

#include "isa/core/decode.h"

namespace aicsim::sim::vector {
namespace {

using isa::Op;

bool IsPlainCall(const Statement& call) {
  const Op op = call.instr.op;
  if (isa::IsAccess(call.instr)) {
    return op == Op::kLoad || op == Op::kStore || op == Op::kLoadMask || op == Op::kStoreMask;
  }
  const isa::Form form = isa::FormOf(call.instr);
  return form != isa::Form::kMarker && form != isa::Form::kBarrier && form != isa::Form::kReduce;
}

// Whether two calls touch the same bytes in some trip or other, and one of them writes.
bool Depend(const Statement& a, const Statement& b) {
  if (!isa::IsAccess(a.instr) || !isa::IsAccess(b.instr) || (isa::IsLoad(a.instr) && isa::IsLoad(b.instr))) {
    return false;
  }
  const auto [a_low, a_high] = std::ranges::minmax(a.operands);
  const auto [b_low, b_high] = std::ranges::minmax(b.operands);
  return a_low < b_high + isa::SpanBytes(b.instr) && b_low < a_high + isa::SpanBytes(a.instr);
}

// The register that a load fills or a store empties.
Register DataOf(const Statement& access) {
  return isa::IsLoad(access.instr) ? access.results[0] : access.sources[0][0];
}

// Whether two calls move the same lanes to or from the same bytes in every trip.
bool Coincide(const Statement& a, const Statement& b) {
  return isa::IsAccess(a.instr) && isa::IsAccess(b.instr) && a.operands == b.operands &&
         isa::SpanBytes(a.instr) == isa::SpanBytes(b.instr) && isa::VariantOf(a.instr) == isa::VariantOf(b.instr) &&
         DataOf(a).file == DataOf(b).file;
}

// Appends the calls of a second function to those of a first.
class Merger {
 public:
  Merger(const Source& first, const Source& second) : fused_(first), shift_(first.variables) {
    fused_.variables += second.variables;
    fused_.assumed |= second.assumed;
    same_.resize(fused_.variables + 1);
    for (const Statement& call : std::span(second.calls).first(second.calls.size() - 1)) {
      fused_.calls.insert(fused_.calls.end() - 1, Renamed(call));
    }
    for (const Statement& call : second.calls.back().body) Append(Renamed(call));
  }

  Source Take() { return std::move(fused_); }

 private:
  Statement Renamed(Statement call) const {
    const auto rename = [&](Pair& pair) {
      for (Register& used : pair) {
        if (used) used.number += shift_;
        if (same_[used.number]) used = same_[used.number];
      }
    };
    std::ranges::for_each(call.sources, rename);
    rename(call.results);
    return call;
  }

  // A value that is in a register already is not loaded, and one that is overwritten is not stored. Any other store
  // stays, as later code may read it. Both loops count the same elements, so one tail mask serves.
  void Append(Statement call) {
    std::vector<Statement>& body = fused_.calls.back().body;
    const auto coincides = [&](const Statement& earlier) { return Coincide(earlier, call); };
    if (isa::IsStore(call.instr)) {
      std::erase_if(body, [&](const Statement& earlier) { return isa::IsStore(earlier.instr) && coincides(earlier); });
    } else if (const auto last = std::find_if(body.rbegin(), body.rend(), coincides); last != body.rend()) {
      same_[call.results[0].number] = DataOf(*last);
      return;
    } else if (call.instr.op == Op::kUpdateMask && !std::exchange(has_tail_mask_, true)) {
      const auto mask = std::ranges::find_if(body, [&](const Statement& earlier) {
        return earlier.instr.op == Op::kUpdateMask && isa::Bytes(earlier.instr.dtype) == isa::Bytes(call.instr.dtype);
      });
      if (mask != body.end()) {
        same_[call.results[0].number] = mask->results[0];
        return;
      }
    }
    body.push_back(std::move(call));
  }

  Source fused_;
  const uint32_t shift_;        // Added to the second function's variables.
  std::vector<Register> same_;  // By variable: what stands for it, if its call is gone.
  bool has_tail_mask_ = false;  // The second function's has been seen.
};

}  // namespace

bool MayFuse(const Source& source) {
  if (source.calls.empty()) return false;
  const Statement& loop = source.calls.back();
  const auto opens = [](const Statement& call) { return IsPlainCall(call) && !isa::IsStore(call.instr); };
  const auto in_every_trip = [](const Statement& call) {
    return IsPlainCall(call) && std::ranges::count(call.operands, Node::kNotRun) == 0;
  };
  return loop.instr.op == Op::kLoopTrip && (loop.instr.mode & isa::LoopMode::kSoftware) == 0 && loop.operands[0] > 0 &&
         std::all_of(source.calls.begin(), source.calls.end() - 1, opens) &&
         std::ranges::all_of(loop.body, in_every_trip);
}

std::optional<Source> Fuse(const Source& first, const Source& second) {
  const uint32_t trips = first.calls.back().operands[0];
  if (second.calls.back().operands[0] != trips) return std::nullopt;
  for (const Statement& earlier : first.calls.back().body) {
    const auto depends = [&](const Statement& later) { return Depend(earlier, later); };
    const auto crosses_trips = [&](const Statement& later) {
      return depends(later) && !(Coincide(earlier, later) && later.operands.size() == trips);
    };
    if (std::ranges::any_of(second.calls, depends) || std::ranges::any_of(second.calls.back().body, crosses_trips)) {
      return std::nullopt;
    }
  }
  return Merger(first, second).Take();
}

}  // namespace aicsim::sim::vector
