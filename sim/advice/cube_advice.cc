// Advice for the cube cores of a launch.
#include <fmt/core.h>

#include <bit>

#include "sim/advice/trials.h"

namespace aicsim::sim::advice {
namespace {

using isa::CoreKind;
using isa::Space;

constexpr uint32_t kAmpleRowBytes = 512;

bool IsCubeCopy(const Step& step) { return IsCopy(step) && step.access.route >= isa::kFirstCubeRoute; }

// How many copies that follow one another along their rows would make ample ones.
uint32_t RowFactor(const Step& step) {
  const timing::Access& access = step.access;
  if (!IsCubeCopy(step) || access.run_bytes == 0 || access.stride_bytes < kAmpleRowBytes) return 1;
  return std::bit_floor(std::clamp(kAmpleRowBytes / access.run_bytes, 1U, access.bursts));
}

class CubeAdviser : Trials {
 public:
  using Trials::Trials;

  void All() {
    Buffers(Pipe::kMte2, {Space::kL1}, "L1", "the next copy from GM overlaps the loads from this one");
    Buffers(Pipe::kMte1, {Space::kL0A, Space::kL0B}, "L0A and L0B", "the next loads overlap this Mmad");
    Buffers(Pipe::kCube, {Space::kL0C}, "L0C", "the next Mmads overlap this Fixpipe");
    ShortRows();
    Starvation();
    Waits();
  }

 private:
  // Buffers that fill their memory are mostly doubled already, so only a large gain says that they are not.
  void Buffers(Pipe filler, std::initializer_list<Space> spaces, const char* memory, const char* effect) {
    constexpr double kLeastGainWithoutRoom = 0.15;
    const LineTime* line = OfCube(&LineTime::waiting, filler, Stall::Reason::kBuffer);
    if (line == nullptr) return;
    const bool has_room = std::ranges::all_of(spaces, [&](Space space) {
      return 2 * used_bytes[space] <= chip.Integer(RowOf(space).figures + std::string(".size_kib"), 0, 8192) << 10;
    });
    Try("second-buffer", line->where,
        EachCore([&](const Steps& steps) { return WithAnotherBuffer(steps, filler); }, isa::kCubeCores),
        fmt::format("{} waits here for a free buffer. Double the buffers in {}, so that {}{}.", Name(filler), memory,
                    effect, has_room ? "" : "; smaller tiles will have to make room"),
        {0, has_room ? kLeastGain : kLeastGainWithoutRoom});
  }

  // The same sectors move, but each of several neighbouring copies takes some of their rows whole.
  void ShortRows() {
    const Step* longest = nullptr;
    for (const Step& step : log.front()) {
      if (RowFactor(step) > 1 && (longest == nullptr || step.cycles > longest->cycles)) longest = &step;
    }
    if (longest == nullptr) return;
    const auto widen = [&](Step& step, int /*core*/) {
      const uint32_t factor = RowFactor(step);
      if (factor == 1) return;
      timing::Access& access = step.access;
      const uint32_t rows = access.bursts / factor;
      const uint64_t place = access.address / access.run_bytes % factor;
      step.cycles -= static_cast<uint32_t>((access.bursts - rows) * parameters.ports[access.route].burst_cycles);
      access.address += place * (rows * access.stride_bytes - access.run_bytes);
      access.run_bytes *= factor;
      access.bursts = rows;
    };
    Try("longer-rows", SourceLine::Of(longest->site), EachStep(widen),
        fmt::format(
            "This copy moves rows of {} bytes, and each row costs time of its own. Take {} bytes of each row at "
            "once, here and in like copies, or keep the matrix in GM in tiles.",
            longest->access.run_bytes, kAmpleRowBytes));
  }

  // The busiest of the pipes that feed the cube has its work halved. Larger tiles do that for those after it too.
  void Starvation() {
    const Pipe feeder =
        std::ranges::max({Pipe::kMte2, Pipe::kMte1, Pipe::kScalar}, {}, [&](Pipe pipe) { return Busy(pipe); });
    const LineTime* line = OfCube(&LineTime::busy, feeder == Pipe::kScalar ? Pipe::kCube : feeder);
    if (line == nullptr || Busy(Pipe::kCube) == 0 || Busy(feeder) < std::max(Busy(Pipe::kCube), 0.7)) return;
    double reads = 0;
    for (const CoreTime& core : launch.core_times) reads += static_cast<double>(core.read.bytes);
    reads /= static_cast<double>(std::max<int64_t>(launch.distinct_read_bytes, 1));
    if (feeder == Pipe::kMte2 && reads < 2) return;
    const auto halve = [&](Step& step, int core) {
      if (group.KindOf(core) != CoreKind::kCube) return;
      step.scalar_cycles /= 2;
      if (step.pipe != feeder && !(step.pipe == Pipe::kMte1 && feeder == Pipe::kMte2)) return;
      step.cycles /= 2;
      if (IsCopy(step)) (step.access.bursts > 1 ? step.access.bursts : step.access.run_bytes) /= 2;
    };
    const std::string cure =
        feeder == Pipe::kMte2
            ? fmt::format(
                  "for copies from GM, which read each byte {:.1f} times. Halve that with larger tiles of C, or "
                  "keep an operand in L1",
                  reads)
        : feeder == Pipe::kMte1 ? "for loads from L1. Halve them with larger tiles of C, or keep an operand in L0"
                                : "for the scalar unit. Halve the number of Mmads by making each twice as large";
    Try("starved-cube", line->where, EachStep(halve),
        fmt::format("The cube works {:.0f}% of the time, and waits {}.", 100 * Busy(Pipe::kCube), cure),
        {launch.bound_us, kLeastGain});
  }

  void Waits() {
    const LineTime* line = Heaviest(&LineTime::waiting, [](const LineTime& l) {
      return l.kind == CoreKind::kCube && l.stall == Stall::Reason::kCores;
    });
    if (line == nullptr || group.vectors == 0) return;
    Try("run-ahead", line->where, EachCore(WithLaterWaits, isa::kCubeCores),
        "The cube core waits here for its vector cores, and they then wait for it. Let it run one step further ahead: "
        "add a slot for what they exchange, and start the next step's product before this wait.",
        {launch.bound_us, 2 * kLeastGain});
  }

  const LineTime* OfCube(Cycles LineTime::* cycles, Pipe pipe, std::optional<Stall> stall = {}) const {
    return Heaviest(cycles, [&](const LineTime& line) {
      return line.kind == CoreKind::kCube && line.pipe == pipe && line.stall == stall.value_or(line.stall);
    });
  }
  // As a share of the cube cores' time.
  double Busy(Pipe pipe) const {
    Cycles busy = 0, all = 1;
    for (const CoreTime& core : launch.core_times) {
      if (core.kind == CoreKind::kCube) busy += core.pipes[pipe].busy, all += core.cycles;
    }
    return static_cast<double>(busy) / static_cast<double>(all);
  }
};

}  // namespace

void AdviseOnCube(const timing::Evidence& evidence, const LaunchProfile& launch, std::vector<Advice>& advice) {
  if (evidence.group.cubes != 0 && launch.task_us * (1 - kLeastGain) > launch.bound_us)
    CubeAdviser(evidence, launch, advice).All();
}

}  // namespace aicsim::sim::advice
