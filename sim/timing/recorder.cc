#include "sim/timing/recorder.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "sim/timing/copy_cost.h"
#include "sim/timing/thread_steps.h"

namespace aicsim::sim::timing {

using Kind = Step::Kind;

namespace {

constexpr uint64_t kTicksPerCycle = Parameters::Scalar::kTicksPerCycle;
constexpr uint64_t kMaxStepCycles = Step::kMaxCycles;

// Each of a queue's four calls sets or awaits one flag, between two pipes that hand data on.
bool IsOfQueue(const isa::Sync& sync) {
  return sync.origin == isa::Sync::Origin::kLibrary && sync.kind <= isa::Sync::Kind::kWait &&
         sync.pipe != Pipe::kScalar && sync.other != Pipe::kScalar;
}

// Arrays and tensors at given addresses are placed when the kernel is compiled.
bool IsOfPipe(const isa::BufferEvent& event) {
  const std::string_view what = event.what;
  return what == "queue buffer" || what == "TBuf";
}

}  // namespace

void Recorder::Consume(const isa::Command& command) {
  if (closed_) return;
  if (steps_.size() + 2 > kBatchSteps) EndBatch();
  if (!fuser_.Defers(command)) Resume(command);
}

void Recorder::Resume(const isa::Command& command) {
  std::visit([this](const auto& any) { Record(any); }, command);
}

void Recorder::Repeat(const Trips& all_trips) {
  // Trips give the same steps only once each leaves the fuser as it found it.
  Trips trips = all_trips;
  for (bool steady = !fuser_.holding(); !steady && trips.count() > 1; ++trips.begin) {
    const Fuser::State before = fuser_.state();
    Observer::Repeat(trips.Part(trips.begin, trips.begin + 1));
    steady = fuser_.state() == before;
  }
  if (closed_ || trips.count() == 1) return Observer::Repeat(trips);
  if (!steps_.empty()) EndBatch();
  const int64_t instructions = instructions_;
  const int64_t issue_cycles = issue_cycles_;
  const uint64_t scalar_ticks = scalar_ticks_;
  const std::array guessed = guesses_.cycles;
  std::vector<std::pair<uint32_t, int64_t>> gm_strides;
  for (size_t index = 0; index < trips.commands.size(); ++index) {
    size_t step = steps_.size();
    trips.VisitCommand(index, trips.begin, [this](const isa::Command& command) {
      if (!fuser_.Defers(command)) Resume(command);
    });
    for (; step < steps_.size() && trips.gm_strides[index] != 0; ++step) {
      if (IsCopy(steps_[step])) gm_strides.emplace_back(step, trips.gm_strides[index]);
    }
  }
  // Likewise the scalar work that it leaves for the next trip's first step.
  if (!steps_.empty() && scalar_ticks_ != scalar_ticks) return Repeat(trips.Part(trips.begin + 1, trips.end));

  const int64_t further = trips.count() - 1;
  instructions_ += further * (instructions_ - instructions);
  issue_cycles_ += further * (issue_cycles_ - issue_cycles);
  for (int i = 0; i < kGuessCount; ++i) guesses_.cycles[i] += further * (guesses_.cycles[i] - guessed[i]);
  if (steps_.empty()) return AddScalarTicks(further * (scalar_ticks_ - scalar_ticks));
  for (const Step& step : steps_) {
    if (step.kind == Kind::kWork && step.work.function != 0) functions_.AddCalls(step.work.function, further);
  }
  EndBatch();
  full_.back().gm_strides = std::move(gm_strides);
  full_.back().further_trips = further;
}

void Recorder::EndBatch() {
  last_site_ = steps_.back().site;
  full_.push_back({std::move(steps_)});
  if (spare_.empty()) spare_.emplace_back().reserve(kBatchSteps);
  steps_ = std::move(spare_.back());
  steps_.clear();
  spare_.pop_back();
}

std::span<const Step> Recorder::Take() {
  if (taken_.further_trips > 0) {
    --taken_.further_trips;
    for (const auto& [step, stride] : taken_.gm_strides) {
      Access& access = taken_.steps[step].access;
      MoveTo(access, access.address + stride);
    }
    return taken_.steps;
  }
  if (!taken_.steps.empty()) spare_.push_back(std::exchange(taken_.steps, {}));
  if (full_.empty() && !steps_.empty()) EndBatch();
  if (full_.empty()) return {};
  taken_ = std::move(full_.front());
  full_.pop_front();
  return taken_.steps;
}

// Steps are filled in where they lie: copying one just after its fields were stored would stall the host.
inline Step& Recorder::Add(isa::Site site, const char* name, Kind kind, Pipe pipe, uint32_t call_cycles) {
  Step& step = steps_.emplace_back(site, name, kind, pipe);
  step.scalar_cycles = TakeScalarCycles(call_cycles);
  return step;
}

inline uint32_t Recorder::TakeScalarCycles(uint32_t call_cycles) {
  return call_cycles + (std::exchange(scalar_ticks_, 0) + kTicksPerCycle / 2) / kTicksPerCycle;
}

// Scalar work comes between most commands, so it makes no step of its own unless the next could not hold it.
inline void Recorder::AddScalarTicks(uint64_t ticks) {
  for (scalar_ticks_ += ticks; scalar_ticks_ > kMaxStepCycles * kTicksPerCycle;
       scalar_ticks_ -= kMaxStepCycles * kTicksPerCycle) {
    const isa::Site site = steps_.empty() ? last_site_ : steps_.back().site;
    steps_.emplace_back(site, "scalar work", Kind::kWork, Pipe::kScalar).scalar_cycles = kMaxStepCycles;
  }
}

void Recorder::Record(const isa::ScalarWork& work) {
  uint64_t ticks = 0;
  for (int i = 0; i < isa::kScalarClassCount; ++i) ticks += work.counts[i] * parameters_.scalar.instruction_ticks[i];
  guesses_.Add(Guess::kOwnCode, static_cast<Cycles>((ticks + kTicksPerCycle / 2) / kTicksPerCycle));
  AddScalarTicks(ticks);
}

uint32_t Recorder::FlagId(Pipe from, Pipe to, uint32_t event) {
  const auto index = [](Pipe pipe) { return static_cast<uint32_t>(pipe) % isa::kPipeCount; };
  const size_t key = (event % kEvents * isa::kPipeCount + index(from)) * isa::kPipeCount + index(to);
  if (key >= flag_ids_.size()) [[unlikely]]
    flag_ids_.resize(key + 1);
  uint16_t& id = flag_ids_[key];
  if (id == 0) id = ++flags_;
  return id - 1;
}

void Recorder::Record(const isa::Copy& copy) {
  ++instructions_;
  const size_t first = steps_.size();
  AppendCopy(copy, parameters_, steps_, guesses_);
  steps_[first].scalar_cycles =
      TakeScalarCycles(IsCopy(steps_[first]) ? parameters_.scalar.copy_cycles : parameters_.scalar.vector_cycles);
  // A kernel that works on bare addresses makes no buffers.
  const isa::Region& own = IsShared(copy.source.space) ? copy.destination : copy.source;
  used_bytes_[own.space] = std::max<uint32_t>(used_bytes_[own.space], own.address + own.run_bytes * own.axes[0].count);
}

// With the unit flag, Fixpipe trails the Mmad block by block, so the flag goes out while the Mmad has as long to go as
// Fixpipe needs. The next Mmad trails Fixpipe likewise, so it waits only to end.
void Recorder::Record(const isa::Mmad& mmad) {
  const Parameters::Cube& cube = parameters_.cube;
  const uint32_t depth = Bits(mmad.dtype) < 32 ? cube.depth * 16 / Bits(mmad.dtype)
                         : mmad.hf32           ? cube.hf32_depth
                                               : cube.float_depth;
  const uint32_t cycles = (mmad.m + 15) / 16 * ((mmad.n + 15) / 16) * ((mmad.k + depth - 1) / depth);
  ++instructions_;
  issue_cycles_ += cycles;
  const auto add = [&](uint32_t busy, uint32_t latency, uint32_t call_cycles) {
    Step& step = Add(mmad.site, mmad.api, Kind::kWork, Pipe::kCube, call_cycles);
    step.cycles = busy;
    step.work.latency_cycles = latency;
  };
  for (const isa::LocalBytes& operand : {mmad.a, mmad.b, mmad.c}) {
    uint32_t& used = used_bytes_[isa::SpaceAt(operand.address)];
    used = std::max(used, operand.address + operand.size);
  }
  const uint32_t shared =
      mmad.unit_flag == 0 ? 0 : std::min(cycles, static_cast<uint32_t>(mmad.m * mmad.n / cube.sums_per_cycle));
  add(cycles - shared + cube.extra_cycles, cube.latency_cycles, cube.call_cycles);
  const auto add_flag = [&](Kind kind, const char* name, uint32_t id) {
    Step& flag = Add(mmad.site, name, kind, Pipe::kCube, 0);
    flag.other = Pipe::kFix;
    flag.order.id = id;
  };
  if (mmad.unit_flag != 0) {
    add_flag(Kind::kSet, "SetFlag", FlagId(Pipe::kCube, Pipe::kFix, mmad.unit_flag));
    add(shared, cube.latency_cycles, 0);
  }
  if (trailed_) add_flag(Kind::kWait, "WaitFlag", FlagId(Pipe::kFix, Pipe::kCube, *std::exchange(trailed_, {})));
}

void Recorder::Record(const isa::BufferEvent& event) {
  if (event.kind == isa::BufferEvent::Kind::kSpoil) return;
  used_bytes_[event.space] = std::max(used_bytes_[event.space], event.address + event.bytes);
  if (event.kind != isa::BufferEvent::Kind::kCreate || !IsOfPipe(event)) return;
  guesses_.Add(Guess::kQueueCalls, parameters_.scalar.buffer_cycles);
  AddScalarTicks(parameters_.scalar.buffer_cycles * kTicksPerCycle);
}

void Recorder::Record(const isa::VectorFunction& function) {
  if (function.api != nullptr)
    guesses_.AddLibraryCall(function.api, std::get<VectorTimer>(vector_unit_).Time(function).cycles);
  fuser_.Add(function);
}

void Recorder::Record(const isa::TensorOp& op) {
  if (op.sets_mask) AddScalarTicks(parameters_.scalar.mask_cycles * kTicksPerCycle);
  if (auto* timer = std::get_if<VectorTimer>(&vector_unit_)) {
    if (op.expanded) guesses_.AddLibraryCall(op.api, timer->Time(op).cycles);
    return fuser_.Add(op);
  }
  TensorUnit& unit = std::get<TensorUnit>(vector_unit_);
  const TensorUnit::Cost cost = unit.Time(op);
  ++instructions_;
  issue_cycles_ += cost.cycles - cost.conflict_cycles;
  if (op.expanded) guesses_.AddLibraryCall(op.api, cost.cycles + cost.latency_cycles);
  Step& step = Add(op.site, op.api, Kind::kWork, Pipe::kVector, parameters_.scalar.vector_cycles);
  step.cycles = cost.cycles;
  step.work = {.latency_cycles = cost.latency_cycles,
               .conflict_cycles = cost.conflict_cycles,
               .steady_cycles = cost.steady_cycles};
  if (cost.conflict_cycles == 0) return;
  step.work.function = functions_.Count(op.site, cost.cycles, [&] {
    return Function{
        op.site,
        {.cycles = cost.cycles, .limit = VectorLimit::kBankConflict, .conflict_cycles = cost.conflict_cycles},
        unit.Adviser(op)};
  });
}

void Recorder::Record(const isa::ThreadWork& work) {
  const simt::Stretch& stretch = threads_.Time(work);
  sampler_.Keep(work);
  instructions_ += stretch.instructions;
  issue_cycles_ += stretch.instructions / parameters_.threads.schedulers;
  const size_t first = steps_.size();
  AppendStretch(stretch, work.site, steps_);
  steps_[first].scalar_cycles = TakeScalarCycles(work.begins ? parameters_.scalar.vector_cycles : 0);
}

void Recorder::AddFunction(isa::Site site, const char* name, const VectorCost& cost) {
  instructions_ += cost.instructions;
  issue_cycles_ += cost.issue_cycles;
  const int64_t overlap = std::min(cost.overlap_cycles, cost.cycles);
  for (const auto& [caveat, guess] : {std::pair(VectorCaveat::kAssumedSequence, Guess::kSequences),
                                      {VectorCaveat::kSoftwareLoop, Guess::kSoftwareLoops},
                                      {VectorCaveat::kFusion, Guess::kFusion}}) {
    if ((cost.caveats & Bit(caveat)) != 0) guesses_.Add(guess, cost.cycles);
  }
  Step& step = Add(site, name, Kind::kWork, Pipe::kVector, parameters_.scalar.vector_cycles);
  step.cycles = cost.cycles - overlap;
  step.work.latency_cycles = overlap;
  step.work.code_bytes = cost.code_bytes;
  step.work.steady_cycles = cost.issue_cycles;
  step.work.conflict_cycles = std::min<int64_t>(cost.conflict_cycles, step.cycles);
  step.work.function =
      functions_.Count(site, cost.cycles, [&] { return Function{site, cost, [cost] { return cost.Advise(); }}; });
}

[[gnu::flatten]] void Recorder::Record(const isa::Sync& sync) {
  if (sync.origin == isa::Sync::Origin::kUnitFlag && sync.pipe == Pipe::kCube) {
    if (sync.kind == isa::Sync::Kind::kSet) return;
    if (!trailed_) return void(trailed_ = sync.id);
  }
  // By Sync::Kind.
  static constexpr std::array<std::pair<Kind, const char*>, 7> kKinds = {{{Kind::kSet, "SetFlag"},
                                                                          {Kind::kWait, "WaitFlag"},
                                                                          {Kind::kBarrier, "PipeBarrier"},
                                                                          {Kind::kLock, "Lock"},
                                                                          {Kind::kUnlock, "Unlock"},
                                                                          {Kind::kSignal, "signal to cores"},
                                                                          {Kind::kAwait, "wait for cores"}}};
  ++instructions_;
  const auto [kind, name] = kKinds[static_cast<int>(sync.kind)];
  // On all pipes, anything else is a barrier and then the scalar unit's.
  const bool after_barrier = sync.pipe == Pipe::kAll && kind != Kind::kBarrier;
  uint32_t call_cycles = parameters_.scalar.sync_cycles;
  if (after_barrier) Add(sync.site, name, Kind::kBarrier, Pipe::kAll, call_cycles);
  if (IsOfQueue(sync)) {
    guesses_.Add(Guess::kQueueCalls, parameters_.scalar.queue_cycles);
    call_cycles += parameters_.scalar.queue_cycles;
  }
  if (kind == Kind::kAwait) guesses_.Add(Guess::kCrossCore, parameters_.sync.cross_core_cycles);
  Step& step = Add(sync.site, name, kind, after_barrier ? Pipe::kScalar : sync.pipe, call_cycles);
  step.other = sync.other;
  step.order.id = sync.id;
  step.order.count = sync.count;
  if (kind == Kind::kSet) step.order.id = FlagId(sync.pipe, sync.other, sync.id);
  if (kind == Kind::kWait) step.order.id = FlagId(sync.other, sync.pipe, sync.id);
  if (kind == Kind::kLock || kind == Kind::kUnlock) step.order.id %= Step::kMutexIds;
}

void Recorder::Record(const isa::ScalarOp& op) {
  if (op.kind == isa::ScalarOp::Kind::kPresume) return;
  instructions_ += op.count;
  if (op.kind != isa::ScalarOp::Kind::kReadClock) return AddScalarAccess(op, ScalarCycles(op));
  Add(op.site, op.api, Kind::kReadClock, Pipe::kScalar, parameters_.scalar.sync_cycles);
}

void Recorder::Record(const isa::ScalarScatter& scatter) {
  std::vector<uint64_t> cycles(scatter.groups.size());
  for (const isa::ScalarScatter::Part& part : scatter.parts) {
    instructions_ += part.count;
    cycles[part.group] += ScalarCycles(scatter.OpOf(part));
  }
  for (size_t i = 0; i < cycles.size(); ++i) AddScalarAccess(scatter.groups[i], cycles[i]);
}

void Recorder::AddScalarAccess(const isa::ScalarOp& op, uint64_t cycles) {
  if (cycles > kMaxStepCycles) AddScalarTicks((cycles - kMaxStepCycles) * kTicksPerCycle);
  Add(op.site, op.api, Kind::kWork, Pipe::kScalar, 0).cycles = std::min(cycles, kMaxStepCycles);
}

[[gnu::always_inline]] inline uint64_t Recorder::ScalarCycles(const isa::ScalarOp& op) {
  using enum isa::ScalarOp::Kind;
  const Parameters::Scalar& scalar = parameters_.scalar;
  const uint64_t near = op.kind == kRead ? scalar.read_cycles : scalar.write_cycles;
  if (op.kind == kFlushCache) {
    cached_lines_.clear();
    guesses_.Add(Guess::kScalarGm, scalar.flush_cycles);
    return scalar.flush_cycles;
  }
  if (!IsShared(op.space)) return near * op.count;
  uint64_t far_accesses = op.count;
  if (op.kind != kAtomic && !op.bypass_cache) {
    far_accesses = 0;
    cached_lines_.resize(scalar.lines);
    const uint64_t last = (op.address + (op.kind == kFlushLine ? 0 : std::max(op.bytes, 1U) - 1)) / scalar.line_bytes;
    for (uint64_t line = op.address / scalar.line_bytes; line <= last; ++line) {
      const bool cached = std::exchange(cached_lines_[line % scalar.lines], op.kind == kFlushLine ? 0 : line) == line;
      far_accesses += cached == (op.kind == kFlushLine) ? 1 : 0;
    }
  }
  guesses_.Add(Guess::kScalarGm, static_cast<Cycles>(far_accesses * scalar.gm_cycles));
  return far_accesses * scalar.gm_cycles + (op.count - std::min<uint64_t>(far_accesses, op.count)) * near;
}

// The end of a block has no line of its own, so its wait goes to the last that ran.
void Recorder::Record(const isa::BlockEnd& /*end*/) {
  trailed_.reset();
  if (!steps_.empty()) last_site_ = steps_.back().site;
  Add(last_site_, "end", Kind::kBlockEnd, Pipe::kAll, parameters_.scalar.sync_cycles);
}

}  // namespace aicsim::sim::timing
