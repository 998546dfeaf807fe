// Turns one core's commands into steps, on the worker thread that runs the core.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "sim/simt/thread_sample.h"
#include "sim/stream/observer.h"
#include "sim/timing/function_table.h"
#include "sim/timing/guesses.h"
#include "sim/timing/parameters.h"
#include "sim/timing/step.h"
#include "sim/vector/fuser.h"
#include "sim/vector/tensor_unit.h"

namespace aicsim::sim::timing {

// The chip's vector unit. Each worker thread has its own.
using VectorUnit = std::variant<VectorTimer, TensorUnit>;

class alignas(64) Recorder : public Observer, private Fuser::Sink {
 public:
  Recorder(const Parameters& parameters, VectorUnit& vector_unit, FunctionTable& functions, bool vf_fusion)
      : parameters_(parameters),
        vector_unit_(vector_unit),
        functions_(functions),
        fuser_(std::get_if<VectorTimer>(&vector_unit), vf_fusion, *this) {}

  void Consume(const isa::Command& command) override;
  void Repeat(const Trips& trips) override;

  // The oldest steps that have not been taken, if any. They are valid until the next call.
  std::span<const Step> Take();
  // Ignores all further commands.
  void Close() { closed_ = true; }

  int64_t instructions() const { return instructions_; }
  int64_t issue_cycles() const { return issue_cycles_; }  // Of its vector instructions or Mmads, at full rate.
  const simt::ThreadTimer& threads() const { return threads_; }
  const simt::Sampler& sampler() const { return sampler_; }
  const Guesses& guesses() const { return guesses_; }
  uint32_t used_bytes(isa::Space space) const { return used_bytes_[space]; }

 private:
  static constexpr uint32_t kEvents = 64;
  // Small batches are used again before they leave the host's memory, and none is ever copied to grow.
  static constexpr size_t kBatchSteps = 128;

  // Steps that are taken once, or once for each trip of a loop.
  struct Batch {
    std::vector<Step> steps;
    std::vector<std::pair<uint32_t, int64_t>> gm_strides;  // Of the steps that move, by their index.
    int64_t further_trips = 0;
  };

  void Resume(const isa::Command& command) final;
  void Record(const isa::Copy& copy);
  void Record(const isa::VectorFunction& function);
  void Record(const isa::TensorOp& op);
  void Record(const isa::Mmad& mmad);
  void Record(const isa::ThreadWork& work);
  void Record(const isa::Sync& sync);
  void Record(const isa::ScalarOp& op);
  void Record(const isa::ScalarScatter& scatter);
  void Record(const isa::ScalarWork& work);
  void Record(const isa::BufferEvent& event);
  void Record(const isa::BlockEnd& /*end*/);

  void EndBatch();
  void AddScalarTicks(uint64_t ticks);
  uint32_t TakeScalarCycles(uint32_t call_cycles);
  Step& Add(isa::Site site, const char* name, Step::Kind kind, Pipe pipe, uint32_t call_cycles);
  uint32_t FlagId(Pipe from, Pipe to, uint32_t event);
  void AddFunction(isa::Site site, const char* name, const VectorCost& cost) final;
  void AddScalarAccess(const isa::ScalarOp& op, uint64_t cycles);
  uint64_t ScalarCycles(const isa::ScalarOp& op);

  const Parameters& parameters_;
  VectorUnit& vector_unit_;
  FunctionTable& functions_;
  Fuser fuser_;
  simt::ThreadTimer threads_{parameters_.threads};
  simt::Sampler sampler_;
  std::vector<Step> steps_;  // The batch that is being filled.
  std::deque<Batch> full_;
  Batch taken_;
  std::vector<std::vector<Step>> spare_;
  std::vector<uint64_t> cached_lines_;  // The scalar unit's data cache, taken to be direct-mapped.
  std::vector<uint16_t> flag_ids_;      // Each one more than the id.
  uint16_t flags_ = 0;
  std::optional<uint32_t> trailed_;  // The unit flag from Fixpipe that the next Mmad has to wait for.
  isa::Site last_site_;
  uint64_t scalar_ticks_ = 0;  // Of scalar work since the last step, which the next one takes on.
  bool closed_ = false;
  int64_t instructions_ = 0;
  int64_t issue_cycles_ = 0;
  Guesses guesses_;
  isa::BySpace<uint32_t> used_bytes_{};
};

}  // namespace aicsim::sim::timing
