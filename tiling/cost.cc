// A launch, then a pipeline of copy-in, vector work and copy-out, which runs at the pace of its slowest stage.
#include "tiling/cost.h"

#include <algorithm>
#include <bit>

#include "tiling/gather.h"
#include "tiling/transfer.h"

namespace aicsim::tiling {
namespace {

// The calls whose code a core fetches: of the tile loop, of a gather, and of handing buffers back.
constexpr double kLoopCalls = 5;
constexpr double kGatherCalls = 5;
constexpr double kReuseCalls = 2.5;
// The scalar work of the tile loop for each tensor of a tile, as so many simple instructions.
constexpr double kTensorInstructions = 350;
constexpr int64_t kSectorBytes = 128;

double Real(int64_t count) { return static_cast<double>(count); }

// One tile's copy of one tensor.
struct CopyCost {
  double cycles = 0;        // On the core's port.
  double sector_bytes = 0;  // What it takes of L2's bandwidth.
};

CopyCost CostOfCopy(const Plan& plan, int tensor, const Rates& rates) {
  const Rates::Port& port = tensor < plan.inputs ? rates.read : rates.write;
  const Operand& operand = plan.operands[tensor];
  Space transfer = Transfer(plan, tensor, plan.choice.tile);
  const Bursts bursts(transfer, operand.bytes);
  const int64_t run_bytes = bursts.run * operand.bytes;
  const double runs = Real(transfer.elements() / bursts.run);
  const bool runs_adjoin = bursts.rows.stride[kGm] * operand.bytes < run_bytes + kSectorBytes;
  const double sector_bytes =
      runs * Real(runs_adjoin ? run_bytes : RoundUp(run_bytes, kSectorBytes) + kSectorBytes / 4);
  if (operand.copy == Copy::kBlocks) {
    const double burst = std::max(port.burst_cycles, Real(RoundUp(run_bytes, kBlockBytes)) / port.bytes_per_cycle);
    return {Real(bursts.loops.elements()) * std::max(port.issue_cycles, Real(bursts.rows.extent) * burst),
            sector_bytes};
  }
  const double elements = Real(transfer.elements());
  const Axis inner = transfer.RemoveLast();
  const Rates::NdDma& nddma = rates.nddma[std::bit_width(static_cast<unsigned>(operand.bytes) / 2)];
  const double each =
      nddma.element_cycles + nddma.stride_cycles * Real(std::min(inner.stride[kGm], rates.nddma_stride_limit));
  transfer.rank = std::max(transfer.rank + 1 - kNdDmaAxes, 0);
  return {std::max({elements * each, elements / Real(inner.extent) * port.burst_cycles,
                    Real(transfer.elements()) * port.issue_cycles}),
          elements * operand.bytes};
}

double BodyCycles(const Plan& plan, const Machine& machine) {
  const Rates& rates = machine.rates;
  const Work& work = plan.work;
  const Space tile = plan.seen.MergedRows();
  const double flat = Real(CeilDiv(tile.Span(plan.inputs), work.lanes)) * work.cycles;
  const double vectors = Real(CeilDiv(plan.seen.last().extent, work.lanes));
  const double rows = Real(tile.elements() / plan.seen.last().extent);
  if (machine.arch == isa::Arch::k910B)
    return work.calls * rates.vector_call_cycles + flat + (tile.rank > 1 ? rows * vectors * plan.inputs : 0);

  const auto loop = [&](double trips) {
    return std::max({rates.least_loop_cycles, trips + rates.loop_entry_cycles, trips * work.cycles});
  };
  if (plan.choice.schedule == Schedule::kLongRows && tile.rank > 1) {
    Space outer = tile;
    outer.rank = std::max(tile.rank - 3, 0);
    return Real(outer.elements()) * rates.vector_call_cycles + rows * loop(vectors);
  }
  if (!plan.walks_down()) return rates.vector_call_cycles + flat;
  Space outer = plan.seen;
  outer.RemoveLast();
  outer = outer.MergedRows();
  const double trips = Real(outer.RemoveLast().extent);
  outer.RemoveLast();
  return Real(outer.elements()) * rates.vector_call_cycles + rows / trips * vectors * loop(trips);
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

double Crowd(const Rates& rates, int cores) { return std::min(cores - 1, rates.largest_crowd); }
double Stagger(const Rates& rates, int cores) { return (cores - 1) * rates.dispatch_cycles; }

double FetchCycles(const Rates& rates, double calls, int cores) {
  return calls * rates.line_fetch_cycles * (1 + rates.crowd_fetch_share * Crowd(rates, cores));
}

double FixedCycles(const Rates& rates, int cores) {
  return rates.launch_cycles + rates.crowd_cycles * Crowd(rates, cores) + FetchCycles(rates, kLoopCalls, cores) +
         rates.read.latency_cycles + rates.write.latency_cycles;
}

// What one tile takes of each stage.
struct Stages {
  double in = 0;
  double vector = 0;
  double out = 0;
  double l2 = 0;  // With a tile on every core.
};

}  // namespace

double EstimateCycles(const Plan& plan, const Machine& machine) {
  const Rates& rates = machine.rates;
  const double tiles = Real(plan.tiles_per_core);
  Stages first{.vector = BodyCycles(plan, machine)};
  Stages later = first;
  double hbm = 0;
  double set_up = 0;
  for (int t = 0; t < plan.tensors(); ++t) {
    const bool is_input = t < plan.inputs;
    const CopyCost copy = CostOfCopy(plan, t, rates);
    const double l2 = copy.sector_bytes * plan.cores / rates.l2_bytes_per_cycle;
    const double share = FetchShare(plan, t);
    later.l2 += l2 * share;
    if (!is_input) {
      first.out = later.out += std::max(copy.cycles, l2);
      continue;
    }
    first.in += std::max(copy.cycles, l2);
    later.in += std::max(copy.cycles, l2) * share;
    const double distinct_bytes = Real(plan.global.DistinctElements(t)) * plan.operands[t].bytes;
    const double waste = copy.sector_bytes * Real(plan.tiles) * share / distinct_bytes;
    hbm += distinct_bytes * (waste < 2 ? std::max(waste, 1.0) : 1) / rates.hbm_bytes_per_cycle;
    if (plan.operands[t].spread == Spread::kGather) {
      const GatherShape gather = ShapeGather(plan, t);
      set_up += gather.table_cycles + FetchCycles(rates, kGatherCalls, plan.cores);
      first.vector += rates.vector_call_cycles + gather.tile_cycles;
      later.vector += (rates.vector_call_cycles + gather.tile_cycles) * share;
    }
  }
  // The last core finishes last, and HBM has served the others while it waited to start.
  const double stagger = Stagger(rates, plan.cores);
  hbm = std::max(hbm - stagger, 0.0);
  const double scalar = plan.tensors() * kTensorInstructions * rates.scalar_instruction_cycles;
  const double pace = std::max({scalar, later.in, later.vector, later.out, later.l2, hbm / tiles});
  const double load = std::min(hbm / std::max(tiles * pace, 4096.0), rates.saturation_load);
  const double queueing =
      rates.saturated_wait_cycles * load / (1 - load) * (1 - rates.saturation_load) / rates.saturation_load;
  first.in = std::max({first.in, hbm / tiles, set_up - rates.read.latency_cycles});

  // A buffer is in use from the start of its copy-in until the vector work on it ends.
  const double depth = plan.choice.depth;
  const double period = std::max({pace, (rates.read.latency_cycles + queueing + later.in + later.vector) / depth,
                                  (later.vector + later.out + rates.write.latency_cycles) / depth});
  const double in_flight = std::min(tiles, depth);
  first.out += std::max(rates.crowd_store_cycles * Crowd(rates, plan.cores) - (tiles - 1) * (pace - later.out), 0.0);
  return FixedCycles(rates, plan.cores) + stagger + first.in + first.vector + first.out + (in_flight - 1) * pace +
         (tiles - in_flight) * period + (tiles > depth ? FetchCycles(rates, kReuseCalls, plan.cores) : 0);
}

double LeastCycles(const Problem& problem, const Space& global, int cores) {
  const Rates& rates = problem.machine.rates;
  const double elements = Real(global.elements());
  double read_bytes = 0;
  for (int t = 0; t < std::ssize(problem.inputs); ++t)
    read_bytes += Real(global.DistinctElements(t)) * problem.inputs[t].bytes;
  const double on_one_core =
      std::max({read_bytes / rates.read.bytes_per_cycle, elements / problem.work.lanes * problem.work.cycles,
                elements * problem.output_bytes[0] / rates.write.bytes_per_cycle});
  return FixedCycles(rates, cores) +
         std::max(Stagger(rates, cores) + on_one_core / cores, read_bytes / rates.hbm_bytes_per_cycle);
}

}  // namespace aicsim::tiling
