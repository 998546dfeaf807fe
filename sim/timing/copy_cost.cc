#include "sim/timing/copy_cost.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <optional>
#include <span>

#include "sim/timing/l2_cache.h"

namespace aicsim::sim::timing {
namespace {

using isa::Region;

// Here both sides of a copy are Joined, so that a run is a burst.
double PortCycles(const Region& source, const Region& destination, const Parameters::Port& port) {
  const Region& finer = source.runs() > destination.runs() ? source : destination;
  const uint64_t blocks = (finer.run_bytes + isa::kBlockBytes - 1) / isa::kBlockBytes;
  double cycles = std::max(port.burst_cycles, static_cast<double>(blocks * isa::kBlockBytes) / port.bytes_per_cycle);
  if (finer.run_bytes % isa::kBlockBytes != 0) {
    cycles += std::min(port.ragged_limit_cycles, static_cast<double>(finer.run_bytes) * port.ragged_cycles_per_byte);
  }
  return static_cast<double>(finer.runs()) * cycles;
}

// The cube's copies rearrange what they move, so only their side in GM has bursts, and each of those costs extra.
// Rows that are read from within a 32-byte block have to be shifted.
double CubeCycles(const Region& source, const Region& destination, const Parameters::Port& port,
                  const Parameters::Cube& cube) {
  const auto bytes = [](const Region& region) { return static_cast<double>(region.runs() * region.run_bytes); };
  const Region& gm = IsShared(source.space) ? source : destination;
  double cycles = bytes(gm) / port.bytes_per_cycle;
  if (IsShared(gm.space)) cycles += static_cast<double>(gm.runs()) * port.burst_cycles;
  if (IsShared(source.space) && (source.address | source.axes[0].stride_bytes) % isa::kBlockBytes != 0)
    cycles = std::max(cycles, bytes(source) / isa::kBlockBytes * cube.shifted_block_cycles);
  return std::max(cycles, source.space == isa::Space::kL0C ? bytes(source) / sizeof(float) / cube.sums_per_cycle : 0);
}

// NDDMA walks element by element, more slowly the further apart they lie in GM, or if they are apart in UB.
double NddmaCycles(const Region& source, const Region& destination, uint32_t element_bytes, const Parameters& chip) {
  const Parameters::Nddma& costs = chip.nddma[std::min<size_t>(std::bit_width(element_bytes / 2), 3)];
  const bool gathered = source.run_bytes == element_bytes;
  const bool scattered = destination.run_bytes == element_bytes;
  const int64_t stride = gathered ? std::abs(source.axes[0].stride_bytes) / element_bytes : 1;
  const double each = std::max(
      costs.element_cycles + costs.stride_cycles * static_cast<double>(std::min(stride, chip.nddma_stride_limit)),
      scattered ? costs.scattered_cycles : 0);
  const uint64_t elements = source.runs() * source.run_bytes / element_bytes;
  const uint64_t rows = std::max(source.runs() / (gathered ? source.axes[0].count : 1),
                                 destination.runs() / (scattered ? destination.axes[0].count : 1));
  return std::max(static_cast<double>(elements) * each, static_cast<double>(rows) * chip.nddma_row_cycles);
}

std::optional<Guess> GuessOf(const isa::Copy& copy, const Region& source, const Region& destination,
                             const Parameters::Port& port) {
  if (copy.atomic) return Guess::kAtomicCopies;
  if (copy.nddma) return std::nullopt;
  const uint64_t burst_bytes = std::min(source.run_bytes, destination.run_bytes);
  if (burst_bytes % isa::kBlockBytes != 0 && port.ragged_cycles_per_byte > 0) return Guess::kRaggedCopies;
  if (static_cast<double>(burst_bytes) < port.burst_cycles * port.bytes_per_cycle) return Guess::kShortBursts;
  return std::nullopt;
}

// The same sectors of GM in as few axes as may be, the longest first.
Region Sectors(const Region& region) {
  Region sorted{.address = region.address, .run_bytes = region.run_bytes};
  for (const Region::Axis& axis : region.used_axes()) {
    if (axis.count == 1 || axis.stride_bytes == 0) continue;
    if (axis.stride_bytes < 0) sorted.address += (axis.count - 1) * axis.stride_bytes;
    int place = sorted.rank++;
    for (; place > 0 && sorted.axes[place - 1].stride_bytes > std::abs(axis.stride_bytes); --place) {
      sorted.axes[place] = sorted.axes[place - 1];
    }
    sorted.axes[place] = {axis.count, std::abs(axis.stride_bytes)};
  }
  Region joined{.address = sorted.address, .run_bytes = sorted.run_bytes};
  for (const Region::Axis& axis : sorted.used_axes()) {
    Region::Axis& inner = joined.axes[std::max(joined.rank - 1, 0)];
    if (joined.rank == 0 && static_cast<uint64_t>(axis.stride_bytes) < joined.run_bytes + L2Cache::kSectorBytes) {
      joined.run_bytes += (axis.count - 1) * axis.stride_bytes;
    } else if (axis.stride_bytes == inner.count * inner.stride_bytes) {
      inner.count *= axis.count;
    } else {
      joined.axes[joined.rank++] = axis;
    }
  }
  std::swap(joined.axes[0], *std::ranges::max_element(joined.axes, {}, &Region::Axis::count));
  return joined;
}

}  // namespace

void AppendCopy(const isa::Copy& copy, const Parameters& parameters, std::vector<Step>& steps, Guesses& guesses) {
  const Region source = copy.source.Joined();
  const Region destination = copy.destination.Joined();
  const int route = RouteIndex(source.space, destination.space);
  const Parameters::Port& port = parameters.ports[route];
  const bool is_of_cube = route >= isa::kFirstCubeRoute;
  const double cycles = copy.nddma ? NddmaCycles(source, destination, copy.element_bytes, parameters)
                                   : (!is_of_cube         ? PortCycles(source, destination, port)
                                      : copy.is_alongside ? 0
                                                          : CubeCycles(source, destination, port, parameters.cube)) *
                                         (copy.atomic ? port.atomic_factor : 1);
  if (const std::optional<Guess> guess = GuessOf(copy, source, destination, port);
      guess && (!is_of_cube || copy.atomic))
    guesses.Add(*guess, static_cast<Cycles>(cycles));
  if (!IsShared(source.space) && !IsShared(destination.space)) {
    Step& step = steps.emplace_back(copy.site, copy.api, Step::Kind::kWork, copy.pipe);
    step.cycles = std::max<uint32_t>(port.issue_cycles, static_cast<uint32_t>(cycles));
    step.work.latency_cycles = port.latency_cycles;
    return;
  }

  const Region& payload = source.space == isa::Space::kL0C ? destination : source;
  const uint64_t bytes = payload.runs() * payload.run_bytes;
  const auto append = [&](Step::Kind kind, uint64_t address, uint64_t run_bytes, Region::Axis axis) -> Step& {
    Step& step = steps.emplace_back(copy.site, copy.api, kind, copy.pipe);
    step.cycles = static_cast<uint32_t>(cycles);
    step.access = {.stride_bytes = static_cast<uint64_t>(axis.stride_bytes),
                   .run_bytes = static_cast<uint32_t>(run_bytes),
                   .bursts = axis.count,
                   .payload_bytes = static_cast<uint32_t>(bytes),
                   .route = static_cast<uint8_t>(route),
                   .bypass_l2 = copy.bypass_l2};
    MoveTo(step.access, address);
    return step;
  };
  const Region& region = IsShared(destination.space) ? destination : source;
  if (region.rank == 0 || bytes == 0) {
    append(Step::Kind::kCopy, region.address, bytes == 0 ? 0 : region.run_bytes, {});
    return;
  }

  const Region gm = Sectors(region);
  const auto outer = std::span(gm.axes).subspan(1);
  uint64_t parts = 1;
  for (const Region::Axis& axis : outer) parts *= axis.count;
  for (uint64_t part = 0; part < parts; ++part) {
    uint64_t address = gm.address;
    for (uint64_t index = part, i = 0; index > 0; index /= outer[i++].count) {
      address += index % outer[i].count * outer[i].stride_bytes;
    }
    Step& step = append(part == 0 ? Step::Kind::kCopy : Step::Kind::kCopyRest, address, gm.run_bytes, gm.axes[0]);
    for (uint32_t* total : {&step.cycles, &step.access.payload_bytes}) {
      *total = *total * (part + 1) / parts - *total * part / parts;
    }
  }
}

}  // namespace aicsim::sim::timing
