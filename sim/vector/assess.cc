#include "sim/vector/assess.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include <set>
#include <unordered_map>

#include "sim/vector/banks.h"
#include "sim/vector/pipeline.h"

namespace aicsim::sim {
namespace vector {
namespace {

// The least cycles that the instructions need of each part of the unit, were they all independent.
struct Bounds {
  int64_t ports = 0;
  int64_t memory = 0;
  std::string busiest_unit = "ports";
};

Bounds BoundsOf(const UnitSpec& spec, const RunResult& run) {
  std::array<int64_t, UnitSpec::kMaxUnits> unit_cycles{};
  std::array<int64_t, UnitSpec::kPorts> by_ports{};  // Instructions that may use one port, and two.
  int64_t rows = 0;
  for (const auto& [node, runs, idle_cycles] : run.nodes) {
    if (node->role > Role::kCompute) continue;
    const TimingClass& timing = spec.classes[node->opcode.timing_class];
    unit_cycles[timing.unit] += runs * timing.interval_cycles;
    if (node->IsAccess()) {
      rows += runs * std::popcount(DemandOf(node->footprint).banks);
    } else {
      by_ports[timing.ports - 1] += runs;
    }
  }
  Bounds bounds{std::max(by_ports[0], (by_ports[0] + by_ports[1] + 1) / 2), rows / kBanks};
  for (const TimingClass& timing : spec.classes) {
    const int64_t cycles = unit_cycles[timing.unit] / timing.ports;
    int64_t& bound = timing.role == Role::kCompute ? bounds.ports : bounds.memory;
    if (cycles <= bound) continue;
    bound = cycles;
    if (timing.role == Role::kCompute) bounds.busiest_unit = timing.name.substr(0, timing.name.find('.'));
  }
  return bounds;
}

// The first part of the unit that is kept busy for most of the run; if none is, instructions wait for one another.
VectorLimit LimitOf(const UnitSpec& spec, const RunResult& run, const Bounds& bounds, int spills) {
  constexpr int64_t kFillCycles = 20;  // Roughly a load, an operation and a store.
  const int64_t fixed = spec.start_cycles + spec.drain_cycles + kFillCycles;
  const int64_t steady = run.cycles - fixed;
  const auto fills = [&](int64_t cycles, int percent) { return 100 * cycles >= percent * steady; };
  if (steady < fixed / 2) return VectorLimit::kStartUp;
  if (fills(run.barrier_cycles, 50) && !fills(bounds.ports, 50))
    return spills > 0 ? VectorLimit::kRegisters : VectorLimit::kBarrier;
  if (fills(std::max(bounds.ports, bounds.memory), 80)) {
    return bounds.ports >= bounds.memory ? VectorLimit::kPort : VectorLimit::kLoadStore;
  }
  if (fills(run.bank_cycles, 85) && fills(run.conflict_cycles, 25)) return VectorLimit::kBankConflict;
  if (spills > 0) return VectorLimit::kRegisters;
  if (!fills(run.stall_cycles, 10) && fills(run.dispatch_cycles, 80)) {
    return fills(run.loop_cycles, 25) ? VectorLimit::kLoopOverhead : VectorLimit::kDispatch;
  }
  if (fills(run.conflict_cycles, 50) && !fills(bounds.ports, 50)) return VectorLimit::kBankConflict;
  return fills(bounds.ports, 70) ? VectorLimit::kPort : VectorLimit::kDependence;
}

// Shares the cycles out by the time that each instruction takes of its unit, plus the idle cycles that it ended.
std::vector<VectorCost::Line> LinesOf(const UnitSpec& spec, const RunResult& run) {
  std::vector<VectorCost::Line> lines;
  std::unordered_map<uint64_t, size_t> index;
  int64_t total = 0;
  for (const auto& [node, runs, idle_cycles] : run.nodes) {
    if (node->role > Role::kBarrier) continue;
    const auto [entry, is_new] = index.try_emplace(node->site.bits(), lines.size());
    if (is_new) lines.push_back({node->site});
    const int interval = node->role == Role::kBarrier ? 1 : spec.classes[node->opcode.timing_class].interval_cycles;
    const int64_t weight = runs * interval + UnitSpec::kPorts * idle_cycles;
    lines[entry->second].cycles += weight;
    lines[entry->second].instructions += runs;
    total += weight;
  }
  int64_t weight = 0;
  int64_t given = 0;
  for (VectorCost::Line& line : lines) {
    weight += line.cycles;
    const double share = static_cast<double>(weight) / static_cast<double>(std::max<int64_t>(total, 1));
    line.cycles = static_cast<int64_t>(share * static_cast<double>(run.cycles)) - given;
    given += line.cycles;
  }
  return lines;
}

bool IsSpill(const Node& node) { return node.IsAccess() && (node.Operand(0) & Node::kAddressMask) > kSpillAddress; }

// A reloaded variable would be in a register of its own, long since ready, so its next reader does not wait for it.
void DropSpills(Program& nodes) {
  Program kept;
  std::vector<Register> reloaded;
  for (Node& node : nodes) {
    DropSpills(node.body);
    if (IsSpill(node) && !kept.empty()) {
      kept.pop_back();  // Its barrier.
      if (node.role == Role::kLoad) reloaded.push_back(node.results[0]);
    } else {
      for (Register& source : node.sources) source = std::erase(reloaded, source) > 0 ? Register() : source;
      kept.push_back(std::move(node));
    }
  }
  nodes = std::move(kept);
}

// Accesses whose ranges of addresses overlap are taken to belong to one buffer.
struct Buffer {
  uint32_t begin = UINT32_MAX;
  uint32_t end = 0;
  isa::Site site;
};

std::vector<Buffer> BuffersOf(const Program& program) {
  std::vector<Buffer> ranges;
  ForEachNode(program, [&](const Node& node) {
    if (!node.IsAccess() || IsSpill(node)) return;
    Buffer range{.site = node.site};
    for (const uint32_t operand : node.operands) {
      if (operand == Node::kNotRun) continue;
      range.begin = std::min(range.begin, operand & Node::kAddressMask);
      range.end = std::max(range.end, (operand & Node::kAddressMask) + std::max<uint32_t>(node.footprint.bytes, 1));
    }
    if (range.begin < range.end) ranges.push_back(range);
  });
  std::ranges::stable_sort(ranges, {}, &Buffer::begin);
  std::vector<Buffer> buffers;
  for (const Buffer& range : ranges) {
    if (buffers.empty() || range.begin >= buffers.back().end) buffers.push_back(range);
    buffers.back().end = std::max(buffers.back().end, range.end);
  }
  return buffers;
}

// Tries each buffer in line with, and half a period from, each of the others.
std::optional<VectorAdvice::Shift> BestShift(const Function& function, int64_t cycles) {
  constexpr size_t kMostBuffers = 6;
  constexpr uint32_t kHalf = kBankPeriodBytes / 2;
  std::vector<Buffer> buffers = BuffersOf(function.program);
  std::ranges::stable_sort(buffers, std::greater(), [](const Buffer& buffer) { return buffer.end - buffer.begin; });
  buffers.resize(std::min(buffers.size(), kMostBuffers));
  std::optional<VectorAdvice::Shift> best;
  for (const Buffer& buffer : buffers) {
    std::set<uint32_t> shifts;
    for (const Buffer& other : buffers) {
      const uint32_t apart = (other.begin - buffer.begin) % kHalf / kRowBytes * kRowBytes;
      shifts.insert({apart, apart + kHalf});
    }
    shifts.erase(0);
    for (const uint32_t shift : shifts) {
      Program moved = function.program;
      ForEachNode(moved, [&](Node& node) {
        for (uint32_t& operand : node.operands) {
          const uint32_t address = operand & Node::kAddressMask;
          if (node.IsAccess() && address >= buffer.begin && address < buffer.end) operand += shift;
        }
      });
      const int64_t shifted = Run(*function.spec, moved).cycles;
      // A later buffer wins a tie: moving it disturbs fewer others.
      if (shifted < cycles && (!best || shifted <= best->cycles)) best = {buffer.site, buffer.begin, shift, shifted};
    }
  }
  return best;
}

std::string TextOf(const Node& node) {
  std::string text(node.opcode.mnemonic);
  const auto add = [&](Register used) {
    if (!used) return;
    text += fmt::format("{} {}{}", text.size() > node.opcode.mnemonic.size() ? "," : "",
                        "vpu"[static_cast<int>(used.file)], used.number - 1);
  };
  std::ranges::for_each(node.results, add);
  std::ranges::for_each(node.sources, add);
  return text;
}

}  // namespace

VectorCost Assess(Function function, int spills) {
  VectorCost cost{.spills = spills, .function = std::make_shared<const Function>(std::move(function))};
  const UnitSpec& spec = *cost.function->spec;
  const RunResult run = Run(spec, cost.function->program);
  int64_t most_trips = -1;
  for (const auto& [node, runs, idle_cycles] : run.nodes) {
    cost.instructions += node->role <= Role::kBarrier ? runs : 0;
    cost.loads += node->role == Role::kLoad ? runs : 0;
    cost.stores += node->role == Role::kStore ? runs : 0;
    cost.barriers += node->role == Role::kBarrier ? runs : 0;
    if (!node->software) continue;
    cost.caveats |= Bit(VectorCaveat::kSoftwareLoop);
    int64_t trips = 0;
    for (const uint32_t count : node->operands) trips += count == Node::kNotRun ? 0 : count;
    if (trips > most_trips) most_trips = trips, cost.software_loop = node->site;
  }
  const Bounds bounds = BoundsOf(spec, run);
  cost.cycles = run.cycles;
  cost.overlap_cycles = spec.overlap_cycles;
  cost.issue_cycles = std::max({bounds.ports, bounds.memory, cost.instructions / spec.dispatch_width});
  cost.code_bytes = std::ssize(run.nodes) * spec.instruction_bytes;
  cost.limit = LimitOf(spec, run, bounds, spills);
  cost.busiest_unit = bounds.busiest_unit;
  cost.port_starts = run.port_starts;
  cost.bank_cycles = run.bank_cycles;
  cost.conflict_cycles = run.conflict_cycles;
  cost.lines = LinesOf(spec, run);
  return cost;
}

}  // namespace vector

const char* Name(VectorLimit limit) {
  return std::array{"start-up",       "execution ports", "dependence chain", "registers", "loads and stores",
                    "bank conflicts", "barriers",        "loop overhead",    "dispatch"}[static_cast<int>(limit)];
}

const char* Describe(VectorCaveat caveat) {
  return std::array{
      "it uses an operation that compiles to an unpublished instruction sequence, whose length is assumed",
      "a loop is not a hardware loop (a uint16_t counter from 0 in steps of 1, a fixed bound, no branch), and the cost "
      "of its trips is assumed",
      "adjacent vector functions are timed as one, as the vendor's compiler fuses them by rules that it publishes only "
      "in outline; --cce-simd-vf-fusion=false times them apart",
  }[static_cast<int>(caveat)];
}

VectorAdvice VectorCost::Advise() const {
  VectorAdvice advice{cycles, cycles};
  if (function != nullptr && conflict_cycles > 0) {
    const int64_t ideal = vector::Run(*function->spec, function->program, {.bank_conflicts = false}).cycles;
    advice.cycles_without_conflicts = std::min(cycles, ideal);
    if (ideal < cycles) advice.shift = vector::BestShift(*function, cycles);
  }
  if (spills > 0) {
    vector::Program program = function->program;
    vector::DropSpills(program);
    advice.cycles_without_spills = vector::Run(*function->spec, program).cycles;
  }
  return advice;
}

int64_t VectorCost::CyclesInHardwareLoops() const {
  vector::Program program = function->program;
  ForEachNode(program, [](vector::Node& node) { node.software = false; });
  return vector::Run(*function->spec, program).cycles;
}

std::vector<VectorEvent> VectorCost::Events(int64_t most) const {
  std::vector<VectorEvent> events;
  if (function == nullptr) return events;
  for (const vector::PipelineEvent& event : vector::Run(*function->spec, function->program, {.events = most}).events) {
    constexpr std::array<std::array<const char*, 2>, 4> kUnits = {
        {{"load 0", "load 1"}, {"store"}, {"port 0", "port 1"}, {"barrier"}}};
    events.push_back({event.node->site, vector::TextOf(*event.node),
                      kUnits[static_cast<int>(event.node->role)][event.port], event.dispatch, event.ready, event.start,
                      event.done});
  }
  return events;
}

}  // namespace aicsim::sim
