// The figures of the 950's vector unit, read once from a chip description. sim/chips/ascend950/vector*.toml says what
// each one means and where it comes from.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "isa/numbers/dtype.h"
#include "sim/chip/chip.h"

namespace aicsim::sim::vector {

// What a node of a program is. The first three have a timing class.
enum class Role : uint8_t { kLoad, kStore, kCompute, kBarrier, kScalar, kLoop };

// Instructions that take the same time on the same sub-unit.
struct TimingClass {
  struct Delay {
    uint8_t timing_class;
    int cycles;
  };

  std::string name;  // UNIT.CLASS
  Role role = Role::kCompute;
  int unit = 0;
  int ports = 1;  // It may use ports 0 to ports - 1 of its role.
  int latency_cycles = 1;
  int interval_cycles = 1;
  bool gives_early = false;  // Between a class that gives early and one that takes early, a result arrives sooner.
  bool takes_early = false;
  bool alternates = false;    // Its instructions take the ports in turn.
  bool gathers = false;       // Each further row that it needs from one bank costs another interval.
  std::vector<Delay> delays;  // Classes that may not follow it on its port until so many cycles later.
};

struct Opcode {
  std::string_view mnemonic;  // Lives as long as the UnitSpec.
  uint8_t timing_class = 0;
};

struct UnitSpec {
  static constexpr int kPorts = 2;
  static constexpr int kMaxUnits = 16;
  static constexpr int kMaxClasses = 64;
  static constexpr int kMaxCycles = 60;  // Of any latency or delay.

  struct Barrier {
    int release_cycles;
    int held_cycles;
    int access_cycles;
  };

  // Throws InputError for a figure out of range, or a chip that has no such unit.
  explicit UnitSpec(const Chip& chip);

  // Null if the chip has no such instruction. `from` differs from `to` only for a conversion.
  const Opcode* Find(std::string_view mnemonic, isa::DType from, isa::DType to) const;
  // Likewise, but throws InputError.
  const Opcode& Require(std::string_view mnemonic, isa::DType from, isa::DType to) const;
  std::vector<std::string> Mnemonics() const;

  int start_cycles, drain_cycles, overlap_cycles, switch_cycles, instruction_bytes;
  int dispatch_width, compute_delay_cycles, memory_delay_cycles, split_load_cycles, port_imbalance;
  int loop_depth, entry_cycles, reentry_cycles, count_reset_cycles, least_run_cycles, software_trip_cycles;
  int vector_names, mask_names, vector_registers, mask_registers, release_cycles, state_names, state_reuse_cycles;
  int shared_queue, load_queue, port_queue, store_buffer, in_flight, in_flight_cycles;
  int early_cycles, late_cycles, to_store_cycles, load_to_compute_cycles, load_to_store_cycles, least_cycles;
  int write_delay_cycles;
  int most_fused;
  std::array<Barrier, 2> barriers;  // By the Role that it waits for.
  int barrier_retire_cycles;
  int transpose_bytes_per_cycle, sort_elements_per_cycle;
  std::vector<TimingClass> classes;

 private:
  void ReadUnit(const Chip& chip, Role role, const std::string& table, const std::string& name, int index);
  void ReadDelays(const Chip& chip);

  std::map<std::string, Opcode, std::less<>> opcodes_;  // By MNEMONIC or MNEMONIC:TYPE.
};

// A type as listings and chip descriptions spell it: f32, bf16, s8, f8...
std::string_view ShortName(isa::DType dtype);

}  // namespace aicsim::sim::vector
