// The vendor compiler's --cce-auto-sync. Documented: it puts barriers between dependent vector calls on the 910B, and
// on both chips flags between tensor calls and the scalar accesses that depend on them. Assumed: it adds no more than
// the bytes require, and none where the kernel has its own.
#include "sim/check/history.h"
#include "sim/check/sanitizer.h"

namespace aicsim::sim {
namespace check {
namespace {

constexpr uint32_t kCompilerFlagId = 15;  // Neither kernels nor queues use it.

class AutoSync final : public isa::Sink {
 public:
  AutoSync(isa::Arch arch, isa::Sink& next) : vector_in_order_(arch == isa::Arch::k950), next_(next) {}

  void Consume(const isa::Command& command) override {
    std::visit([this](const auto& any) { Prepare(any); }, command);
    next_.Consume(command);
  }

 private:
  void Prepare(const Sync& sync) { order_.Apply(sync, epochs_.Seal()); }
  void Prepare(const isa::TensorOp& op) { Prepare(Pipe::kVector, AccessesOf(op, accesses_)); }
  void Prepare(const isa::Copy& copy) {
    const std::array accesses = AccessesOf(copy);
    // Reads of GM conflict only with GlobalTensor::SetValue, which the compiler does not list.
    Prepare(copy.pipe, std::span(accesses).subspan(copy.source.space == isa::Space::kGm ? 1 : 0));
  }
  void Prepare(const isa::ScalarOp& op) {
    using enum isa::ScalarOp::Kind;
    if (op.bypass_cache || (op.kind != kRead && (op.kind != kWrite || op.space == isa::Space::kGm))) return;
    Access access = AccessOf(op);
    if (op.may_write && op.space == isa::Space::kUb) access.mode = Mode::kWrite;
    Prepare(Pipe::kScalar, {&access, 1});
  }
  void Prepare(isa::BlockEnd) {
    Prepare(Sync{.kind = Sync::Kind::kBarrier, .pipe = Pipe::kAll});
    history_.ForgetUb();
  }
  // A library call takes tensors, so the compiler follows it. It counts here as writing all of UB.
  void Prepare(const isa::VectorFunction& function) {
    if (function.api == nullptr) return;
    Prepare(Pipe::kVector,
            std::array{AccessOf(function, {.run_bytes = uint64_t{1} << isa::Instr::kAddressBits}, Mode::kWrite)});
  }
  void Prepare(const isa::BufferEvent&) {}

  void Prepare(Pipe pipe, std::span<const Access> accesses) {
    Clock finished = order_.Before(pipe);
    for (const Pipe earlier : kPipes) {
      if (!Covers(earlier, pipe)) finished[earlier] = kForever;
    }
    ByPipe<bool> depends{};
    for (const Access& access : accesses) {
      history_.ForEachConflict(access, finished, [&](Pipe earlier, auto&&...) { depends[earlier] = true; });
    }
    for (const Pipe earlier : kPipes) {
      if (depends[earlier]) Insert(earlier, pipe, accesses.front().site);
    }
    for (const Access& access : accesses) history_.Add(pipe, access, epochs_.Open(pipe));
  }

  bool Covers(Pipe earlier, Pipe later) const {
    if (earlier == later) return later == Pipe::kVector && !vector_in_order_;
    return earlier == Pipe::kScalar || later == Pipe::kScalar;
  }

  void Insert(Pipe earlier, Pipe later, isa::Site site) {
    constexpr Sync::Origin kOrigin = Sync::Origin::kCompiler;
    if (earlier == later) return Consume(Sync{site, Sync::Kind::kBarrier, later, Pipe::kAll, kOrigin});
    Consume(Sync{site, Sync::Kind::kSet, earlier, later, kOrigin, kCompilerFlagId});
    Consume(Sync{site, Sync::Kind::kWait, later, earlier, kOrigin, kCompilerFlagId});
  }

  const bool vector_in_order_;
  isa::Sink& next_;
  Epochs epochs_;
  Order order_;
  History history_{nullptr, [this](std::vector<Clock>& clocks) { order_.List(clocks); }};
  std::vector<Access> accesses_;
};

}  // namespace
}  // namespace check

std::unique_ptr<isa::Sink> MakeAutoSync(isa::Arch arch, isa::Sink& next) {
  return std::make_unique<check::AutoSync>(arch, next);
}

}  // namespace aicsim::sim
