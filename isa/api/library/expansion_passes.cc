// Begins an expansion, and ends it as the commands that the chip would run.
#include <algorithm>
#include <exception>
#include <map>

#include "isa/api/library/expansion.h"
#include "isa/api/library/order.h"

namespace aicsim::isa::library {
namespace {

// One pass for each instruction of the source, with a repeat for each time that it ran. Loads and stores are part of
// the passes beside them, but for a store of what was just loaded.
std::vector<Pass> PassesOf(std::vector<Instr> records, DType lane) {
  PutInCanonicalOrder(records);
  std::vector<Pass> passes;
  using Place = std::pair<uint32_t, uint32_t>;  // A loop, and an instruction of its trip.
  std::vector<Place> open = {{}};
  std::vector<Place> places;  // Of each pass.
  size_t last = 0;
  for (const Instr& instr : records) {
    const Form form = Info(instr.op).form;
    if (form == Form::kMarker) {
      if (open.back().first == instr.operand) open.pop_back();
      if (instr.op == Op::kLoopTrip) open.emplace_back(instr.operand, 0);
      continue;
    }
    const bool copies = form == Form::kStore && instr.sources[0] >= ResultOf(0) &&
                        Info(records[ProducerOf(instr.sources[0])].op).form == Form::kLoad;
    const bool is_constant = instr.op == Op::kDuplicate && open.size() > 1;
    if (!copies && (form > Form::kPermute || is_constant)) continue;
    ++open.back().second;
    const Op op = copies ? Op::kMove : instr.op;
    // The search starts after the last record's pass, where it nearly always ends.
    size_t untried = passes.size();
    for (; untried > 0; --untried) {
      last = last + 1 < passes.size() ? last + 1 : 0;
      if (places[last] == open.back() && passes[last].op == op) break;
    }
    if (untried == 0) {
      last = passes.size();
      passes.push_back({op, instr.dtype, 0});
      places.push_back(open.back());
    }
    ++passes[last].repeats;
  }
  if (passes.empty()) passes.push_back({Op::kMove, lane, 1});
  return passes;
}

// A kernel makes the same few calls over and over.
const std::vector<Pass>& RememberedPassesOf(const VectorFunction& function, DType lane) {
  constexpr size_t kMaxKept = 1024;
  thread_local std::map<Records::Digest, std::vector<Pass>> kept;
  if (kept.size() > kMaxKept) kept.clear();
  std::vector<Pass>& passes = kept[function.digest];
  if (passes.empty()) passes = PassesOf({function.instrs.begin(), function.instrs.end()}, lane);
  return passes;
}

}  // namespace

Expansion::Expansion(Contract& contract, DType lane)
    : Checks(contract.expansion()),
      contract_(contract),
      lane_(lane),
      is_plain_(lanes::IsPlain(Op::kAdd, DType::kS32, reg::RunningMode()) &&
                lanes::IsPlain(Op::kExp, DType::kF16, reg::RunningMode())),
      all_(MaskBits::All()),
      every_lane_(reg::FirstLanes(lane_count(), Bytes(lane))),
      active_count_(lane_count()) {
  if (core.function_depth != 0) NotModelled((std::string(call.api) + " inside a vector function").c_str(), call.site);
  scope_.emplace(call.site, call.api);
  if (core.inspector != nullptr) inspection_ = std::make_unique<Inspection>(core, call);
  all_.id = Instruction(Op::kCreateMask, DType::kU8, DType::kU8, 1).Record(kVectorBytes);
  active_ = all_;
}

Expansion::~Expansion() noexcept(false) {
  if (std::uncaught_exceptions() != 0) {
    core.DropRecords();
    return;
  }
  if (inspection_ != nullptr) inspection_->Finish(contract_);
  std::optional<VectorFunction> flow;
  if (core.arch == Arch::k910B || !passes_.empty()) {
    flow = core.TakeRecords();
    if (passes_.empty()) passes_ = RememberedPassesOf(*flow, lane_);
  }
  scope_.reset();
  std::erase_if(reaches_, [&](const Reach& reach) {
    return !contract_.InUb(contract_.Reaches(reach.start, reach.writes, reach.extent), reach.start, reach.extent, 1);
  });
  if (flow) IssuePasses(*flow);
}

// The first pass reads all that the expansion read, and the last writes all that it wrote, as `flow` says.
void Expansion::IssuePasses(const VectorFunction& flow) {
  if (reaches_.empty()) return;
  std::array<std::vector<Region>, 2> regions;
  for (const Reach& reach : reaches_) {
    regions[reach.writes].push_back({.address = static_cast<uint64_t>(reach.start.address + reach.extent.low),
                                     .run_bytes = static_cast<uint64_t>(reach.extent.high - reach.extent.low)});
  }
  for (const Pass& pass : passes_) {
    const TensorOp::Operand operand{pass.dtype};
    TensorOp op{.site = call.site,
                .api = call.api,
                .op = pass.op,
                .repeats = static_cast<uint32_t>(pass.repeats),
                .destination = operand,
                .expanded = true};
    if (core.arch == Arch::k950) op.sources = {&operand, 1};
    if (&pass == &passes_.front()) op.reads = regions[0];
    if (&pass == &passes_.back()) {
      op.writes = regions[1];
      op.flow = &flow;
    }
    core.Emit(op);
    if (&pass != &passes_.back()) SeparatePasses(call);
  }
}

void SeparatePasses(Call call) {
  Core& core = Core::Running(call.site);
  if (core.arch == Arch::k910B)
    core.Emit(Sync{call.site, Sync::Kind::kBarrier, Pipe::kVector, Pipe::kAll, Sync::Origin::kLibrary});
}

}  // namespace aicsim::isa::library
