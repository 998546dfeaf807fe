// A command as the timed model needs it: priced as far as one core alone allows, and free of pointers into the run.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "isa/record/command.h"
#include "sim/profile/profile.h"

namespace aicsim::sim::timing {

using isa::Pipe;

// The GM side of a copy: a Region of one axis, packed because steps are many.
struct Access {
  isa::Region region() const {
    return {isa::Space::kGm, address, run_bytes, 1, {{{bursts, static_cast<int64_t>(stride_bytes)}}}};
  }
  bool writes() const { return IsShared(isa::kCopyRoutes[route].to); }

  uint64_t address;
  uint64_t stride_bytes;
  uint32_t run_bytes;
  uint32_t bursts;
  uint32_t payload_bytes;
  uint8_t route;  // In kCopyRoutes.
  bool bypass_l2;
  bool misaligned;
  bool by_sectors;  // It is threads' requests, which have no bursts to pay for.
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
    uint32_t conflict_cycles;  // Of `cycles`, lost in UB's banks.
    uint32_t steady_cycles;    // That the same work would add to a longer call.
    uint32_t function;         // One more than its index in the core's FunctionTable, or 0.
  };
  struct Order {
    uint32_t id;  // Of a flag, counted from 0 on each core in order of first use; or a mutex's or a counter's own.
    uint32_t count;
  };

  static constexpr uint32_t kMutexIds = 32;
  static constexpr uint64_t kMaxCycles = 1 << 30;

  Step() = default;
  Step(isa::Site site, const char* name, Kind kind, Pipe pipe) : site(site), name(name), kind(kind), pipe(pipe) {}

  isa::Site site;
  const char* name = "";
  Kind kind = Kind::kWork;
  Pipe pipe = Pipe::kScalar;  // kAll for a barrier on all pipes.
  Pipe other = Pipe::kAll;    // At the other end of a flag.
  uint32_t cycles = 0;        // For which work or a copy occupies its pipe, when nothing else slows it.
  uint32_t scalar_cycles =
      0;  // That the scalar unit spends first: on the call, and on the kernel's own code before it.
  union {
    Access access;
    Work work{};
    Order order;
  };
};

using Steps = std::vector<Step>;
using Log = std::vector<Steps>;  // By core.

constexpr bool IsCopy(const Step& step) { return step.kind == Step::Kind::kCopy || step.kind == Step::Kind::kCopyRest; }

// A signal against the flow of data says that a buffer is free again.
constexpr bool HandsBackBuffer(Pipe from, Pipe to) {
  const auto in_flow = [](Pipe pipe) { return pipe != Pipe::kAll && pipe != Pipe::kScalar; };
  return in_flow(from) && in_flow(to) && RowOf(from).stage > RowOf(to).stage;
}

// Whether any of the pipe's copies reach the memory that cores share.
constexpr bool IsEngine(Pipe pipe) {
  return std::ranges::any_of(isa::kCopyRoutes, [&](const isa::CopyRoute& route) {
    return route.pipe == pipe && (IsShared(route.from) || IsShared(route.to));
  });
}

// Where the model pulls steps from: a running kernel, or a log of one.
class StepSource {
 public:
  virtual ~StepSource() = default;
  // Valid until the next call for this core. Empty if the core has finished or waits for another's clock reading.
  virtual std::span<const Step> Next(int core) = 0;
  virtual bool Finished(int core) const = 0;
  virtual void AnswerClock(int core, Cycles now) = 0;
  // Whether the critical path is wanted. It may turn false on the way.
  virtual bool Explains() const { return false; }
};

}  // namespace aicsim::sim::timing
