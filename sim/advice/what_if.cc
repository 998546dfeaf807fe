#include "sim/advice/what_if.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <utility>

#include "sim/timing/ring.h"

namespace aicsim::sim::advice {
namespace {

using timing::Access;
using timing::HandsBackBuffer;
using timing::Ring;
using Kind = Step::Kind;

constexpr size_t kUnpaired = SIZE_MAX;

bool IsFlag(const Step& step) { return step.kind == Kind::kSet || step.kind == Kind::kWait; }
bool IsMutex(const Step& step) { return step.kind == Kind::kLock || step.kind == Kind::kUnlock; }
bool Computes(Pipe pipe) { return HasRole(pipe, isa::PipeRole::kCompute); }
bool IsPayload(const Step& step) { return step.kind <= Kind::kCopyRest; }

bool IsVectorCall(const Step& step) { return step.kind == Kind::kWork && Computes(step.pipe); }
// It concerns only the vector and scalar units.
bool IsInner(const Step& step) {
  const auto is_inside = [](Pipe pipe) { return Computes(pipe) || pipe == Pipe::kScalar; };
  return is_inside(step.pipe) &&
         (IsFlag(step) ? is_inside(step.other) : step.kind == Kind::kWork || step.kind == Kind::kBarrier);
}
bool GoesByRows(const Step& step) {
  return IsRoundTrip(step) || (IsVectorCall(step) && std::string_view(step.name).starts_with("Reduce"));
}

uint32_t FirstUnusedFlag(const Steps& steps) {
  uint32_t unused = 0;
  for (const Step& step : steps) unused = IsFlag(step) ? std::max(unused, step.order.id + 1) : unused;
  return unused;
}

// For each set, the index of the wait that it ends, and the other way round.
std::vector<size_t> PairFlags(const Steps& steps) {
  std::vector<size_t> partners(steps.size(), kUnpaired);
  std::vector<Ring<size_t>> open(FirstUnusedFlag(steps));
  for (size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].kind == Kind::kBlockEnd) std::ranges::for_each(open, &Ring<size_t>::clear);
    if (!IsFlag(steps[i])) continue;
    Ring<size_t>& flag = open[steps[i].order.id];
    if (flag.empty() || steps[flag.front()].kind == steps[i].kind) {
      flag.push_back(i);
    } else {
      partners[partners[i] = flag.front()] = i;
      flag.pop_front();
    }
  }
  return partners;
}

// Appends steps[begin, end), less the flags whose other half is not among them.
void AppendPiece(const Steps& steps, const std::vector<size_t>& partners, size_t begin, size_t end, Steps& to) {
  for (size_t i = begin; i < end; ++i) {
    if (!IsFlag(steps[i]) || (partners[i] >= begin && partners[i] < end)) to.push_back(steps[i]);
  }
}

// The index of each tile's first step. The first tile takes in whatever comes before it.
std::vector<size_t> TileStarts(const Steps& steps) {
  const auto is_load = [](const Step& step) { return step.kind == Kind::kCopy && IsLoad(step); };
  std::map<uint64_t, int64_t> loads;
  for (const Step& step : steps) {
    if (is_load(step)) ++loads[step.site.bits()];
  }
  isa::Site head;
  int64_t most = 0;
  std::vector<size_t> starts;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (!is_load(steps[i])) continue;
    if (const int64_t calls = loads[steps[i].site.bits()]; calls > most) {
      most = calls;
      head = steps[i].site;
      starts.clear();
    }
    if (steps[i].site != head) continue;
    size_t start = starts.empty() ? 0 : i;
    while (start > 0 && (steps[start - 1].kind == Kind::kWait || steps[start - 1].kind == Kind::kLock)) --start;
    starts.push_back(start);
  }
  return starts;
}

// Makes `whole` also do the work of `part`, if one step can.
bool Absorb(Step& whole, const Step& part, const Parameters& parameters) {
  if (whole.kind == Kind::kWork) {
    const uint32_t alone = part.cycles + part.work.latency_cycles;
    const bool is_function = part.work.code_bytes > 0;
    whole.cycles += is_function
                        ? std::max(alone / 8, alone - std::min<uint32_t>(alone, parameters.function_fill_cycles))
                        : part.cycles;
    if (whole.pipe == Pipe::kScalar) whole.scalar_cycles += part.scalar_cycles;  // A call is made once, but not this.
    return true;
  }
  Access& access = whole.access;
  if (access.bursts != part.access.bursts || access.address + access.run_bytes != part.access.address) return false;
  access.run_bytes += part.access.run_bytes;
  access.payload_bytes += part.access.payload_bytes;
  whole.cycles += part.cycles;
  return true;
}

}  // namespace

Steps WithAnotherBuffer(const Steps& steps, Pipe filler) {
  const auto changes = [&](Pipe pipe) { return filler == Pipe::kAll || pipe == filler; };
  const std::vector<size_t> partners = PairFlags(steps);
  Steps changed = steps;
  uint32_t unused_flag = FirstUnusedFlag(steps);
  std::map<std::pair<uint64_t, Pipe>, uint32_t> own_flags;  // Of each line that waits, or each twin.
  std::array<Pipe, Step::kMutexIds> fillers;                // The pipe whose lock moves on to the other buffer.
  std::array<uint32_t, Step::kMutexIds> twins{};
  fillers.fill(Pipe::kAll);
  for (size_t i = 0; i < steps.size(); ++i) {
    Step& step = changed[i];
    if (step.kind == Kind::kBlockEnd) own_flags.clear();
    if (IsMutex(step)) {
      const uint32_t id = step.order.id;
      if (fillers[id] == Pipe::kAll) fillers[id] = step.pipe;
      if (step.kind == Kind::kLock && step.pipe == fillers[id] && changes(step.pipe)) twins[id] ^= Step::kMutexIds;
      step.order.id += twins[id];
    } else if (step.kind == Kind::kWait && HandsBackBuffer(step.other, step.pipe) && partners[i] != kUnpaired &&
               changes(step.pipe)) {
      const uint64_t owner = filler == Pipe::kAll ? step.site.bits() : step.order.id;
      const auto [flag, is_first] = own_flags.try_emplace({owner, step.other}, unused_flag);
      changed[partners[i]].order.id = step.order.id = flag->second;
      if (is_first) {  // The new buffer is free from the start.
        ++unused_flag;
        step = Step(step.site, step.name, Kind::kWork, Pipe::kScalar);
        step.scalar_cycles = steps[i].scalar_cycles;
      }
    }
  }
  return changed;
}

Steps WithLaterWaits(const Steps& steps) {
  Steps changed;
  std::map<uint64_t, std::span<const Step>> owed;  // By line. One call may wait for several cores.
  const auto pay = [&](std::span<const Step> waits) { changed.insert(changed.end(), waits.begin(), waits.end()); };
  for (auto step = steps.begin(); step != steps.end();) {
    if (step->kind == Kind::kAwait) {
      const auto end = std::find_if(
          step, steps.end(), [&](const Step& next) { return next.kind != Kind::kAwait || next.site != step->site; });
      pay(std::exchange(owed[step->site.bits()], {step, end}));
      step = end;
      continue;
    }
    if (step->kind == Kind::kBlockEnd) {
      for (const auto& [site, waits] : std::exchange(owed, {})) pay(waits);
    }
    changed.push_back(*step++);
  }
  return changed;
}

Steps WithFlagsForBarriers(const Steps& steps, const Parameters& parameters) {
  const auto index = [](Pipe pipe) { return static_cast<int>(pipe) % isa::kPipeCount; };
  std::array<std::array<bool, isa::kPipeCount>, isa::kPipeCount> ordered{};
  bool computes = false;
  bool locks = false;
  isa::CoreKind core = isa::CoreKind::kVector;
  for (const Step& step : steps) {
    if (step.kind == Kind::kSet) ordered[index(step.pipe)][index(step.other)] = true;
    computes |= step.kind == Kind::kWork && Computes(step.pipe);
    locks |= IsMutex(step);
    if (step.pipe != Pipe::kAll && !Has(isa::CoreKind::kVector, step.pipe)) core = isa::CoreKind::kCube;
  }
  const auto needs_barrier = [](const Step& step) {
    return step.kind == Kind::kSignal || step.kind == Kind::kAwait ||
           (step.pipe == Pipe::kScalar && !IsFlag(step) && !IsMutex(step));
  };

  Steps changed;
  const uint32_t first_flag = FirstUnusedFlag(steps);
  for (size_t begin = 0, end = 0; begin < steps.size(); begin = end + 1) {
    const auto on_all = [](const Step& step) { return step.pipe == Pipe::kAll; };
    end = std::find_if(steps.begin() + begin, steps.end() - 1, on_all) - steps.begin();
    const auto before = std::span(steps).subspan(begin, end - begin);
    const std::span after(steps.begin() + end + 1, std::find_if(steps.begin() + end + 1, steps.end(), on_all));
    changed.insert(changed.end(), before.begin(), before.end());
    const Step& barrier = steps[end];
    if (barrier.kind != Kind::kBarrier || std::ranges::any_of(before, needs_barrier) ||
        std::ranges::any_of(after, needs_barrier)) {
      changed.push_back(barrier);
      continue;
    }
    for (const Pipe from : isa::kPipes) {
      if (std::ranges::none_of(before, [&](const Step& step) { return IsPayload(step) && step.pipe == from; }))
        continue;
      if (Computes(from)) changed.emplace_back(barrier.site, barrier.name, Kind::kBarrier, from);
      for (const Pipe to : isa::kPipes) {
        const bool shares_buffers = from != to && to != Pipe::kScalar && computes == (Computes(from) || Computes(to));
        if (!Has(core, to) || !shares_buffers || locks || ordered[index(from)][index(to)]) continue;
        for (const Kind kind : {Kind::kSet, Kind::kWait}) {
          Step& flag = changed.emplace_back(barrier.site, barrier.name, kind, kind == Kind::kSet ? from : to);
          flag.scalar_cycles = parameters.scalar.sync_cycles;
          flag.other = kind == Kind::kSet ? to : from;
          flag.order = {first_flag + index(from) * isa::kPipeCount + index(to)};
        }
      }
    }
  }
  return changed;
}

int64_t CountTiles(const Steps& steps) { return std::ssize(TileStarts(steps)); }

// The first tiles keep their flags and barriers, and each of their copies and calls takes on `factor` of its line's.
Steps WithLargerTiles(const Steps& steps, int factor, const Parameters& parameters) {
  const std::vector<size_t> starts = TileStarts(steps);
  const size_t tiles = (starts.size() + factor - 1) / factor;
  if (tiles == starts.size()) return steps;
  Steps skeleton;
  AppendPiece(steps, PairFlags(steps), 0, starts[tiles], skeleton);
  skeleton.push_back(steps.back());

  std::map<std::pair<uint64_t, Pipe>, Ring<const Step*>> work;
  for (const Step& step : steps) {
    if (IsPayload(step)) work[{step.site.bits(), step.pipe}].push_back(&step);
  }
  const bool by_rows = std::ranges::any_of(std::span(steps).subspan(starts[1]), GoesByRows);
  const std::vector<size_t> kept_starts = TileStarts(skeleton);
  size_t filled = 0;  // How many of the larger tiles have been given their rows.
  Steps changed;
  for (const Step& step : skeleton) {
    if (by_rows && IsInner(step)) {
      const auto index = static_cast<size_t>(&step - skeleton.data());
      if (!IsVectorCall(step) || filled == tiles || (filled < kept_starts.size() && index < kept_starts[filled]))
        continue;
      const size_t begin = starts[filled * factor];
      const size_t end = ++filled * factor < starts.size() ? starts[filled * factor] : steps.size();
      std::ranges::copy_if(std::span(steps).subspan(begin, end - begin), std::back_inserter(changed), IsInner);
      continue;
    }
    if (!IsPayload(step)) {
      changed.push_back(step);
      continue;
    }
    Ring<const Step*>& parts = work[{step.site.bits(), step.pipe}];
    for (int i = 0; i < factor && !parts.empty(); ++i, parts.pop_front()) {
      Step part = *parts.front();
      if (i > 0 && Absorb(changed.back(), part, parameters)) continue;
      if (i > 0) {
        part.kind = Kind::kCopyRest;
        part.scalar_cycles = 0;
      }
      changed.push_back(part);
    }
  }
  return changed;
}

Steps WithLongerCalls(const Steps& steps) {
  const auto is_short = [](const Step& step) {
    return 2 * step.work.steady_cycles < step.cycles + step.work.latency_cycles;
  };
  Steps changed;
  std::map<std::pair<uint64_t, Kind>, size_t> firsts;  // Of the calls and barriers since anything else.
  for (const Step& step : steps) {
    if (!Computes(step.pipe) || !IsInner(step) || IsFlag(step) || GoesByRows(step) ||
        (IsVectorCall(step) && !is_short(step))) {
      firsts.clear();
      changed.push_back(step);
    } else if (const auto [first, is_new] = firsts.try_emplace({step.site.bits(), step.kind}, changed.size()); is_new) {
      changed.push_back(step);
    } else if (step.kind == Kind::kWork) {
      Step& whole = changed[first->second];
      whole.work.steady_cycles += step.work.steady_cycles;
      whole.cycles = whole.work.code_bytes > 0 ? whole.cycles + step.work.steady_cycles
                                               : std::max(whole.cycles, whole.work.steady_cycles);
    }
  }
  return changed;
}

bool IsRoundTrip(const Step& step) {
  return step.kind == Kind::kWait && step.pipe == Pipe::kScalar && Computes(step.other);
}

Steps WithoutRoundTrips(const Steps& steps, const Step::Work& spread, uint32_t spread_cycles) {
  Steps changed;
  bool is_away = false;  // The scalar unit has a value that the vector unit has yet to get back.
  for (const Step& step : steps) {
    if (IsRoundTrip(step)) {
      changed.emplace_back(step.site, step.name, Kind::kBarrier, step.other);
      Step& call = changed.emplace_back(step.site, step.name, Kind::kWork, step.other);
      call.cycles = spread_cycles;
      call.work = spread;
      changed.emplace_back(step.site, step.name, Kind::kBarrier, step.other);
    }
    is_away = IsRoundTrip(step) || (is_away && !IsVectorCall(step));
    const bool is_between = IsInner(step) && IsFlag(step) && step.pipe != step.other;
    if (!is_between && !(is_away && step.kind == Kind::kWork && step.pipe == Pipe::kScalar)) changed.push_back(step);
  }
  return changed;
}

Log Redealt(const Log& log, int cores) {
  const auto weight = [](std::span<const Step> steps) {
    double cycles = 0;
    for (const Step& step : steps) cycles += step.cycles;
    return cycles;
  };
  double total = 0;
  for (const Steps& steps : log) total += weight(steps);

  Log dealt(cores);
  double done = 0;
  for (const Steps& steps : log) {
    const std::vector<size_t> partners = PairFlags(steps);
    std::vector<size_t> cuts = TileStarts(steps);
    if (cuts.empty()) cuts.push_back(0);
    cuts.push_back(steps.size() - 1);  // The end of the block is left out.
    std::vector<int> owners;           // A tile goes to the core whose share holds its middle.
    for (size_t tile = 0; tile + 1 < cuts.size(); ++tile) {
      const double cycles = weight(std::span(steps).subspan(cuts[tile], cuts[tile + 1] - cuts[tile]));
      owners.push_back(std::min(cores - 1, static_cast<int>((done + cycles / 2) / (total + 1) * cores)));
      done += cycles;
    }
    for (size_t first = 0, last = 0; first < owners.size(); first = last) {
      last = std::upper_bound(owners.begin(), owners.end(), owners[first]) - owners.begin();
      AppendPiece(steps, partners, cuts[first], cuts[last], dealt[owners[first]]);
    }
  }
  std::erase_if(dealt, [](const Steps& steps) { return steps.empty(); });
  for (Steps& steps : dealt) steps.push_back(log.front().back());
  return dealt;
}

}  // namespace aicsim::sim::advice
