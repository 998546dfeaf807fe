#include "sim/timing/recorder.h"

#include <algorithm>
#include <array>
#include <utility>

#include "sim/timing/copy_cost.h"

namespace aicsim::sim::timing {

using Kind = Step::Kind;

void Recorder::Consume(const isa::Command& command) {
  if (closed_) return;
  if (steps_.size() + 2 > kBatchSteps) EndBatch();
  if (std::exchange(between_blocks_, false)) {
    Add(last_site_, "next block", Kind::kWork, Pipe::kScalar).cycles = parameters_.launch.block_cycles;
  }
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
  const int64_t further = trips.count() - 1;
  std::vector<std::pair<uint32_t, int64_t>> gm_strides;
  for (size_t index = 0; index < trips.commands.size(); ++index) {
    size_t step = steps_.size();
    trips.VisitCommand(index, trips.begin, [this](const isa::Command& command) {
      if (!fuser_.Defers(command)) Resume(command);
    });
    for (; step < steps_.size(); ++step) {
      if (IsCopy(steps_[step]) && trips.gm_strides[index] != 0) gm_strides.emplace_back(step, trips.gm_strides[index]);
      const uint32_t function = steps_[step].kind == Kind::kWork ? steps_[step].work.function : 0;
      if (function != 0) functions_.AddCalls(function, further);
    }
  }
  instructions_ += further * (instructions_ - instructions);
  issue_cycles_ += further * (issue_cycles_ - issue_cycles);
  if (steps_.empty()) return;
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
inline Step& Recorder::Add(isa::Site site, const char* name, Kind kind, Pipe pipe) {
  return steps_.emplace_back(site, name, kind, pipe);
}

uint32_t Recorder::FlagId(Pipe from, Pipe to, uint32_t event) {
  const auto index = [](Pipe pipe) { return static_cast<uint32_t>(pipe) % isa::kPipeCount; };
  uint16_t& id = flag_ids_[(event % kEvents * isa::kPipeCount + index(from)) * isa::kPipeCount + index(to)];
  if (id == 0) id = ++flags_;
  return id - 1;
}

void Recorder::Record(const isa::Copy& copy) {
  ++instructions_;
  AppendCopy(copy, parameters_, steps_);
  // A kernel that works on bare addresses makes no buffers.
  const isa::Region& own = IsShared(copy.source.space) ? copy.destination : copy.source;
  used_bytes_[own.space] = std::max<uint32_t>(used_bytes_[own.space], own.address + own.run_bytes * own.axes[0].count);
}

void Recorder::Record(const isa::BufferEvent& event) {
  if (event.kind == isa::BufferEvent::Kind::kSpoil) return;
  used_bytes_[event.space] = std::max(used_bytes_[event.space], event.address + event.bytes);
}

void Recorder::Record(const isa::VectorFunction& function) { fuser_.Add(function); }

void Recorder::Record(const isa::TensorOp& op) {
  if (std::holds_alternative<VectorTimer>(vector_unit_)) return fuser_.Add(op);
  TensorUnit& unit = std::get<TensorUnit>(vector_unit_);
  const TensorUnit::Cost cost = unit.Time(op);
  ++instructions_;
  issue_cycles_ += cost.cycles - cost.conflict_cycles;
  Step& step = Add(op.site, op.api, Kind::kWork, Pipe::kVector);
  step.cycles = cost.cycles;
  step.work = {.latency_cycles = cost.latency_cycles, .conflict_cycles = cost.conflict_cycles};
  if (cost.conflict_cycles == 0) return;
  step.work.function = functions_.Count(op.site, cost.cycles, [&] {
    return Function{
        op.site,
        {.cycles = cost.cycles, .limit = VectorLimit::kBankConflict, .conflict_cycles = cost.conflict_cycles},
        unit.Adviser(op)};
  });
}

void Recorder::AddFunction(isa::Site site, const char* name, const VectorCost& cost) {
  instructions_ += cost.instructions;
  issue_cycles_ += cost.issue_cycles;
  const int64_t overlap = std::min(cost.overlap_cycles, cost.cycles);
  Step& step = Add(site, name, Kind::kWork, Pipe::kVector);
  step.cycles = cost.cycles - overlap;
  step.work.latency_cycles = overlap;
  step.work.code_bytes = cost.code_bytes;
  step.work.conflict_cycles = std::min<int64_t>(cost.conflict_cycles, step.cycles);
  step.work.function =
      functions_.Count(site, cost.cycles, [&] { return Function{site, cost, [cost] { return cost.Advise(); }}; });
}

[[gnu::flatten]] void Recorder::Record(const isa::Sync& sync) {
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
  if (after_barrier) Add(sync.site, name, Kind::kBarrier, Pipe::kAll);
  Step& step = Add(sync.site, name, kind, after_barrier ? Pipe::kScalar : sync.pipe);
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
  const Kind kind = op.kind == isa::ScalarOp::Kind::kReadClock ? Kind::kReadClock : Kind::kWork;
  Add(op.site, op.api, kind, Pipe::kScalar).cycles = ScalarCycles(op);
}

uint32_t Recorder::ScalarCycles(const isa::ScalarOp& op) {
  using enum isa::ScalarOp::Kind;
  const Parameters::Scalar& scalar = parameters_.scalar;
  const uint32_t near = op.kind == kRead ? scalar.read_cycles : scalar.write_cycles;
  if (op.kind == kFlushCache) {
    cached_lines_.clear();
    return scalar.flush_cycles;
  }
  if (!IsShared(op.space)) return near * op.count;
  if (op.kind == kAtomic || op.bypass_cache) return scalar.gm_cycles;
  cached_lines_.resize(scalar.lines);
  const uint64_t line = op.address / scalar.line_bytes;
  const bool cached = std::exchange(cached_lines_[line % scalar.lines], op.kind == kFlushLine ? 0 : line) == line;
  return cached == (op.kind == kFlushLine) ? scalar.gm_cycles : near;
}

// The end of a block has no line of its own, so its wait goes to the last that ran.
void Recorder::Record(const isa::BlockEnd& /*end*/) {
  if (!steps_.empty()) last_site_ = steps_.back().site;
  Add(last_site_, "end", Kind::kBlockEnd, Pipe::kAll);
  between_blocks_ = true;
}

}  // namespace aicsim::sim::timing
