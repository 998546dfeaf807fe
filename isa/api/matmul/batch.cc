// The Matmul class's calls for batches. Each matrix of a batch becomes a job of its own.
#include <fmt/core.h>

#include <algorithm>

#include "isa/api/matmul/link.h"
#include "isa/api/matmul/session.h"

namespace aicsim::isa {
namespace cube {
namespace {

// The axes that the tiling gives an operand or C: batch, sequence, heads, groups and width.
struct Axes {
  int64_t b, s, n, g, d;
};

Axes AxesOf(const AscendC::tiling::TCubeTiling& t, int matrix) {
  if (matrix == kA) return {t.ALayoutInfoB, t.ALayoutInfoS, t.ALayoutInfoN, t.ALayoutInfoG, t.ALayoutInfoD};
  if (matrix == kB) return {t.BLayoutInfoB, t.BLayoutInfoS, t.BLayoutInfoN, t.BLayoutInfoG, t.BLayoutInfoD};
  return {t.CLayoutInfoB, t.CLayoutInfoS1, t.CLayoutInfoN, t.CLayoutInfoG, t.CLayoutInfoS2};
}
constexpr int kC = 2;

// In these layouts the matrices stand side by side, and share their rows.
bool Interleaves(LayoutMode layout) { return layout == LayoutMode::BSNGD || layout == LayoutMode::SBNGD; }

int64_t PitchOf(LayoutMode layout, Axes axes) {
  return (layout == LayoutMode::SBNGD ? axes.b : 1) * axes.n * axes.g * axes.d;
}

// In elements.
int64_t StartOf(LayoutMode layout, Axes axes, int64_t matrix) {
  const int64_t across = PitchOf(layout, axes) / axes.d;
  return (matrix / across * axes.s * across + matrix % across) * axes.d;
}

// Makes the problem's operand the one with this index.
void Select(const Recipe& recipe, Problem& problem, int side, int64_t matrix, int64_t given_stride) {
  const MatrixType& type = recipe.inputs[side];
  Source& source = problem.inputs[side];
  const bool along_k = RunsAlongK(recipe, problem, side);
  int64_t& columns = along_k ? source.whole_depth : source.whole_lines;
  int64_t offset = 0;
  if (Interleaves(type.layout)) {
    columns = PitchOf(type.layout, AxesOf(problem.tiling, side));
    offset = StartOf(type.layout, AxesOf(problem.tiling, side), matrix);
  } else {
    if (recipe.config().batchMode != BatchMode::SINGLE_LARGE_THAN_L1)
      source.whole_lines = problem.lines[side], source.whole_depth = problem.depth;
    const int64_t rows = along_k ? source.whole_lines : source.whole_depth;
    const int64_t height = RoundUp(rows, along_k || !LiesIn(source.at, Space::kL1) ? kSide : SquareOf(type.dtype));
    offset = matrix * (type.format == CubeFormat::NZ ? height * RoundUp(columns, C0(type.dtype)) : rows * columns);
  }
  source.at = source.at.Plus(BytesOfElements(given_stride != 0 ? matrix * given_stride : offset, type.dtype));
}

// The products that are added into each matrix of C: all of a group, if C has no G axis and an operand has.
int64_t ProductsOfResult(const Recipe& recipe, const AscendC::tiling::TCubeTiling& tiling, int64_t products) {
  if (recipe.result.layout == LayoutMode::NORMAL || tiling.CLayoutInfoG != 1) return 1;
  return std::clamp<int64_t>(std::max(tiling.ALayoutInfoG, tiling.BLayoutInfoG), 1, products);
}

}  // namespace
}  // namespace cube

int64_t MatmulSession::BytesToResult(const cube::Output& output, int64_t matrix) const {
  const LayoutMode layout = recipe_.result.layout;
  if (cube::Interleaves(layout) && output.pitch != 0)
    return cube::BytesOfElements(cube::StartOf(layout, cube::AxesOf(problem_.tiling, cube::kC), matrix),
                                 output.to.dtype);
  const cube::Footprint one = cube::FootprintOf(recipe_, output, {{}, {output.whole[0], output.whole[1]}});
  return cube::BytesOfElements(matrix * one.runs * one.stride, output.to.dtype);
}

// `loop` counts the batches that come before this one in the operands and in C.
void MatmulSession::AddBatch(Call call, const cube::Target& target, const Batch& batch, int64_t loop,
                             cube::Jobs& jobs) {
  using cube::Job;
  const AscendC::tiling::TCubeTiling& tiling = problem_.tiling;
  const auto [fewer, products] = std::minmax(batch.counts[0], batch.counts[1]);
  if (recipe_.Takes(cube::kScalesOfA)) NotModelled("a batch of MX products", call.site);
  if (role_ != Role::kAlone && recipe_.config().enableMixDualMaster)
    cube::FailMatmul(call, "is not allowed with enableMixDualMaster", "use IterateAll for each matrix");
  if (fewer <= 0 || products % fewer != 0) {
    cube::FailMatmul(call, fmt::format("is given batches of {} and {} matrices", batch.counts[0], batch.counts[1]),
                     "make one count a positive multiple of the other");
  }
  for (const int matrix : {0, 1, cube::kC}) {
    const LayoutMode layout = (matrix == cube::kC ? recipe_.result : recipe_.inputs[matrix]).layout;
    if (layout == LayoutMode::NONE && matrix != cube::kC)
      cube::FailMatmul(call, fmt::format("is given a {} whose type has no layout", "AB"[matrix]),
                       "give it a LayoutMode");
    if (cube::Interleaves(layout) && cube::PitchOf(layout, cube::AxesOf(tiling, matrix)) <= 0)
      cube::FailMatmul(call, "has a tiling without layouts", "call SetALayout, SetBLayout and SetCLayout on the host");
  }

  cube::Output output = OutputOf(call, {target.to, target.atomic});
  if (recipe_.config().batchMode != BatchMode::SINGLE_LARGE_THAN_L1) std::ranges::copy(problem_.lines, output.whole);
  if (cube::Interleaves(recipe_.result.layout))
    output.pitch = target.is_sequential ? 0 : cube::PitchOf(recipe_.result.layout, cube::AxesOf(tiling, cube::kC));
  const int64_t added = cube::ProductsOfResult(recipe_, tiling, products);
  const auto job_for = [&](Job::Kind kind, int64_t product) {
    Job job = JobOf(call);
    const int64_t result = (loop * products + product) / added;
    for (const int side : {0, 1}) {
      cube::Select(recipe_, job.problem, side, (loop * products + product) / (products / batch.counts[side]),
                   batch.strides[side]);
    }
    if (problem_.bias.is_set() && recipe_.config().isBiasBatch)
      job.problem.bias = problem_.bias.Plus(cube::BytesOfElements(result * output.whole[1], problem_.bias.dtype));
    job.kind = kind;
    job.place = cube::WholeOf(problem_);
    job.adds = batch.adds || product % added != 0;
    if (kind == Job::Kind::kBlock) return job;
    job.output = output;
    job.output.to = output.to.Plus(BytesToResult(output, result));
    return job;
  };
  const cube::Walk walk(recipe_, problem_);
  for (int64_t first = 0; first < products; first += added) {
    if (added == 1) jobs.push_back(job_for(Job::Kind::kAll, first));
    for (int64_t index = 0; added > 1 && index < walk.end(); ++index) {
      const int64_t end = std::min(first + added, products);
      for (int64_t product = first; product <= end; ++product) {
        jobs.push_back(product < end ? job_for(Job::Kind::kBlock, product) : job_for(Job::Kind::kStore, first));
        jobs.back().place = walk.At(index);
      }
    }
  }
}

void MatmulSession::TakeBatch(Call call, Waiting waiting, const cube::Target& target, const Batch& batch) {
  if (!Check(call)) return;
  cube::Jobs jobs;
  AddBatch(call, target, batch, 0, jobs);
  Deliver(call, waiting, std::move(jobs));
}

void MatmulSession::MakeBatches(Call call, Waiting waiting, int64_t loops, const Batch& batch) {
  if (!Check(call)) return;
  if (!workspace_.is_set()) cube::FailMatmul(call, "has no workspace for its results", "call SetWorkspace first");
  while (cube::MatmulState::Running(call.site).client.Await(call.site, cube::Reply::kOfBlock, object_)) continue;
  cube::Jobs jobs;
  results_.count = results_.taken = 0;
  for (; results_.count < loops; ++results_.count) {
    AddBatch(call, {workspace_}, batch, results_.count, jobs);
    if (waiting == Waiting::kNever && !jobs.empty()) jobs.back().reply = cube::Reply::kOfBlock;
  }
  if (!jobs.empty()) {
    const int64_t products = std::max(batch.counts[0], batch.counts[1]);
    results_.matrices = CeilDiv(products, cube::ProductsOfResult(recipe_, problem_.tiling, products));
    results_.pitch = jobs.back().output.pitch;
  }
  if (role_ == Role::kClient) Checks(call).Hand(Pipe::kMte2, Pipe::kMte3);
  Deliver(call, waiting, std::move(jobs));
}

const void* MatmulSession::NextBatch(Call call, const cube::Operand& to) {
  if (results_.taken == results_.count)
    cube::FailMatmul(call, "has no batch to take", "call it once for each loop of IterateNBatch");
  cube::MatmulState::Running(call.site).client.Await(call.site, cube::Reply::kOfBlock, object_);
  cube::Output output = OutputOf(call, {workspace_});
  std::ranges::copy(problem_.lines, output.whole);
  output.pitch = results_.pitch;
  const cube::Operand at = workspace_.Plus(BytesToResult(output, results_.taken++ * results_.matrices));
  if (!to.is_set()) return at.gm.pointer;
  if (output.pitch > results_.matrices * output.whole[1])
    NotModelled("GetBatchTensorC into UB of a batch that is only some of a row's matrices", call.site);
  output.pitch = 0;
  const int64_t elements = BytesToResult(output, results_.matrices) / Bytes(to.dtype);
  cube::Client::Fetch(call, to, at, {0, 1, elements, elements});
  AfterFetch(call, true);
  return at.gm.pointer;
}

}  // namespace aicsim::isa
