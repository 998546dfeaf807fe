// Each pipe is a module that runs ahead in its own local time for as long as it needs only its own core. Before it
// touches what cores share it waits on an agenda, which one SC_METHOD works through a quantum at a time: a process
// switch for each copy would cost more than timing the copy. One tick of SystemC's time is one core cycle.
#include "sim/timing/platform.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <queue>
#include <systemc>
#include <tlm>
#include <utility>

#include "sim/timing/ledger.h"
#include "sim/timing/memory_system.h"
#include "sim/timing/ring.h"

// The library refers to it; only its own main(), which nothing here uses, would call it.
extern "C" [[gnu::weak]] int sc_main(int /*argc*/, char** /*argv*/) { return EXIT_FAILURE; }

namespace aicsim::sim::timing {
namespace {

using Kind = Step::Kind;
using sc_core::sc_module_name;
using sc_core::sc_time;

class PipeUnit;

// A flag raised or a mutex released.
struct Signal {
  Moment sent;
  Pipe from = Pipe::kAll;
};

// Counts signals between cores.
struct Counter {
  static constexpr size_t kRemembered = 4096;

  uint64_t count = 0;
  Ring<Moment> reached;  // When it reached each of its latest values.
  std::vector<std::pair<uint64_t, PipeUnit*>> waiters;
};

// What the modules share during one launch.
struct Run : Simulation {
  explicit Run(const Simulation& simulation) : Simulation(simulation) {}

  static constexpr uint64_t kPipes = Chip::kMaxCores * isa::kPipeCount;

  Cycles kernel_time = 0;  // SystemC's, from the start of the launch.
  Cycles now = 0;          // The agenda's: at most a quantum later.
  std::priority_queue<uint64_t, std::vector<uint64_t>, std::greater<>> agenda;  // Time * kPipes + the pipe's number.
  const double fetch_factor = parameters.FetchFactor(cores);
  MemorySystem memory{parameters, cache};
  Ledger ledger{steps.Explains()};
  std::map<uint32_t, Counter> counters;
  std::vector<PipeUnit*> starved;  // Scalar units whose kernel waits for another core's clock reading.
  std::exception_ptr error;
};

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

// What the pipes of one core share.
struct CoreState {
  struct Mutex {
    uint32_t tickets = 0;  // Locks are granted in program order.
    uint32_t releases = 0;
    Signal released;
  };

  Ring<Moment>& Flag(uint32_t id) { return Grown(flags, id); }
  Mutex& MutexAt(uint32_t id) { return Grown(mutexes, id); }
  template <class T>
  static T& Grown(std::vector<T>& items, size_t index) {
    if (index >= items.size()) [[unlikely]]
      items.resize(index + 1);
    return items[index];
  }

  int index = 0;
  std::array<PipeUnit*, isa::kPipeCount> pipes{};
  // A bit for each pipe that...
  uint32_t stirred = 0;    // may be able to move again;
  uint32_t held = 0;       // has a step that could not go on;
  uint32_t asleep = 0;     // only the agenda can move;
  uint32_t scheduled = 0;  // is asleep until a known time.
  std::vector<Ring<Moment>> flags;
  std::vector<Mutex> mutexes;
  CoreTime time;
};

constexpr uint32_t BitOf(Pipe pipe) { return 1U << static_cast<int>(pipe); }

// A step on its way through a pipe.
struct Entry {
  const Step& step;
  Ledger::Line* line;
  Moment issued;
  uint32_t ticket;  // Of a lock.
};

// One that had to wait, and may outlive its batch.
struct HeldEntry {
  Entry entry() const { return {step, line, issued, ticket}; }
  void Hold(const Entry& entry) {
    step = entry.step;
    line = entry.line;
    issued = entry.issued;
    ticket = entry.ticket;
  }

  Step step;
  Ledger::Line* line = nullptr;
  Moment issued;
  uint32_t ticket = 0;
};

// What all pipes do alike: work, flags, mutexes, barriers and counters, in order.
class PipeUnit : public sc_core::sc_module {
 public:
  PipeUnit(const sc_module_name& name, Pipe pipe, CoreState& core) : sc_module(name), pipe_(pipe), core_(core) {
    core.pipes[static_cast<int>(pipe)] = this;
  }

  virtual void Arm(Run& run) {
    run_ = &run;
    free_ = drained_ = {};
  }
  void WakeAt(Cycles time) {
    run_->agenda.push(time * Run::kPipes + core_.index * isa::kPipeCount + static_cast<int>(pipe_));
  }
  void Wake() { WakeAt(run_->now); }
  // Moves all the core's pipes as far as they can go.
  void OnWake() {
    core_.asleep &= ~BitOf(pipe_);
    core_.scheduled &= ~BitOf(pipe_);
    core_.stirred |= BitOf(pipe_) | BitOf(Pipe::kScalar);
    while ((core_.stirred &= ~core_.asleep) != 0) {
      const int pipe = std::bit_width(core_.stirred) - 1;  // The scalar unit last.
      core_.stirred ^= 1U << pipe;
      core_.pipes[pipe]->Advance();
    }
  }
  // When all its work so far will have finished.
  Moment drained() const { return std::max(free_, drained_); }

 protected:
  // Executes steps until one cannot go on yet.
  virtual void Advance() = 0;
  virtual bool Copy(const Entry& /*entry*/) { return true; }

  // False if the step cannot go on yet.
  [[gnu::always_inline]] bool Execute(const Entry& entry) {
    const Step& step = entry.step;
    left_ = free_ = std::max(free_, entry.issued);
    if (step.kind == Kind::kSet) {
      core_.Flag(step.order.id).push_back(Send(entry));
      core_.stirred |= BitOf(step.other) & core_.held;
    } else if (step.kind == Kind::kWait) {
      Ring<Moment>& flag = core_.Flag(step.order.id);
      if (flag.empty()) return false;
      Receive(entry, {flag.front(), step.other}, run_->parameters.sync.flag_cycles);
      flag.pop_front();
    } else if (step.kind == Kind::kWork) {
      Work(entry);
    } else {
      return step.kind == Kind::kCopy || step.kind == Kind::kCopyRest ? Copy(entry) : Synchronise(entry);
    }
    return true;
  }

  // True if the agenda has come near enough to `time`. Otherwise the pipe sleeps until then.
  bool Reach(Cycles time) {
    if (time <= run_->now + kLeewayCycles) return true;
    WakeAt(time);
    core_.asleep |= BitOf(pipe_);
    core_.scheduled |= BitOf(pipe_);
    return false;
  }

  Ledger::Account& AccountOf(const Entry& entry) const { return entry.line->accounts[static_cast<int>(pipe_)]; }
  PipeTime& time() const { return core_.time.pipes[static_cast<int>(pipe_)]; }

  // Holds the pipe for `cycles`, with work that finishes after `whole_cycles`. Work that overlaps counts once.
  [[gnu::always_inline]] void Occupy(Ledger::Account& account, Cycles cycles, Cycles whole_cycles) {
    const Cycles busy = std::max<Cycles>(0, free_.at() + whole_cycles - drained().at());
    account.busy += busy;
    time().busy += busy;
    const Moment start = run_->ledger.Begin(free_, account);
    free_ = start + cycles;
    drained_ = std::max(drained_, start + whole_cycles);
  }

  // A wait counts only while the pipe has no work in flight.
  [[gnu::always_inline]] void WaitUntil(const Entry& entry, Moment until, Stall stall, Signal cause = {}) {
    if (const Cycles from = drained().at(); until.at() > from) {
      AccountOf(entry).waiting[static_cast<int>(stall)] += until.at() - from;
      time().waiting += until.at() - from;
      if (run_->slices != nullptr) Show(entry, Slice::Kind::kWait, Name(stall), from, until.at(), cause);
    }
    left_ = free_ = std::max(free_, until);
  }

  bool IsFirstRun(std::bitset<Chip::kMaxCores>& fetched) const {
    if (fetched[core_.index]) return false;
    fetched[core_.index] = true;
    return true;
  }
  Cycles FetchCycles(double alone) const { return static_cast<Cycles>(alone * run_->fetch_factor); }

  [[gnu::noinline]] void Show(const Entry& entry, Slice::Kind kind, const char* name, Cycles start, Cycles end,
                              Signal cause = {}, uint64_t bytes = 0) const {
    run_->slices->Consume(
        {core_.index, pipe_, kind, name, entry.step.site, start, end, bytes, cause.from, cause.sent.at()});
  }

  const Pipe pipe_;
  CoreState& core_;
  Run* run_ = nullptr;
  Moment free_;  // When the next step may start: the pipe's local time.
  Moment left_;  // When the last step left the queue.

 private:
  // How far ahead of the agenda a pipe may act on what cores share. It lets the copies of one tile go out together,
  // and costs them only their exact place in a queue.
  static constexpr Cycles kLeewayCycles = 64;

  void Work(const Entry& entry) {
    const Step& step = entry.step;
    if (step.work.code_bytes > 0 && IsFirstRun(entry.line->fetched_by_vector)) {
      const Parameters::Fetch& costs = run_->parameters.fetch;
      const Cycles fetch = FetchCycles(costs.vector_cycles + step.work.code_bytes * costs.vector_cycles_per_byte);
      WaitUntil(entry, run_->ledger.Begin(free_, AccountOf(entry)) + fetch, Stall::kFetch);
    }
    const Cycles whole = Cycles{step.cycles} + step.work.latency_cycles;
    if (run_->slices != nullptr && free_.at() + whole > drained().at()) {
      Show(entry, Slice::Kind::kBusy, step.name, drained().at(), free_.at() + whole);
    }
    core_.time.bank_conflict_cycles += step.work.conflict_cycles;
    Occupy(AccountOf(entry), step.cycles, whole);
  }

  // A signal goes out once earlier work has finished, and does not hold back later work.
  Moment Send(const Entry& entry) const {
    const Moment sent = drained();
    if (run_->slices != nullptr) Show(entry, Slice::Kind::kSignal, entry.step.name, sent.at(), sent.at());
    return sent;
  }

  void Receive(const Entry& entry, Signal signal, Cycles delay) {
    const Stall stall = HandsBackBuffer(signal.from, pipe_) ? Stall::kBuffer : static_cast<Stall>(signal.from);
    WaitUntil(entry, signal.sent + delay, stall, signal);
  }

  bool Synchronise(const Entry& entry) {
    const Step::Order& order = entry.step.order;
    const Parameters::Sync& sync = run_->parameters.sync;
    switch (entry.step.kind) {
      case Kind::kLock: {
        const CoreState::Mutex& mutex = core_.MutexAt(order.id);
        if (mutex.releases < entry.ticket) return false;
        if (mutex.releases > 0 && mutex.released.from != pipe_) Receive(entry, mutex.released, sync.mutex_cycles);
        return true;
      }
      case Kind::kUnlock: {
        CoreState::Mutex& mutex = core_.MutexAt(order.id);
        ++mutex.releases;
        mutex.released = {Send(entry), pipe_};
        core_.stirred |= core_.held;
        return true;
      }
      case Kind::kSignal:
        Count(run_->counters[order.id], Send(entry));
        return true;
      case Kind::kAwait:
        return Await(entry, run_->counters[order.id]);
      default:
        left_ = free_ = drained() + sync.barrier_cycles;
        return true;
    }
  }

  static void Count(Counter& counter, Moment sent) {
    ++counter.count;
    counter.reached.push_back(counter.reached.empty() ? sent : std::max(counter.reached.back(), sent));
    if (counter.reached.size() > Counter::kRemembered) counter.reached.pop_front();
    std::erase_if(counter.waiters, [&](const auto& waiter) {
      if (waiter.first <= counter.count) waiter.second->Wake();
      return waiter.first <= counter.count;
    });
  }

  bool Await(const Entry& entry, Counter& counter) {
    const uint64_t count = entry.step.order.count;
    if (counter.count < count) {
      counter.waiters.emplace_back(count, this);
      core_.asleep |= BitOf(pipe_);
      return false;
    }
    if (count > 0) {
      const size_t age = std::min<size_t>(counter.count - count, counter.reached.size() - 1);
      const Moment reached = counter.reached[counter.reached.size() - 1 - age];
      WaitUntil(entry, reached + run_->parameters.sync.cross_core_cycles, Stall::kCores);
    }
    return true;
  }

  Moment drained_;
};

// A pipe behind an in-order queue. As it stands, it is V.
class QueuedPipe : public PipeUnit {
 public:
  using PipeUnit::PipeUnit;

  void Arm(Run& run) override {
    PipeUnit::Arm(run);
    vacated_.assign(run.parameters.sync.queue_depth, {});
    oldest_ = newest_ = 0;
    waiting_.clear();
  }

  bool empty() const { return waiting_.empty(); }
  bool full() const { return waiting_.size() == vacated_.size(); }
  // When the place that the next step takes fell vacant.
  Moment vacated() const { return vacated_[newest_]; }

  [[gnu::always_inline]] void Push(const Entry& entry) {
    if (++newest_ == vacated_.size()) newest_ = 0;
    if (empty() && Execute(entry)) return Vacate();
    waiting_.Extend().Hold(entry);
    core_.held |= BitOf(pipe_);
  }

 private:
  void Advance() override {
    for (; !empty() && Execute(waiting_.front().entry()); waiting_.pop_front()) {
      Vacate();
      core_.stirred |= BitOf(Pipe::kScalar);
    }
    if (!empty()) return;
    waiting_.clear();  // Back to slots that the host has cached.
    core_.held &= ~BitOf(pipe_);
  }

  void Vacate() {
    vacated_[oldest_] = left_;
    if (++oldest_ == vacated_.size()) oldest_ = 0;
  }

  std::vector<Moment> vacated_;  // By place in the queue.
  size_t oldest_ = 0;
  size_t newest_ = 0;
  Ring<HeldEntry> waiting_;  // Only steps whose time is not known yet.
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
