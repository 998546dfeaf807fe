#include "tiling/vendor.h"

#include <algorithm>

#include "tiling/planner.h"
#include "tiling/transfer.h"

namespace aicsim::tiling {
namespace {

constexpr int64_t kLongRowBytes = 4096;  // Half of the NDDMA's cache.
constexpr int64_t kBurstBytes = 128;
constexpr int64_t kLittleWorkBytes = 8192;

// The vendor's B, W and w.
struct Slots {
  int64_t count = 0;
  int64_t widest = 0;
  int64_t narrowest = 0;
};

int WidestBytes(const Problem& problem) {
  int widest = problem.work.temporaries > 0 ? problem.work.temporary_bytes : 1;
  for (int t = 0; t < problem.tensors(); ++t) widest = std::max(widest, problem.ElementBytes(t));
  return widest;
}

bool PrefersUbBroadcast(const Problem& problem, const Space& space) {
  bool is_first = true;
  for (int t = 0; t < std::ssize(problem.inputs); ++t) {
    const auto broadcasts = [t](const Axis& axis) { return axis.stride[t] == 0; };
    if (std::none_of(space.axes.begin(), space.axes.begin() + space.rank, broadcasts)) continue;
    const int bytes = problem.inputs[t].bytes;
    const int64_t row_bytes = space.last().extent * bytes;
    if (!broadcasts(space.last()) && row_bytes >= kLongRowBytes) return true;
    if (is_first && bytes <= 2 && row_bytes % kBlockBytes == 0) return true;
    is_first = false;
  }
  return false;
}

bool HasLastAxesSwapped(Input input) {
  const size_t rank = input.shape.size();
  if (rank < 2 || rank > 3) return false;
  std::swap(input.shape[rank - 1], input.shape[rank - 2]);
  std::swap(input.strides[rank - 1], input.strides[rank - 2]);
  return input.dense();
}

bool SuitsBlockCopies(const Input& input, int cores) {
  const size_t rank = input.shape.size();
  int64_t bytes = input.bytes;
  for (size_t a = 0; a < rank; ++a) {
    if (input.strides[a] == 0 && input.shape[a] > 1) return false;
    bytes *= input.shape[a];
  }
  if (rank > 4 || input.strides.back() > 1) return false;
  return input.shape.back() * input.bytes >= kBurstBytes || input.strides[rank - 2] * input.bytes > kBurstBytes ||
         bytes <= kLittleWorkBytes * cores;
}

// 301 to 304.
int StridedNumber(const Problem& problem, const Space& space) {
  bool swapped = false;
  bool broadcasts_last = false;
  for (int t = 0; t < std::ssize(problem.inputs); ++t) {
    const Input& input = problem.inputs[t];
    broadcasts_last = broadcasts_last || space.last().stride[t] == 0;
    if (input.dense()) continue;
    if (HasLastAxesSwapped(input)) {
      swapped = true;
    } else if (!SuitsBlockCopies(input, problem.machine.cores)) {
      return 304;
    }
  }
  if (swapped) return 303;
  return PrefersUbBroadcast(problem, space) && !broadcasts_last ? 302 : 301;
}

int64_t SlotElements(const Problem& problem, const Slots& slots) {
  return RoundDown(problem.machine.ub_bytes / (slots.count * slots.widest), kVectorBytes / slots.narrowest);
}

// Whole axes from the last outward while they fit, then a chunk of the next.
Index SplitAxes(const Space& space, int64_t elements) {
  Index tile{};
  for (int a = space.rank - 1; a >= 0; --a) {
    tile[a] = std::clamp<int64_t>(elements, 1, std::max<int64_t>(space.axes[a].extent, 1));
    elements = tile[a] < space.axes[a].extent ? 0 : elements / tile[a];
  }
  return tile;
}

// Padding counts against a slot, so a padded tile may have to be smaller than the split makes it.
Plan ShrinkToFit(const Problem& problem, const Space& space, Choice choice, int64_t slot_bytes) {
  for (int a = 0; a < space.rank; ++a) {
    for (int64_t& extent = choice.tile[a]; extent >= 1; extent -= CeilDiv(extent, 64)) {
      if (std::optional<Plan> plan = LayOut(problem, space, choice, slot_bytes)) return *plan;
    }
    choice.tile[a] = 1;
  }
  RefuseSmallUb(problem);
}

Plan OneDimPlan(const Problem& problem, const Space& space, const Slots& slots) {
  const int64_t elements = space.elements();
  const int64_t cores = problem.machine.cores;
  const bool is_general = space.tensors > 4;
  const int64_t unit_bytes = is_general ? 128 : 512;
  const int64_t slot_bytes = RoundDown(problem.machine.ub_bytes / slots.count, unit_bytes);
  if (slot_bytes == 0) RefuseSmallUb(problem);
  const int64_t unit = unit_bytes / slots.widest;
  int64_t tile = slot_bytes / slots.widest;
  if (is_general) {
    const int64_t least = RoundUp(kLittleWorkBytes / (slots.count * slots.widest), unit);
    tile = std::min(tile, std::max(least, RoundUp(CeilDiv(elements, CeilDiv(cores, 2)), unit)));
  } else if (elements < cores * unit_bytes / slots.narrowest) {
    tile = unit_bytes / slots.narrowest;
  } else if (elements < cores * tile) {
    tile = RoundDown(elements / cores, unit);
  }
  Plan plan =
      ShrinkToFit(problem, space, {Schedule::kOneDim, SplitAxes(space, tile), problem.machine.cores}, slot_bytes);
  if (!is_general && plan.tiles_per_core == 1) {
    plan.tiles_per_core = 2;
    plan.cores = static_cast<int>(CeilDiv(plan.tiles, 2));
  }
  plan.fetches = 2;
  plan.vendor_number = is_general ? 201 : 202;
  return plan;
}

}  // namespace

Plan VendorPlan(const Problem& problem, int narrowest_bytes) {
  const bool dense = std::all_of(problem.inputs.begin(), problem.inputs.end(), [](auto& in) { return in.dense(); });
  const Space space = problem.Collapse(dense);
  Slots slots{2 * space.tensors + problem.work.temporaries, WidestBytes(problem), narrowest_bytes};
  if ((dense && space.rank == 1) || space.elements() == 0) return OneDimPlan(problem, space, slots);

  const int strided_number = dense ? 0 : StridedNumber(problem, space);
  const bool in_ub = dense ? PrefersUbBroadcast(problem, space) : strided_number == 302;
  if (in_ub) slots.count += std::ssize(problem.inputs);
  const Schedule schedule = in_ub                   ? Schedule::kUbBroadcast
                            : strided_number == 301 ? Schedule::kStrided
                                                    : Schedule::kNdDma;
  const int64_t elements = SlotElements(problem, slots);
  if (elements == 0) RefuseSmallUb(problem);
  const Index tile = SplitAxes(space, elements);
  Plan plan = ShrinkToFit(problem, space, {schedule, tile, problem.machine.cores}, elements * slots.widest);
  plan.fetches = in_ub ? 1 : 2;

  int split_axis = space.rank - 1;
  while (split_axis > 0 && tile[split_axis] == space.axes[split_axis].extent) --split_axis;
  const int tile_rank = space.rank - split_axis;
  const int has_loops = tile_rank > kNdDmaAxes ? 1 : 0;
  if (!dense) {
    plan.vendor_number = strided_number == 304 ? 304 + has_loops : strided_number;
  } else if (in_ub) {
    plan.vendor_number = tile_rank > 4 ? 109 : 100 + tile_rank;
  } else {
    plan.vendor_number = 1 + has_loops;
  }
  return plan;
}

Plan VendorTilePlan(const Problem& problem) {
  const Space space = RowSpace(problem, true);
  const Index tile = SplitAxes(space, SlotElements(problem, {6, WidestBytes(problem), problem.output_bytes[0]}));
  return ShrinkToFit(problem, space, {Schedule::kPaddedRows, tile, problem.machine.cores}, 0);
}

}  // namespace aicsim::tiling
