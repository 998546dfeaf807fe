#include "sim/timing/copy_cost.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <span>

#include "sim/timing/l2_cache.h"

namespace aicsim::sim::timing {
namespace {

using isa::Region;

std::span<const Region::Axis> AxesOf(const Region& region) { return std::span(region.axes).first(region.rank); }

// A region in the order of its bytes, with runs that follow one another joined.
struct Bursts {
  explicit Bursts(const Region& region) : run_bytes(region.run_bytes) {
    for (const Region::Axis& axis : AxesOf(region)) {
      if (count == 1 && axis.stride_bytes == static_cast<int64_t>(run_bytes)) {
        run_bytes *= axis.count;
      } else if (axis.count != 1) {
        if (count == 1) first_axis = axis;
        count *= axis.count;
      }
    }
  }

  uint64_t run_bytes;
  uint64_t count = 1;
  Region::Axis first_axis;  // Along which the runs repeat.
};

double PortCycles(const Bursts& source, const Bursts& destination, const Parameters::Port& port) {
  const Bursts& finer = source.count > destination.count ? source : destination;
  const uint64_t blocks = (finer.run_bytes + isa::kBlockBytes - 1) / isa::kBlockBytes;
  double cycles = std::max(port.burst_cycles, static_cast<double>(blocks * isa::kBlockBytes) / port.bytes_per_cycle);
  if (finer.run_bytes % isa::kBlockBytes != 0) {
    cycles += std::min(port.ragged_limit_cycles, static_cast<double>(finer.run_bytes) * port.ragged_cycles_per_byte);
  }
  return std::max(port.issue_cycles, static_cast<double>(finer.count) * cycles);
}

// NDDMA walks element by element, more slowly the further apart they lie in GM, or if they are apart in UB.
double NddmaCycles(const Bursts& source, const Bursts& destination, uint32_t element_bytes, const Parameters& chip) {
  const Parameters::Nddma& costs = chip.nddma[std::min<size_t>(std::bit_width(element_bytes / 2), 3)];
  const bool gathered = source.run_bytes == element_bytes;
  const bool scattered = destination.run_bytes == element_bytes;
  const int64_t stride = gathered ? std::abs(source.first_axis.stride_bytes) / element_bytes : 1;
  const double each = std::max(
      costs.element_cycles + costs.stride_cycles * static_cast<double>(std::min(stride, chip.nddma_stride_limit)),
      scattered ? costs.scattered_cycles : 0);
  const uint64_t elements = source.count * source.run_bytes / element_bytes;
  const uint64_t rows = std::max(source.count / (gathered ? source.first_axis.count : 1),
                                 destination.count / (scattered ? destination.first_axis.count : 1));
  return std::max({chip.read_port.issue_cycles, static_cast<double>(elements) * each,
                   static_cast<double>(rows) * chip.nddma_row_cycles});
}

// The same sectors of GM in as few axes as may be, the longest first.
Region Sectors(const Region& region) {
  Region sorted{.address = region.address, .run_bytes = region.run_bytes};
  for (const Region::Axis& axis : AxesOf(region)) {
    if (axis.count == 1 || axis.stride_bytes == 0) continue;
    if (axis.stride_bytes < 0) sorted.address += (axis.count - 1) * axis.stride_bytes;
    int place = sorted.rank++;
    for (; place > 0 && sorted.axes[place - 1].stride_bytes > std::abs(axis.stride_bytes); --place) {
      sorted.axes[place] = sorted.axes[place - 1];
    }
    sorted.axes[place] = {axis.count, std::abs(axis.stride_bytes)};
  }
  Region joined{.address = sorted.address, .run_bytes = sorted.run_bytes};
  for (const Region::Axis& axis : AxesOf(sorted)) {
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

void AppendCopy(const isa::Copy& copy, const Parameters& parameters, std::vector<Step>& steps) {
  const Bursts source(copy.source);
  const Bursts destination(copy.destination);
  Step step{.site = copy.site, .name = copy.api, .pipe = copy.pipe};
  if (copy.source.space == copy.destination.space) {
    step.cycles = static_cast<uint32_t>(PortCycles(source, destination, parameters.ub_port));
    step.work = {.latency_cycles = parameters.ub_copy_latency_cycles};
    steps.push_back(step);
    return;
  }

  const bool write = copy.destination.space == isa::Space::kGm;
  const Parameters::Port& port = write ? parameters.write_port : parameters.read_port;
  const double cycles = copy.nddma ? NddmaCycles(source, destination, copy.element_bytes, parameters)
                                   : PortCycles(source, destination, port) * (copy.atomic ? port.atomic_factor : 1);
  const uint64_t bytes = source.count * source.run_bytes;
  const Region& region = write ? copy.destination : copy.source;
  const Region gm = bytes == 0 ? Region{} : region.rank == 0 ? region : Sectors(region);
  const Region::Axis inner = gm.rank == 0 ? Region::Axis{} : gm.axes[0];
  const auto outer = AxesOf(gm).subspan(gm.rank == 0 ? 0 : 1);
  uint64_t parts = 1;
  for (const Region::Axis& axis : outer) parts *= axis.count;

  for (uint64_t part = 0; part < parts; ++part) {
    uint64_t address = gm.address;
    uint64_t index = part;
    for (const Region::Axis& axis : outer) {
      address += index % axis.count * axis.stride_bytes;
      index /= axis.count;
    }
    const auto share = [&](uint64_t total) {
      return static_cast<uint32_t>(parts == 1 ? total : total * (part + 1) / parts - total * part / parts);
    };
    step.kind = part == 0 ? Step::Kind::kCopy : Step::Kind::kCopyRest;
    step.cycles = share(static_cast<uint64_t>(cycles));
    step.access = {.address = address,
                   .stride_bytes = static_cast<uint64_t>(inner.stride_bytes),
                   .run_bytes = static_cast<uint32_t>(gm.run_bytes),
                   .bursts = inner.count,
                   .payload_bytes = share(bytes),
                   .bypass_l2 = copy.bypass_l2,
                   .misaligned = (address | inner.stride_bytes) % L2Cache::kSectorBytes != 0};
    steps.push_back(step);
  }
}

}  // namespace aicsim::sim::timing
