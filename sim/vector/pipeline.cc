#include "sim/vector/pipeline.h"

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <utility>

#include "sim/vector/banks.h"

namespace aicsim::sim::vector {
namespace {

using Cycle = int64_t;
constexpr int kPorts = UnitSpec::kPorts;
constexpr int kNoPort = -1;

template <class Enum>
constexpr int Index(Enum value) {
  return static_cast<int>(value);
}

void Raise(Cycle& cycle, Cycle at_least) { cycle = std::max(cycle, at_least); }

// Objects with stable addresses, reused without allocating.
template <class T>
class Pool {
 public:
  T* Take() {
    if (free_.empty()) return &items_.emplace_back();
    T* item = free_.back();
    free_.pop_back();
    return item;
  }
  void Return(T* item) { free_.push_back(item); }

 private:
  std::deque<T> items_;
  std::vector<T*> free_;
};

// How a consumer takes a result, which decides how soon it can.
enum class Taker : uint8_t { kEarly, kLate, kMemory };

struct Flight;
struct Value;

struct Read {
  Value* value;
  Flight* reader;
  Read* next;  // That waits for the same value.
};

// A physical register.
struct Value {
  File file;
  bool scheduled;  // Its producer has started, so `usable` is known.
  int holders;     // Its name, its producer and its readers that have not started.
  Cycle free_at;
  std::array<Cycle, 3> usable;  // By Taker.
  Read* waiting;
  int port;  // That produces it, or kNoPort for a load.
};

// An instruction from its dispatch to its start, or for a store to its write.
struct Flight {
  int64_t age;
  Cycle ready;
  const TimingClass* timing;
  RunResult::PerNode* record;
  Taker taker;
  int producer_port;  // Of the source that it waits for last.
  int unscheduled;    // Sources whose producers have not started.
  int read_count;
  int result_count;
  std::array<Read, 4> reads;
  std::array<Value*, 2> results;

  // Of loads and stores.
  uint32_t operand;
  BankDemand demand;
  uint16_t unwritten;  // Banks of the current round.
  int64_t epoch;       // How many barriers precede it.
  int64_t holder;      // How many of them must have released before it starts.
};

using Queue = std::vector<Flight*>;

struct Port {
  Queue queue;
  std::array<Cycle, UnitSpec::kMaxClasses> class_free{};
  std::array<uint64_t, 2> write_backs{};  // By File: bit n is set if a result completes n cycles from now.
  uint64_t completions = 0;               // Likewise for instructions.
  int in_flight = 0;
  const TimingClass* last = nullptr;  // Of the instructions that it started last, `streak` in a row.
  int streak = 0;
};

// The accesses between two barriers, and the barrier that follows them.
struct Epoch {
  std::array<int, 2> unstarted{};  // By Role.
  int unwritten = 0;
  const Node* barrier = nullptr;
  Cycle dispatch = 0;
  int64_t age = 0;
};

// Everything from dispatch on. The front end drives it: time passes while an instruction waits to be dispatched.
class BackEnd {
 public:
  BackEnd(const UnitSpec& spec, const RunOptions& options, std::array<int, 2> registers, RunResult& result)
      : spec_(spec),
        options_(options),
        result_(result),
        now_(spec.start_cycles),
        last_start_(now_),
        free_{registers[0], registers[1], spec.shared_queue, spec.load_queue} {}

  Cycle now() const { return now_; }

  void WaitUntil(Cycle cycle) {
    while (now_ < cycle) Tick();
  }

  void Dispatch(RunResult::PerNode& record, uint32_t operand) {
    const Node& node = *record.node;
    Admit(node);
    if (age_ < options_.events) result_.events.push_back({.node = &node, .dispatch = now_});
    if (node.role == Role::kBarrier) {
      DispatchBarrier(node);
    } else {
      DispatchInstruction(record, operand);
    }
    ++age_;
  }

  void Drain() {
    result_.dispatch_cycles = now_ - spec_.start_cycles;
    while (live_ > 0) Tick();
    result_.cycles = std::max(last_done_, now_) + spec_.drain_cycles;
  }

 private:
  // Dispatch.

  static Resource EntryOf(Role role) {
    return role == Role::kLoad || role == Role::kBarrier ? Resource::kLoadEntry : Resource::kSharedEntry;
  }

  void Admit(const Node& node) {
    const bool split = node.role == Role::kLoad && node.results[1] && node.results[1].file == File::kVector;
    const int slots = split ? 2 : 1;
    if (dispatched_ + slots > spec_.dispatch_width) Tick();
    if (split) {
      WaitUntil(split_free_);
      split_free_ = now_ + spec_.split_load_cycles;
    }
    Take(EntryOf(node.role));
    for (const Register result : node.results) {
      if (result && result.file != File::kState) Take(static_cast<Resource>(result.file));
    }
    dispatched_ += slots;
    ++live_;
  }

  void Take(Resource resource) {
    for (; free_[Index(resource)] == 0; Tick()) ++result_.stall_cycles[Index(resource)];
    --free_[Index(resource)];
  }

  void Free(Resource resource, Cycle cycle) {
    ++freed_[std::clamp(cycle, now_ + 1, now_ + kFreeHorizon - 1) % kFreeHorizon][Index(resource)];
  }

  void DispatchBarrier(const Node& node) {
    epochs_.back().barrier = &node;
    epochs_.back().dispatch = now_;
    epochs_.back().age = age_;
    epochs_.emplace_back();
    ++barriers_;
    for (const Role role : {Role::kLoad, Role::kStore}) {
      if ((node.held & Only(role)) != 0) holder_[Index(role)] = barriers_;
    }
  }

  void DispatchInstruction(RunResult::PerNode& record, uint32_t operand) {
    const Node& node = *record.node;
    Flight& flight = *flights_.Take();
    flight.age = age_;
    flight.record = &record;
    flight.timing = &spec_.classes[node.opcode.timing_class];
    if (node.role == Role::kCompute) {
      flight.ready = now_ + spec_.compute_delay_cycles;
      flight.taker = flight.timing->takes_early ? Taker::kEarly : Taker::kLate;
    } else {
      flight.ready = now_ + spec_.memory_delay_cycles;
      flight.taker = Taker::kMemory;
      flight.operand = operand;
      flight.demand = DemandOf(node.footprint, operand);
      flight.epoch = barriers_;
      flight.holder = holder_[Index(node.role)];
      ++epochs_.back().unstarted[Index(node.role)];
    }
    Rename(node, flight);
    if (flight.unscheduled == 0) Schedule(flight);
  }

  void Rename(const Node& node, Flight& flight) {
    flight.unscheduled = flight.read_count = flight.result_count = 0;
    flight.producer_port = kNoPort;
    for (const Register source : node.sources) {
      Value* value = names_[Index(source.file)][source.number];
      if (value == nullptr) continue;
      ++value->holders;
      Read& read = flight.reads[flight.read_count++] = {value, &flight, value->waiting};
      if (value->scheduled) {
        Raise(flight.ready, value->usable[Index(flight.taker)]);
        if (value->usable[Index(Taker::kEarly)] > now_) flight.producer_port = value->port;
      } else {
        value->waiting = &read;
        ++flight.unscheduled;
      }
    }
    for (const Register result : node.results) {
      if (!result) continue;
      Value*& name = names_[Index(result.file)][result.number];
      if (name != nullptr) Release(*name, now_);
      name = flight.results[flight.result_count++] = values_.Take();
      *name = {.file = result.file, .holders = 2};
    }
  }

  void Release(Value& value, Cycle cycle) {
    Raise(value.free_at, cycle);
    if (--value.holders > 0) return;
    if (value.file != File::kState) Free(static_cast<Resource>(value.file), value.free_at);
    values_.Return(&value);
  }

  // Wake-up. Queues hold only instructions whose operands' times are known, oldest first.

  void Schedule(Flight& flight) {
    Queue& queue = scheduled_[Index(flight.timing->role)];
    size_t at = queue.size();
    queue.push_back(nullptr);
    for (; at > 0 && queue[at - 1]->age > flight.age; --at) queue[at] = queue[at - 1];
    queue[at] = &flight;
  }

  std::array<Cycle, 3> Usable(const Flight& flight, int which, Cycle done) const {
    if (flight.results[which]->file == File::kState) return {now_ + 1, now_ + 1, now_ + 1};
    const auto before = [&](int cycles) { return std::max(done - cycles, now_ + spec_.least_cycles); };
    if (flight.timing->role != Role::kCompute) {
      const Cycle to_compute = before(spec_.load_to_compute_cycles);
      return {to_compute, to_compute, before(spec_.load_to_store_cycles)};
    }
    // Two results of one kind leave a port one after the other, and neither early.
    const bool two = flight.result_count == 2 && flight.results[0]->file == flight.results[1]->file;
    if (two) done += which;
    return {before(flight.timing->gives_early && !two ? spec_.early_cycles : spec_.late_cycles),
            before(spec_.late_cycles), before(spec_.to_store_cycles)};
  }

  void Start(Flight& flight, int port, Cycle done) {
    const Cycle read_by = flight.timing->role == Role::kStore ? done : now_ + spec_.release_cycles;
    for (int i = 0; i < flight.read_count; ++i) Release(*flight.reads[i].value, read_by);
    for (int i = 0; i < flight.result_count; ++i) {
      Value& value = *flight.results[i];
      value.scheduled = true;
      value.port = flight.timing->role == Role::kCompute ? port : kNoPort;
      value.usable = Usable(flight, i, done);
      for (const Read* read = value.waiting; read != nullptr; read = read->next) {
        Flight& reader = *read->reader;
        Raise(reader.ready, value.usable[Index(reader.taker)]);
        reader.producer_port = value.port;
        if (--reader.unscheduled == 0) Schedule(reader);
      }
      Release(value, done);
    }
    flight.record->idle_cycles += std::max<Cycle>(now_ - last_start_ - 1, 0);
    last_start_ = now_;
    if (flight.age < options_.events) {
      PipelineEvent& event = result_.events[flight.age];
      event = {event.node, port, event.dispatch, flight.ready, now_};
    }
  }

  void Complete(int64_t age, Cycle done) {
    if (age < options_.events) result_.events[age].done = done;
    Raise(last_done_, done);
    --live_;
  }

  // One cycle.

  void Tick() {
    for (int port = 0; port < kPorts; ++port) Execute(port);
    if (!scheduled_[Index(Role::kCompute)].empty()) Steer();
    if (released_ < barriers_) ExecuteBarrier();
    if (!scheduled_[Index(Role::kLoad)].empty()) StartLoads();
    if (!scheduled_[Index(Role::kStore)].empty()) StartStore();
    if (!store_buffer_.empty()) WriteStore();
    result_.bank_cycles += banks_.EndCycle(now_) ? 1 : 0;
    ++now_;
    dispatched_ = 0;
    auto& freed = freed_[now_ % kFreeHorizon];
    for (int i = 0; i < kResourceCount; ++i) free_[i] += freed[i];
    freed = {};
  }

  // Moves up to one instruction to each port's queue, which fixes its port. Those whose operands are a cycle away go
  // strictly oldest first: one whose port is taken holds up the rest.
  void Steer() {
    Queue& waiting = scheduled_[Index(Role::kCompute)];
    int taken = kNoPort;
    for (auto at = waiting.begin(); at != waiting.end();) {
      Flight* flight = *at;
      if (flight->ready > now_ + 1) {
        ++at;
        continue;
      }
      const int port = ChoosePort(*flight);
      if (port == taken || std::ssize(ports_[port].queue) >= spec_.port_queue) return;
      if (flight->timing->ports > 1) turns_[flight->timing->alternates] = 1 - port;
      ports_[port].queue.push_back(flight);
      at = waiting.erase(at);
      Free(Resource::kSharedEntry, now_ + 1);
      if (std::exchange(taken, port) != kNoPort) return;
    }
  }

  int ChoosePort(const Flight& flight) const {
    if (flight.timing->ports == 1) return 0;
    if (flight.timing->alternates) return turns_[1];
    const ptrdiff_t imbalance = std::ssize(ports_[0].queue) - std::ssize(ports_[1].queue);
    if (std::abs(imbalance) > spec_.port_imbalance) return imbalance > 0 ? 1 : 0;
    return flight.producer_port == kNoPort ? turns_[0] : flight.producer_port;
  }

  // Starts the first instruction that can. Each unit takes its instructions in order. A port keeps only so many in
  // flight, unless they are all of one class, which streams at its documented rate.
  void Execute(int index) {
    Port& port = ports_[index];
    port.write_backs = {port.write_backs[0] >> 1, port.write_backs[1] >> 1};
    port.completions >>= 1;
    port.in_flight -= static_cast<int>(port.completions & 1);
    const bool full = port.in_flight >= spec_.in_flight;
    if (full && port.streak < port.in_flight) return;
    uint32_t seen_units = 0;
    for (auto at = port.queue.begin(); at != port.queue.end(); ++at) {
      Flight& flight = **at;
      const TimingClass& timing = *flight.timing;
      if ((seen_units >> timing.unit & 1) != 0) continue;
      seen_units |= 1U << timing.unit;
      if (full && &timing != port.last) continue;
      if (now_ < unit_free_[timing.unit][index] || now_ < port.class_free[&timing - spec_.classes.data()]) continue;
      std::array<uint64_t, 2> slots{};
      for (int i = 0; i < flight.result_count; ++i) {
        uint64_t& slot = slots[Index(flight.results[i]->file == File::kMask)];
        slot = slot << 1 | uint64_t{1} << timing.latency_cycles;
      }
      if (((slots[0] & port.write_backs[0]) | (slots[1] & port.write_backs[1])) != 0) continue;

      port.queue.erase(at);
      port.write_backs = {port.write_backs[0] | slots[0], port.write_backs[1] | slots[1]};
      port.in_flight += static_cast<int>(~port.completions >> timing.latency_cycles & 1);
      port.completions |= uint64_t{1} << timing.latency_cycles;
      unit_free_[timing.unit][index] = now_ + timing.interval_cycles;
      for (const auto [later, cycles] : timing.delays) Raise(port.class_free[later], now_ + cycles);
      port.streak = std::exchange(port.last, &timing) == &timing ? port.streak + 1 : 1;
      ++result_.port_starts[index];
      Start(flight, index, now_ + timing.latency_cycles);
      Complete(flight.age, now_ + timing.latency_cycles);
      flights_.Return(&flight);
      return;
    }
  }

  // Loads, stores and barriers.

  bool MayStart(const Flight& flight, int pipe) const {
    const TimingClass& timing = *flight.timing;
    return flight.ready <= now_ && pipe < timing.ports && unit_free_[timing.unit][pipe] <= now_ &&
           flight.holder <= released_ && (flight.holder < released_ || held_until_[Index(timing.role)] <= now_);
  }

  Epoch& EpochOf(const Flight& flight) { return epochs_[std::max(flight.epoch - released_, int64_t{0})]; }

  // Returns what a gather's or scatter's further rounds add to its latency.
  int StartAccess(Flight& flight, int pipe) {
    const TimingClass& timing = *flight.timing;
    if (!options_.bank_conflicts) flight.demand = IdealDemand(flight.demand, timing.role == Role::kStore ? 1 : pipe);
    const int further_cycles = timing.gathers ? (flight.demand.rounds - 1) * timing.interval_cycles : 0;
    unit_free_[timing.unit][pipe] = now_ + timing.interval_cycles + further_cycles;
    Free(EntryOf(timing.role), now_ + 1);
    --EpochOf(flight).unstarted[Index(timing.role)];
    Raise(barrier_issue_, now_ + spec_.barriers[Index(timing.role)].access_cycles);
    return further_cycles;
  }

  // Loads start in order, and pause while an earlier one still waits for a bank.
  void StartLoads() {
    Queue& waiting = scheduled_[Index(Role::kLoad)];
    std::pair<uint32_t, uint16_t> rows;  // Of the other pipe's load. Reads of the same rows merge.
    for (int pipe = 0; pipe < kPorts && !waiting.empty() && reads_end_ <= now_; ++pipe) {
      Flight& flight = *waiting.front();
      if (!MayStart(flight, pipe)) return;
      waiting.erase(waiting.begin());
      const int further_cycles = StartAccess(flight, pipe);
      const std::pair own(flight.operand / kRowBytes, flight.demand.banks);
      const Cycle read =
          std::exchange(rows, own) == own ? std::max(reads_end_, now_) : banks_.Read(now_, flight.demand);
      const Cycle delay = std::max<Cycle>(read - now_, further_cycles);
      const Cycle done = now_ + delay + flight.timing->latency_cycles;
      Raise(reads_end_, read);
      Raise(accesses_done_[Index(Role::kLoad)], done);
      result_.conflict_cycles += delay;
      Start(flight, pipe, done);
      Complete(flight.age, done);
      flights_.Return(&flight);
    }
  }

  void StartStore() {
    if (std::ssize(store_buffer_) >= spec_.store_buffer) return;
    Queue& waiting = scheduled_[Index(Role::kStore)];
    const auto at = std::ranges::find_if(waiting, [&](const Flight* flight) { return MayStart(*flight, 0); });
    if (at == waiting.end()) return;
    Flight& flight = **at;
    waiting.erase(at);
    const int further_cycles = StartAccess(flight, 0);
    Start(flight, 0, now_ + flight.timing->latency_cycles);
    flight.ready = now_ + spec_.write_delay_cycles + further_cycles / 2;
    flight.unwritten = flight.demand.banks;
    ++EpochOf(flight).unwritten;
    store_buffer_.push_back(&flight);
  }

  // The oldest store writes whichever of its blocks find their banks idle.
  void WriteStore() {
    Flight& flight = *store_buffer_.front();
    if (flight.ready > now_) return;
    flight.unwritten = banks_.Write(now_, flight.unwritten);
    if (flight.unwritten != 0) return;
    if (--flight.demand.rounds > 0) {
      flight.unwritten = flight.demand.banks;
      return;
    }
    const Cycle done = now_ - spec_.write_delay_cycles + flight.timing->latency_cycles;
    result_.conflict_cycles += now_ - flight.ready;
    Raise(accesses_done_[Index(Role::kStore)], done);
    --EpochOf(flight).unwritten;
    Complete(flight.age, done);
    store_buffer_.erase(store_buffer_.begin());
    flights_.Return(&flight);
  }

  // Barriers execute one at a time, each once all earlier accesses have started.
  void ExecuteBarrier() {
    Epoch& epoch = epochs_.front();
    const Node& node = *epoch.barrier;
    if (epoch.unstarted[0] + epoch.unstarted[1] > 0) return;
    const bool after_loads = (node.awaited & Only(Role::kLoad)) != 0;
    const bool after_stores = (node.awaited & Only(Role::kStore)) != 0;
    const UnitSpec::Barrier& timing = spec_.barriers[Index(after_loads ? Role::kLoad : Role::kStore)];
    if (barrier_release_ == 0) {
      if (now_ < std::max(barrier_issue_, epoch.dispatch + spec_.memory_delay_cycles)) return;
      barrier_release_ = now_ + timing.release_cycles;
      if (after_loads) Raise(barrier_release_, accesses_done_[Index(Role::kLoad)]);
      if (epoch.age < options_.events) result_.events[epoch.age].ready = result_.events[epoch.age].start = now_;
    }
    ++result_.barrier_cycles;
    if (after_stores && epoch.unwritten > 0) Raise(barrier_release_, accesses_done_[Index(Role::kStore)]);
    if (after_stores && (epoch.unwritten > 0 || now_ < accesses_done_[Index(Role::kStore)])) return;
    if (now_ < barrier_release_) return;

    for (const Role role : {Role::kLoad, Role::kStore}) {
      if ((node.held & Only(role)) != 0) held_until_[Index(role)] = now_ + timing.held_cycles;
    }
    barrier_release_ = 0;
    Free(Resource::kLoadEntry, now_ + 1);
    Complete(epoch.age, now_ + spec_.barrier_retire_cycles);
    epochs_[1].unwritten += epoch.unwritten;
    epochs_.erase(epochs_.begin());
    ++released_;
  }

  static constexpr Cycle kFreeHorizon = 256;

  const UnitSpec& spec_;
  const RunOptions options_;
  RunResult& result_;

  Cycle now_;
  Cycle last_start_;
  Cycle last_done_ = 0;
  int64_t age_ = 0;
  int live_ = 0;          // Dispatched, with the completion not yet known.
  int dispatched_ = 0;    // In this cycle.
  Cycle split_free_ = 0;  // When the next load with two results may be.

  std::array<int, kResourceCount> free_;
  std::array<std::array<int, kResourceCount>, kFreeHorizon> freed_{};  // By cycle, round a wheel.
  Pool<Flight> flights_;
  Pool<Value> values_;
  std::array<std::array<Value*, Register::kNames>, 3> names_{};  // By File.

  std::array<Queue, 3> scheduled_;  // By Role.
  std::array<std::array<Cycle, kPorts>, UnitSpec::kMaxUnits> unit_free_{};
  std::array<Port, kPorts> ports_;
  std::array<int, 2> turns_{};  // The next port for ordinary instructions, and for those that alternate.

  Banks banks_;
  Queue store_buffer_;
  Cycle reads_end_ = 0;

  std::vector<Epoch> epochs_{1};  // From the oldest barrier that has not released.
  int64_t barriers_ = 0;
  int64_t released_ = 0;
  Cycle barrier_issue_ = 0;          // No sooner than this.
  Cycle barrier_release_ = 0;        // Of the barrier that has issued, or 0.
  std::array<int64_t, 2> holder_{};  // These three are by Role.
  std::array<Cycle, 2> held_until_{};
  std::array<Cycle, 2> accesses_done_{};
};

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
    size_t end = 0;  // The index after it and its body.
    // Of a loop.
    bool resets_count = false;
    uint64_t trips = 0;  // So far, over all its runs.
    Cycle last_trip = 0;
  };

  void Flatten(const Program& nodes) {
    for (const Node& node : nodes) {
      const size_t index = steps_.size();
      result_.nodes.push_back({&node});
      steps_.emplace_back();
      Flatten(node.body);
      steps_[index] = {steps_.size(), std::ranges::any_of(
                                          node.body, [](const Node& inner) { return inner.opcode.mnemonic == "PLT"; })};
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
        Raise(resume_, scalar_write_);
        result_.loop_cycles += std::max<Cycle>(resume_ - back_end_.now() - 1, 0);
        back_end_.WaitUntil(resume_);
        back_end_.Dispatch(record, operand);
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
    if (loop.trips > 0) {
      const int opens_trip = trip_start_ != nullptr ? 1 : 0;  // As on a first entry, each further level costs a cycle.
      Raise(resume_,
            loop.last_trip + spec_.reentry_cycles + opens_trip + (loop.resets_count ? spec_.count_reset_cycles : 0));
    }
    for (uint32_t trip = 0; trip < trips; ++trip) {
      if (trip > 0) Raise(resume_, software ? Cursor() + spec_.software_trip_cycles : loop.last_trip + 1);
      trip_start_ = &loop.last_trip;
      RunBody(index + 1, loop.end, loop.trips++);
    }
    Raise(resume_, back_end_.now() + 1);
  }

  Cycle Cursor() const { return std::max(back_end_.now(), resume_); }

  const UnitSpec& spec_;
  RunResult& result_;
  BackEnd back_end_;
  std::vector<Step> steps_;
  Cycle resume_ = 0;        // Nothing is dispatched before this.
  Cycle scalar_ = 0;        // When the last scalar instruction was dispatched.
  Cycle scalar_write_ = 0;  // And when its result may be used.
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
