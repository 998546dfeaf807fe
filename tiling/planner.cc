#include "tiling/planner.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "isa/record/error.h"
#include "tiling/cost.h"

namespace aicsim::tiling {
namespace {

// The formula cannot tell plans this close apart. Of those, the one with the fewest tiles does the least vector work.
constexpr double kTie = 1.02;

// A tile that cuts the space into about `count` pieces, no more if that can be helped. `columns` caps its last axis.
Index CutInto(const Space& space, int64_t count, int64_t columns, int lanes) {
  const int last = space.rank - 1;
  count /= CeilDiv(space.last().extent, columns);
  Index tile{};
  for (int a = 0; a <= last; ++a) {
    const int64_t extent = a == last ? columns : space.axes[a].extent;
    const int64_t chunks = std::clamp<int64_t>(count, 1, extent);
    tile[a] = CeilDiv(extent, chunks);
    count /= extent;
  }
  tile[last] = std::min(RoundUp(tile[last], lanes), space.last().extent);
  return tile;
}

// From the most down: all, three quarters, a half, and so on.
std::vector<int> CoreCounts(int cores) {
  std::vector<int> counts;
  for (; cores > 0; cores /= 2) {
    counts.push_back(cores);
    if (cores > 2) counts.push_back(cores * 3 / 4);
  }
  return counts;
}

// Numbers of tiles for each core, from about the fewest that fit UB. Tiles under 2 KiB cost more than they overlap.
std::vector<int64_t> TilesPerCore(const Problem& problem, const Space& space, int cores) {
  const int64_t bytes = space.elements() / cores * problem.output_bytes[0];
  std::vector<int64_t> counts = {2 * bytes / std::max<int64_t>(problem.machine.ub_bytes, 1) + 1};
  while (counts.size() < 9 && bytes / counts.back() > 2048) counts.push_back(counts.back() + CeilDiv(counts.back(), 2));
  return counts;
}

// Whole rows; and narrower tiles where an input could then stay in UB from tile to tile, or is transposed.
std::vector<int64_t> TileWidths(const Problem& problem, const Space& space) {
  std::vector<int64_t> widths = {space.last().extent};
  bool helps = false;
  for (int t = 0; t < std::ssize(problem.inputs) && space.rank > 1; ++t) {
    helps = helps || (space.last().stride[t] > space.axes[space.rank - 2].stride[t]);
  }
  for (const int64_t vectors : {1, 8}) {
    if (helps && 2 * vectors * problem.work.lanes <= space.last().extent)
      widths.push_back(vectors * problem.work.lanes);
  }
  return widths;
}

std::vector<Schedule> SchedulesFor(const Problem& problem, const Space& space) {
  if (problem.machine.arch != isa::Arch::k950) return {space.rank == 1 ? Schedule::kOneDim : Schedule::kPaddedRows};
  if (space.rank == 1) return {Schedule::kOneDim};
  if (space.last().extent < 2 * problem.work.lanes) return {Schedule::kPaddedRows, Schedule::kGather, Schedule::kNdDma};
  return {Schedule::kPaddedRows, Schedule::kLongRows, Schedule::kGather, Schedule::kNdDma};
}

int64_t TileCount(const Space& space, const Choice& choice) {
  int64_t tiles = 1;
  for (int a = 0; a < space.rank; ++a) tiles *= CeilDiv(space.axes[a].extent, std::max<int64_t>(choice.tile[a], 1));
  return tiles;
}

// More buffers never cost time, and hide more of a copy's latency.
std::optional<Candidate> DeepestThatFits(const Problem& problem, const Space& space, Choice choice) {
  int64_t elements = 1;
  for (int a = 0; a < space.rank; ++a) elements *= choice.tile[a];
  int64_t whole_bytes = 0;  // Of the tensors that cannot be kept compact.
  for (int t = 0; t < space.tensors; ++t) {
    if (space.DistinctElements(t) == space.elements()) whole_bytes += elements * problem.ElementBytes(t);
  }
  const int64_t useful = std::min<int64_t>(CeilDiv(TileCount(space, choice), choice.cores), kMaxDepth);
  const int64_t deepest = std::min(useful, problem.machine.ub_bytes / whole_bytes);
  for (choice.depth = static_cast<int>(deepest); choice.depth >= std::min<int64_t>(useful, 2); --choice.depth) {
    if (const std::optional<Plan> plan = LayOut(problem, space, choice)) {
      choice.cores = plan->cores;
      return Candidate{choice, EstimateCycles(*plan, problem.machine)};
    }
  }
  return {};
}

// Ever smaller tiles for one schedule, until they only get slower.
void AddCandidates(const Problem& problem, const Space& space, Choice choice, int64_t width, double slack,
                   std::vector<Candidate>& candidates) {
  double least = std::numeric_limits<double>::infinity();
  choice.column_major = width < space.last().extent;
  for (const int64_t each : TilesPerCore(problem, space, choice.cores)) {
    const Index tile = CutInto(space, choice.cores * each, width, problem.work.lanes * choice.unroll);
    if (std::exchange(choice.tile, tile) == tile) continue;
    const std::optional<Candidate> candidate = DeepestThatFits(problem, space, choice);
    if (!candidate) continue;
    if (candidate->cycles > slack * least) return;
    least = std::min(least, candidate->cycles);
    candidates.push_back(*candidate);
  }
}

// What every candidate starts from.
Choice CommonChoice(const Problem& problem, const Space& space) {
  double bytes = 0;
  for (int t = 0; t < space.tensors; ++t)
    bytes += static_cast<double>(space.DistinctElements(t) * problem.ElementBytes(t));
  return {.cores = problem.machine.cores,
          .unroll = problem.work.unroll,
          .spares_l2 = bytes > problem.machine.rates.l2_bytes};
}

}  // namespace

Space RowSpace(const Problem& problem, bool merge_axes) {
  Space space = problem.Collapse(merge_axes);
  if (problem.machine.arch == isa::Arch::k950 || space.elements() == 0) return space;
  for (int t = 0; t < std::ssize(problem.inputs); ++t) {
    int a = space.rank - 1;
    while (a > 0 && space.axes[a].stride[t] == 0) --a;
    if (space.axes[a].stride[t] <= 1) continue;
    Axis element;
    element.stride.fill(1);
    space.Append(element);
    break;
  }
  return space;
}

std::vector<Candidate> Candidates(const Problem& problem, double slack) {
  const Space space = RowSpace(problem, true);
  if (space.elements() == 0) return {Candidate{}};
  std::vector<int> core_counts = CoreCounts(problem.machine.cores);
  const auto least_cycles = [&](int cores) { return LeastCycles(problem, space, cores); };
  std::stable_sort(core_counts.begin(), core_counts.end(),
                   [&](int a, int b) { return least_cycles(a) < least_cycles(b); });

  std::vector<Candidate> candidates;
  Choice choice = CommonChoice(problem, space);
  for (const int cores : core_counts) {
    if (!candidates.empty() && least_cycles(cores) > slack * candidates[0].cycles) break;
    choice.cores = cores;
    for (const int64_t width : TileWidths(problem, space)) {
      for (const Schedule schedule : SchedulesFor(problem, space)) {
        choice.schedule = schedule;
        AddCandidates(problem, space, choice, width, slack, candidates);
      }
    }
    std::stable_sort(candidates.begin(), candidates.end(), [](auto& a, auto& b) { return a.cycles < b.cycles; });
  }
  return candidates;
}

Plan BestPlan(const Problem& problem) {
  const Space space = RowSpace(problem, true);
  const std::vector<Candidate> candidates = Candidates(problem, kTie);
  if (!candidates.empty()) {
    const Candidate* best = candidates.data();
    for (const Candidate& candidate : candidates) {
      if (candidate.cycles <= kTie * candidates[0].cycles &&
          TileCount(space, candidate.choice) < TileCount(space, best->choice)) {
        best = &candidate;
      }
    }
    return *LayOut(problem, space, best->choice);
  }
  // Padding or temporaries take so much room that even the smallest of the usual tiles is too large.
  for (int64_t count = 1; count / 2 < space.elements(); count *= 2) {
    const Choice choice{Schedule::kPaddedRows, CutInto(space, count, space.last().extent, 1), problem.machine.cores};
    if (std::optional<Plan> plan = LayOut(problem, space, choice)) return *plan;
  }
  RefuseSmallUb(problem);
}

Plan PlanWithTile(const Problem& problem, const Shape& tile) {
  const Shape shape = problem.shape();
  if (tile.size() != shape.size() || std::any_of(tile.begin(), tile.end(), [](int64_t extent) { return extent < 1; })) {
    throw InputError(fmt::format("the tile {} must have a positive extent for each axis of the output, {}",
                                 ShapeText(tile), ShapeText(shape)));
  }
  const Space space = RowSpace(problem, false);
  Choice choice{.schedule = Schedule::kPaddedRows, .cores = problem.machine.cores};
  std::fill_n(choice.tile.begin(), space.rank, 1);
  for (int a = 0, kept = 0; a < std::ssize(shape) && kept < space.rank; ++a) {
    if (shape[a] != 1) choice.tile[kept++] = std::min(tile[a], shape[a]);
  }
  if (std::optional<Plan> plan = LayOut(problem, space, choice)) return *plan;
  throw InputError(fmt::format("two buffers for each tensor's tile of {} do not fit the {} bytes of UB",
                               ShapeText(tile), problem.machine.ub_bytes));
}

void RefuseSmallUb(const Problem& problem) {
  throw InputError(fmt::format("{} bytes of UB are too few for this kernel's buffers", problem.machine.ub_bytes));
}

}  // namespace aicsim::tiling
