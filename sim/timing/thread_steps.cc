#include "sim/timing/thread_steps.h"

#include <algorithm>

namespace aicsim::sim::timing {
namespace {

// As runs that lie evenly between its ends, one for each trip. Scattered sectors are taken in a few runs, from a place
// that is as good as random: that hits L2 as often, and costs the host far less.
Access AccessOf(const simt::Stretch::Traffic& traffic) {
  constexpr uint64_t kSector = simt::ThreadTimer::kSectorBytes;
  constexpr uint64_t kScatteredRuns = 16;
  const uint64_t span = traffic.high - traffic.low + 1;
  const uint64_t distinct = std::min<uint64_t>(span, traffic.sectors);
  const uint64_t runs = distinct == span ? 1 : std::min(traffic.scattered ? kScatteredRuns : traffic.trips, distinct);
  const uint64_t run = distinct / runs;
  const uint64_t stride = traffic.scattered ? span / runs : (span - run) / std::max<uint64_t>(runs - 1, 1);
  const uint64_t chance = (traffic.low * 31 + traffic.high + traffic.sectors) * 0x9E3779B97F4A7C15 >> 32;
  const uint64_t first = traffic.low + (traffic.scattered ? chance % (stride - run + 1) : 0);
  const isa::Space from = traffic.writes ? isa::Space::kUb : isa::Space::kGm;
  return {.address = first * kSector,
          .stride_bytes = stride * kSector,
          .run_bytes = static_cast<uint32_t>(run * kSector),
          .bursts = static_cast<uint32_t>(runs),
          .payload_bytes = static_cast<uint32_t>(traffic.sectors * kSector),
          .route = static_cast<uint8_t>(RouteIndex(from, traffic.writes ? isa::Space::kGm : isa::Space::kUb)),
          .by_sectors = true};
}

}  // namespace

// The stretch's own time is spread over its requests to L2, so that it takes the longer of the two.
void AppendStretch(const simt::Stretch& stretch, isa::Site site, Steps& steps) {
  const auto add = [&](const char* name, Step::Kind kind, uint64_t cycles) -> Step& {
    Step& step = steps.emplace_back(site, name, kind, Pipe::kVector);
    step.cycles = std::min(cycles, Step::kMaxCycles);
    return step;
  };
  for (const auto& [sector, cycles] : stretch.holds)
    add(kAtomicsName, Step::Kind::kCopyRest, static_cast<uint64_t>(cycles)).access = {
        .address = sector, .bursts = stretch.awaits_atomics ? 1U : 0U};
  uint64_t sectors = 0;
  for (const simt::Stretch::Traffic& traffic : stretch.traffic) sectors += traffic.sectors;
  if (sectors == 0) {
    Step& step = add(kThreadsName, Step::Kind::kWork, stretch.cycles);
    step.work.steady_cycles = step.cycles;
  }
  for (const simt::Stretch::Traffic& traffic : stretch.traffic)
    add(kThreadsName, Step::Kind::kCopyRest, stretch.cycles * traffic.sectors / sectors).access = AccessOf(traffic);
}

}  // namespace aicsim::sim::timing
