#include "isa/api/matmul/shelves.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/api/matmul/use.h"

namespace aicsim::isa::cube {
namespace {

using Plan = Shelves::Plan;

constexpr int64_t kMaxSlots = 256;

// What the tiling asks of L1 for A or for B, and for what goes with it.
struct Wish {
  int64_t steps, slots;
  int64_t scale_steps, scale_slots;  // As multiples of the operand's.
};

Wish WishOf(const Recipe& recipe, const Problem& problem, int side, bool has_callback) {
  const AscendC::tiling::TCubeTiling& tiling = problem.tiling;
  const bool in_chunks = recipe.config().doMultiDataLoad || recipe.config().doSpecialMDL;
  const auto factor = [&](int byte) { return in_chunks ? std::max(tiling.mxTypePara >> 8 * byte & 127, 1) : 1; };
  const bool divides = StoredDepth(recipe, side, tiling.baseK) % SquareOf(recipe.inputs[side].dtype) == 0;
  const int64_t steps =
      in_chunks && divides && !has_callback ? std::max(side == 0 ? tiling.stepKa : tiling.stepKb, 1) : 1;
  // The chip brings in a whole batch at once. A second set of slots lets loads run ahead as that would.
  const int64_t sets = recipe.inputs[side].layout == LayoutMode::NONE ? 1 : 2;
  return {steps, std::clamp<int64_t>(sets * (side == 0 ? tiling.depthA1 : tiling.depthB1) / steps, 1, kMaxSlots),
          factor(side), factor(2 + side)};
}

Plan::Shelf ShelfOf(const Recipe& recipe, const Problem& problem, int input, const Wish& wish) {
  const int64_t lines = BaseLines(problem.tiling, SideOf(input));
  int64_t depth = wish.steps * problem.tiling.baseK;
  if (!recipe.Takes(input) || LiesIn(problem.inputs[input].at, Space::kL1)) return {};
  if (input == kIndices) return {depth, RoundUp(lines, kSide) * depth / 8, wish.slots};
  if (input > kB) {
    depth *= wish.scale_steps;
    return {depth, RoundUp(lines, kSide) * depth / kScaledDepth * 2,
            std::min(wish.slots * wish.scale_slots, kMaxSlots)};
  }
  const DType dtype = recipe.inputs[input].dtype;
  const bool along_k = RunsAlongK(recipe, problem, input);
  const int64_t elements = RoundUp(lines, along_k ? kSide : SquareOf(dtype)) *
                           RoundUp(StoredDepth(recipe, input, depth), along_k ? C0(dtype) : SquareOf(dtype));
  return {depth, BytesOfElements(elements, dtype), wish.slots};
}

// Whole squares, scales and the kernel's own buffers may need more of L1 than the tiling has counted. The larger side
// then keeps less, for as long as it can.
Plan PlanFor(const Recipe& recipe, const Problem& problem, const Callbacks& callbacks, int64_t room) {
  Wish wishes[2] = {WishOf(recipe, problem, 0, callbacks.in[0] != nullptr),
                    WishOf(recipe, problem, 1, callbacks.in[1] != nullptr)};
  const int64_t columns = RoundUp(problem.tiling.baseN, kSide);
  Plan plan{.bias_bytes = problem.bias.in_gm ? columns * 4 : 0,
            .quant_bytes = problem.quant_words.in_gm ? columns * 8 : 0};
  while (true) {
    int64_t spare[2] = {};
    for (int input = 0; input < kInputCount; ++input) {
      const Wish& wish = wishes[SideOf(input)];
      const Plan::Shelf shelf = plan.shelves[input] = ShelfOf(recipe, problem, input, wish);
      if (wish.steps * wish.slots * wish.scale_steps * wish.scale_slots > 1)
        spare[SideOf(input)] += shelf.slots * shelf.slot_bytes;
    }
    if (plan.bytes() <= room || spare[0] + spare[1] == 0) return plan;
    Wish& wish = wishes[spare[1] > spare[0] ? 1 : 0];
    --(wish.scale_slots > 1 ? wish.scale_slots
       : wish.steps > 1     ? wish.steps
       : wish.slots > 1     ? wish.slots
                            : wish.scale_steps);
  }
}

// Plans within the stretch that the class has, which grows if the TPipe has handed out nothing since. Failing that, it
// takes a new stretch if that is larger.
std::optional<Plan> Fit(Call call, const Recipe& recipe, const Problem& problem, const Callbacks& callbacks,
                        uint32_t ceiling) {
  const Checks checks(call);
  UbLayout& layout = checks.state.layout;
  if (layout.pipe == nullptr) FailMatmul(call, "needs a TPipe", "make one before the Matmul object's Init");
  const UbPool& cursor = layout.cube_pools[Space::kL1];
  const uint32_t next = std::max(cursor.next, BaseOf(Space::kL1));
  const int64_t end =
      std::min(ceiling, cursor.end != 0 ? cursor.end : BaseOf(Space::kL1) + checks.core.bytes_of(Space::kL1));
  UbPool stretch = layout.matmul_l1;
  int64_t room = (stretch.end == next ? end : std::min<int64_t>(stretch.end, end)) - stretch.begin;
  if (end - next > room && PlanFor(recipe, problem, callbacks, INT64_MAX).bytes() > room) {
    stretch = {next, next, next};
    room = end - next;
  }
  Plan plan = PlanFor(recipe, problem, callbacks, room);
  if (plan.bytes() > room) return std::nullopt;
  plan.address = stretch.begin;
  if (const int64_t more = plan.address + plan.bytes() - stretch.end; more > 0) {
    AscendC::TBuf<AscendC::TPosition::A1> piece;
    layout.pipe->InitBuffer(piece, static_cast<uint32_t>(more), call.site);
    stretch.end += more;
  }
  layout.matmul_l1 = stretch;
  return plan;
}

}  // namespace

int64_t Plan::bytes() const {
  int64_t total = bias_bytes + quant_bytes;
  for (const Shelf& shelf : shelves) total += shelf.slots * shelf.slot_bytes;
  return total;
}

// It guesses from the types what the kernel will set.
void Shelves::Reserve(Call call, const Recipe& recipe, const Callbacks& callbacks, Problem problem) {
  const Operand in_gm(GmRef{}, DType::kU8);
  for (int input = 0; input < kInputCount; ++input) {
    const MatrixType& type = recipe.inputs[input];
    const bool is_cached = type.position == AscendC::TPosition::GM || IsUb(type.position);
    problem.inputs[input] = {is_cached ? in_gm : Operand(UbRef{BaseOf(Space::kL1)}, type.dtype), type.may_turn};
  }
  if (problem.tiling.isBias != 0) problem.bias = in_gm;
  if (Bits(recipe.result.dtype) < 32 && Bits(recipe.inputs[kA].dtype) <= 8) problem.quant_words = in_gm;
  Fit(call, recipe, problem, callbacks, UINT32_MAX);
}

void Shelves::Arrange(const Recipe& recipe, const Callbacks& callbacks, const Job& job) {
  const std::optional<Plan> plan = Fit(job.call, recipe, job.problem, callbacks, ceiling_);
  if (!plan) {
    FailMatmul(job.call,
               fmt::format("needs {} bytes of L1 for one base block of each operand, and other buffers leave less",
                           PlanFor(recipe, job.problem, callbacks, 0).bytes()),
               "make the base block or those buffers smaller");
  }
  const bool is_same = plan->address == plan_.address && plan->shelves == plan_.shelves;
  plan_ = *plan;
  if (is_same) return;
  rows_ = plan_.address;
  for (int input = 0; input < kInputCount; ++input) {
    if (std::ranges::any_of(slots_[input], &Slot::is_unread)) Drain(job.call, Pipe::kMte2);
    const Plan::Shelf& shelf = plan_.shelves[input];
    slots_[input].clear();
    next_slots_[input] = 0;
    for (int64_t slot = 0; slot < shelf.slots; ++slot, rows_ += shelf.slot_bytes)
      slots_[input].push_back({.bytes = BytesAt(rows_, shelf.slot_bytes)});
  }
}

Shelves::Slot* Shelves::Find(int input, const Chunk& chunk) {
  const auto slot = std::ranges::find(slots_[input], chunk, &Slot::chunk);
  return slot != slots_[input].end() ? &*slot : nullptr;
}

Shelves::Slot& Shelves::Assign(Call call, int input, const Chunk& chunk, const Slot* kept) {
  std::vector<Slot>& slots = slots_[input];
  size_t& next = next_slots_[input];
  if (&slots[next % slots.size()] == kept) ++next;
  Slot& slot = slots[next++ % slots.size()];
  // No load stands between the two copies to order them.
  if (std::exchange(slot.is_unread, true)) Drain(call, Pipe::kMte2);
  slot.chunk = chunk;
  return slot;
}

}  // namespace aicsim::isa::cube
