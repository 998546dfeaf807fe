// The modules that make up the chip. One SC_METHOD works through the pipes' agenda a quantum at a time: a process
// switch for each copy would cost more than timing the copy.
#include "sim/timing/platform.h"

#include <cmath>
#include <cstdlib>
#include <memory>
#include <string>

#include "isa/record/error.h"
#include "sim/timing/memory_socket.h"
#include "sim/timing/pipes.h"

// The library refers to it; only its own main(), which nothing here uses, would call it.
extern "C" [[gnu::weak]] int sc_main(int /*argc*/, char** /*argv*/) { return EXIT_FAILURE; }

namespace aicsim::sim::timing {
namespace {

using sc_core::sc_module_name;
using sc_core::sc_time;

// Both ends of a socket that only b_transport crosses.
class Target : public tlm::tlm_fw_transport_if<> {
  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase&, sc_time& delay) override {
    b_transport(payload, delay);
    return tlm::TLM_COMPLETED;
  }
  bool get_direct_mem_ptr(tlm::tlm_generic_payload&, tlm::tlm_dmi&) override { return false; }
  unsigned transport_dbg(tlm::tlm_generic_payload&) override { return 0; }
};
class Initiator : public tlm::tlm_bw_transport_if<> {
  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload&, tlm::tlm_phase&, sc_time&) override {
    return tlm::TLM_COMPLETED;
  }
  void invalidate_direct_mem_ptr(sc_dt::uint64, sc_dt::uint64) override {}
};

// What all the engines are bound to: L2 and HBM, or the way to a program's own model of them.
class Memory : public sc_core::sc_module, Target, Initiator {
 public:
  Memory(const sc_module_name& name, tlm::tlm_target_socket<>* model) : sc_module(name) {
    socket.bind(static_cast<Target&>(*this));
    if (model == nullptr) return;
    to_model_.emplace("to_model").bind(static_cast<Initiator&>(*this));
    to_model_->bind(*model);
  }

  void Arm(Run& run) { run_ = &run; }

  tlm::tlm_target_socket<32, tlm::tlm_base_protocol_types, 0> socket{"socket"};

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_time& delay) override {
    CopyExtension& copy = *payload.get_extension<CopyExtension>();
    if (to_model_) return Forward(payload, copy, delay);
    const Cycles sent = run_->kernel_time + run_->CyclesOf(delay);
    Reply reply;
    run_->memory.Serve({copy.core, copy.access, run_->CyclesOf(copy.port_time)}, run_->now, sent - run_->now, reply);
    delay = run_->TimeOf(reply.done - run_->kernel_time);
    copy.accepted = run_->TimeOf(reply.accepted - run_->kernel_time);
    copy.l2_hit_bytes = reply.l2.bytes - reply.l2.missed_bytes;
    copy.l2_miss_bytes = reply.l2.missed_bytes;
    copy.written_back_bytes = reply.l2.written_back_bytes;
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  [[gnu::noinline]] void Forward(tlm::tlm_generic_payload& payload, CopyExtension& copy, sc_time& delay) {
    const sc_time port_free = delay + copy.port_time;
    copy.accepted = sc_core::SC_ZERO_TIME;
    copy.l2_hit_bytes = copy.l2_miss_bytes = copy.written_back_bytes = 0;
    payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    (*to_model_)->b_transport(payload, delay);
    if (!payload.is_response_ok())
      throw InputError("the memory model answered a copy with " + payload.get_response_string());
    copy.accepted = std::max(copy.accepted, port_free);
    delay = std::max(delay, copy.accepted);
  }

  Run* run_ = nullptr;
  std::optional<tlm::tlm_initiator_socket<>> to_model_;
};

// A pipe that copies to or from GM. It sends a copy as soon as the one before has been accepted, so their latencies
// overlap.
class DmaEngine : public QueuedPipe {
 public:
  DmaEngine(Pipe pipe, CoreState& core, tlm::tlm_initiator_socket<>& socket) : QueuedPipe(pipe, core), socket_(socket) {
    payload_.set_extension(copy_);  // The payload owns it.
    copy_->core = core.index;
  }

  void Arm(Run& run) override {
    QueuedPipe::Arm(run);
    started_ = false;
  }

 private:
  bool Copy(const Entry& entry) override {
    const Step& step = entry.step;
    const Access& access = step.access;
    const Cycles start = free_.at();
    if (step.name == kAtomicsName) return HoldSector(entry);
    const Cycles sent = start + (started_ || pipe_ == Pipe::kVector ? 0 : run_->cold.first_copy_cycles[access.route]);
    run_->cache.Prefetch(access.address);
    if (!Reach(sent)) return false;
    started_ = true;
    copy_->access = &access;
    copy_->port_time = run_->TimeOf(step.cycles);
    payload_.set_command(access.writes() ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND);
    payload_.set_address(access.address);
    payload_.set_data_length(access.payload_bytes);
    sc_time delay = run_->TimeOf(std::max(sent, run_->now) - run_->kernel_time);
    socket_->b_transport(payload_, delay);
    const Cycles issued = sent + (step.kind == Kind::kCopy ? run_->parameters.ports[access.route].issue_cycles : 0);
    const Cycles accepted = std::max(issued, run_->kernel_time + run_->CyclesOf(copy_->accepted));
    const Cycles end = std::max(accepted, run_->kernel_time + run_->CyclesOf(delay));

    Traffic& traffic = access.writes() ? core_.time.written : core_.time.read;
    traffic.copies += step.kind == Kind::kCopy ? 1 : 0;
    traffic.bytes += access.payload_bytes;
    traffic.l2_hit_bytes += copy_->l2_hit_bytes;
    traffic.l2_miss_bytes += copy_->l2_miss_bytes;
    traffic.written_back_bytes += copy_->written_back_bytes;
    // Threads go on while memory serves them, and their own time has their loads' latency in it.
    if (access.by_sectors) return Overlap(entry, step.cycles, access.writes() ? end : accepted);
    if (run_->slices != nullptr) Show(entry, Slice::Kind::kBusy, step.name, start, end, {}, access.payload_bytes);
    Occupy(entry, accepted - start, end - start);
    return true;
  }

  bool Overlap(const Entry& entry, Cycles cycles, Cycles end) {
    if (run_->slices != nullptr && end > drained().at())
      Show(entry, Slice::Kind::kBusy, entry.step.name, drained().at(), end, {}, entry.step.access.payload_bytes);
    Occupy(entry, cycles, end - free_.at());
    return true;
  }

  // The atomics of all cores queue for a sector. Round trips to busy sectors slow each other down.
  bool HoldSector(const Entry& entry) {
    constexpr size_t kMostBusySectors = 1024;
    const Cycles start = free_.at();
    if (!Reach(start)) return false;
    Cycles& until = run_->held_sectors[entry.step.access.address];
    const double doublings =
        entry.step.access.bursts * std::log2(std::min(run_->held_sectors.size(), kMostBusySectors));
    until = std::max(until, start) +
            static_cast<Cycles>(entry.step.cycles * (1 + run_->parameters.threads.atomic_growth * doublings));
    return Overlap(entry, 0, until);
  }

  tlm::tlm_initiator_socket<>& socket_;
  tlm::tlm_generic_payload payload_;
  CopyExtension* copy_ = new CopyExtension;
  bool started_ = false;  // Its first copy of a launch goes out late.
};

// Runs the program: executes its own steps and queues the others.
class ScalarUnit : public PipeUnit {
 public:
  // The core has its other pipes already.
  explicit ScalarUnit(CoreState& core) : PipeUnit(Pipe::kScalar, core) {
    for (const Pipe pipe : isa::kPipes) engines_ |= core.pipes[pipe] != nullptr && IsEngine(pipe) ? BitOf(pipe) : 0;
  }

  void Arm(Run& run) override {
    PipeUnit::Arm(run);
    steps_ = {};
    lead_ = 0;
    block_ = core_.index;
    between_blocks_ = true;
    Wake();
  }

  // When the core finished, if it did.
  std::optional<Moment> End() const {
    return holding() || !steps_.empty() || !run_->steps.Finished(core_.index) ? std::nullopt : AllDrained();
  }

 private:
  // Without a limit, a core that never copies would run to its end while the steps of the others piled up.
  static constexpr int kMaxLeadSteps = 256;
  static constexpr int kPrefetchSteps = 16;

  bool holding() const { return (core_.held & BitOf(Pipe::kScalar)) != 0; }

  void Advance() override {
    if (holding() && !ExecuteOwn(own_.entry())) return;
    core_.held &= ~BitOf(Pipe::kScalar);
    // Once all engines know when their next copies go out, nothing further on in the program can come sooner.
    while ((core_.scheduled & engines_) != engines_ && HasStep() && Issue(steps_.front())) {
      if ((core_.stirred & ~core_.asleep) == 0) continue;
      core_.stirred |= BitOf(Pipe::kScalar);
      return;
    }
  }

  bool HasStep() {
    if (lead_ == kMaxLeadSteps) {
      if (!Reach(free_.at())) return false;
      lead_ = 0;
    }
    if (!steps_.empty()) return true;
    steps_ = run_->steps.Next(core_.index);
    if (!run_->steps.Explains()) run_->ledger.GiveUpPath();
    if (!steps_.empty()) return true;
    if (!run_->steps.Finished(core_.index) && std::ranges::count(run_->starved, this) == 0) {
      run_->starved.push_back(this);
    }
    return false;
  }

  [[gnu::always_inline]] bool Issue(const Step& step) {
    const bool is_own = step.pipe == Pipe::kScalar || step.pipe == Pipe::kAll;
    if (!is_own && Queue(step.pipe).full()) return false;
    Entry entry = Decode(step);
    if (is_own) {
      if (ExecuteOwn(entry)) return true;
      own_.Hold(entry);
      core_.held |= BitOf(Pipe::kScalar);
      return false;
    }
    QueuedPipe& queue = Queue(step.pipe);
    Tally(step, entry.line->accounts[step.pipe]);
    if (free_ < queue.vacated()) WaitUntil(entry, queue.vacated(), Stall::Reason::kQueue);
    entry.issued = free_;
    queue.Push(entry);
    return true;
  }

  [[gnu::always_inline]] Entry Decode(const Step& step) {
    ++lead_;
    steps_ = steps_.subspan(1);
    __builtin_prefetch(&step + kPrefetchSteps);  // The host cannot follow as many streams as there are cores.
    const Entry entry{step,
                      &run_->ledger.At(step.site, core_.time.kind),
                      {},
                      step.kind == Kind::kLock ? core_.MutexAt(step.order.id).tickets++ : 0};
    if (between_blocks_) [[unlikely]]
      StartBlock(entry);
    Cycles cycles = step.scalar_cycles;
    if (IsFirstRun(entry.line->fetched) && step.kind != Kind::kBlockEnd) {
      const Cycles fetch = FetchCycles(run_->parameters.fetch.call_cycles);
      if (run_->slices != nullptr && fetch > 0)
        Show(entry, Slice::Kind::kBusy, "code fetch", free_.at(), free_.at() + fetch);
      cycles += fetch;
    }
    Ledger::Account& account = entry.line->accounts[Pipe::kScalar];
    Tally(step, account);
    account.busy += cycles;
    core_.time.pipes[Pipe::kScalar].busy += cycles;
    free_ = run_->ledger.Begin(free_, account) + cycles;
    return entry;
  }

  // Blocks are dispatched in turn. `entry` is the block's first step.
  [[gnu::noinline]] void StartBlock(const Entry& entry) {
    between_blocks_ = false;
    const bool is_first = block_ < run_->cores;
    const Cycles ready = is_first ? 0 : free_.at() + run_->parameters.launch.block_cycles;
    const bool reads_arguments = is_first && entry.step.kind != Kind::kBlockEnd;
    const Cycles start = std::max(ready, run_->parameters.DispatchCycles(block_ / run_->group.size())) +
                         (reads_arguments ? run_->cold.argument_cycles : 0);
    WaitUntil(entry, run_->ledger.Begin(free_, AccountOf(entry)) + (start - free_.at()), Stall::Reason::kLaunch);
  }

  static void Tally(const Step& step, Ledger::Account& account) {
    // A line is named after its work, not after a barrier that a library call puts first.
    if (account.calls++ == 0 || ((account.busy == 0 || step.pipe == Pipe::kCube) && step.kind <= Kind::kCopy))
      account.api = step.name;
  }

  [[gnu::noinline]] bool ExecuteOwn(const Entry& entry) {
    if (entry.step.pipe == Pipe::kAll) return DrainAll(entry);
    if (entry.step.kind != Kind::kReadClock) return Execute(entry);
    run_->steps.AnswerClock(core_.index, free_.at());
    for (PipeUnit* other : std::exchange(run_->starved, {})) other->Wake();
    return true;
  }

  bool DrainAll(const Entry& entry) {
    const std::optional<Moment> drained = AllDrained();
    if (!drained) return false;
    WaitUntil(entry, *drained + run_->parameters.sync.barrier_cycles, Stall::Reason::kBarrier);
    if (entry.step.kind == Kind::kBlockEnd) {
      for (Ring<Moment>& flag : core_.flags) flag.clear();
      core_.mutexes.clear();
      block_ += run_->cores;
      between_blocks_ = true;
    }
    return true;
  }

  QueuedPipe& Queue(Pipe pipe) const { return static_cast<QueuedPipe&>(*core_.pipes[pipe]); }

  std::optional<Moment> AllDrained() const {
    Moment last = drained();
    for (const Pipe pipe : isa::kPipes) {
      if (pipe == Pipe::kScalar || core_.pipes[pipe] == nullptr) continue;
      if (!Queue(pipe).empty()) return std::nullopt;
      last = std::max(last, Queue(pipe).drained());
    }
    return last;
  }

  uint32_t engines_ = 0;  // A bit for each.
  std::span<const Step> steps_;
  HeldEntry own_;
  int lead_ = 0;
  int64_t block_ = 0;
  bool between_blocks_ = true;
};

// A core of either kind. Its pipes are made for the launch that first needs them, and share its socket.
class CoreModule : public sc_core::sc_module, Initiator {
 public:
  CoreModule(const sc_module_name& name, int index, Memory& memory) : sc_module(name), state_{.index = index} {
    socket_.bind(*this);
    socket_.bind(memory.socket);
  }

  void Arm(Run& run) {
    if (const isa::CoreKind kind = run.group.KindOf(state_.index); kind != kind_) Become(kind);
    state_ = {.index = state_.index, .pipes = state_.pipes, .time = {.kind = *kind_}};
    for (const auto& queue : queues_) queue->Arm(run);
    scalar_->Arm(run);
  }
  PipeUnit& pipe(size_t index) const { return *state_.pipes[index]; }
  std::optional<Moment> End() const { return scalar_->End(); }

  CoreTime Time(Cycles cycles) const {
    CoreTime time = state_.time;
    time.cycles = cycles;
    for (PipeTime& pipe : time.pipes) pipe.idle = cycles - pipe.busy - pipe.waiting;
    return time;
  }

 private:
  void Become(isa::CoreKind kind) {
    kind_ = kind;
    state_.pipes = {};
    queues_.clear();
    for (const Pipe pipe : isa::kPipes) {
      if (pipe == Pipe::kScalar || !Has(kind, pipe)) continue;
      // Threads reach GM from the vector pipe.
      queues_.push_back(IsEngine(pipe) || pipe == Pipe::kVector ? std::make_unique<DmaEngine>(pipe, state_, socket_)
                                                                : std::make_unique<QueuedPipe>(pipe, state_));
    }
    scalar_.emplace(state_);
  }

  tlm::tlm_initiator_socket<> socket_{"socket"};
  std::optional<isa::CoreKind> kind_;
  CoreState state_;
  std::vector<std::unique_ptr<QueuedPipe>> queues_;
  std::optional<ScalarUnit> scalar_;
};

// SystemC cannot add modules once it has run, so this has as many cores as any chip; a launch arms those it needs.
class Platform : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(Platform);
  Platform(const sc_module_name& name, tlm::tlm_target_socket<>* memory) : sc_module(name), memory_("memory", memory) {
    SC_METHOD(RunQuantum);
    sensitive << quantum_;
    dont_initialize();
    for (int core = 0; core < Chip::kMaxCores; ++core) {
      cores_.push_back(std::make_unique<CoreModule>(("core" + std::to_string(core)).c_str(), core, memory_));
    }
  }

  std::optional<Times> Simulate(const Simulation& simulation) {
    const auto run = std::make_unique<Run>(simulation);
    run_ = run.get();
    const std::span armed = std::span(cores_).first(run->cores);
    memory_.Arm(*run);
    for (const auto& core : armed) core->Arm(*run);
    quantum_.notify(sc_core::SC_ZERO_TIME);
    sc_core::sc_start();  // Returns when no pipe can move.
    if (run->error != nullptr) std::rethrow_exception(run->error);

    Times times;
    Moment last;
    for (const auto& core : armed) {
      const std::optional<Moment> end = core->End();
      if (!end) return std::nullopt;
      times.cores.push_back(core->Time(end->at()));
      last = std::max(last, *end);
    }
    times.cycles = last.at();
    times.lines = run->ledger.Close(last);
    return times;
  }

 private:
  static constexpr Cycles kQuantumCycles = 4096;

  void RunQuantum() try {
    for (auto& agenda = run_->agenda; !agenda.empty();) {
      const auto time = static_cast<Cycles>(agenda.top() / Run::kPipes);
      const uint64_t number = agenda.top() % Run::kPipes;
      if (time > run_->kernel_time + kQuantumCycles) {
        return quantum_.notify(run_->TimeOf(time - std::exchange(run_->kernel_time, time)));
      }
      agenda.pop();
      run_->now = time;
      cores_[number / isa::kPipeCount]->pipe(number % isa::kPipeCount).OnWake();
    }
    sc_core::sc_pause();  // A program's own modules may never run out of events.
  } catch (...) {         // SystemC would turn it into a report of its own, and could not run again.
    run_->error = std::current_exception();
    sc_core::sc_pause();
  }

  Run* run_ = nullptr;
  sc_core::sc_event quantum_;
  Memory memory_;
  std::vector<std::unique_ptr<CoreModule>> cores_;
};

// Neither is ever destroyed: SystemC's own state may go first.
Platform* the_platform = nullptr;
tlm::tlm_target_socket<>* bound_memory = nullptr;

}  // namespace

std::optional<Times> Simulate(const Simulation& simulation) {
  if (the_platform == nullptr) the_platform = new Platform("aicsim", bound_memory);
  return the_platform->Simulate(simulation);
}

bool HasBoundMemory() { return bound_memory != nullptr; }

}  // namespace aicsim::sim::timing

namespace aicsim::sim {

isa::Region CopyExtension::region() const { return access->region(); }
bool CopyExtension::bypasses_l2() const { return access->bypass_l2; }

void BindMemory(tlm::tlm_target_socket<>& socket) {
  if (timing::the_platform != nullptr || timing::HasBoundMemory()) {
    throw InputError("BindMemory may be called once, before the first launch");
  }
  timing::bound_memory = &socket;
}

}  // namespace aicsim::sim
