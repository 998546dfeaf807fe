// The vendor compiler's --cce-auto-sync. Documented: it puts barriers between dependent vector calls on the 910B, and
// on both chips flags between tensor calls and the scalar accesses that depend on them. Assumed: it adds no more than
// the bytes require, and none where the kernel has its own.
#include <utility>

#include "isa/core/features.h"
#include "sim/check/history.h"
#include "sim/check/sanitizer.h"
#include "sim/check/sweep.h"

namespace aicsim::sim {
namespace check {
namespace {

constexpr uint32_t kCompilerFlagId = 15;  // Neither kernels nor queues use it.

class AutoSync final : public Observer {
 public:
  AutoSync(isa::Arch arch, Observer& next) : vector_in_order_(FeaturesOf(arch).registers), next_(next) {}

  void Consume(const isa::Command& command) override {
    Prepare(command);
    for (const Sync& sync : added_) next_.Consume(sync);
    next_.Consume(command);
  }

  // Once two trips in a row have had the same syncs added, so will all the rest.
  void Repeat(const Trips& trips) override {
    const std::vector<Sweep> sweeps = SweepsOf(trips);
    const auto waits_for_scalar = [&](const Sweep& sweep) {
      return !IsRead(sweep.access.mode) &&
             Dependences(sweep.pipe, std::array{sweep.Over(trips.begin, trips.end)})[Pipe::kScalar];
    };
    if (trips.count() < 3 || std::ranges::any_of(sweeps, waits_for_scalar)) return Observer::Repeat(trips);

    int64_t first = trips.begin;
    Additions steady = AdditionsTo(trips, first);
    for (; first + 1 < trips.end; ++first) {
      Additions again = AdditionsTo(trips, first + 1);
      if (again == steady) break;
      next_.Repeat(With(std::exchange(steady, std::move(again)), trips.Part(first, first + 1)));
    }
    const Trips alike = With(steady, trips.Part(first, trips.end));
    next_.Repeat(alike);

    const int64_t tail = std::max(first + 2, trips.end - LagOf(alike));
    for (const Sweep& sweep : sweeps) {
      if (IsRead(sweep.access.mode) || tail == first + 2) continue;
      history_.Add(sweep.pipe, sweep.Over(first + 2, tail), epochs_.Open(sweep.pipe));
    }
    for (int64_t trip = tail; trip < trips.end; ++trip) AdditionsTo(trips, trip);
  }

 private:
  using Additions = std::vector<std::pair<size_t, Sync>>;  // Each with the index of the command that follows it.

  Additions AdditionsTo(const Trips& trips, int64_t trip) {
    Additions additions;
    for (size_t index = 0; index < trips.commands.size(); ++index) {
      trips.VisitCommand(index, trip, [this](const isa::Command& command) { Prepare(command); });
      for (const Sync& sync : added_) additions.emplace_back(index, sync);
    }
    return additions;
  }

  // Valid until the next call.
  Trips With(const Additions& additions, const Trips& trips) {
    if (additions.empty()) return trips;
    commands_.clear();
    gm_strides_.clear();
    auto addition = additions.begin();
    for (size_t index = 0; index < trips.commands.size(); ++index) {
      for (; addition != additions.end() && addition->first == index; ++addition)
        commands_.emplace_back(addition->second);
      gm_strides_.resize(commands_.size());
      commands_.push_back(trips.commands[index]);
      gm_strides_.push_back(trips.gm_strides[index]);
    }
    return {commands_, gm_strides_, trips.begin, trips.end};
  }

  // Leaves in `added_` the syncs that must come before the command.
  void Prepare(const isa::Command& command) {
    added_.clear();
    std::visit([this](const auto& any) { Prepare(any); }, command);
  }
  void Prepare(const Sync& sync) { order_.Apply(sync, epochs_.Seal()); }
  void Prepare(const isa::TensorOp& op) { Prepare(Pipe::kVector, AccessesOf(op, accesses_)); }
  void Prepare(const isa::Copy& copy) {
    // The scalar unit reaches none of the cube's memories.
    if (IsOfCube(copy.destination.space) && copy.source.space != isa::Space::kUb) return;
    const std::array accesses = AccessesOf(copy);
    // Reads of GM conflict only with GlobalTensor::SetValue, which the compiler does not list.
    Prepare(copy.pipe, std::span(accesses).subspan(copy.source.space == isa::Space::kGm ? 1 : 0));
  }
  void Prepare(const isa::ScalarOp& op) {
    using enum isa::ScalarOp::Kind;
    if (op.raw || op.bypass_cache || (op.kind != kRead && (op.kind != kWrite || op.space == isa::Space::kGm))) return;
    const Access access = AccessOf(op);
    Prepare(Pipe::kScalar, {&access, 1});
  }
  void Prepare(isa::BlockEnd) {
    Prepare(Sync{.kind = Sync::Kind::kBarrier, .pipe = Pipe::kAll});
    history_.ForgetOwnMemories();
  }
  // A library call takes tensors, so the compiler follows it. It counts here as writing all of UB.
  void Prepare(const isa::VectorFunction& function) {
    if (function.api == nullptr) return;
    Prepare(Pipe::kVector,
            std::array{AccessOf(function, {.run_bytes = uint64_t{1} << isa::Instr::kAddressBits}, Mode::kWrite)});
  }
  // The call that left the junk has had its syncs.
  void Prepare(const isa::BufferEvent& event) {
    if (event.kind == isa::BufferEvent::Kind::kSpoil)
      history_.Add(Pipe::kVector, AccessOf(event), epochs_.Open(Pipe::kVector));
  }
  void Prepare(const isa::ScalarWork&) {}
  void Prepare(const isa::Mmad&) {}
  void Prepare(const isa::ThreadWork&) {}

  void Prepare(Pipe pipe, std::span<const Access> accesses) {
    const ByPipe<bool> depends = Dependences(pipe, accesses);
    for (const Pipe earlier : kPipes) {
      if (depends[earlier]) Insert(earlier, pipe, accesses.front().site);
    }
    for (const Access& access : accesses) history_.Add(pipe, access, epochs_.Open(pipe));
  }

  // The pipes whose unfinished work the compiler sees these accesses conflict with.
  ByPipe<bool> Dependences(Pipe pipe, std::span<const Access> accesses) {
    Clock finished = order_.Before(pipe);
    for (const Pipe earlier : kPipes) {
      if (!Covers(earlier, pipe)) finished[earlier] = kForever;
    }
    ByPipe<bool> depends{};
    for (const Access& access : accesses) {
      history_.ForEachConflict(access, finished, [&](Pipe earlier, auto&&...) { depends[earlier] = true; });
    }
    return depends;
  }

  bool Covers(Pipe earlier, Pipe later) const {
    if (earlier == later) return later == Pipe::kVector && !vector_in_order_;
    return earlier == Pipe::kScalar || later == Pipe::kScalar;
  }

  void Insert(Pipe earlier, Pipe later, isa::Site site) {
    const auto add = [&](Sync::Kind kind, Pipe pipe, Pipe other, uint32_t id) {
      Prepare(added_.emplace_back(site, kind, pipe, other, Sync::Origin::kCompiler, id));
    };
    if (earlier == later) return add(Sync::Kind::kBarrier, later, Pipe::kAll, 0);
    add(Sync::Kind::kSet, earlier, later, kCompilerFlagId);
    add(Sync::Kind::kWait, later, earlier, kCompilerFlagId);
  }

  const bool vector_in_order_;
  Observer& next_;
  Epochs epochs_;
  Order order_;
  History history_{nullptr, [this](std::vector<Clock>& clocks) { order_.List(clocks); }};
  std::vector<Sync> added_;
  // Scratch space.
  std::vector<Access> accesses_;
  std::vector<isa::Command> commands_;
  std::vector<int64_t> gm_strides_;
};

}  // namespace
}  // namespace check

std::unique_ptr<Observer> MakeAutoSync(isa::Arch arch, Observer& next) {
  return std::make_unique<check::AutoSync>(arch, next);
}

}  // namespace aicsim::sim
