// The Matmul class's setters, and its calls for single products.
#include "isa/api/matmul/session.h"

#include <algorithm>

#include "isa/api/matmul/link.h"
#include "isa/api/matmul/rules.h"

namespace aicsim::isa {

using cube::Job;
using cube::MatmulState;
using cube::Reply;

void cube::UseMatmul() {}

MatmulSession::MatmulSession(const cube::Recipe& recipe, const cube::Callbacks& callbacks)
    : recipe_(recipe), callbacks_(callbacks) {}

// A tiling is checked only when it is used: kernels register objects that some shapes leave without one.
void MatmulSession::Begin(const AscendC::tiling::TCubeTiling* given, Site site) {
  AscendC::tiling::TCubeTiling tiling = given != nullptr ? *given : AscendC::tiling::TCubeTiling();
  const MatmulApiStaticTiling& fixed = recipe_.fixed;
  const MatmulConfig& config = recipe_.config();
  if (config.doBasicBlock || config.doSpecialBasicBlock)
    tiling.baseM = config.basicM, tiling.baseN = config.basicN, tiling.baseK = config.basicK;
#define AICSIM_OVERRULE(name) tiling.name = fixed.name >= 0 ? fixed.name : tiling.name;
  AICSIM_CUBE_TILING(AICSIM_OVERRULE)
#undef AICSIM_OVERRULE
  problem_ = {.tiling = tiling, .lines = {tiling.singleCoreM, tiling.singleCoreN}, .depth = tiling.singleCoreK};
  const AscendC::tiling::TCubeTiling& whole = given != nullptr ? *given : tiling;
  SetOrgShape(whole.M, whole.N, whole.Ka, whole.Kb);
  const bool by_groups = recipe_.inputs[cube::kA].layout != LayoutMode::NORMAL;
  SetBatchNum(by_groups ? tiling.BatchNum : tiling.ALayoutInfoB, by_groups ? tiling.BatchNum : tiling.BLayoutInfoB);
  version_ = ++MatmulState::Running(site).objects_begun << 32;
  is_checked_ = has_block_ = false;
  Restart();
  if (running->kind == CoreKind::kCube && std::min({tiling.baseM, tiling.baseN, tiling.baseK}) > 0)
    cube::Shelves::Reserve({"the Matmul class's Init", site}, recipe_, callbacks_, problem_);
}

void MatmulSession::Restart() {
  pace_ = Pace::kInStep;
  next_ = 0;
}

void MatmulSession::SetOrgShape(int m, int n, int ka, int kb, int kc) {
  whole_[0] = m, whole_[1] = n, c_pitch_ = kc;
  for (int input = 0; input < cube::kInputCount; ++input) {
    problem_.inputs[input].whole_lines = whole_[cube::SideOf(input)];
    problem_.inputs[input].whole_depth = cube::SideOf(input) == 0 ? ka : kb;
  }
}

void MatmulSession::SetTail(int m, int n, int k) {
  if (m >= 0) problem_.lines[0] = m;
  if (n >= 0) problem_.lines[1] = n;
  if (k >= 0) problem_.depth = k;
  Restart();
}

void MatmulSession::SetInput(int input, const cube::Operand& at, bool turned) {
  cube::Source& source = problem_.inputs[input];
  source = {at, turned, false, 0, ++version_, source.whole_lines, source.whole_depth};
  Restart();
}

void MatmulSession::SetScalarInput(int side, uint64_t bits) {
  SetInput(side, {}, false);
  problem_.inputs[side].is_scalar = true;
  problem_.inputs[side].bits = bits;
}

void MatmulSession::SetBiasRow(const cube::Operand& bias, Site site) {
  if (problem_.tiling.isBias != 0 && recipe_.config().enableSetBias) {
    problem_.bias = bias;
  } else if (problem_.tiling.baseK > 0) {
    Checks({"SetBias", site})
        .Warn(FaultKind::kMatmulMisuse, "SetBias does nothing, since the tiling or the MatmulConfig has no bias",
              "call EnableBias(true) before GetTiling, or SetBias only if the tiling's isBias is set");
  }
}

void MatmulSession::SetQuantScalar(uint64_t word) {
  problem_.quant_word = word;
  problem_.has_quant_word = true;
  problem_.quant_words = {};
}

// False on a vector core that is no client and has no tiling: the calls do nothing there.
bool MatmulSession::Check(Call call) {
  if (role_ == Role::kAlone && running->kind == CoreKind::kVector) {
    if (needs_server_ && running->group.cubes != 0)
      cube::FailMatmul(call, "has no server", "call REGIST_MATMUL_OBJ first, or define ASCENDC_CUBE_ONLY");
    return problem_.tiling.baseK > 0;
  }
  if (!std::exchange(is_checked_, true)) cube::CheckTiling(call, recipe_, problem_.tiling);
  if (role_ != Role::kClient || !recipe_.config().enableMixDualMaster) cube::CheckProblem(call, recipe_, problem_);
  return true;
}

Job MatmulSession::JobOf(Call call) const { return {.call = call, .owner = this, .problem = problem_}; }

cube::Output MatmulSession::OutputOf(Call call, const cube::Target& target) const {
  if (!target.to.is_set()) cube::FailMatmul(call, "is given a tensor that has no memory", "allocate it first");
  const int64_t* whole = target.to.in_gm ? whole_ : problem_.lines;
  cube::Output output{target, {whole[0], whole[1]}, c_pitch_, !target.to.in_gm, -1, sub_block_};
  if (cube::HalvesBlocks(recipe_) && running->group.vectors == 2 && cube::LiesIn(target.to, Space::kUb))
    output.halved_side = recipe_.policy == cube::Policy::kSplitN ? 1 : 0;
  return output;
}

bool MatmulSession::Step(Call call, bool adds, const cube::Operand& sums) {
  if (recipe_.config().isCO1Shared && has_block_ && !is_taken_ && !adds)
    NotModelled("a second Iterate of one object before GetTensorC, with isCO1Shared,", call.site);
  const cube::Walk walk(recipe_, problem_);
  const int64_t index = walk.From(next_);
  has_block_ = index < walk.end();
  next_ = has_block_ ? index + 1 : 0;
  if (!has_block_) return false;
  if (adds && (problem_.lines[0] > problem_.tiling.baseM || problem_.lines[1] > problem_.tiling.baseN) &&
      !sums.is_set() && !recipe_.config().isPartialOutput) {
    Checks(call).Report(FaultKind::kMatmulMisuse, "Iterate has enPartialSum, but L0C keeps only one of its blocks",
                        "make the single shape no larger than the base block");
  }
  Job job = JobOf(call);
  job.kind = Job::Kind::kBlock;
  job.place = place_ = walk.At(index);
  job.adds = adds;
  job.output.to = sums;
  is_taken_ = false;
  Submit(call, {job}, index == walk.From(0));
  return true;
}

bool MatmulSession::Iterate(Call call, bool sync, bool adds, const cube::Operand& sums) {
  if (!Check(call)) return false;
  if (role_ != Role::kAlone && recipe_.config().enableMixDualMaster)
    cube::FailMatmul(call, "is not allowed with enableMixDualMaster", "use IterateAll");
  if (sync || role_ != Role::kClient) return Step(call, adds, sums);
  const cube::Walk walk(recipe_, problem_);
  announced_ = walk.From(pace_ == Pace::kInStep ? 0 : announced_ + 1);
  if (announced_ == walk.end()) return false;
  if (pace_ != Pace::kInStep) return true;
  const cube::Operand in_ub(UbRef{0}, recipe_.result.dtype);
  if (workspace_.is_set() && cube::IsUb(recipe_.result.position) && PassesThroughGm(in_ub) && !adds) {
    RunAhead(call);
  } else {
    pace_ = Pace::kOnDemand;
    Step(call, adds, sums);
  }
  return true;
}

// The blocks lie one after another in the workspace, each packed.
void MatmulSession::RunAhead(Call call) {
  while (MatmulState::Running(call.site).client.Await(call.site, Reply::kOfBlock, object_)) continue;
  const cube::Walk walk(recipe_, problem_);
  Job job = JobOf(call);
  job.output = {{workspace_, 0, true}, {}, 0, true};
  cube::Jobs jobs;
  for (int64_t index = walk.From(0); index < walk.end(); index = walk.From(index + 1)) {
    job.place = walk.At(index);
    jobs.push_back(job);
    jobs.back().kind = Job::Kind::kBlock;
    jobs.back().output = {};
    jobs.push_back(job);
    jobs.back().kind = Job::Kind::kStore;
    jobs.back().reply = Reply::kOfBlock;
    const cube::Footprint block = cube::FootprintOf(recipe_, job.output, job.place);
    job.output.to = job.output.to.Plus(cube::BytesOfElements(block.runs * block.stride, workspace_.dtype));
  }
  Checks(call).Hand(Pipe::kMte2, Pipe::kMte3);  // The last blocks may not have left the workspace yet.
  Submit(call, std::move(jobs));
  pace_ = Pace::kAhead;
  next_ = workspace_bytes_ = 0;
  has_block_ = false;
}

// Gives the next of the blocks that were computed ahead.
cube::Operand MatmulSession::AwaitBlock(Call call) {
  const cube::Walk walk(recipe_, problem_);
  if (!MatmulState::Running(call.site).client.Await(call.site, Reply::kOfBlock, object_))
    cube::FailMatmul(call, "has no block left to take", "call it once for each base block");
  next_ = walk.From(next_);
  place_ = walk.At(next_++);
  const cube::Footprint block = cube::FootprintOf(recipe_, {{workspace_, 0, true}, {}, 0, true}, place_);
  const cube::Operand at = workspace_.Plus(workspace_bytes_);
  workspace_bytes_ += cube::BytesOfElements(block.runs * block.stride, workspace_.dtype);
  return at;
}

void MatmulSession::Store(Call call, bool sync, const cube::Target& target, bool keeps) {
  Job job = JobOf(call);
  job.kind = Job::Kind::kStore;
  job.keeps = keeps;
  job.place = place_;
  job.output = OutputOf(call, target);
  is_taken_ = true;
  const bool is_direct = cube::LiesIn(target.to, Space::kUb) && !PassesThroughGm(target.to);
  if (role_ == Role::kClient && !sync && waits_itself_ && is_direct) {
    if (is_receiving_) WaitGetTensorC(call.site);
    job.reply = Reply::kOfBlock;
    is_receiving_ = true;
    return Deliver(call, Waiting::kNever, {job});
  }
  Deliver(call, Waiting::kInCall, {job});
}

void MatmulSession::Take(Call call, bool sync, const cube::Target& given, const cube::Operand& also) {
  if (role_ == Role::kAlone && running->kind == CoreKind::kVector) return;
  // The blocks of an asynchronous Iterate reach UB as they lie in the workspace.
  const auto aimed_at = [&](const cube::Operand& to) {
    const bool is_packed = pace_ != Pace::kInStep && cube::LiesIn(to, Space::kUb) && PassesThroughGm(to);
    return cube::Target{to, to.in_gm ? given.atomic : uint8_t{0}, given.is_sequential || is_packed};
  };
  if (pace_ == Pace::kAhead) {
    const cube::Operand block = AwaitBlock(call);
    for (const cube::Operand& to : {given.to, also}) {
      if (cube::LiesIn(to, Space::kUb)) {
        cube::Client::Fetch(call, to, block, cube::FootprintOf(recipe_, OutputOf(call, aimed_at(to)), place_));
        AfterFetch(call, sync);
      } else if (to.is_set()) {
        --next_;
        Step(call, false, {});
        Store(call, sync, aimed_at(to));
      }
    }
    return;
  }
  if (pace_ == Pace::kOnDemand && is_taken_ && has_block_) Step(call, false, {});
  if (!has_block_) cube::FailMatmul(call, "has no block to take", "call it once after each Iterate that returns true");
  const auto store = [&] {
    Store(call, sync, aimed_at(given.to), also.is_set());
    if (also.is_set()) Store(call, sync, aimed_at(also));
  };
  store();

  // With an outer product, each Iterate makes two blocks that lie side by side.
  if (recipe_.config().scheduleType != ScheduleType::OUTER_PRODUCT) return;
  const cube::Walk walk(recipe_, problem_);
  const int kept = 1 - walk.stepped_side();
  if (next_ >= walk.end() || walk.At(next_).first[kept] != place_.first[kept] ||
      place_.first[1 - kept] / cube::BaseLines(problem_.tiling, 1 - kept) % 2 != 0)
    return;
  if (given.is_sequential) NotModelled("GetTensorC with enSequentialWrite and OUTER_PRODUCT", call.site);
  Step(call, false, {});
  store();
}

const void* MatmulSession::TakeInWorkspace(Call call) {
  if (pace_ == Pace::kAhead) return AwaitBlock(call).gm.pointer;
  if (!workspace_.is_set()) cube::FailMatmul(call, "has no workspace to leave its block in", "call SetWorkspace first");
  const int64_t index = pace_ == Pace::kOnDemand && is_taken_ ? next_ : next_ - 1;
  if (index == 0) workspace_bytes_ = 0;
  const cube::Operand at = workspace_.Plus(workspace_bytes_);
  Take(call, true, {at, 0, true});
  const cube::Footprint block = cube::FootprintOf(recipe_, OutputOf(call, {at, 0, true}), place_);
  workspace_bytes_ += cube::BytesOfElements(block.runs * block.stride, at.dtype);
  return at.gm.pointer;
}

void MatmulSession::TakeAll(Call call, Waiting waiting, const cube::Target& target, bool is_fake) {
  Job job = JobOf(call);
  if (!is_fake) {
    if (!Check(call)) return;
    job.kind = Job::Kind::kAll;
    job.place = cube::WholeOf(problem_);
    job.output = OutputOf(call, target);
  }
  has_block_ = false;
  Restart();
  Deliver(call, waiting, {job});
}

void MatmulSession::Wait(Call call) {
  if (role_ != Role::kClient || MatmulState::Running(call.site).client.Await(call.site, Reply::kOnWait, object_))
    return;
  cube::FailMatmul(call, "would wait for ever: no earlier call has asked for a reply",
                   "make that call asynchronous, with waitIterateAll or waitIterateBatch set");
}

void MatmulSession::WaitGetTensorC(Site site) {
  if (role_ != Role::kClient) return;
  waits_itself_ = true;
  if (std::exchange(is_fetching_, false)) Checks({"WaitGetTensorC", site}).Hand(Pipe::kMte2, Pipe::kScalar);
  if (std::exchange(is_receiving_, false)) MatmulState::Running(site).client.Await(site, Reply::kOfBlock, object_);
}

void MatmulSession::End(Site site) {
  const Call call{"End", site};
  for (cube::Source& source : problem_.inputs) source.version = ++version_;
  if (is_fetching_ || is_receiving_) WaitGetTensorC(site);
  if (has_block_ && !std::exchange(is_taken_, true)) {
    Job job = JobOf(call);
    job.kind = Job::Kind::kRelease;
    Submit(call, {job}, false);
  }
  if (running->kind == CoreKind::kCube) MatmulState::Running(site).engine.Settle(call);
  Restart();
}

}  // namespace aicsim::isa
