// The cost formula: a launch, then a three-stage pipeline of copy-in, vector work and copy-out.
#include <algorithm>

#include "tiling/gather.h"
#include "tiling/planner.h"
#include "tiling/transfer.h"

namespace aicsim::tiling {
namespace {

// In cycles and bytes, fitted to the simulator's built-in chips.
struct Rates {
  double launch;
  double launch_per_core;
  double read_latency;
  double write_latency;
  double port_bytes;  // For each cycle, on one core.
  double hbm_bytes;   // For each cycle, on the whole chip.
  double copy;        // To issue one.
  double burst;
  double vector_call;
};
constexpr Rates k950Rates = {400, 15, 570, 250, 100, 990, 39, 1, 35};
constexpr Rates k910BRates = {850, 30, 550, 170, 110, 810, 21, 1, 25};

struct Stage {
  double cycles = 0;  // On the core's own engine.
  double bytes = 0;
};

double Real(int64_t count) { return static_cast<double>(count); }

Stage CopyStage(const Plan& plan, int tensor, const Rates& rates) {
  const Operand& operand = plan.operands[tensor];
  Space transfer = Transfer(plan, tensor, plan.choice.tile);
  const double bytes = Real(transfer.elements() * operand.bytes);
  if (operand.copy == Copy::kBlocks) {
    const Bursts bursts(transfer, operand.bytes);
    const double lines = Real(CeilDiv(bursts.run * operand.bytes, 128) * bursts.rows.extent);
    const double each = std::max(rates.copy, std::max(lines * 128 / rates.port_bytes, lines * rates.burst));
    return {each * Real(bursts.loops.elements()), bytes};
  }
  const double stride = transfer.rank > 0 ? Real(std::min<int64_t>(transfer.last().stride[kGm], 128)) : 1;
  transfer.rank = std::max(transfer.rank - kNdDmaAxes, 0);
  return {400 * Real(transfer.elements()) + bytes * (0.05 + 0.02 * stride), bytes};
}

double BodyCycles(const Plan& plan, const Rates& rates) {
  const Space& tile = plan.seen;
  const int64_t columns = tile.last().extent;
  const double vectors = Real(CeilDiv(columns, plan.work.lanes));
  const double rows = Real(tile.elements() / columns);
  constexpr double kReentry = 3;
  if (plan.choice.schedule == Schedule::kLongRows) {
    return rates.vector_call + rows * std::max({7.0, vectors + kReentry, vectors * plan.work.cycles});
  }
  if (!plan.walks_down())
    return rates.vector_call + Real(CeilDiv(tile.Span(plan.inputs), plan.work.lanes)) * plan.work.cycles;
  const double trips = Real(tile.axes[tile.rank - 2].extent);
  double calls = 1;
  for (int a = 0; a < tile.rank - 3; ++a) calls *= Real(tile.axes[a].extent);
  return calls * rates.vector_call +
         rows / trips * vectors * std::max({7.0, trips + kReentry, trips * plan.work.cycles});
}

// The share of a core's tiles for which an input is copied.
double FetchShare(const Plan& plan, int tensor) {
  int64_t run = 1;
  for (int i = 0; i < plan.global.rank; ++i) {
    const int a = plan.choice.column_major ? i : plan.global.rank - 1 - i;
    const int64_t chunks = CeilDiv(plan.global.axes[a].extent, plan.choice.tile[a]);
    if (chunks > 1 && plan.global.axes[a].stride[tensor] != 0) break;
    run *= chunks;
  }
  return 1 / Real(std::min(run, plan.tiles_per_core));
}

// What one tile costs each resource.
struct TileCost {
  double in = 0;
  double vector = 0;
  double out = 0;
};

}  // namespace

double EstimateCycles(const Plan& plan, const Machine& machine) {
  const Rates& rates = machine.arch == isa::Arch::k950 ? k950Rates : k910BRates;
  const double tiles = Real(plan.tiles_per_core);
  TileCost first{.vector = BodyCycles(plan, rates)};
  TileCost later = first;
  double hbm = 0;
  for (int t = 0; t < plan.tensors(); ++t) {
    const Stage copy = CopyStage(plan, t, rates);
    if (t >= plan.inputs) {
      first.out = later.out += copy.cycles;
      continue;
    }
    const double share = FetchShare(plan, t);
    first.in += copy.cycles;
    later.in += copy.cycles * share;
    double distinct = plan.operands[t].bytes;
    for (int a = 0; a < plan.global.rank; ++a) {
      if (plan.global.axes[a].stride[t] != 0) distinct *= Real(plan.global.axes[a].extent);
    }
    hbm += distinct / rates.hbm_bytes;
    if (plan.operands[t].spread == Spread::kGather) {
      const GatherShape gather = ShapeGather(plan, t);
      first.vector += rates.vector_call + gather.tile_cycles;
      first.in = std::max(first.in, gather.table_cycles - rates.read_latency);
      later.vector += (rates.vector_call + gather.tile_cycles) * share;
    }
  }
  first.in = std::max(first.in, hbm / tiles);
  later.in = std::max(later.in, hbm / tiles);
  const double depth = plan.choice.depth;
  const double period =
      std::max({later.in, later.vector, later.out, (rates.read_latency + later.in + later.vector) / depth,
                (later.vector + later.out + rates.write_latency) / depth});
  const double steady = std::max({later.in, later.vector, later.out});
  const double prefetched = std::min(tiles, depth) - 1;
  return rates.launch + rates.launch_per_core * plan.cores + rates.read_latency + first.in + first.vector + first.out +
         rates.write_latency + prefetched * steady + (tiles - 1 - prefetched) * period;
}

}  // namespace aicsim::tiling
