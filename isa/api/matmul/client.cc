// A vector core's end of the link to the Matmul server.
#include <algorithm>

#include "isa/api/matmul/link.h"
#include "isa/api/matmul/use.h"

namespace aicsim::isa::cube {
namespace {

constexpr int64_t kMirrorBytes = 256 << 10;
constexpr LocalBytes kAllOfL1{BaseOf(Space::kL1), 1U << kWindowBits};

// Where the TSCM buffers of the group's vector cores start.
uint32_t TscmAddress(Core& core) {
  const uint32_t end = core.tensor_state().layout.cube_pools[Space::kL1].end;
  return end != 0 ? end : UINT32_MAX;
}

bool AnyOverlaps(const std::vector<LocalBytes>& all, LocalBytes bytes) {
  return std::ranges::any_of(all, [&](LocalBytes other) { return other.Overlaps(bytes); });
}

// The server must not follow pointers into this core's records. True if it will read L1 that the kernel has filled.
bool Detach(Job& job) {
  bool reads_l1 = false;
  const auto detach = [&](Operand& operand) {
    operand.local.buffer = nullptr;
    reads_l1 |= LiesIn(operand, Space::kL1);
  };
  for (Source& source : job.problem.inputs) detach(source.at);
  for (Operand* operand : {&job.problem.bias, &job.problem.quant_words, &job.output.to}) detach(*operand);
  return reads_l1;
}

}  // namespace

void Client::Open(Site site, bool has_server) {
  Core& core = Core::Running(site);
  has_server_ = has_server;
  if (!has_server) return;
  core.host().TakeTurn();
  mirror_ = (Mailbox::OfGroup(core).group * core.group.vectors + core.sub_block) * kMirrorBytes;
  core.tensor_state().copy_server = this;
}

void Client::Close(Site site) {
  if (has_server_) Post(site, {.is_last = true});
  for (int object = 0; object < MatmulService::kMaxObjects; ++object) {
    while (Await(site, Reply::kOnWait, object) || Await(site, Reply::kOfBlock, object)) continue;
  }
  Core::Running(site).tensor_state().copy_server = nullptr;
}

// A request follows the client's stores to GM and L1, which it may read.
void Client::Post(Site site, Request request) {
  Core& core = Core::Running(site);
  request.site = site;
  request.block = core.block_index;
  request.client = core.sub_block;
  request.tscm_address = tscm_address_ = TscmAddress(core);
  in_use_.insert(in_use_.end(), staged_.begin(), staged_.end());
  staged_.clear();
  bool waits = false;
  last_owed_ = nullptr;
  for (Job& job : request.jobs) {
    job.client = core.sub_block;
    if (Detach(job) && !AnyOverlaps(in_use_, kAllOfL1)) in_use_.push_back(kAllOfL1);
    waits |= job.reply == Reply::kAtOnce;
    if (job.reply >= Reply::kOnWait) last_owed_ = &++owed_[job.reply == Reply::kOfBlock ? 1 : 0][request.object];
  }
  if (has_server_) {
    core.host().TakeTurn();
    Mailbox::OfGroup(core).requests.push_back(std::move(request));
  }
  PostedBy(core.sub_block, site).Signal(Pipe::kMte3);
  if (has_server_) core.Emit(AnyPosted(Sync::Kind::kSignal, Pipe::kMte3, 0, site));
  if (!waits) return;
  ReplyTo(core.sub_block, Reply::kAtOnce, 0, site).Await(Pipe::kScalar, 1);
  in_use_.clear();
}

bool Client::Await(Site site, Reply reply, int object) {
  int64_t& owed = owed_[reply == Reply::kOfBlock ? 1 : 0][object];
  if (owed == 0) return false;
  ReplyTo(running->sub_block, reply, object, site).Await(Pipe::kScalar, 1);
  if (--owed == 0 && last_owed_ == &owed) in_use_.clear();
  return true;
}

void Client::AwaitReaders(Call call, LocalBytes bytes) {
  if (AnyOverlaps(in_use_, bytes) || (bytes == kAllOfL1 && tscm_address_ != TscmAddress(Core::Running())))
    Post(call.site, {.jobs = {{.call = call, .reply = Reply::kAtOnce}}});
}

Operand Client::MirrorOf(Call call, const Operand& in_ub) const {
  const uint8_t* workspace = Checks(call).state.system_workspace;
  if (workspace == nullptr) {
    FailMatmul(call, "needs the system workspace to pass UB's data on",
               "mark the kernel's workspace parameter __kfc_workspace__");
  }
  return {GmRef{workspace + mirror_ + in_ub.local.address}, in_ub.dtype};
}

void Client::Stage(Call call, const Operand& in_ub, int64_t bytes) {
  const Checks checks(call);
  const LocalBytes range = BytesAt(in_ub.local.address, WholeBlocks(bytes));
  AwaitReaders(call, range);
  if (AnyOverlaps(staged_, range)) Drain(call, Pipe::kMte3);
  staged_.push_back(range);
  checks.Hand(Pipe::kVector, Pipe::kMte3);
  checks.Hand(Pipe::kMte2, Pipe::kMte3);
  const uint64_t control = std::exchange(checks.core.control, checks.core.control & ~AtomicMode::kBits);
  CopyBytes(call, {MirrorOf(call, in_ub).gm, in_ub.local, 1}, range.size);
  checks.core.control = control;
}

// Rows that do not start on 32-byte blocks come as one run, with what lies between them.
void Client::Fetch(Call call, const Operand& to, const Operand& from, const Footprint& footprint) {
  const Checks checks(call);
  const int64_t element = Bytes(to.dtype);
  int64_t first = footprint.offset * element;
  const int64_t run = footprint.run * element;
  const int64_t stride = footprint.stride * element;
  Bursts bursts{footprint.runs, run, stride - run, (stride - WholeBlocks(run)) / kBlockBytes};
  if ((first | stride) % kBlockBytes != 0 || stride == run) {
    first = first / kBlockBytes * kBlockBytes;
    bursts = {1, footprint.end() * element - first, 0, 0};
  }
  checks.Hand(Pipe::kVector, Pipe::kMte2);
  checks.Hand(Pipe::kMte3, Pipe::kMte2);
  CopyRows(call, {to.Plus(first).local, from.Plus(first).gm, static_cast<uint32_t>(element)}, bursts, {true, 0, 0, 0},
           AscendC::PaddingMode::Normal);
}

// The 950 has a path from UB to L1, so there it only waits until the server has finished with L1.
bool Client::Takes(Call call, const Operand& to, const Operand& from, int64_t source_bytes, Again copy) {
  if (!from.in_gm && Checks(call).chip().newer_cube) {
    AwaitReaders(call, kAllOfL1);
    return false;
  }
  if (!from.in_gm) Stage(call, from, source_bytes);
  Request request{.copy = std::move(copy), .to = to, .from = from.in_gm ? from : MirrorOf(call, from)};
  if (to.local.buffer != nullptr) request.buffer = *to.local.buffer;
  Post(call.site, std::move(request));
  return true;
}

}  // namespace aicsim::isa::cube
