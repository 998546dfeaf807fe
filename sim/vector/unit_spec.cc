#include "sim/vector/unit_spec.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/record/error.h"
#include "sim/io/spelling.h"

namespace aicsim::sim::vector {
namespace {

constexpr std::array<std::string_view, isa::kDTypeCount> kShortNames = {
    "b8", "s4", "s8", "u8",   "s16", "u16",  "s32", "u32", "s64", "u64", "f4",  "f4",
    "f8", "f8", "f8", "hif8", "f16", "bf16", "f32", "f64", "c32", "c64", "c128"};

bool ListHas(const Chip& chip, std::string_view key, const std::string& word) {
  return std::ranges::count(Split(chip.Text(key), ' '), word) > 0;
}

// How well the TYPE of a key MNEMONIC:TYPE describes an instruction's types; lower is better.
constexpr int kNoMatch = 3;
int RankOf(std::string_view type, isa::DType from, isa::DType to) {
  const size_t arrow = type.find('>');
  if (type.substr(0, arrow) == ShortName(from) && type.substr(arrow + 1) == ShortName(to)) return 0;
  if (type == (isa::Bits(to) == 8 ? "b8" : isa::Bits(to) == 16 ? "b16" : "b32")) return 1;
  return type == "int" && isa::IsInteger(from) && isa::IsInteger(to) ? 2 : kNoMatch;
}

}  // namespace

std::string_view ShortName(isa::DType dtype) { return kShortNames[static_cast<int>(dtype)]; }

UnitSpec::UnitSpec(const Chip& chip) {
  if (chip.arch() != isa::Arch::k950) {
    throw InputError(fmt::format("the chip {} has no register-based vector unit; use ascend950", chip.name()));
  }
  const auto figure = [&](const std::string& key, int low = 0, int high = kMaxCycles) {
    return static_cast<int>(chip.Integer("vector." + key, low, high));
  };
  start_cycles = figure("function.start_cycles", 1, 1000);
  drain_cycles = figure("function.drain_cycles", 0, 1000);
  overlap_cycles = figure("function.overlap_cycles", 0, start_cycles + drain_cycles);
  switch_cycles = figure("function.switch_cycles");
  instruction_bytes = figure("function.instruction_bytes", 1);
  dispatch_width = figure("dispatch.width", 1);
  compute_delay_cycles = figure("dispatch.to_compute_cycles", 1);
  memory_delay_cycles = figure("dispatch.to_memory_cycles");
  split_load_cycles = figure("dispatch.split_load_cycles");
  port_imbalance = figure("dispatch.port_imbalance");
  loop_depth = figure("loop.depth");
  entry_cycles = figure("loop.entry_cycles");
  reentry_cycles = figure("loop.reentry_cycles");
  count_reset_cycles = figure("loop.count_reset_cycles");
  least_run_cycles = figure("loop.least_run_cycles");
  software_trip_cycles = figure("loop.software_trip_cycles", 1, 1000);
  vector_names = figure("registers.vector_names", 8, 128);
  mask_names = figure("registers.mask_names", 4, 128);
  vector_registers = figure("registers.vector_physical", vector_names + 2, 4096);
  mask_registers = figure("registers.mask_physical", mask_names + 2, 4096);
  release_cycles = figure("registers.release_cycles", 1);
  state_names = figure("registers.unaligned_names", 1, 128);
  state_reuse_cycles = figure("registers.unaligned_reuse_cycles");
  shared_queue = figure("queues.shared_entries", 1, 1024) + figure("queues.rename_entries");
  load_queue = figure("queues.load_entries", 1, 1024);
  port_queue = figure("queues.port_entries", 1, 1024);
  store_buffer = figure("queues.store_buffer_entries", 1, 1024);
  in_flight = figure("queues.in_flight", 1, 1024);
  in_flight_cycles = figure("queues.special_in_flight_cycles", 1, kMaxCycles / 2);
  early_cycles = figure("forwarding.early_cycles");
  late_cycles = figure("forwarding.late_cycles");
  to_store_cycles = figure("forwarding.to_store_cycles");
  load_to_compute_cycles = figure("forwarding.load_to_compute_cycles");
  load_to_store_cycles = figure("forwarding.load_to_store_cycles");
  least_cycles = figure("forwarding.least_cycles", 1);
  write_delay_cycles = figure("banks.write_delay_cycles");
  most_fused = figure("compiler.most_fused_functions", 1, 256);

  const auto barrier = [&](const std::string& table) {
    return Barrier{figure(table + "release_cycles"), figure(table + "held_cycles"), figure(table + "access_cycles")};
  };
  barriers = {barrier("barrier.after_loads."), barrier("barrier.after_stores.")};
  barrier_retire_cycles = figure("barrier.retire_cycles");
  transpose_bytes_per_cycle = figure("engines.transpose_bytes_per_cycle", 1, 4096);
  sort_elements_per_cycle = figure("engines.sort_elements_per_cycle", 1, 4096);

  int units = 0;
  for (const Role role : {Role::kLoad, Role::kStore, Role::kCompute}) {
    const std::string table = std::array{"vector.load", "vector.store", "vector.compute"}[static_cast<int>(role)];
    for (const std::string& name : chip.Children(table)) ReadUnit(chip, role, table + "." + name, name, units++);
  }
  ReadDelays(chip);
}

void UnitSpec::ReadUnit(const Chip& chip, Role role, const std::string& table, const std::string& name, int index) {
  const TimingClass unit{
      .role = role,
      .unit = index,
      .ports = static_cast<int>(chip.Integer(table + ".ports", 1, role == Role::kStore ? 1 : kPorts)),
      .gives_early = ListHas(chip, "vector.forwarding.give_early", name),
      .takes_early = ListHas(chip, "vector.forwarding.take_early", name),
      .alternates = ListHas(chip, "vector.dispatch.alternating_units", name),
      .gathers = ListHas(chip, "vector.banks.gathering_units", name)};
  for (const std::string& child : chip.Children(table)) {
    if (child == "ports") continue;
    const std::string prefix = table + "." + child + ".";
    TimingClass& timing = classes.emplace_back(unit);
    timing.name = name + "." + child;
    timing.latency_cycles = static_cast<int>(chip.Integer(prefix + "latency_cycles", 1, kMaxCycles));
    timing.interval_cycles = static_cast<int>(chip.Integer(prefix + "interval_cycles", 1, kMaxCycles));
    for (const std::string& key : Split(chip.Text(prefix + "instructions"), ' ')) {
      auto& [stored, opcode] = *opcodes_.try_emplace(key).first;
      opcode = {std::string_view(stored).substr(0, stored.find(':')), static_cast<uint8_t>(classes.size() - 1)};
    }
  }
}

// A row of vector.pairs names its two sides by unit or by class.
void UnitSpec::ReadDelays(const Chip& chip) {
  const auto sides = [](const TimingClass& timing) {
    const size_t dot = timing.name.find('.');
    return std::array{timing.name.substr(dot + 1), timing.name.substr(0, dot)};
  };
  const std::vector<std::string> firsts = chip.Children("vector.pairs");
  const int change_cycles = static_cast<int>(chip.Integer("vector.dispatch.change_cycles", 0, kMaxCycles));
  for (TimingClass& first : classes) {
    for (size_t index = 0; index < classes.size(); ++index) {
      const TimingClass& second = classes[index];
      const bool changes = first.alternates && first.unit == second.unit && &first != &second;
      int cycles = changes ? first.interval_cycles + change_cycles : 0;
      for (const std::string& from : sides(first)) {
        if (!std::ranges::binary_search(firsts, from)) continue;
        for (const std::string& to : sides(second)) {
          const std::string key = fmt::format("vector.pairs.{}.{}", from, to);
          if (chip.figures().contains(key)) cycles = std::max<int>(cycles, chip.Integer(key, 0, kMaxCycles));
        }
      }
      if (cycles > 0) first.delays.push_back({static_cast<uint8_t>(index), cycles});
    }
  }
}

const Opcode* UnitSpec::Find(std::string_view mnemonic, isa::DType from, isa::DType to) const {
  const auto bare = opcodes_.find(mnemonic);
  if (bare == opcodes_.end() || bare->second.mnemonic != mnemonic) return nullptr;
  const Opcode* best = &bare->second;
  int best_rank = kNoMatch;
  for (auto at = std::next(bare); at != opcodes_.end() && at->first.starts_with(mnemonic); ++at) {
    if (at->second.mnemonic != mnemonic) continue;
    const int rank = RankOf(std::string_view(at->first).substr(mnemonic.size() + 1), from, to);
    if (rank >= best_rank) continue;
    best = &at->second;
    best_rank = rank;
  }
  return best;
}

const Opcode& UnitSpec::Require(std::string_view mnemonic, isa::DType from, isa::DType to) const {
  const Opcode* opcode = Find(mnemonic, from, to);
  if (opcode == nullptr) throw InputError(fmt::format("the chip description has no timing for '{}'", mnemonic));
  return *opcode;
}

std::vector<std::string> UnitSpec::Mnemonics() const {
  std::vector<std::string> mnemonics;
  for (const auto& [key, opcode] : opcodes_) {
    if (key == opcode.mnemonic) mnemonics.push_back(key);
  }
  return mnemonics;
}

}  // namespace aicsim::sim::vector
