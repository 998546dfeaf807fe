// The Matmul class's calls, and its client and server. Requests have no format in GM here: they wait in a queue of the
// group, and signals between the cores order and time them.
#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <vector>

#include "isa/api/cube/work.h"
#include "isa/api/matmul/engine.h"
#include "isa/api/memory/channel.h"
#include "isa/api/memory/system.h"

namespace aicsim::isa {
namespace {

using cube::Job;

// A result for UB passes through the system workspace, where each vector core has so much.
constexpr int64_t kStagingBytes = 256 << 10;

struct MatmulRequest {
  int client;
  int object;  // -1 says that the client has finished.
  std::vector<Job> jobs;
  bool replies;
};

struct Requests {
  std::deque<MatmulRequest> sent;
  // By client and object: the blocks whose sums it has yet to ask for. They go with that request, so that no other
  // client's work comes between.
  std::vector<Job> unsent[2][MatmulService::kMaxObjects];
};

Requests& RequestsOf(Core& core) { return *static_cast<Requests*>(core.group_memory().requests.get()); }

enum Lane : uint32_t { kFromAny, kFromClient, kToClient = kFromClient + 2 };

Channel LaneOf(uint32_t lane, Site site) {
  return {Channel::Family::kMatmul, static_cast<uint32_t>(running->block_index) << 3 | lane, site};
}

// Counts the requests of both clients, so unlike a channel it has one counter.
Sync AnyClient(Sync::Kind kind, Pipe pipe, uint32_t count, Site site) {
  return {.site = site,
          .kind = kind,
          .pipe = pipe,
          .origin = Sync::Origin::kLibrary,
          .id = LaneOf(kFromAny, site).id(),
          .count = count};
}

// After the client's stores to GM, which the request may read.
void Send(MatmulRequest request, Site site) {
  Core& core = Core::Running(site);
  LaneOf(kFromClient + core.sub_block, site).Signal(Pipe::kMte3);
  core.host().TakeTurn();
  RequestsOf(core).sent.push_back(std::move(request));
  core.Emit(AnyClient(Sync::Kind::kSignal, Pipe::kMte3, 0, site));
}

[[noreturn]] void FailMatmul(Call call, std::string_view problem, std::string fix) {
  Core::Running(call.site).Fail(
      {FaultKind::kMatmulMisuse, call.site, fmt::format("{} {}", call.api, problem), std::move(fix)});
}

}  // namespace

void MatmulSession::Begin(const AscendC::tiling::TCubeTiling* given, const MatmulApiStaticTiling& fixed,
                          AscendC::TPipe* pipe, Site site) {
  const Call call{"the Matmul class's Init", site};
  AscendC::tiling::TCubeTiling tiling = given != nullptr ? *given : AscendC::tiling::TCubeTiling();
#define AICSIM_OVERRULE(name) tiling.name = fixed.name >= 0 ? fixed.name : tiling.name;
  AICSIM_CUBE_TILING(AICSIM_OVERRULE)
#undef AICSIM_OVERRULE
  const AscendC::tiling::TCubeTiling& whole = given != nullptr ? *given : tiling;
  problem_ = {.whole_lines = {whole.M, whole.N},
              .whole_depths = {whole.Ka, whole.Kb},
              .lines = {tiling.singleCoreM, tiling.singleCoreN},
              .depth = tiling.singleCoreK};
  const IterateOrder order = recipe_.config.iterateOrder;
  walk_ = {{tiling.baseM, tiling.baseN},
           tiling.baseK,
           {std::max(tiling.stepM, 1), std::max(tiling.stepN, 1)},
           (order != IterateOrder::UNDEF ? order == IterateOrder::ORDER_N : tiling.iterateOrder == 1) ? 1 : 0,
           recipe_.config.isPartialOutput};
  has_bias_ = tiling.isBias != 0;
  if (std::min({tiling.baseM, tiling.baseN, tiling.baseK}) <= 0)
    FailMatmul(call, "is given a tiling whose baseM, baseN or baseK is not set",
               "check what GetTiling returns, and copy the whole tiling to the kernel");
  if (running->kind == CoreKind::kCube) engine_.Init(call, recipe_, walk_, tiling, pipe);
}

void MatmulSession::SetTail(int m, int n, int k) {
  if (m >= 0) problem_.lines[0] = m;
  if (n >= 0) problem_.lines[1] = n;
  if (k >= 0) problem_.depth = k;
  for (const int side : {0, 1}) SetFactor(side, problem_.factors[side], problem_.turned[side]);
}

// Two clients' versions differ in their last bit.
void MatmulSession::SetFactor(int side, const cube::Operand& at, bool turned) {
  problem_.factors[side] = at;
  problem_.turned[side] = turned;
  problem_.versions[side] = (problem_.versions[side] | 1) + 1 + running->sub_block;
  next_ = 0;
  has_block_ = is_lazy_ = false;
}

void MatmulSession::Submit(const Job& given, bool replies, bool waits) {
  Job job = given;
  const cube::Problem& problem = job.problem;
  if (!problem.factors[0].is_set() || !problem.factors[1].is_set())
    FailMatmul(job.call, "comes before SetTensorA or SetTensorB", "set both operands first");
  if (!has_bias_) job.problem.bias = {};
  for (const cube::Operand& input : {problem.factors[0], problem.factors[1], problem.bias, problem.scales}) {
    if (input.is_set() && !input.in_gm && (client_of_ >= 0 || input.space() != Space::kL1))
      NotModelled("an input of the Matmul class in UB or TSCM", job.call.site);
  }
  Core& core = Core::Running(job.call.site);
  if (client_of_ < 0) {
    if (cube::Work(job.call).RunsOn(CoreKind::kCube)) engine_.Run(job);
    return;
  }
  std::vector<Job>& jobs = RequestsOf(core).unsent[core.sub_block][client_of_];
  if (job.kind == Job::Kind::kBlock && !job.adds) jobs.clear();
  jobs.push_back(job);
  if (job.kind == Job::Kind::kBlock) return;
  Send({core.sub_block, client_of_, std::exchange(jobs, {}), replies}, job.call.site);
  if (waits) WaitIterateAll(job.call.site);
}

void MatmulSession::WaitIterateAll(Site site) {
  if (client_of_ >= 0) LaneOf(kToClient + running->sub_block, site).Await(Pipe::kScalar, 1);
}

// Submits a job that stores. A client fetches a result for UB from the workspace.
void MatmulSession::Deliver(Job job, bool replies, bool waits) {
  const cube::Operand to = job.output.to;
  if (client_of_ < 0 || to.in_gm) return Submit(job, replies, waits);
  const Checks checks(job.call);
  const uint8_t* workspace = checks.state.system_workspace;
  if (to.space() != Space::kUb) NotModelled("a result of the Matmul class in TSCM", job.call.site);
  if (workspace == nullptr)
    FailMatmul(job.call, "needs the system workspace for a result in UB",
               "mark the kernel's workspace parameter __kfc_workspace__");
  const bool is_all = job.kind == Job::Kind::kAll;
  if (recipe_.formats[2] == CubeFormat::COLUMN_MAJOR || (!is_all && !job.output.is_sequential))
    NotModelled("a result of the Matmul class in UB that is column-major, or a block without enSequentialWrite,",
                job.call.site);
  const cube::Walk::Place place = walk_.At(problem_, job.index);
  int64_t rows = is_all ? problem_.lines[0] : place.lines[0];
  int64_t columns = is_all ? problem_.lines[1] : place.lines[1];
  job.output.is_packed = true;
  if (recipe_.formats[2] == CubeFormat::NZ) columns = cube::RoundUp(columns, cube::kSide);
  const int64_t element = Bytes(to.dtype);
  const GmRef staged{workspace + AscendC::GetBlockIdx() * kStagingBytes};
  job.output.to = {staged, to.dtype};
  Submit(job, true, true);
  if (recipe_.formats[2] != CubeFormat::ND_ALIGN) columns *= std::exchange(rows, 1);
  checks.Hand(Pipe::kVector, Pipe::kMte2);
  checks.Hand(Pipe::kMte3, Pipe::kMte2);
  CopyRows(job.call, {to.local, staged, static_cast<uint32_t>(element)},
           {rows, columns * element, WholeBlocks(columns * element) - columns * element, 0}, {true, 0, 0, 0},
           AscendC::PaddingMode::Normal);
  checks.Hand(Pipe::kMte2, Pipe::kScalar);
}

bool MatmulSession::Step(Call call, bool waits, bool adds, const cube::Operand& sums) {
  if (walk_.base_k == 0) FailMatmul(call, "comes before Init", "call REGIST_MATMUL_OBJ or Init first");
  if (client_of_ >= 0 && !waits) return is_lazy_ = true;
  has_block_ = next_ < walk_.Count(problem_);
  if (has_block_) Submit({Job::Kind::kBlock, call, problem_, next_, adds, {sums}}, false, false);
  next_ = has_block_ ? next_ + 1 : 0;
  return has_block_;
}

void MatmulSession::Take(Call call, bool waits, const cube::Output& output) {
  if (is_lazy_) Step(call, true, false, {});
  if (!has_block_) FailMatmul(call, "has no block to take", "call it once after each Iterate that returns true");
  // The blocks of an asynchronous Iterate lie packed in the workspace, and reach UB as they lie.
  const cube::Output place{output.to, output.atomic, output.is_sequential || (is_lazy_ && !output.to.in_gm)};
  Deliver({Job::Kind::kStore, call, problem_, next_ - 1, false, place}, waits || is_lazy_, waits || is_lazy_);
}

void MatmulSession::TakeAll(Call call, bool waits, bool replies, const cube::Output& output) {
  if (walk_.base_k == 0) FailMatmul(call, "comes before Init", "call REGIST_MATMUL_OBJ or Init first");
  Deliver({Job::Kind::kAll, call, problem_, 0, false, output}, replies, waits);
  next_ = 0;
}

void MatmulService::KeepWorkspace(const void* workspace) {
  SetSysWorkSpacePtr(static_cast<uint8_t*>(const_cast<void*>(workspace)), site_);
}

void MatmulService::BeMatmulClient() {
  Core& core = Core::Running(site_);
  if (core.group.cubes == 0 || core.group.vectors == 0) return;
  is_client_ = core.kind == CoreKind::kVector;
  for (int i = 0; i < count_; ++i) {
    const cube::Recipe& recipe = objects_[i]->recipe_;
    if (recipe.config.enableMixDualMaster || recipe.shares_both)
      NotModelled("a Matmul server with enableMixDualMaster, or with IBSHARE on both operands,", site_);
    if (is_client_) objects_[i]->client_of_ = i;
  }
  core.host().TakeTurn();
  if (core.group_memory().requests == nullptr) core.group_memory().requests = std::make_shared<Requests>();
}

bool MatmulService::Serve() {
  Core& core = Core::Running(site_);
  if (core.kind != CoreKind::kCube || core.group.vectors == 0) return false;
  for (int clients = core.group.vectors, served = 0; clients > 0;) {
    core.Emit(AnyClient(Sync::Kind::kAwait, Pipe::kScalar, ++served, site_));
    const MatmulRequest request = std::move(RequestsOf(core).sent.front());
    RequestsOf(core).sent.pop_front();
    LaneOf(kFromClient + request.client, site_).Await(Pipe::kScalar, 1);
    if (request.object < 0) --clients;
    for (const Job& job : request.jobs) objects_[request.object]->engine_.Run(job);
    if (request.replies) LaneOf(kToClient + request.client, site_).Signal(Pipe::kFix);
  }
  return true;
}

MatmulService::~MatmulService() {
  if (is_client_) Send({running->sub_block, -1, {}, false}, site_);
}

}  // namespace aicsim::isa
