// Gets a Matmul object's jobs to the cube core, and their results back.
#include <algorithm>

#include "isa/api/matmul/link.h"
#include "isa/api/matmul/session.h"

namespace aicsim::isa {
namespace cube {
namespace {

// An input that the kernel holds in UB or L1 is only what this core multiplies. Its pitch follows from that, but for
// two cases in which the documentation takes it from SetOrgShape.
void ShapeLocalInputs(const Recipe& recipe, const Features& chip, Problem& problem) {
  for (int input = 0; input < kInputCount; ++input) {
    Source& source = problem.inputs[input];
    const bool in_l1 = LiesIn(source.at, Space::kL1);
    if (in_l1 ? chip.newer_cube && recipe.config().doMultiDataLoad && input <= kB
              : !LiesIn(source.at, Space::kUb) || !chip.newer_cube)
      continue;
    source.whole_lines = problem.lines[SideOf(input)];
    source.whole_depth = problem.depth;
    if (in_l1 || recipe.inputs[input].format == CubeFormat::NZ) continue;
    const bool along_k = RunsAlongK(recipe, problem, input);
    const int64_t unit = input <= kB ? C0(recipe.inputs[input].dtype) : along_k ? kSide * kScaledDepth : kBlockBytes;
    int64_t& pitch = along_k ? source.whole_depth : source.whole_lines;
    pitch = RoundUp(pitch, unit);
  }
}

// Points the jobs at the mirror of what they read in UB, which it first copies there if `stages`.
template <class Pick, class Span>
void Mirror(Call call, Jobs& jobs, bool stages, Pick pick, Span span) {
  Client& client = cube::MatmulState::Running(call.site).client;
  Operand first;
  int64_t end = 0;
  for (Job& job : jobs) {
    Operand& operand = pick(job.problem);
    if (!LiesIn(operand, Space::kUb)) continue;
    if (!first.is_set()) first = operand;
    end = std::max(end, operand.local.address + span(job.problem));
    operand = client.MirrorOf(call, operand);
  }
  if (stages && first.is_set()) client.Stage(call, first, end - first.local.address);
}

void MirrorInputs(Call call, const Recipe& recipe, Jobs& jobs, bool stages) {
  for (int input = 0; input < kInputCount; ++input) {
    Mirror(
        call, jobs, stages, [&](Problem& problem) -> Operand& { return problem.inputs[input].at; },
        [&](const Problem& problem) { return SpanOf(recipe, problem, input); });
  }
  for (Operand Problem::* row : {&Problem::bias, &Problem::quant_words}) {
    Mirror(
        call, jobs, stages, [&](Problem& problem) -> Operand& { return problem.*row; },
        [&](const Problem& problem) { return BytesOfElements(problem.lines[1], (problem.*row).dtype); });
  }
}

bool ReadsUb(const Problem& problem) {
  return LiesIn(problem.bias, Space::kUb) || LiesIn(problem.quant_words, Space::kUb) ||
         std::ranges::any_of(problem.inputs, [](const Source& source) { return LiesIn(source.at, Space::kUb); });
}

// Of a job that stores. With enSequentialWrite, IterateAll lays each block over the last.
Footprint StoredBy(const Recipe& recipe, const Job& job) {
  const bool overlays = job.kind == Job::Kind::kAll && job.output.is_sequential;
  return FootprintOf(recipe, job.output, overlays ? Walk(recipe, job.problem).At(0) : job.place);
}

}  // namespace
}  // namespace cube

// The 950 has a path from L0C to UB. It takes it with SSBuffer, or when nothing else can serve.
bool MatmulSession::PassesThroughGm(const cube::Operand& to) const {
  Core& core = Core::Running();
  const bool needs_path = cube::HalvesBlocks(recipe_) || recipe_.config().enableMixDualMaster;
  if (role_ != Role::kClient || !cube::LiesIn(to, Space::kUb) || needs_path) return false;
  return !FeaturesOf(core.arch).newer_cube ||
         (!recipe_.has_ssbuffer && core.tensor_state().system_workspace != nullptr);
}

void MatmulSession::AfterFetch(Call call, bool sync) {
  is_fetching_ = !sync && waits_itself_;
  if (!is_fetching_) Checks(call).Hand(Pipe::kMte2, Pipe::kScalar);
}

// Submits jobs that store into one tensor.
void MatmulSession::Deliver(Call call, Waiting waiting, cube::Jobs jobs) {
  using cube::Job, cube::Reply;
  if (jobs.empty()) jobs.push_back(JobOf(call));
  const cube::Operand to = jobs.back().output.to;
  const bool is_fetched = PassesThroughGm(to);
  std::vector<std::pair<cube::Operand, cube::Footprint>> parts;
  if (role_ == Role::kClient && cube::LiesIn(to, Space::kUb)) {
    const Checks checks(call);
    for (Job& job : jobs) {
      if (job.kind == Job::Kind::kBlock || job.place.lines[0] * job.place.lines[1] == 0) continue;
      const cube::Footprint part = cube::StoredBy(recipe_, job);
      if (!checks.InUb("C", job.output.to.local, {0, cube::BytesOfElements(part.end(), to.dtype)}))
        job.kind = Job::Kind::kFence;
      if (!is_fetched || job.kind == Job::Kind::kFence) continue;
      parts.emplace_back(job.output.to, part);
      job.output.to = cube::MatmulState::Running(call.site).client.MirrorOf(call, job.output.to);
      job.output.atomic = 0;
    }
    // The server writes over what earlier calls have used: UB itself, or its mirror.
    checks.Hand(Pipe::kMte2, Pipe::kMte3);
    if (!is_fetched) checks.Hand(Pipe::kVector, Pipe::kMte3);
  }
  if (waiting == Waiting::kInCall || is_fetched) jobs.back().reply = Reply::kAtOnce;
  if (waiting == Waiting::kLater) {
    if (is_fetched) jobs.push_back({.call = call});
    jobs.back().reply = Reply::kOnWait;
  }
  const bool stages = jobs.front().kind != Job::Kind::kStore;
  Submit(call, std::move(jobs), stages);
  for (const auto& [part, footprint] : parts)
    cube::Client::Fetch(call, part, cube::MatmulState::Running(call.site).client.MirrorOf(call, part), footprint);
  if (is_fetched) AfterFetch(call, true);
}

void MatmulSession::Submit(Call call, cube::Jobs jobs, bool stages) {
  const cube::Work work(call);
  if (role_ == Role::kAlone && !work.RunsOn(CoreKind::kCube)) return;
  cube::MatmulState& state = cube::MatmulState::Running(call.site);
  const bool is_dual = role_ != Role::kAlone && recipe_.config().enableMixDualMaster;
  const bool is_joint = is_dual || (cube::IsJoint(recipe_) && work.core.group.vectors == 2);
  if (cube::ReadsUb(problem_) && (role_ != Role::kClient || is_joint))
    NotModelled("an input in UB, but for a Matmul client without IBSHARE on both operands,", call.site);
  for (cube::Job& job : jobs) cube::ShapeLocalInputs(recipe_, work.chip(), job.problem);
  if (role_ == Role::kAlone) {
    for (const cube::Job& job : jobs) state.engine.Run(recipe_, callbacks_, job);
    return;
  }
  if (role_ == Role::kClient) cube::MirrorInputs(call, recipe_, jobs, stages);
  cube::Request request{.object = object_, .jobs = std::move(jobs), .is_joint = is_joint, .site = call.site};
  if (role_ == Role::kClient) return state.client.Post(call.site, std::move(request));
  cube::Answer(recipe_, callbacks_, request);
}

}  // namespace aicsim::isa
