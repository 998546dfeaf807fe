// What every pipe of a core does: work, flags, mutexes, barriers and counters, in order. Only platform.cc includes it.
//
// A pipe runs ahead in its own local time for as long as it needs only its own core. Before it touches what cores
// share it waits for its turn on the launch's agenda.
#pragma once

#include <algorithm>
#include <bit>
#include <exception>
#include <functional>
#include <map>
#include <queue>
#include <systemc>
#include <utility>
#include <vector>

#include "sim/timing/ledger.h"
#include "sim/timing/memory_system.h"
#include "sim/timing/platform.h"
#include "sim/timing/ring.h"
#include "sim/timing/thread_steps.h"

namespace aicsim::sim::timing {

using Kind = Step::Kind;

class PipeUnit;

// A flag raised or a mutex released.
struct Signal {
  Moment sent;
  Pipe from = Pipe::kAll;
};

// Counts signals between cores.
struct Counter {
  static constexpr size_t kRemembered = 4096;

  static constexpr int kSeveral = -1;

  uint64_t count = 0;
  int group = 0;         // Whose cores have signalled, or kSeveral.
  Ring<Moment> reached;  // When it reached each of its latest values.
  std::vector<std::pair<uint64_t, PipeUnit*>> waiters;
};

// What the modules share during one launch.
struct Run : Simulation {
  explicit Run(const Simulation& simulation) : Simulation(simulation) {}

  static constexpr uint64_t kPipes = Chip::kMaxCores * isa::kPipeCount;

  // SystemC's time is real time, to the nearest unit of its resolution for a cycle.
  sc_core::sc_time TimeOf(Cycles cycles) const { return cycle * static_cast<double>(cycles); }
  Cycles CyclesOf(const sc_core::sc_time& time) const {
    return static_cast<Cycles>(static_cast<double>(static_cast<int64_t>(time.value())) * cycles_per_unit + kRoundUp);
  }

  static constexpr double kRoundUp = 0.999;
  const sc_core::sc_time cycle =
      std::max(sc_core::sc_get_time_resolution(), sc_core::sc_time(1 / parameters.clock_mhz, sc_core::SC_US));
  const double cycles_per_unit = 1 / cycle.to_double();
  Cycles kernel_time = 0;  // SystemC's, from the start of the launch.
  Cycles now = 0;          // The agenda's: at most a quantum later.
  std::priority_queue<uint64_t, std::vector<uint64_t>, std::greater<>> agenda;  // Time * kPipes + the pipe's number.
  MemorySystem memory{parameters, cache};
  Ledger ledger{steps.Explains()};
  std::map<uint32_t, Counter> counters;
  std::map<uint64_t, Cycles> held_sectors;  // Until when the atomics of threads hold each.
  std::vector<PipeUnit*> starved;           // Scalar units whose kernel waits for another core's clock reading.
  std::exception_ptr error;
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
  isa::ByPipe<PipeUnit*> pipes{};  // Null for those that its kind lacks.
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

class PipeUnit {
 public:
  PipeUnit(Pipe pipe, CoreState& core) : pipe_(pipe), core_(core) {
    core.pipes[pipe] = this;
    for (const Pipe from : isa::kPipes) {
      stalls_[from] = HandsBackBuffer(from, pipe) ? Stall::Reason::kBuffer : Stall(Stall::Reason::kPipe, from);
    }
  }

  virtual ~PipeUnit() = default;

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
      return IsCopy(step) ? Copy(entry) : Synchronise(entry);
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

  Ledger::Account& AccountOf(const Entry& entry) const { return entry.line->accounts[pipe_]; }
  PipeTime& time() const { return core_.time.pipes[pipe_]; }

  // Holds the pipe for `cycles`, with work that finishes after `whole_cycles`. Work that overlaps counts once.
  [[gnu::always_inline]] void Occupy(const Entry& entry, Cycles cycles, Cycles whole_cycles) {
    const Cycles busy = std::max<Cycles>(0, free_.at() + whole_cycles - drained().at());
    Ledger::Account& account = AccountOf(entry);
    if (IsOfThreads(entry.step)) [[unlikely]]
      core_.time.thread_cycles += busy;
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
  Cycles FetchCycles(double alone) const { return static_cast<Cycles>(alone * run_->cold.fetch_factor); }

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
      WaitUntil(entry, run_->ledger.Begin(free_, AccountOf(entry)) + fetch, Stall::Reason::kFetch);
    }
    Cycles cycles = step.cycles;
    if (pipe_ == Pipe::kMte1 && core_.pipes[Pipe::kMte2]->IsCopyingAt(free_))
      cycles += static_cast<Cycles>(step.cycles * run_->parameters.cube.l1_conflict_share);
    const Cycles whole = cycles + step.work.latency_cycles;
    if (run_->slices != nullptr && free_.at() + whole > drained().at()) {
      Show(entry, Slice::Kind::kBusy, step.name, drained().at(), free_.at() + whole);
    }
    core_.time.bank_conflict_cycles += step.work.conflict_cycles;
    Occupy(entry, cycles, whole);
  }

  // A copy that waits for its turn on the agenda has a known start, but no end yet.
  bool IsCopyingAt(Moment time) const {
    return time < drained() || ((core_.scheduled & BitOf(pipe_)) != 0 && free_ < time);
  }

  // A signal goes out once earlier work has finished, and does not hold back later work.
  Moment Send(const Entry& entry) const {
    const Moment sent = drained();
    if (run_->slices != nullptr) Show(entry, Slice::Kind::kSignal, entry.step.name, sent.at(), sent.at());
    return sent;
  }

  void Receive(const Entry& entry, Signal signal, Cycles delay) {
    WaitUntil(entry, signal.sent + delay, stalls_[signal.from], signal);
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

  int group() const { return core_.index / run_->group.size(); }

  void Count(Counter& counter, Moment sent) const {
    counter.group = counter.count++ == 0 || counter.group == group() ? group() : Counter::kSeveral;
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
      const bool is_near = run_->group.size() > 1 && counter.group == group();
      const Parameters& costs = run_->parameters;
      WaitUntil(entry, reached + (is_near ? costs.cube.group_flag_cycles : costs.sync.cross_core_cycles),
                Stall::Reason::kCores);
    }
    return true;
  }

  Moment drained_;
  isa::ByPipe<Stall> stalls_;  // What a wait for each pipe is.
};

// A pipe behind an in-order queue. As it stands, it is one that needs only its own core.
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

}  // namespace aicsim::sim::timing
