#include "sim/chip/retired.h"

#include <algorithm>
#include <cmath>

namespace aicsim::sim {
namespace {

// A cost for each doubling of the cores becomes one for each core, and is the same on the whole chip.
double ForEachOfTheCrowd(double value, int cores, double crowd) {
  return value * std::log2(cores) / std::max(crowd, 1.0);
}

constexpr RetiredFigure kRetired[] = {
    {"launch.per_doubling_us", "launch.dispatch_ns",
     [](double us, int cores, double) { return 1000 * ForEachOfTheCrowd(us, cores, cores - 1); }},
    {"fetch.growth_per_doubling", "fetch.growth_per_core", ForEachOfTheCrowd},
    {"dma.read.first_copy_cycles_per_doubling", "dma.read.first_copy_cycles_per_core", ForEachOfTheCrowd},
    {"dma.write.first_copy_cycles_per_doubling", "dma.write.first_copy_cycles_per_core", ForEachOfTheCrowd},
    // It went with the square of the load. The wait is the same at a load of 0.8.
    {"hbm.queueing_cycles", "hbm.saturated_wait_cycles", [](double cycles, int, double) { return cycles * 0.8 * 0.8; }},
    // One more sector of 128 bytes for each request.
    {"bursts.misaligned_factor", "bursts.request_bytes",
     [](double factor, int, double) { return factor < 1.05 ? 0 : std::ceil(128 / (factor - 1)); }},
    {"bursts.shared_span_factor", "bursts.serialises_spans",
     [](double factor, int, double) { return factor < 1.5 ? 0.0 : 1.0; }},
};

}  // namespace

const RetiredFigure* FindRetired(std::string_view key) {
  const auto* found = std::ranges::find(kRetired, key, &RetiredFigure::key);
  return found == std::end(kRetired) ? nullptr : found;
}

}  // namespace aicsim::sim
