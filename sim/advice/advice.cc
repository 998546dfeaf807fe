#include "sim/advice/advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <functional>
#include <string>
#include <utility>

#include "sim/advice/trials.h"
#include "sim/io/spelling.h"

namespace aicsim::sim::advice {
namespace {

using timing::Evidence;
using timing::Function;
using timing::L2Cache;

constexpr int64_t kQuickInstructions = 1000;

std::string Size(int64_t bytes) {
  return bytes < 1024 ? Counted(bytes, "byte") : fmt::format("{:.4g} KiB", static_cast<double>(bytes) / 1024);
}

// Each method first looks for a sign of its fault, since timing a log again is not free.
class Adviser : Trials {
 public:
  Adviser(const Evidence& evidence, const LaunchProfile& launch, std::vector<Advice>& advice)
      : Trials(evidence, launch, advice) {
    for (const CoreTime& core : launch.core_times) {
      for (const auto& [sum, part] : {std::pair(&read_, core.read), std::pair(&written_, core.written)}) {
        sum->copies += part.copies;
        sum->bytes += part.bytes;
        sum->l2_miss_bytes += part.l2_miss_bytes;
        sum->written_back_bytes += part.written_back_bytes;
      }
      all_cycles_ += core.cycles;
    }
  }

  void All() {
    VectorWork();
    SoftwareLoop();
    Alignment();
    // A cube core's loads are not tiles that could be merged or dealt out, and it reads most bytes several times.
    const bool has_tiles = group.cubes == 0;
    if (has_tiles) Bypass(), FewerBlocks();
    if (launch.task_us * (1 - kLeastGain) <= launch.bound_us) return;
    Buffers();
    Barriers();
    if (has_tiles) Cores(), Tiles();
    ShortCalls();
    RoundTrips();
  }

 private:
  void Buffers() {
    const LineTime* line = Heaviest(&LineTime::waiting, [](const LineTime& l) {
      return l.stall == Stall::Reason::kBuffer && l.kind == isa::CoreKind::kVector;
    });
    if (line == nullptr) return;
    Try("second-buffer", line->where,
        EachCore([](const Steps& steps) { return WithAnotherBuffer(steps); }, isa::kVectorCores),
        fmt::format("{} waits here for a free buffer. Give each input and output one more, so that copies overlap "
                    "compute{}.",
                    Name(line->pipe),
                    2 * used_bytes[isa::Space::kUb] > ub_bytes ? "; smaller tiles may have to make room" : ""));
  }

  void Barriers() {
    const LineTime* all = Heaviest(&LineTime::waiting, [&](const LineTime& l) {
      return l.stall == Stall::Reason::kBarrier && IsBarrierInLoop(l);
    });
    if (all != nullptr) {
      Try("barrier", all->where, EachCore([&](const Steps& steps) { return WithFlagsForBarriers(steps, parameters); }),
          "Barriers on all pipes keep copies and compute from overlapping. Remove them, and order only the pipes that "
          "share a buffer, with flags or a queue.");
    }
    const auto parts_copies = [](const Step& step) {
      return step.kind == Step::Kind::kBarrier && HasRole(step.pipe, isa::PipeRole::kCopy);
    };
    if (const Step* barrier = First(parts_copies)) {
      Log changed = log;
      for (Steps& steps : changed) std::erase_if(steps, parts_copies);
      Try("copy-barrier", SourceLine::Of(barrier->site), changed,
          "A barrier makes each copy wait out the latency of the one before. Remove it, unless they write the same "
          "bytes.");
    }
  }

  void Cores() {
    const bool uneven = static_cast<double>(all_cycles_) < 0.9 * static_cast<double>(launch.cycles * launch.cores);
    const LineTime* load = HeaviestLoad();
    // How work is split is the kernel's own affair once its cores wait for each other.
    if ((!uneven && launch.cores >= usable_cores) || load == nullptr || CoresMeet()) return;
    const Log dealt = Redealt(log, usable_cores);
    if (std::ssize(dealt) > launch.cores) {
      Try("more-cores", load->where, dealt,
          fmt::format("The launch uses {} of {} cores. Deal these tiles evenly to {}.", launch.cores, usable_cores,
                      dealt.size()));
    } else if (uneven && std::ssize(dealt) == launch.cores) {
      Try("balance", load->where, dealt,
          fmt::format("The slowest core runs {:.1f} times as long as the mean. Deal these tiles evenly.",
                      static_cast<double>(launch.cycles * launch.cores) / static_cast<double>(all_cycles_)));
    }
  }

  // Each block costs time to start, which a short launch does not win back.
  void FewerBlocks() {
    constexpr double kLeastShare = 0.1;
    const LineTime* load = HeaviestLoad();
    if (load == nullptr || launch.cores == 1 || CoresMeet()) return;
    const int64_t busy =
        std::ranges::count_if(log, [](const Steps& steps) { return std::ranges::any_of(steps, IsLoad); });
    if (busy < launch.cores) {
      Log changed = log;
      std::erase_if(changed, [](const Steps& steps) { return std::ranges::none_of(steps, timing::IsCopy); });
      if (std::ssize(changed) == launch.cores) return;
      return Try("fewer-blocks", load->where, changed,
                 fmt::format("Only {0} of the {1} blocks have work, and each takes time to start. Launch only {0}.",
                             changed.size(), launch.blocks));
    }
    std::optional<Cycles> least = launch.cycles;
    Log best;
    for (int cores = launch.cores / 2; cores >= 1 && kLeastShare * launch.task_us < launch.bound.dispatch_us;
         cores /= 2) {
      Log dealt = Redealt(log, cores);
      const std::optional<Cycles> cycles = retime(dealt);
      if (!cycles || cycles >= least) break;
      least = cycles;
      best = std::move(dealt);
    }
    if (best.empty()) return;
    Try("fewer-blocks", load->where, best,
        fmt::format(
            "Each of the {} blocks has so little work that starting it costs more than it saves. Launch only {}.",
            launch.blocks, best.size()));
  }

  void ShortCalls() {
    constexpr int64_t kLeastRepeats = 4;
    const LineTime* line = Heaviest(&LineTime::critical, [&](const LineTime& l) {
      return l.calls >= kLeastRepeats * launch.cores && l.pipe == Pipe::kVector;
    });
    if (line == nullptr) return;
    const auto calls_there = [&](const Log& of) {
      int64_t count = 0;
      for (const Steps& steps : of) {
        count += std::ranges::count_if(steps, [&](const Step& step) {
          return step.kind == Step::Kind::kWork && step.pipe == line->pipe && step.site.line() == line->where.line &&
                 step.site.file() == line->where.file;
        });
      }
      return count;
    };
    const Log changed = EachCore(WithLongerCalls, isa::kVectorCores);
    const int64_t calls = calls_there(log);
    const int64_t joined = calls_there(changed);
    if (joined == 0 || calls < kLeastRepeats * joined) return;
    Try("longer-calls", line->where, changed,
        fmt::format("Vector calls this short spend most of their time starting and draining. If the {} in a row here "
                    "cover adjacent data, make each call once, over all of it.",
                    calls / joined));
  }

  void RoundTrips() {
    const LineTime* line = Heaviest(&LineTime::waiting, [](const LineTime& l) {
      return l.pipe == Pipe::kScalar && l.stall == Stall(Stall::Reason::kPipe, Pipe::kVector);
    });
    if (line == nullptr || First(IsRoundTrip) == nullptr) return;
    // Spreading one value costs about what the shortest of the kernel's own calls does without its work.
    const Step* shortest = nullptr;
    for (const Step& step : log[group.cubes]) {
      if (step.kind != Step::Kind::kWork || step.pipe != Pipe::kVector) continue;
      if (shortest == nullptr ||
          step.cycles + step.work.latency_cycles < shortest->cycles + shortest->work.latency_cycles)
        shortest = &step;
    }
    if (shortest == nullptr) return;
    const uint32_t cycles =
        shortest->work.code_bytes == 0 ? 1 : std::min<uint32_t>(shortest->cycles, parameters.function_fill_cycles);
    const Step::Work spread{.latency_cycles = shortest->work.latency_cycles};
    Try("round-trip", line->where,
        EachCore([&](const Steps& steps) { return WithoutRoundTrips(steps, spread, cycles); }, isa::kVectorCores),
        "The scalar unit waits here for a vector result, and the vector unit then waits for it. Keep the value in UB: "
        "spread it with Brcb, and use that as an operand with a block stride of 0.");
  }

  void SoftwareLoop() {
    const Function* function =
        HeaviestFunction([](const VectorCost& cost) { return (cost.caveats & Bit(VectorCaveat::kSoftwareLoop)) != 0; });
    if (function == nullptr) return;
    Try("software-loop", SourceLine::Of(function->cost.software_loop),
        Shortened(*function, function->cost.CyclesInHardwareLoops()),
        "The scalar unit runs this loop, and each trip waits for it. Make it a hardware loop: a uint16_t counter from "
        "0 "
        "in steps of 1, a fixed bound, and no branch.");
  }

  void Tiles() {
    const LineTime* load = HeaviestLoad();
    if (load == nullptr || read_.bytes < read_.copies || read_.copies == 0) return;
    const int64_t bytes = read_.bytes / read_.copies;
    const int64_t tiles = CountTiles(*std::ranges::max_element(log, {}, &Steps::size));
    // A copy is ample once its bytes take as long as the latency of L2.
    const double rate = parameters.ports[RouteIndex(isa::Space::kGm, isa::Space::kUb)].bytes_per_cycle;
    const auto ample_bytes = static_cast<int64_t>(
        std::bit_ceil(static_cast<uint64_t>(rate * static_cast<double>(parameters.l2.read_latency_cycles))));
    // It leaves half of UB for a second buffer, and enough tiles to fill a pipeline.
    const auto factor = static_cast<int>(std::bit_floor(static_cast<uint64_t>(std::min(
        {ample_bytes / bytes, int64_t{ub_bytes} / 2 / std::max(used_bytes[isa::Space::kUb], 1U), tiles / 4}))));
    if (factor < 2) return;
    Try("larger-copies", load->where,
        EachCore([&](const Steps& steps) { return WithLargerTiles(steps, factor, parameters); }),
        fmt::format("Loads of {} mostly wait out their latency. Make the tiles {} times as large.", Size(bytes),
                    factor));
  }

  void Alignment() {
    const Step* copy = First([](const Step& step) { return IsCopy(step) && step.access.misaligned; });
    if (copy == nullptr || parameters.bursts.request_bytes == 0) return;
    Try("align-copies", SourceLine::Of(copy->site), EachStep([](Step& step, int /*core*/) {
          if (IsCopy(step)) step.access.misaligned = false;
        }),
        fmt::format("Copies start between {0}-byte sectors of GM. Make tile offsets and row pitches multiples of {0} "
                    "bytes.",
                    L2Cache::kSectorBytes));
  }

  void Bypass() {
    const LineTime* load = HeaviestLoad();
    const bool evicts = read_.written_back_bytes + written_.written_back_bytes > 0;
    if (load == nullptr || !evicts || read_.l2_miss_bytes < read_.bytes / 2) return;
    Try("bypass-l2", load->where, EachStep([](Step& step, int /*core*/) {
          if (IsLoad(step)) step.access.bypass_l2 = true;
        }),
        "Inputs that are read once push the output out of L2. Mark them with "
        "SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE).");
  }

  void VectorWork() {
    Cycles critical = 0;
    for (const LineTime& line : launch.lines)
      critical += HasRole(line.pipe, isa::PipeRole::kCompute) ? line.critical : 0;
    if (20 * critical < launch.cycles) return;
    // The search for a better place runs the function's model dozens of times.
    const Function* conflicted = HeaviestFunction([&](const VectorCost& cost) {
      return cost.conflict_cycles > 0 &&
             (asked || (cost.limit == VectorLimit::kBankConflict && cost.instructions <= kQuickInstructions));
    });
    const Function* spilling = HeaviestFunction([](const VectorCost& cost) { return cost.spills > 0; });
    if (const auto shift = conflicted != nullptr ? conflicted->advise().shift : std::nullopt) {
      Try("bank-conflict", SourceLine::Of(shift->site), Shortened(*conflicted, shift->cycles),
          fmt::format("Operands meet in the same UB banks. Move the buffer at UB address {} up by {} bytes, and "
                      "likewise any that takes turns with it.",
                      shift->address, shift->by_bytes));
    }
    if (spilling != nullptr) {
      Try("spill", SourceLine::Of(spilling->site), Shortened(*spilling, spilling->advise().cycles_without_spills),
          fmt::format("This vector function runs out of registers and keeps {} in UB. Hold fewer at once: unroll "
                      "less, or load each value just before its use.",
                      Counted(spilling->cost.spills, "variable")));
    }
  }

  // Every call from the function's line saves as much, in proportion, as the function does by taking `cycles`.
  Log Shortened(const Function& function, int64_t cycles) const {
    const double saved = 1 - static_cast<double>(cycles) / static_cast<double>(function.cost.cycles);
    return EachStep([&](Step& step, int core) {
      if (step.kind != Step::Kind::kWork || step.work.function == 0 || step.site != function.site) return;
      const auto whole = static_cast<double>(functions[core].functions()[step.work.function - 1].cost.cycles);
      step.cycles -= static_cast<uint32_t>(std::clamp<double>(saved * whole, 0, step.cycles));
    });
  }

  bool IsBarrierInLoop(const LineTime& line) const {
    return std::ranges::any_of(log, [&](const Steps& steps) {
      return std::ranges::count_if(steps, [&](const Step& step) {
               return step.kind == Step::Kind::kBarrier && step.pipe == Pipe::kAll &&
                      step.site.line() == line.where.line && step.site.file() == line.where.file;
             }) > 1;
    });
  }

  const LineTime* HeaviestLoad() const {
    return Heaviest(&LineTime::busy, [](const LineTime& line) {
      return std::ranges::any_of(isa::kCopyRoutes, [&](const isa::CopyRoute& route) {
        return route.pipe == line.pipe && IsShared(route.from);
      });
    });
  }
  // On the slowest vector core, if it takes enough of that core's time to matter.
  const Function* HeaviestFunction(const std::function<bool(const VectorCost&)>& wanted) const {
    const auto slowest = std::ranges::max_element(launch.core_times, {}, [](const CoreTime& core) {
      return core.kind == isa::CoreKind::kVector ? core.cycles : 0;
    });
    const Function* best = nullptr;
    auto most = static_cast<Cycles>(5 * kLeastGain * static_cast<double>(launch.cycles));
    for (const Function& function : functions[slowest - launch.core_times.begin()].functions()) {
      if (function.calls * function.cost.cycles <= most || !wanted(function.cost)) continue;
      best = &function;
      most = function.calls * function.cost.cycles;
    }
    return best;
  }

  Traffic read_;  // Of all cores.
  Traffic written_;
  Cycles all_cycles_ = 0;
};

}  // namespace

std::vector<Advice> Advise(const Evidence& evidence, const LaunchProfile& launch) {
  std::vector<Advice> advice;
  Adviser(evidence, launch, advice).All();
  AdviseOnCube(evidence, launch, advice);
  AdviseOnThreads(evidence, launch, advice);
  std::ranges::stable_sort(advice, {}, &Advice::task_us);
  return advice;
}

}  // namespace aicsim::sim::advice
