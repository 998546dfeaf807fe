#include "sim/vector/pipeline.h"

#include <algorithm>
#include <utility>

#include "sim/vector/back_end.h"

namespace aicsim::sim::vector {
namespace {

// Vector and mask registers. A listing may use more names than the chip has, standing for some allocation that fits;
// so that the surplus names cost nothing, each brings its own register.
std::array<int, 2> PhysicalRegisters(const UnitSpec& spec, const Program& program) {
  std::array<int, 3> names{};  // By File.
  ForEachNode(program, [&](const Node& node) {
    for (const Register result : node.results) {
      names[Index(result.file)] = std::max(names[Index(result.file)], static_cast<int>(result.number));
    }
  });
  return {spec.vector_registers + std::max(names[0] - spec.vector_names, 0),
          spec.mask_registers + std::max(names[1] - spec.mask_names, 0)};
}

// The least between the starts of two trips. A trip that unpacks its own tail mask holds the next until that is done.
int TripCycles(const UnitSpec& spec, const Program& body) {
  for (const Node& unpack : body) {
    const auto makes_it = [&](const Node& tail) {
      return tail.opcode.mnemonic == "PLT" && tail.results[0] == unpack.sources[0];
    };
    if (unpack.opcode.mnemonic == "PUNPACK" && std::ranges::any_of(body, makes_it)) {
      return spec.classes[unpack.opcode.timing_class].latency_cycles;
    }
  }
  return 1;
}

// Walks the program as the loop unit and the auxiliary scalar unit do, and feeds the back end.
class FrontEnd {
 public:
  FrontEnd(const UnitSpec& spec, const RunOptions& options, const Program& program, RunResult& result)
      : spec_(spec), result_(result), back_end_(spec, options, PhysicalRegisters(spec, program), result) {
    Flatten(program);
  }

  void Run() {
    RunBody(0, steps_.size(), 0);
    back_end_.Drain();
  }

 private:
  struct Step {
    Decoded code;
    size_t end = 0;  // The index after it and its body.
    // Of a loop.
    bool resets_count = false;
    int trip_cycles = 1;
    uint64_t trips = 0;  // So far, over all its runs.
    Cycle last_trip = 0;
  };

  void Flatten(const Program& nodes) {
    for (const Node& node : nodes) {
      const size_t index = steps_.size();
      result_.nodes.push_back({&node});
      steps_.push_back({Decoded(spec_, node)});
      Flatten(node.body);
      steps_[index].end = steps_.size();
      steps_[index].resets_count =
          std::ranges::any_of(node.body, [](const Node& inner) { return inner.opcode.mnemonic == "PLT"; });
      steps_[index].trip_cycles = TripCycles(spec_, node.body);
    }
  }

  void RunBody(size_t begin, size_t end, uint64_t trip) {
    for (size_t index = begin; index < end; index = steps_[index].end) {
      RunResult::PerNode& record = result_.nodes[index];
      const uint32_t operand = record.node->Operand(trip);
      if (operand == Node::kNotRun) continue;
      ++record.runs;
      if (record.node->role == Role::kLoop) {
        RunLoop(index, operand);
      } else if (record.node->role == Role::kScalar) {
        scalar_ = std::max(scalar_ + 1, Cursor());
        scalar_write_ = scalar_ + 1;
      } else {
        if (const Cycle resume = std::max(resume_, scalar_write_); resume > back_end_.now()) {
          result_.loop_cycles += resume - back_end_.now() - 1;
          back_end_.WaitUntil(resume);
        }
        back_end_.Dispatch(steps_[index].code, record, operand);
        if (trip_start_ != nullptr) *std::exchange(trip_start_, nullptr) = back_end_.now();
        entering_ = false;
      }
    }
  }

  void RunLoop(size_t index, uint32_t trips) {
    Step& loop = steps_[index];
    const bool software = result_.nodes[index].node->software;
    resume_ = std::max(Cursor(), scalar_) + (entering_ ? 1 : spec_.entry_cycles);
    entering_ = true;
    // The loop unit sets up one loop at a time, so loops in series do not hide each other's entries.
    const bool opens_trip = trip_start_ != nullptr;
    const int reset_cycles = opens_trip && loop.resets_count ? spec_.count_reset_cycles : 0;
    Raise(resume_, std::max(next_entry_ + reset_cycles, loop_unit_free_));
    const Cycle entry = resume_;
    for (uint32_t trip = 0; trip < trips; ++trip) {
      if (trip > 0)
        Raise(resume_, software ? Cursor() + spec_.software_trip_cycles : loop.last_trip + loop.trip_cycles);
      trip_start_ = &loop.last_trip;
      RunBody(index + 1, loop.end, loop.trips++);
    }
    Raise(resume_, back_end_.now() + 1);
    Raise(next_entry_, loop.last_trip + spec_.reentry_cycles);
    Raise(loop_unit_free_, entry + spec_.least_run_cycles);
  }

  Cycle Cursor() const { return std::max(back_end_.now(), resume_); }

  const UnitSpec& spec_;
  RunResult& result_;
  BackEnd back_end_;
  std::vector<Step> steps_;
  Cycle resume_ = 0;          // Nothing is dispatched before this.
  Cycle next_entry_ = 0;      // Nor the first trip of a loop before this,
  Cycle loop_unit_free_ = 0;  // or this.
  Cycle scalar_ = 0;          // When the last scalar instruction was dispatched.
  Cycle scalar_write_ = 0;    // And when its result may be used.
  Cycle* trip_start_ = nullptr;
  bool entering_ = false;  // Nothing has been dispatched since a loop was entered.
};

}  // namespace

RunResult Run(const UnitSpec& spec, const Program& program, const RunOptions& options) {
  RunResult result;
  FrontEnd(spec, options, program, result).Run();
  return result;
}

}  // namespace aicsim::sim::vector
