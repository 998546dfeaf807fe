// The vector unit from dispatch on: renaming, queues, ports, loads, stores and barriers. Only pipeline.cc includes it.
#pragma once

#include <bit>
#include <cstdlib>
#include <vector>

#include "sim/vector/flights.h"

namespace aicsim::sim::vector {

struct Port {
  Queue queue;
  std::array<Cycle, UnitSpec::kMaxClasses> class_free{};
  std::array<uint64_t, 2> write_backs{};  // By File: bit n is set if a result completes n cycles from now.
  uint64_t completions = 0;               // Likewise if an instruction stops counting as in flight.
  int in_flight = 0;
  const TimingClass* last = nullptr;  // Of the instructions that it started last, `streak` in a row.
  int streak = 0;
};

// The accesses between two barriers, and the barrier that follows them.
struct Epoch {
  std::array<int, 2> unstarted{};  // By Role.
  int unwritten = 0;
  bool has_store = false;
  const Node* barrier = nullptr;
  Cycle dispatch = 0;
  int64_t age = 0;
};

// The front end drives it: time passes while an instruction waits to be dispatched.
class BackEnd {
 public:
  BackEnd(const UnitSpec& spec, const RunOptions& options, std::array<int, 2> registers, RunResult& result)
      : spec_(spec), options_(options), result_(result), now_(spec.start_cycles), last_start_(now_) {
    std::ranges::copy(std::array{registers[0], registers[1], spec.shared_queue, spec.load_queue}, free_.begin());
    names_.fill(&unwritten_);
  }

  Cycle now() const { return now_; }

  void WaitUntil(Cycle cycle) {
    while (now_ < cycle) Tick();
  }

  void Dispatch(const Decoded& code, RunResult::PerNode& record, uint32_t operand) {
    Admit(code);
    if (age_ < options_.events) result_.events.push_back({.node = code.node, .dispatch = now_});
    if (code.role == Role::kBarrier) {
      DispatchBarrier(*code.node);
    } else {
      DispatchInstruction(code, record, operand);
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

  void Admit(const Decoded& code) {
    const int slots = code.split ? 2 : 1;
    if (dispatched_ + slots > spec_.dispatch_width) Tick();
    if (code.split) {
      WaitUntil(split_free_);
      split_free_ = now_ + spec_.split_load_cycles;
    }
    Take(code.entry);
    for (int i = 0; i < code.result_count; ++i) {
      if (code.results[i].resource != Resource::kNone) Take(code.results[i].resource);
    }
    dispatched_ += slots;
    ++live_;
  }

  void Take(Resource resource) {
    for (; free_[Index(resource)] == 0; Tick()) ++result_.stall_cycles;
    --free_[Index(resource)];
  }

  // `cycle` is after this one.
  void Free(Resource resource, Cycle cycle) { ++freed_[cycle & (kHorizonCycles - 1)][Index(resource)]; }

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

  void DispatchInstruction(const Decoded& code, RunResult::PerNode& record, uint32_t operand) {
    Flight& flight = flights_.Take();
    flight.age = age_;
    flight.code = &code;
    flight.record = &record;
    flight.ready = now_ + code.delay_cycles;
    if (code.role != Role::kCompute) {
      flight.operand = operand;
      flight.demand = DemandAt(code.demand, operand);
      flight.epoch = barriers_;
      flight.holder = holder_[Index(code.role)];
      ++epochs_.back().unstarted[Index(code.role)];
      epochs_.back().has_store |= code.role == Role::kStore;
    } else if (code.timing->alternates) {
      flight.turn = std::exchange(dealt_turn_, 1 - dealt_turn_);
    }
    Rename(code, flight);
    if (flight.unscheduled == 0) Schedule(flight);
  }

  void Rename(const Decoded& code, Flight& flight) {
    flight.unscheduled = 0;
    flight.producer_port = kNoPort;
    for (int i = 0; i < code.source_count; ++i) {
      Value& value = *names_[code.sources[i]];
      ++value.holders;
      flight.reads[i] = {&value, &flight, value.waiting};
      if (!value.scheduled) {
        value.waiting = &flight.reads[i];
        ++flight.unscheduled;
      } else {
        Raise(flight.ready, value.usable[Index(code.taker)]);
        if (value.usable[Index(Taker::kEarly)] > now_) flight.producer_port = value.port;
      }
    }
    for (int i = 0; i < code.result_count; ++i) {
      Value& value = values_.Take();
      value.resource = code.results[i].resource;
      value.scheduled = false;
      value.holders = 2;
      value.free_at = 0;
      value.waiting = nullptr;
      flight.results[i] = &value;
      Release(*std::exchange(names_[code.results[i].name], &value), now_);
    }
  }

  void Release(Value& value, Cycle cycle) {
    Raise(value.free_at, cycle);
    if (--value.holders > 0) return;
    if (value.resource != Resource::kNone) Free(value.resource, std::max(value.free_at, now_ + 1));
    values_.Return(value);
  }

  // Wake-up. These queues hold only instructions whose operands' times are known, oldest first.

  void Schedule(Flight& flight) {
    scheduled_[Index(flight.code->role)].Insert(flight, [&](const Flight& other) { return other.age > flight.age; });
  }

  // `delay` is how much later than usual it will be done.
  [[gnu::always_inline]] void Start(Flight& flight, int port, Cycle delay = 0) {
    const Decoded& code = *flight.code;
    const Cycle done = now_ + delay + code.timing->latency_cycles;
    const Cycle read_by = code.role == Role::kStore ? done : now_ + spec_.release_cycles;
    for (int i = 0; i < code.source_count; ++i) Release(*flight.reads[i].value, read_by);
    for (int i = 0; i < code.result_count; ++i) {
      Value& value = *flight.results[i];
      const Cycle from = value.resource == Resource::kNone ? now_ : now_ + delay;
      const std::array<int, kTakerCount>& usable = code.results[i].usable;
      value.scheduled = true;
      value.port = code.role == Role::kCompute ? port : kNoPort;
      value.usable = {from + usable[0], from + usable[1], from + usable[2], from + usable[3]};
      for (const Read* read = value.waiting; read != nullptr; read = read->next) {
        Flight& reader = *read->reader;
        Raise(reader.ready, value.usable[Index(reader.code->taker)]);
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

  void Retire(Flight& flight, Cycle delay = 0) {
    Complete(flight.age, now_ + delay + flight.code->timing->latency_cycles);
    flights_.Return(flight);
  }

  void Complete(int64_t age, Cycle done) {
    if (age < options_.events) result_.events[age].done = done;
    Raise(last_done_, done);
    --live_;
  }

  // One cycle.

  void Tick() {
    Execute(0);
    Execute(1);
    Steer();
    if (released_ < barriers_) ExecuteBarrier();
    if (scheduled_[Index(Role::kLoad)].size > 0) StartLoads();
    if (scheduled_[Index(Role::kStore)].size > 0) StartStore();
    if (store_buffer_.size > 0) WriteStore();
    result_.bank_cycles += banks_.EndCycle(now_) ? 1 : 0;
    ++now_;
    dispatched_ = 0;
    auto& freed = freed_[now_ & (kHorizonCycles - 1)];
    for (int i = 0; i < kResourceCount; ++i) free_[i] = static_cast<int16_t>(free_[i] + freed[i]);
    freed = {};
  }

  // Moves up to one instruction to each port's queue, which fixes its port. Those whose operands are a cycle away go
  // strictly oldest first: one whose port is taken holds up the rest.
  void Steer() {
    Queue& waiting = scheduled_[Index(Role::kCompute)];
    int taken = kNoPort;
    for (Flight** place = &waiting.first; *place != nullptr;) {
      Flight& flight = **place;
      if (flight.ready > now_ + 1) {
        place = &flight.next;
        continue;
      }
      const TimingClass& timing = *flight.code->timing;
      const int port = ChoosePort(timing, flight);
      if (port == taken || ports_[port].queue.size >= spec_.port_queue) return;
      if (timing.ports > 1 && !timing.alternates) turn_ = 1 - port;
      waiting.Remove(place);
      ports_[port].queue.Append(flight);
      Free(Resource::kSharedEntry, now_ + 1);
      if (std::exchange(taken, port) != kNoPort) return;
    }
  }

  int ChoosePort(const TimingClass& timing, const Flight& flight) const {
    if (timing.ports == 1) return 0;
    if (timing.alternates) return flight.turn;
    const int imbalance = ports_[0].queue.size - ports_[1].queue.size;
    if (std::abs(imbalance) > spec_.port_imbalance) return imbalance > 0 ? 1 : 0;
    return flight.producer_port == kNoPort ? turn_ : flight.producer_port;
  }

  // Starts the first instruction that can. Each unit takes its instructions in order. A port keeps only so many in
  // flight, unless they are all of one class, which streams at its documented rate.
  [[gnu::always_inline]] void Execute(int index) {
    Port& port = ports_[index];
    port.write_backs = {port.write_backs[0] >> 1, port.write_backs[1] >> 1};
    port.completions >>= 1;
    port.in_flight -= static_cast<int>(port.completions & 1);
    const bool full = port.in_flight >= spec_.in_flight;
    if (full && port.streak < port.in_flight) return;
    uint32_t seen_units = 0;
    for (Flight** place = &port.queue.first; *place != nullptr; place = &(*place)->next) {
      Flight& flight = **place;
      const Decoded& code = *flight.code;
      const TimingClass& timing = *code.timing;
      if ((std::exchange(seen_units, seen_units | 1U << timing.unit) >> timing.unit & 1) != 0) continue;
      if (full && &timing != port.last) continue;
      if (now_ < std::max(unit_free_[timing.unit][index], port.class_free[code.timing_class])) continue;
      if (((code.write_backs[0] & port.write_backs[0]) | (code.write_backs[1] & port.write_backs[1])) != 0) continue;

      port.queue.Remove(place);
      port.write_backs = {port.write_backs[0] | code.write_backs[0], port.write_backs[1] | code.write_backs[1]};
      const int counted_cycles =
          timing.alternates ? spec_.in_flight_cycles + std::countr_one(port.completions >> spec_.in_flight_cycles)
                            : timing.latency_cycles;
      port.in_flight += static_cast<int>(~port.completions >> counted_cycles & 1);
      port.completions |= uint64_t{1} << counted_cycles;
      port.streak = std::exchange(port.last, &timing) == &timing ? port.streak + 1 : 1;
      unit_free_[timing.unit][index] = now_ + timing.interval_cycles;
      for (const auto [later, cycles] : timing.delays) Raise(port.class_free[later], now_ + cycles);
      ++result_.port_starts[index];
      Start(flight, index);
      Retire(flight);
      return;
    }
  }

  // Loads, stores and barriers.

  bool MayStart(const Flight& flight, int pipe) const {
    const TimingClass& timing = *flight.code->timing;
    return flight.ready <= now_ && pipe < timing.ports && unit_free_[timing.unit][pipe] <= now_ &&
           flight.holder <= released_ && (flight.holder < released_ || held_until_[Index(timing.role)] <= now_);
  }

  Epoch& EpochOf(const Flight& flight) { return epochs_[std::max(flight.epoch - released_, int64_t{0})]; }

  // Returns what a gather's or scatter's further rounds add to its latency.
  int StartAccess(Flight& flight, int pipe) {
    const TimingClass& timing = *flight.code->timing;
    if (!options_.bank_conflicts) flight.demand = IdealDemand(flight.demand, timing.role == Role::kStore ? 1 : pipe);
    const int further_cycles = timing.gathers ? (flight.demand.rounds - 1) * timing.interval_cycles : 0;
    unit_free_[timing.unit][pipe] = now_ + timing.interval_cycles + further_cycles;
    Free(flight.code->entry, now_ + 1);
    --EpochOf(flight).unstarted[Index(timing.role)];
    Raise(barrier_issue_, now_ + spec_.barriers[Index(timing.role)].access_cycles);
    return further_cycles;
  }

  // Loads start in order, passing only gathers, and pause while an earlier one still waits for a bank.
  void StartLoads() {
    Queue& waiting = scheduled_[Index(Role::kLoad)];
    std::pair<uint32_t, uint16_t> rows;  // Of the other pipe's load. Reads of the same rows merge.
    for (int pipe = 0; pipe < kPorts && waiting.size > 0 && reads_end_ <= now_; ++pipe) {
      Flight** place = &waiting.first;
      while (*place != nullptr && (*place)->code->timing->gathers && !MayStart(**place, pipe)) place = &(*place)->next;
      if (*place == nullptr || !MayStart(**place, pipe)) return;
      Flight& flight = **place;
      waiting.Remove(place);
      const int further_cycles = StartAccess(flight, pipe);
      const std::pair own(flight.operand / kRowBytes, flight.demand.banks);
      // A strided load whose blocks collide keeps all of UB to itself while it goes round again.
      if (further_cycles > 0 && flight.code->node->footprint.blocks > 0) {
        flight.demand = {UINT16_MAX, static_cast<uint16_t>(1 + further_cycles)};
      }
      reads_end_ = std::exchange(rows, own) == own ? now_ : banks_.Read(now_, flight.demand);
      const Cycle delay = std::max<Cycle>(reads_end_ - now_, further_cycles);
      Raise(accesses_done_[Index(Role::kLoad)], now_ + delay + flight.code->timing->latency_cycles);
      result_.conflict_cycles += delay;
      Start(flight, pipe, std::min(delay, kHorizonCycles - 2 * UnitSpec::kMaxCycles));
      Retire(flight, delay);
    }
  }

  void StartStore() {
    if (store_buffer_.size >= spec_.store_buffer) return;
    Queue& waiting = scheduled_[Index(Role::kStore)];
    Flight** place = &waiting.first;
    while (*place != nullptr && !MayStart(**place, 0)) place = &(*place)->next;
    if (*place == nullptr) return;
    Flight& flight = **place;
    waiting.Remove(place);
    const int further_cycles = StartAccess(flight, 0);
    Start(flight, 0);
    flight.ready = now_ + spec_.write_delay_cycles + further_cycles / 2;
    flight.unwritten = flight.demand.banks;
    ++EpochOf(flight).unwritten;
    store_buffer_.Append(flight);
  }

  // The oldest store writes whichever of its blocks find their banks idle.
  void WriteStore() {
    Flight& flight = *store_buffer_.first;
    if (flight.ready > now_) return;
    flight.unwritten = banks_.Write(now_, flight.unwritten);
    if (flight.unwritten != 0) return;
    if (--flight.demand.rounds > 0) {
      flight.unwritten = flight.demand.banks;
      return;
    }
    result_.conflict_cycles += now_ - flight.ready;
    Raise(accesses_done_[Index(Role::kStore)], now_ - spec_.write_delay_cycles + flight.code->timing->latency_cycles);
    --EpochOf(flight).unwritten;
    store_buffer_.Remove(&store_buffer_.first);
    Retire(flight, -spec_.write_delay_cycles);
  }

  // Barriers execute one at a time, each once all earlier accesses have started. Waiting for loads is slow, unless the
  // barrier also has a store to wait for.
  void ExecuteBarrier() {
    Epoch& epoch = epochs_.front();
    const Node& node = *epoch.barrier;
    if (epoch.unstarted[0] + epoch.unstarted[1] > 0) return;
    const bool after_loads = (node.awaited & Only(Role::kLoad)) != 0;
    const bool after_stores = (node.awaited & Only(Role::kStore)) != 0;
    const bool slow = after_loads && !(after_stores && epoch.has_store);
    const UnitSpec::Barrier& timing = spec_.barriers[Index(slow ? Role::kLoad : Role::kStore)];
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

  static constexpr Cycle kHorizonCycles = Banks::kHorizonCycles;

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

  std::array<int16_t, kResourceCount> free_{};
  std::array<std::array<int16_t, kResourceCount>, kHorizonCycles> freed_{};  // By cycle, round a wheel.
  Pool<Flight> flights_;
  Pool<Value> values_;
  Value unwritten_{.scheduled = true, .holders = INT32_MAX / 2};  // What every name holds at first.
  std::array<Value*, Decoded::kNames> names_;

  std::array<Queue, 3> scheduled_;  // By Role.
  std::array<std::array<Cycle, kPorts>, UnitSpec::kMaxUnits> unit_free_{};
  std::array<Port, kPorts> ports_;
  int turn_ = 0;        // The next port for an ordinary instruction with no producer to follow.
  int dealt_turn_ = 0;  // And for one of a unit that takes them in turn, in program order.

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

}  // namespace aicsim::sim::vector
