// From a choice to a plan: each operand's route to the body, its strides in UB, and its buffers.
#include <algorithm>

#include "tiling/gather.h"
#include "tiling/plan.h"
#include "tiling/transfer.h"

namespace aicsim::tiling {
namespace {

class PlanBuilder {
 public:
  PlanBuilder(const Problem& problem, Plan& plan, int64_t slot_bytes)
      : machine_(problem.machine), plan_(plan), tile_(plan.choice.tile), slot_bytes_(slot_bytes) {
    plan.work = problem.work;
    plan.inputs = static_cast<int>(problem.inputs.size());
    for (int t = 0; t < plan.tensors(); ++t) {
      plan.operands[t].bytes = problem.ElementBytes(t);
      block_elements_ = std::max(block_elements_, kBlockBytes / plan.operands[t].bytes);
    }
  }

  bool Build() {
    if (!ChoiceIsValid()) return false;
    DealTiles();
    for (int t = plan_.inputs; t < plan_.tensors(); ++t) {
      LayOutWhole(plan_.copied, t);
      LayOutWhole(plan_.seen, t);
      if (!CopiesAsBlocks(t)) return false;
    }
    for (int t = 0; t < plan_.inputs; ++t) {
      if (!RouteInput(t)) return false;
    }
    for (int t = 0; t < plan_.tensors(); ++t) AllocateOperand(t);
    for (int i = 0; i < plan_.work.temporaries; ++i) {
      plan_.temporaries[i] = Allocate(LoadedSpan(plan_.inputs) * plan_.work.temporary_bytes, i);
    }
    return fits_ && plan_.ub_bytes <= machine_.ub_bytes;
  }

 private:
  Schedule schedule() const { return plan_.choice.schedule; }
  int last() const { return plan_.global.rank - 1; }
  bool on_950() const { return machine_.arch == isa::Arch::k950; }
  bool IsCut(int axis) const { return tile_[axis] < plan_.global.axes[axis].extent; }
  int64_t GmStride(int axis, int tensor) const { return plan_.global.axes[axis].stride[tensor]; }

  bool ChoiceIsValid() const {
    const Choice& choice = plan_.choice;
    int64_t elements = 1;
    for (int a = 0; a <= last(); ++a) {
      if (tile_[a] < 1 || tile_[a] > plan_.global.axes[a].extent || tile_[a] > machine_.ub_bytes / elements) {
        return false;
      }
      elements *= tile_[a];
    }
    if (last() + 1 < kMaxAxes && tile_[last() + 1] != 0) return false;
    if (schedule() == Schedule::kOneDim && last() > 0) return false;
    if (!on_950() && schedule() != Schedule::kOneDim && schedule() != Schedule::kPaddedRows) return false;
    return choice.cores >= 1 && choice.cores <= machine_.cores && choice.depth >= 1 && choice.depth <= kMaxDepth &&
           (choice.unroll == 1 || choice.unroll == 2 || choice.unroll == 4) &&
           plan_.work.temporaries <= kMaxTemporaries;
  }

  void DealTiles() {
    plan_.copied = plan_.seen = {plan_.tensors(), plan_.global.rank};
    plan_.tiles = 1;
    for (int a = 0; a <= last(); ++a) {
      plan_.copied.axes[a].extent = plan_.seen.axes[a].extent = tile_[a];
      plan_.tiles *= CeilDiv(plan_.global.axes[a].extent, tile_[a]);
    }
    plan_.tiles_per_core = CeilDiv(plan_.tiles, plan_.choice.cores);
    plan_.cores = static_cast<int>(CeilDiv(plan_.tiles, plan_.tiles_per_core));
  }

  int64_t RowPitch() const {
    if (schedule() == Schedule::kLongRows) return RoundUp(tile_[last()], plan_.work.lanes);
    const bool padded = schedule() == Schedule::kPaddedRows || schedule() == Schedule::kUbBroadcast;
    return padded ? RoundUp(tile_[last()], block_elements_) : tile_[last()];
  }

  // Every element of the tile, in row-major order.
  void LayOutWhole(Space& space, int tensor) const {
    int64_t pitch = 1;
    for (int a = last(); a >= 0; --a) {
      space.axes[a].stride[tensor] = pitch;
      pitch *= a == last() ? RowPitch() : tile_[a];
      if (a == last() - 1 && schedule() == Schedule::kStrided) pitch = RoundUp(pitch, block_elements_);
    }
  }

  // Each distinct element once, padded wherever a block copy has to start anew. A gather can put elements in any
  // order, so for it they keep the order that they have in GM.
  void LayOutCompact(int tensor, bool for_gather) {
    std::array<int, kMaxAxes> order{};
    int count = 0;
    for (int a = last(); a >= 0; --a) {
      plan_.copied.axes[a].stride[tensor] = 0;
      if (GmStride(a, tensor) == 0) continue;
      int place = count++;
      for (; for_gather && place > 0 && GmStride(order[place - 1], tensor) > GmStride(a, tensor); --place) {
        order[place] = order[place - 1];
      }
      order[place] = a;
    }
    int64_t pitch = 1;
    for (int i = 0; i < count; ++i) {
      const int a = order[i];
      plan_.copied.axes[a].stride[tensor] = pitch;
      pitch *= a == last() && !for_gather ? RowPitch() : tile_[a];
      const bool runs_on =
          i + 1 < count && !IsCut(a) && GmStride(order[i + 1], tensor) == GmStride(a, tensor) * tile_[a];
      if (!runs_on) pitch = RoundUp(pitch, kBlockBytes / plan_.operands[tensor].bytes);
    }
  }

  // For every tile, those at an edge included: a cut axis is given a length that lets no axis merge across it.
  Space AnyTransfer(int tensor) const {
    Index extents = tile_;
    for (int a = 0; a <= last(); ++a) {
      if (IsCut(a) && extents[a] > 1) extents[a] = -1;
    }
    return Transfer(plan_, tensor, extents);
  }

  bool CopiesAsBlocks(int tensor) const {
    const Bursts bursts(AnyTransfer(tensor), plan_.operands[tensor].bytes);
    if (!on_950()) return bursts.aligned && !bursts.compact;
    // An NDDMA moves lone elements faster than a burst each would.
    return bursts.aligned && (bursts.run != 1 || bursts.rows.extent == 1 || tensor >= plan_.inputs);
  }

  bool BroadcastsInTile(int tensor, int axis) const { return tile_[axis] > 1 && GmStride(axis, tensor) == 0; }

  bool RouteInput(int tensor) {
    Operand& operand = plan_.operands[tensor];
    const bool per_row = GmStride(last(), tensor) == 0;
    operand.bypasses_l2 = plan_.choice.spares_l2;
    bool uniform = true;
    bool broadcasts = false;
    for (int a = 0; a <= last(); ++a) {
      operand.bypasses_l2 = operand.bypasses_l2 && (GmStride(a, tensor) != 0 || !IsCut(a));
      uniform = uniform && (tile_[a] == 1 || GmStride(a, tensor) == 0);
      broadcasts = broadcasts || BroadcastsInTile(tensor, a);
    }

    if (schedule() == Schedule::kUbBroadcast) {
      const bool short_rows = tile_[last()] * operand.bytes < kVectorBytes / 2;
      Expand(tensor, broadcasts && short_rows ? Spread::kGather : Spread::kRows);
    } else if (schedule() == Schedule::kPaddedRows || schedule() == Schedule::kLongRows ||
               (uniform && per_row && plan_.work.broadcasts)) {
      KeepCompact(tensor);
    } else {
      LayOutWhole(plan_.copied, tensor);
      LayOutWhole(plan_.seen, tensor);
      if (schedule() == Schedule::kOneDim && per_row) {
        operand.copy = Copy::kScalar;
        return true;
      }
      if (schedule() == Schedule::kGather && (broadcasts || !CopiesAsBlocks(tensor))) {
        Expand(tensor, Spread::kGather);
      } else if (broadcasts || (schedule() == Schedule::kNdDma && AnyTransfer(tensor).rank > 1)) {
        operand.copy = Copy::kNdDma;
      }
    }
    if (!CopiesAsBlocks(tensor)) operand.copy = Copy::kNdDma;
    return on_950() || operand.copy != Copy::kNdDma;
  }

  void Expand(int tensor, Spread spread) {
    plan_.operands[tensor].spread = spread;
    LayOutCompact(tensor, spread == Spread::kGather);
    LayOutWhole(plan_.seen, tensor);
  }

  void KeepCompact(int tensor) {
    Operand& operand = plan_.operands[tensor];
    const bool per_row = GmStride(last(), tensor) == 0;
    LayOutCompact(tensor, false);
    if (per_row && !on_950()) operand.spread = Spread::kBlocks;
    for (int a = 0; a <= last(); ++a) {
      plan_.seen.axes[a].stride[tensor] =
          plan_.copied.axes[a].stride[tensor] * (operand.spread == Spread::kBlocks ? kBlockBytes / operand.bytes : 1);
    }
  }

  // The elements that the body's loads and stores reach, which are whole vectors.
  int64_t LoadedSpan(int tensor) const {
    const int64_t span = plan_.seen.Span(tensor);
    if (plan_.seen.last().stride[tensor] == 0) return span;
    const int64_t columns = plan_.walks_down() ? tile_[last()] : span;
    return span - columns + RoundUp(columns, plan_.work.lanes);
  }

  void AllocateOperand(int tensor) {
    Operand& operand = plan_.operands[tensor];
    int64_t slot_elements = plan_.copied.Span(tensor);
    int64_t expanded_elements = LoadedSpan(tensor);
    int64_t scratch_bytes = 0;
    if (operand.spread == Spread::kNone) {
      slot_elements = expanded_elements;
    } else if (operand.spread == Spread::kBlocks) {
      slot_elements = RoundUp(slot_elements, kVectorBytes / kBlockBytes);
      expanded_elements = slot_elements * kBlockBytes / operand.bytes;
      if (operand.bytes == 1) scratch_bytes = 2 * (expanded_elements + slot_elements);  // Both, as float16.
    } else if (operand.spread == Spread::kGather) {
      const GatherShape gather = ShapeGather(plan_, tensor);
      operand.table = {gather.period, gather.step};
      scratch_bytes = gather.table_bytes;
      fits_ = fits_ && gather.indices_fit;
      // A row's padding is gathered too, from further along its last axis.
      slot_elements = gather.source_elements +
                      (RowPitch() - tile_[last()]) * std::max<int64_t>(plan_.copied.last().stride[tensor], 1);
      expanded_elements = std::max(expanded_elements, gather.target_elements);
    }

    bool changes = slot_bytes_ > 0;
    for (int a = 0; a <= last(); ++a) changes = changes || (IsCut(a) && GmStride(a, tensor) != 0);
    operand.depth = changes ? plan_.choice.depth : 1;
    // The body's operands take turns at the two halves of the banks.
    for (int i = 0; i < operand.depth; ++i) operand.slots[i] = Allocate(slot_elements * operand.bytes, Half(tensor));
    if (operand.spread == Spread::kNone) return;
    operand.scratch_offset = static_cast<uint32_t>(RoundUp(expanded_elements * operand.bytes, kVectorBytes));
    operand.expanded = Allocate(operand.scratch_offset + scratch_bytes, Half(tensor));
  }

  int Half(int tensor) const { return tensor < plan_.inputs ? tensor : 1; }

  // Two vectors avoid each other's banks if their addresses differ by 256 modulo 512; `half` picks one of the two.
  Buffer Allocate(int64_t bytes, int half) {
    int64_t address = plan_.ub_bytes;
    if (slot_bytes_ > 0) {
      fits_ = fits_ && bytes <= slot_bytes_;
      bytes = slot_bytes_;
    } else {
      bytes = RoundUp(bytes, kVectorBytes);
      if (address / kVectorBytes % 2 != half % 2) address += kVectorBytes;
    }
    plan_.ub_bytes = address + bytes;
    return {static_cast<uint32_t>(address), static_cast<uint32_t>(bytes)};
  }

  const Machine& machine_;
  Plan& plan_;
  const Index& tile_;
  const int64_t slot_bytes_;
  int block_elements_ = 1;  // The fewest elements that fill whole blocks in every tensor.
  bool fits_ = true;
};

}  // namespace

std::optional<Plan> LayOut(const Problem& problem, const Space& global, const Choice& choice, int64_t slot_bytes) {
  std::optional<Plan> plan(std::in_place);
  plan->choice = choice;
  plan->global = global;
  PlanBuilder builder(problem, *plan, slot_bytes);
  if (global.elements() == 0) {
    plan->cores = 1;
  } else if (!builder.Build()) {
    plan.reset();
  }
  return plan;
}

}  // namespace aicsim::tiling
