#include "sim/vector/decoded.h"

#include <algorithm>

namespace aicsim::sim::vector {
namespace {

uint16_t NameOf(Register used) {
  return static_cast<uint16_t>(static_cast<int>(used.file) * Register::kNames + used.number);
}

// Two results of one kind leave a port one after the other, and neither early.
std::array<int, kTakerCount> Usable(const UnitSpec& spec, const TimingClass& timing, bool twins, int which) {
  const auto before = [&](int cycles) { return std::max(timing.latency_cycles - cycles, spec.least_cycles); };
  if (timing.role != Role::kCompute) {
    return {before(spec.load_to_compute_cycles), before(spec.load_to_compute_cycles), before(spec.load_to_store_cycles),
            before(spec.load_to_store_cycles)};
  }
  const int later = twins ? which : 0;
  return {later + before(timing.gives_early && !twins ? spec.early_cycles : spec.late_cycles),
          later + before(spec.late_cycles), later + before(spec.to_store_cycles), later + before(spec.to_store_cycles)};
}

}  // namespace

Decoded::Decoded(const UnitSpec& spec, const Node& node)
    : node(&node),
      role(node.role),
      timing_class(node.opcode.timing_class),
      entry(role == Role::kLoad || role == Role::kBarrier ? Resource::kLoadEntry : Resource::kSharedEntry),
      delay_cycles(role == Role::kCompute ? spec.compute_delay_cycles : spec.memory_delay_cycles),
      demand(DemandOf(node.footprint)) {
  if (role > Role::kCompute) return;
  timing = &spec.classes[timing_class];
  if (role == Role::kCompute) taker = timing->takes_early ? Taker::kEarly : Taker::kLate;
  Register state;
  for (const Register source : node.sources) {
    if (source && source.file == File::kState) state = source;
    if (source) sources[source_count++] = NameOf(source);
  }
  const bool reads_state = static_cast<bool>(state);
  const bool twins = node.results[0] && node.results[1] && node.results[0].file == node.results[1].file;
  split = twins && role == Role::kLoad;
  for (const Register result : node.results) {
    if (!result) continue;
    if (result.file == File::kState) {
      state = result;
      continue;
    }
    const bool mask = result.file == File::kMask;
    results[result_count] = {NameOf(result), mask ? Resource::kMaskRegister : Resource::kVectorRegister,
                             Usable(spec, *timing, twins, result_count)};
    write_backs[mask] = write_backs[mask] << 1 | uint64_t{1} << timing->latency_cycles;
    ++result_count;
  }
  if (state && result_count < std::ssize(results)) UseState(spec, state, reads_state);
}

// Unaligned state is not renamed. Each access hands it on a cycle after its start, but one that primes it, or follows
// its flush, waits until the last has let go of it.
void Decoded::UseState(const UnitSpec& spec, Register state, bool reads_state) {
  const int free = timing->latency_cycles + spec.state_reuse_cycles;
  const bool flushes = role == Role::kStore && reads_state && source_count == 1;
  const int next = flushes ? free : 1;
  results[result_count++] = {NameOf(state), Resource::kNone, {next, next, next, free}};
  if (reads_state || source_count == std::ssize(sources)) return;
  sources[source_count++] = NameOf(state);
  taker = Taker::kAnew;
}

}  // namespace aicsim::sim::vector
