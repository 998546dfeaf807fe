// The modules that make up the chip. One SC_METHOD works through the pipes' agenda a quantum at a time: a process
// switch for each copy would cost more than timing the copy. One tick of SystemC's time is one core cycle.
#include "sim/timing/platform.h"

#include <cstdlib>
#include <memory>
#include <systemc>
#include <tlm>

#include "sim/timing/pipes.h"

// The library refers to it; only its own main(), which nothing here uses, would call it.
extern "C" [[gnu::weak]] int sc_main(int /*argc*/, char** /*argv*/) { return EXIT_FAILURE; }

namespace aicsim::sim::timing {
namespace {

using sc_core::sc_module_name;
using sc_core::sc_time;

// The generic payload has no place for a strided access, nor for the time at which a target can take the next one.
struct Transfer : tlm::tlm_extension<Transfer> {
  tlm::tlm_extension_base* clone() const override { return new Transfer(*this); }
  void copy_from(const tlm::tlm_extension_base& other) override { *this = static_cast<const Transfer&>(other); }

  Request request;
  Reply reply;
};

// L2 and HBM, as one loosely timed TLM-2.0 target. Transactions carry no data.
class Memory : public sc_core::sc_module, tlm::tlm_fw_transport_if<> {
 public:
  explicit Memory(const sc_module_name& name) : sc_module(name) { socket.bind(*this); }

  void Arm(Run& run) { run_ = &run; }

  tlm::tlm_target_socket<32, tlm::tlm_base_protocol_types, 0> socket{"socket"};

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_time& delay) override {
    Transfer& transfer = *payload.get_extension<Transfer>();
    const Cycles sent = run_->kernel_time + static_cast<Cycles>(delay.value());
    run_->memory.Serve(transfer.request, run_->now, sent - run_->now, transfer.reply);
    delay = sc_time::from_value(transfer.reply.done - run_->kernel_time);
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }
  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase&, sc_time& delay) override {
    b_transport(payload, delay);
    return tlm::TLM_COMPLETED;
  }
  bool get_direct_mem_ptr(tlm::tlm_generic_payload&, tlm::tlm_dmi&) override { return false; }
  unsigned transport_dbg(tlm::tlm_generic_payload&) override { return 0; }

  Run* run_ = nullptr;
};

// MTE2 or MTE3. It sends a copy as soon as the one before has been accepted, so their latencies overlap.
class DmaEngine : public QueuedPipe, tlm::tlm_bw_transport_if<> {
 public:
  DmaEngine(const sc_module_name& name, Pipe pipe, CoreState& core) : QueuedPipe(name, pipe, core) {
    socket.bind(*this);
    payload_.set_command(pipe == Pipe::kMte3 ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND);
    payload_.set_extension(transfer_);  // The payload owns it.
  }

  void Arm(Run& run) override {
    QueuedPipe::Arm(run);
    const Parameters::Port& port = payload_.is_write() ? run.parameters.write_port : run.parameters.read_port;
    start_up_cycles_ = port.FirstCopyCycles(run.cores);
  }

  tlm::tlm_initiator_socket<> socket{"socket"};

 private:
  bool Copy(const Entry& entry) override {
    const Cycles start = free_.at();
    run_->cache.Prefetch(entry.step.access.address);
    if (!Reach(start + start_up_cycles_)) return false;
    const Cycles sent = start + std::exchange(start_up_cycles_, 0);
    const Step& step = entry.step;
    transfer_->request = {core_.index, payload_.is_write(), &step.access, step.cycles};
    payload_.set_address(step.access.address);
    payload_.set_data_length(step.access.payload_bytes);
    sc_time delay = sc_time::from_value(std::max(sent, run_->now) - run_->kernel_time);
    socket->b_transport(payload_, delay);
    const Reply& reply = transfer_->reply;
    const Cycles end = run_->kernel_time + static_cast<Cycles>(delay.value());

    Traffic& traffic = payload_.is_write() ? core_.time.written : core_.time.read;
    traffic.copies += step.kind == Kind::kCopy ? 1 : 0;
    traffic.bytes += step.access.payload_bytes;
    traffic.l2_hit_bytes += reply.l2.bytes - reply.l2.missed_bytes;
    traffic.l2_miss_bytes += reply.l2.missed_bytes;
    traffic.written_back_bytes += reply.l2.written_back_bytes;
    if (run_->slices != nullptr) Show(entry, Slice::Kind::kBusy, step.name, start, end, {}, step.access.payload_bytes);
    Occupy(AccountOf(entry), reply.accepted - start, end - start);
    return true;
  }

  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload&, tlm::tlm_phase&, sc_time&) override {
    return tlm::TLM_COMPLETED;
  }
  void invalidate_direct_mem_ptr(sc_dt::uint64, sc_dt::uint64) override {}

  tlm::tlm_generic_payload payload_;
  Transfer* transfer_ = new Transfer;
  Cycles start_up_cycles_ = 0;  // Before its first copy of the launch goes out.
};

// Runs the program: executes its own steps and queues the others.
class ScalarUnit : public PipeUnit {
 public:
  ScalarUnit(const sc_module_name& name, CoreState& core) : PipeUnit(name, Pipe::kScalar, core) {}

  void Arm(Run& run) override {
    PipeUnit::Arm(run);
    steps_ = {};
    lead_ = 0;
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
    // Once both engines know when their next copies go out, nothing further on in the program can come sooner.
    constexpr uint32_t kEngines = BitOf(Pipe::kMte2) | BitOf(Pipe::kMte3);
    while ((core_.scheduled & kEngines) != kEngines && HasStep() && Issue(steps_.front())) {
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
    if (!is_own && Queue(static_cast<int>(step.pipe)).full()) return false;
    Entry entry = Decode(step);
    if (is_own) {
      if (ExecuteOwn(entry)) return true;
      own_.Hold(entry);
      core_.held |= BitOf(Pipe::kScalar);
      return false;
    }
    QueuedPipe& queue = Queue(static_cast<int>(step.pipe));
    Tally(step, entry.line->accounts[static_cast<int>(step.pipe)]);
    if (free_ < queue.vacated()) WaitUntil(entry, queue.vacated(), Stall::kQueue);
    entry.issued = free_;
    queue.Push(entry);
    return true;
  }

  [[gnu::always_inline]] Entry Decode(const Step& step) {
    ++lead_;
    steps_ = steps_.subspan(1);
    __builtin_prefetch(&step + kPrefetchSteps);  // The host cannot follow as many streams as there are cores.
    const Entry entry{
        step, &run_->ledger.At(step.site), {}, step.kind == Kind::kLock ? core_.MutexAt(step.order.id).tickets++ : 0};
    Cycles cycles = CallCycles(step);
    if (IsFirstRun(entry.line->fetched)) {
      const Cycles fetch = FetchCycles(run_->parameters.fetch.call_cycles);
      if (run_->slices != nullptr) Show(entry, Slice::Kind::kBusy, "code fetch", free_.at(), free_.at() + fetch);
      cycles += fetch;
    }
    Ledger::Account& account = entry.line->accounts[0];
    Tally(step, account);
    account.busy += cycles;
    core_.time.pipes[0].busy += cycles;
    free_ = run_->ledger.Begin(free_, account) + cycles;
    return entry;
  }

  Cycles CallCycles(const Step& step) const {
    const Parameters::Scalar& scalar = run_->parameters.scalar;
    if (step.kind > Kind::kCopyRest) return scalar.sync_cycles;
    if (step.kind == Kind::kCopy) return scalar.copy_cycles;
    return step.pipe == Pipe::kVector ? scalar.vector_cycles : 0;
  }

  static void Tally(const Step& step, Ledger::Account& account) {
    if (account.calls++ == 0) account.api = step.name;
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
    WaitUntil(entry, *drained + run_->parameters.sync.barrier_cycles, Stall::kBarrier);
    if (entry.step.kind == Kind::kBlockEnd) {
      for (Ring<Moment>& flag : core_.flags) flag.clear();
      core_.mutexes.clear();
    }
    return true;
  }

  QueuedPipe& Queue(int pipe) const { return static_cast<QueuedPipe&>(*core_.pipes[pipe]); }

  std::optional<Moment> AllDrained() const {
    Moment last = drained();
    for (int pipe = 1; pipe < isa::kPipeCount; ++pipe) {
      if (!Queue(pipe).empty()) return std::nullopt;
      last = std::max(last, Queue(pipe).drained());
    }
    return last;
  }

  std::span<const Step> steps_;
  HeldEntry own_;
  int lead_ = 0;
};

class VectorCore : public sc_core::sc_module {
 public:
  VectorCore(const sc_module_name& name, int index, Memory& memory) : sc_module(name), state_{.index = index} {
    mte2_.socket.bind(memory.socket);
    mte3_.socket.bind(memory.socket);
  }

  void Arm(Run& run) {
    state_ = {.index = state_.index, .pipes = state_.pipes};
    for (PipeUnit* pipe : state_.pipes) pipe->Arm(run);
  }
  PipeUnit& pipe(size_t index) const { return *state_.pipes[index]; }
  std::optional<Moment> End() const { return scalar_.End(); }

  CoreTime Time(Cycles cycles) const {
    CoreTime time = state_.time;
    time.cycles = cycles;
    for (PipeTime& pipe : time.pipes) pipe.idle = cycles - pipe.busy - pipe.waiting;
    return time;
  }

 private:
  CoreState state_;
  ScalarUnit scalar_{"scalar", state_};
  QueuedPipe vector_{"vector", Pipe::kVector, state_};
  DmaEngine mte2_{"mte2", Pipe::kMte2, state_};
  DmaEngine mte3_{"mte3", Pipe::kMte3, state_};
};

// SystemC cannot add modules once it has run, so this has as many cores as any chip; a launch arms those it needs.
class Platform : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(Platform);
  explicit Platform(const sc_module_name& name) : sc_module(name) {
    SC_METHOD(RunQuantum);
    sensitive << quantum_;
    dont_initialize();
    for (int core = 0; core < Chip::kMaxCores; ++core) {
      cores_.push_back(std::make_unique<VectorCore>(("core" + std::to_string(core)).c_str(), core, memory_));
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
        return quantum_.notify(sc_time::from_value(time - std::exchange(run_->kernel_time, time)));
      }
      agenda.pop();
      run_->now = time;
      cores_[number / isa::kPipeCount]->pipe(number % isa::kPipeCount).OnWake();
    }
  } catch (...) {  // SystemC would turn it into a report of its own, and could not run again.
    run_->error = std::current_exception();
  }

  Run* run_ = nullptr;
  sc_core::sc_event quantum_;
  Memory memory_{"memory"};
  std::vector<std::unique_ptr<VectorCore>> cores_;
};

}  // namespace

std::optional<Times> Simulate(const Simulation& simulation) {
  static Platform& platform = *new Platform("aicsim");  // Never destroyed: SystemC's own state may go first.
  return platform.Simulate(simulation);
}

}  // namespace aicsim::sim::timing
