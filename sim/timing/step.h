// A command as the timed model needs it: priced as far as one core alone allows, and free of pointers into the run.
#pragma once

#include <cstdint>
#include <span>

#include "isa/command.h"
#include "sim/profile/profile.h"

namespace aicsim::sim::timing {

using isa::Pipe;

// The GM side of a copy: `bursts` runs at a fixed distance.
struct Access {
  uint64_t address;
  uint64_t stride_bytes;
  uint32_t run_bytes;
  uint32_t bursts;
  uint32_t payload_bytes;
  bool bypass_l2;
  bool misaligned;
};

struct Step {
  enum class Kind : uint8_t {
    kWork,
    kCopy,
    kCopyRest,  // More of the copy before it, whose GM side has too many axes for one Access.
    kSet,
    kWait,
    kLock,
    kUnlock,
    kSignal,
    kAwait,
    kBarrier,
    kReadClock,
    kBlockEnd,
  };
  struct Work {
    uint32_t latency_cycles;  // After `cycles`; only a flag or a barrier waits for these.
    uint32_t code_bytes;
    uint32_t conflict_cycles;  // Parts of `cycles` that a better kernel would not pay.
    uint32_t spill_cycles;
  };
  struct Order {
    uint32_t id;  // A flag's index, a mutex's id or a counter's id.
    uint32_t count;
  };

  static constexpr uint32_t kMutexIds = 32;
  static constexpr uint32_t kFlagIds = 16;
  static constexpr uint32_t kFlagCount = isa::kPipeCount * isa::kPipeCount * kFlagIds;
  static constexpr uint32_t FlagIndex(Pipe from, Pipe to, uint32_t id) {
    return (id % kFlagIds * isa::kPipeCount + static_cast<int>(from)) * isa::kPipeCount + static_cast<int>(to);
  }

  isa::Site site;
  const char* name = "";
  Kind kind = Kind::kWork;
  Pipe pipe = Pipe::kScalar;  // kAll for a barrier on all pipes.
  uint32_t cycles = 0;        // For which work or a copy occupies its pipe, when nothing else slows it.
  union {
    Access access;
    Work work;
    Order order;
  };
};

// Where the model pulls steps from: a running kernel, or a log of one.
class StepSource {
 public:
  virtual ~StepSource() = default;
  // Valid until the next call for this core. Empty if the core has finished or waits for another's clock reading.
  virtual std::span<const Step> Next(int core) = 0;
  virtual bool Finished(int core) const = 0;
  virtual void AnswerClock(int core, Cycles now) = 0;
};

}  // namespace aicsim::sim::timing
