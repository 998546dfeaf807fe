// One core's architectural state, and the way out to whatever runs it. Users' files do not include this.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isa/core/core_state.h"
#include "isa/core/global_memory.h"
#include "isa/core/group.h"
#include "isa/core/records.h"
#include "isa/core/scalar_log.h"
#include "isa/record/command.h"
#include "isa/record/fault.h"

namespace aicsim::isa {

struct Leftovers;
struct TensorState;

// What a core needs from the launch that it is part of. Consume also carries out Sync::kSignal and Sync::kAwait.
class Host : public Sink {
 public:
  virtual void Report(Fault fault) = 0;
  // Abandons this core's kernel without unwinding it. A non-empty `input_error` fails the whole launch with it.
  [[noreturn]] virtual void Stop(std::string input_error) = 0;
  // Returns once this core runs alone, at a point that does not depend on the host's threads. Call it before touching
  // anything that other cores may touch at the same time: atomics, scalar stores to GM, polled memory.
  virtual void TakeTurn() = 0;
  // Lets every other core run. Call it where a kernel may be polling.
  virtual void Yield() = 0;
  // The same where it is known to be polling, and `has_news` if it has changed anything since it last did. Returns
  // whether no core has anything to do but wait.
  virtual bool Poll(bool /*has_news*/) { return true; }
  // The system counter, once timing has caught up with this core.
  virtual uint64_t ReadClock(Site site) = 0;
  virtual void Print(std::string_view text) = 0;
  // Around a call whose pipe is held by a wait. The host may run what lies between the two again, at a later time.
  virtual void BeginHeldWork(Pipe /*pipe*/) {}
  virtual void EndHeldWork() {}
};

class Core : public CoreState {
 public:
  // UB's bytes before a kernel writes them: a NaN in every float format of 16 bits or more, and never zero.
  static constexpr std::byte kJunk{0xFF};
  static constexpr uint32_t kMaxUbBytes = ReadAhead::kPages * ReadAhead::kPageBytes;
  static constexpr uint64_t kDefaultMaxRecords = uint64_t{1} << 22;

  struct Setup {
    Arch arch = Arch::k950;
    uint32_t ub_bytes = 0;
    uint32_t reserved_ub_bytes = 0;  // At the top. Allocators leave them alone, but an address reaches them.
    int64_t block_index = 0;
    int64_t block_count = 1;
    uint64_t control = kDefaultControl;
    uint64_t inexact_seed = 0;
    uint64_t max_records = kDefaultMaxRecords;  // Of one vector function.
    const GlobalMemory* memory = nullptr;
    Host* host = nullptr;
    Inspector* inspector = nullptr;
    Leftovers* leftovers = nullptr;  // Of this core. Without them, every mode starts at its default.
    std::span<std::byte> stack;
    bool in_kernel_test = false;  // It is launched as in the vendor's CPU mode.
    Group group;
    int member = 0;                       // Its place in the group.
    GroupMemory* group_memory = nullptr;  // If the group has a cube core.
    BySpace<uint32_t> memory_bytes{};
  };

  Core();
  ~Core();

  // Fails with a message naming `site` if this thread is running host code.
  static Core& Running(Site site = {}) {
    if (running == nullptr) OutsideKernel(site);
    return static_cast<Core&>(*running);
  }

  void BeginBlock(const Setup& setup);
  void EndBlock();

  // Outside a vector function this may let other cores run.
  void Emit(const Command& command);
  void EmitScalarWork();
  // A held pipe may have to run between two scalar accesses, and those of a cube core to UB are not observed.
  bool may_scatter() const { return held_pipes == 0 && kind == CoreKind::kVector; }
  // The vector call `api`, which has just been emitted, leaves junk in these bytes of UB: its scratch, or a source that
  // it was free to reuse. That is a write of the vector pipe, and takes no time of its own.
  void Spoil(uint32_t address, uint32_t bytes, const char* api, Site site);
  // Ends the open vector function's records without emitting them. They stay valid until the next register call.
  VectorFunction TakeRecords();
  // Room for words that depend on the data, beside the open function's records.
  uint32_t* AddSideWords(size_t count) {
    side_count_ += count;
    if (side_count_ > side_words_.size()) side_words_.resize(2 * side_count_);
    return side_words_.data() + (side_count_ - count);
  }
  size_t side_count() const { return side_count_; }
  // Forgets what the open vector function has done so far.
  void DropRecords();
  void Report(Fault fault) { setup_.host->Report(std::move(fault)); }
  // Reports a fault after which the kernel cannot go on.
  [[noreturn]] void Fail(Fault fault);

  // Ends the launch, with status 2, for what the vendor's compiler would not build or aicsim cannot simulate.
  [[noreturn]] void Refuse(Site site, std::string_view message);

  // The device address of `start`, if one GM range holds the bytes from start + low up to start + high. Otherwise it
  // reports gm-out-of-bounds, and the caller must skip the access.
  std::optional<uint64_t> CheckGm(const void* start, int64_t low, int64_t high, const char* api, Site site);
  // That finding.
  Fault OutsideGm(const std::byte* lowest, int64_t bytes, const char* api, Site site) const;
  // Likewise the UB offset, or ub-out-of-bounds. `start` is a host address in UB or a bare offset cast to a pointer.
  std::optional<uint32_t> CheckUb(const void* start, int64_t low, int64_t high, const char* api, Site site);

  uint32_t allocatable_bytes() const { return ub_bytes - setup_.reserved_ub_bytes; }
  uint64_t functions_ended() const { return functions_ended_; }
  GroupMemory& group_memory() const { return *setup_.group_memory; }
  uint32_t bytes_of(Space space) const { return setup_.memory_bytes[space]; }
  Host& host() { return *setup_.host; }
  const GlobalMemory& memory() const { return *setup_.memory; }
  TensorState& tensor_state() { return *tensor_state_; }
  bool in_kernel_test() const { return setup_.in_kernel_test; }

  // The host sets these. A pipe is held while it waits for a flag that the kernel has yet to set.
  uint32_t held_pipes = 0;  // A bit for each.
  bool rehearsing = false;  // The call in progress will run again, so it must leave GM alone.
  // Set while SIMT threads wait for the scalar code that follows their call. Pipe V can do nothing else until they end.
  void (*finish_threads)(Core& core) = nullptr;

 private:
  friend class VectorScope;
  friend class PipeWork;
  friend void Rewrite(uint64_t site, uint64_t call, uint64_t data, uint64_t old_and_mask);

  [[noreturn]] static void OutsideKernel(Site site);
  bool BeginWork(Pipe pipe) {
    if (pipe == Pipe::kVector && finish_threads != nullptr) finish_threads(*this);
    return (held_pipes >> static_cast<int>(pipe) & 1) != 0 && BeginHeldWork(pipe);
  }
  bool BeginHeldWork(Pipe pipe);
  void EndHeldWork();
  void BeginTensorState();
  void EmitFunction();
  void OpenRecords(size_t used);
  void OwnRecords(Site site);

  Setup setup_;
  std::unique_ptr<std::byte[]> ub_storage_;
  std::byte* own_ub_;
  Records records_;
  ScalarLog scalar_log_;
  std::vector<uint32_t> side_words_;
  std::vector<uint32_t> taken_side_words_;
  size_t side_count_ = 0;
  uint64_t functions_ended_ = 0;
  Site function_site_;
  const char* function_api_ = nullptr;
  bool in_held_work_ = false;
  bool function_is_held_ = false;
  std::shared_ptr<TensorState> tensor_state_;  // Only the API knows the type, so it makes it: see isa/api/state.
};

// Lives for as long as a call reads and writes memory on behalf of a pipe. Nested ones belong to the outermost.
class PipeWork {
 public:
  PipeWork(Core& core, Pipe pipe) : held_on_(core.BeginWork(pipe) ? &core : nullptr) {}
  ~PipeWork() {
    if (held_on_ != nullptr) held_on_->EndHeldWork();
  }
  PipeWork(const PipeWork&) = delete;
  PipeWork& operator=(const PipeWork&) = delete;

 private:
  Core* held_on_;
};

}  // namespace aicsim::isa
