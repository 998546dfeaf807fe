// Times launches on a SystemC model of the chip. SystemC stays behind this header.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "sim/chip/chip.h"
#include "sim/profile/profile.h"
#include "sim/stream/observer.h"
#include "sim/stream/options.h"

namespace aicsim::sim {

class Tape;
namespace timing {
struct Evidence;
}

// The running kernel, as timing sees it. Timing pulls, so that streams are consumed as they are made.
class Feed {
 public:
  virtual ~Feed() = default;
  // Runs every core that can move for one round, which delivers more commands to the sinks. False if none could move:
  // then each has finished, has been stopped, or is waiting, directly or through another core, for AnswerClock.
  virtual bool Advance() = 0;
  // The core will deliver no more commands.
  virtual bool Finished(int core) const = 0;
  // Answers a ScalarOp::kReadClock with the core cycle at which it executed.
  virtual void AnswerClock(int core, Cycles now) = 0;
};

// A stretch of one pipe's time. Copies on a pipe may overlap.
struct Slice {
  enum class Kind : uint8_t { kBusy, kWait, kSignal };  // kSignal: a flag is set or a mutex released, in no time.

  int core = 0;
  isa::Pipe pipe = isa::Pipe::kScalar;
  Kind kind = Kind::kBusy;
  const char* name = "";
  isa::Site site;
  Cycles start = 0;
  Cycles end = 0;
  uint64_t bytes = 0;
  // Of a wait: the pipe that ended it, and when that pipe signalled. kAll where no one pipe of this core did.
  isa::Pipe from = isa::Pipe::kAll;
  Cycles signalled = 0;
};

class SliceSink {
 public:
  virtual ~SliceSink() = default;
  virtual void Consume(const Slice& slice) = 0;
};

// Keeps the state of L2 from one launch to the next. A kernel's first launch is cold, and its later ones are warm.
class Timing {
 public:
  Timing(const Chip& chip, const Options& options);
  ~Timing();

  // Core c's sink is called on the thread WorkerOf(c), and only from inside Feed::Advance.
  void Begin(int cores, int threads, bool vf_fusion = true, isa::Group group = {});
  Observer& sink(int core);

  // Fills in the launch's times. If the pipes deadlock it returns early and leaves `launch.timed` false.
  void Run(Feed& feed, LaunchProfile& launch, SliceSink* slices);
  // Times a launch once, from a tape of each core. Returns the cycles at which core 0 read the clock.
  std::vector<Cycles> Replay(std::span<const Tape> tapes, LaunchProfile& launch, isa::Group group = {});

  // Of the last launch, if it was timed.
  timing::Evidence evidence();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace aicsim::sim
