// TQue and TBuf: the steps of their buffers, and the flags that go with them.
#include "isa/api/memory/queues.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "isa/api/memory/carving.h"

namespace aicsim::isa {
namespace {

using AscendC::TBuffAddr;
using AscendC::TPosition;
using State = UbBuffer::State;

constexpr uint32_t kMaxPipeBuffers = 64;
constexpr int kMaxTensorsOut = 8;  // Of the queues at one position.

// Where a queue's buffers lie.
TPosition PositionOf(TPosition source, TPosition target) {
  return source == TPosition::GM || target == TPosition::TSCM ? target : source;
}

// ---- The flags of queues.

// GM at one end leaves the other end to the vector pipe. With UB at both, data only passes through.
Route ForwardRoute(TPosition source, TPosition target) {
  switch (MemoryOf(PositionOf(source, target))) {
    case Space::kUb:
      break;
    case Space::kL1:
      return {source == TPosition::CO1 ? Pipe::kFix : Pipe::kMte2, target == TPosition::GM ? Pipe::kMte3 : Pipe::kMte1};
    case Space::kL0C:
      return {Pipe::kCube, Pipe::kFix};
    case Space::kFixpipe:
      return {Pipe::kMte1, Pipe::kFix};
    default:
      return {Pipe::kMte1, Pipe::kCube};
  }
  if (source == TPosition::VECCALC && target == TPosition::VECOUT) return {Pipe::kVector, Pipe::kMte3};
  if (source == TPosition::VECIN && target == TPosition::VECCALC) return {Pipe::kMte2, Pipe::kVector};
  return {target == TPosition::GM ? Pipe::kVector : Pipe::kMte2, source == TPosition::GM ? Pipe::kVector : Pipe::kMte3};
}

void SetQueueFlag(Core& core, UbBuffer& buffer, Route route, Site site) {
  if (!CoreHas(route)) return;
  uint64_t& taken = TakenFlags(core, route);
  const int first = FeaturesOf(core.arch).first_queue_flag;
  const int limit = first + FeaturesOf(core.arch).queue_flags;
  const int id = first + std::countr_one(taken >> first);
  if (id >= limit) {
    core.Fail({FaultKind::kQueueMisuse, site,
               fmt::format("all {} flags from {} to {} are in use: each buffer of a queue holds one", limit - first,
                           Name(route.source), Name(route.target)),
               "use fewer queue buffers at this position, or call FreeAllEvent on queues that are done"});
  }
  taken |= uint64_t{1} << id;
  buffer.flag = {route.source, route.target, static_cast<uint8_t>(id)};
  core.Emit(
      Sync{site, Sync::Kind::kSet, route.source, route.target, Sync::Origin::kLibrary, static_cast<uint32_t>(id)});
}

void WaitQueueFlag(Core& core, UbBuffer& buffer, Site site) {
  if (!buffer.flag) return;
  const auto [source, target, id] = *buffer.flag;
  buffer.flag.reset();
  TakenFlags(core, {source, target}) &= ~(uint64_t{1} << id);
  core.Emit(Sync{site, Sync::Kind::kWait, target, source, Sync::Origin::kLibrary, id});
}

// ---- The steps of a queue's buffer.

Fault Misuse(Site site, std::string message, std::string fix, const UbBuffer* buffer = nullptr) {
  Fault fault{FaultKind::kQueueMisuse, site, std::move(message), std::move(fix)};
  if (buffer != nullptr && buffer->last_step != Site()) {
    const char* step = buffer->state == State::kFree ? "freed" : buffer->state == State::kHeld ? "taken" : "queued";
    fault.notes.push_back({buffer->last_step, fmt::format("the buffer is {} here", step)});
  }
  return fault;
}

void Step(UbBuffer& buffer, State state, Site site) {
  if (buffer.state != State::kPlain) buffer.state = state;
  buffer.last_step = site;
}

void LeaveQueue(Core& core, UbBuffer& buffer, Site site) {
  if (buffer.waits_in != nullptr) std::erase(std::exchange(buffer.waits_in, nullptr)->waiting, &buffer);
  WaitQueueFlag(core, buffer, site);
}

// An operator of the vendor's frees a queued tensor and then takes it with DeQue. Only without that is it an error.
void JudgeEarlyFree(Core& core, UbBuffer& buffer, Severity severity) {
  Fault fault = Misuse(std::exchange(buffer.freed_early, {}), "FreeTensor is given a tensor that is still in its queue",
                       "call DeQue before using the tensor, and FreeTensor after its last use", &buffer);
  fault.severity = severity;
  core.Report(std::move(fault));
}

void Release(Core& core, QueueKind kind, UbBuffer& buffer, Site site) {
  const Route forward = ForwardRoute(kind.source, kind.target);
  Step(buffer, State::kFree, site);
  --core.tensor_state().layout.tensors_out;
  SetQueueFlag(core, buffer, {forward.target, forward.source}, site);
  Announce(core, buffer, BufferEvent::Kind::kRelease, site);
}

void ReleaseLate(Core& core, QueueKind kind, UbBuffer& buffer) {
  const Site site = buffer.freed_early;
  JudgeEarlyFree(core, buffer, Severity::kError);
  LeaveQueue(core, buffer, site);
  Release(core, kind, buffer, site);
}

bool IsFromQueue(Core& core, const UbBuffer* buffer, const char* api, Site site) {
  if (buffer == nullptr) {
    core.Report(Misuse(site, fmt::format("{} is given a tensor that no queue handed out", api),
                       "pass the tensor that AllocTensor or DeQue returned"));
  }
  return buffer != nullptr;
}

TBuffAddr TensorOf(QueueKind kind, UbBuffer& buffer) {
  return TensorOver(buffer, PositionOf(kind.source, kind.target));
}

void CountTensorsOut(const Checks& checks, TPosition position) {
  const auto out = std::ranges::count_if(checks.state.layout.buffers, [&](const UbBuffer& buffer) {
    return buffer.position == position && !buffer.covered &&
           (buffer.state == State::kHeld || buffer.state == State::kQueued);
  });
  if (out <= kMaxTensorsOut) return;
  checks.Warn(FaultKind::kQueueMisuse,
              fmt::format("AllocTensor takes tensor {} from the queues of one position, which have at most {} out", out,
                          kMaxTensorsOut),
              "free a tensor first, or cut several operands from one");
}

}  // namespace

void SettleQueues(Core& core, uint32_t address, uint32_t end, Site site) {
  for (UbBuffer& buffer : core.tensor_state().layout.buffers) {
    if (buffer.address < address || buffer.end() > end) continue;
    if (buffer.freed_early != Site()) {
      JudgeEarlyFree(core, buffer, Severity::kError);
      buffer.state = State::kFree;
    } else if (buffer.state == State::kHeld || buffer.state == State::kQueued) {
      Fault fault = Misuse(buffer.last_step, "this tensor never goes back to its queue", "call FreeTensor on it");
      fault.severity = Severity::kWarning;
      core.Report(std::move(fault));
      buffer.state = State::kFree;
    }
    LeaveQueue(core, buffer, site);
  }
}

void QueueBase::InitIn(UbPool& pool, uint32_t max_buffers, int64_t count, int64_t bytes, Site site) {
  const Checks checks({"InitBuffer", site});
  InitStartBufHandle(nullptr, count, bytes, site);
  pool.buffers += queue_->count;
  if (pool.buffers > max_buffers && pool.end == 0) {
    checks.Report(FaultKind::kQueueMisuse, fmt::format("a TPipe has at most {} buffers", max_buffers),
                  "cut several tensors from one TBuf with GetWithOffset");
  } else if (pool.buffers > max_buffers) {
    checks.Warn(FaultKind::kQueueMisuse, fmt::format("this TBufPool has at most {} buffers", max_buffers),
                "raise its second template argument, up to 16");
  }
  const int64_t size = WholeBlocks(bytes);
  UbPool& cursor = CursorOf(checks.core, pool, PositionOf(kind_.source, kind_.target));
  const uint32_t address = kind_.target == TPosition::TSCM && pool.end == 0
                               ? CarveTscm(checks, cursor, queue_->count * size, kind_.is_shared)
                               : Carve(checks, cursor, queue_->count * size);
  for (uint32_t i = 0; i < queue_->count; ++i) InitBufHandle(&pool, i, nullptr, address + i * size, size, site);
}

void QueueBase::InitStartBufHandle(AscendC::TBufHandle, int64_t count, uint32_t, Site site) {
  const Checks checks({"InitBuffer", site});
  UbLayout& layout = checks.state.layout;
  const auto known = std::ranges::find(layout.queues, this, &UbQueue::owner);
  queue_ = known != layout.queues.end() ? &*known : &layout.queues.emplace_back(UbQueue{this});
  for (UbBuffer* buffer : queue_->buffers) LeaveQueue(checks.core, *buffer, site);
  queue_->count = checks.InRange("number of buffers", count, 0, kMaxPipeBuffers) ? count : 1;
  queue_->cursor = 0;
  // The tensors of a TBuf outlive it, and another may be made where it was. Its record stays while its bytes do.
  const auto is_spare = [](const UbBuffer* old) {
    return old->covered || old->bytes == 0 || old->state != State::kPlain;
  };
  std::vector<UbBuffer*>& buffers = queue_->buffers;
  for (auto spare = std::ranges::count_if(buffers, is_spare); spare < queue_->count; ++spare) {
    buffers.push_back(&layout.buffers.emplace_back());
  }
  std::ranges::stable_partition(buffers, is_spare);
}

void QueueBase::InitBufHandle(const void*, uint32_t index, AscendC::TBufHandle, uint32_t address, uint32_t bytes,
                              Site site) {
  const Checks checks({"InitBuffer", site});
  const UbQueue& queue = Initialised("InitBufHandle", site);
  if (!checks.InRange("index", index, 0, int64_t{queue.count} - 1)) return;
  const TPosition position = PositionOf(kind_.source, kind_.target);
  address = AddressIn(position, address);
  const int64_t left = int64_t{EndOf(checks.core, MemoryOf(position))} - address;
  if (WholeBlocks(bytes) > left) Overflow(checks, WholeBlocks(bytes), left, false, MemoryOf(position));
  const bool plain = kind_.depth == QueueKind::kNoQueue;
  Define(checks.core, *queue.buffers[index], plain ? "TBuf" : "queue buffer", address, WholeBlocks(bytes), site);
  if (!plain) queue.buffers[index]->state = State::kFree;
}

UbQueue& QueueBase::Initialised(const char* api, Site site) const {
  if (queue_ == nullptr) {
    Core::Running(site).Fail(Misuse(site, fmt::format("{} comes before InitBuffer", api), "call InitBuffer first"));
  }
  return *queue_;
}

void QueueBase::RefuseDepth(const char* api, Site site) const {
  Checks({api, site})
      .Refuse(fmt::format("this form with a queue of depth {}", kind_.depth),
              "the form that is given its tensor at depth 0, and the one that returns it at any other");
}

int32_t QueueBase::GetTensorCountInQue(Site site) const {
  if (kind_.depth == 0) {
    Checks({"GetTensorCountInQue", site})
        .Warn(FaultKind::kQueueMisuse, "a queue of depth 0 does not count its tensors", "give the queue a depth");
  }
  return queue_ == nullptr ? 0 : queue_->waiting.size();
}

bool QueueBase::HasIdleBuffer() const {
  return queue_ != nullptr &&
         std::ranges::any_of(std::span(queue_->buffers).first(queue_->count), [](const UbBuffer* buffer) {
           return buffer->state == State::kFree || buffer->freed_early != Site();
         });
}

void QueueBase::FreeAllEvent(Site site) {
  for (UbBuffer* buffer : Initialised("FreeAllEvent", site).buffers) WaitQueueFlag(Core::Running(site), *buffer, site);
}

TBuffAddr QueueBase::Allocate(Site site) {
  Core& core = Core::Running(site);
  UbQueue& queue = Initialised("AllocTensor", site);
  for (uint32_t tries = 0; tries < queue.count; ++tries) {
    UbBuffer& buffer = *queue.buffers[queue.cursor];
    if (++queue.cursor == queue.count) queue.cursor = 0;
    if (buffer.freed_early != Site()) ReleaseLate(core, kind_, buffer);
    if (buffer.state != State::kFree) continue;
    WaitQueueFlag(core, buffer, site);
    if (buffer.covered) Uncover(core, buffer);
    Step(buffer, State::kHeld, site);
    Announce(core, buffer, BufferEvent::Kind::kAcquire, site);
    const TBuffAddr tensor = TensorOf(kind_, buffer);
    buffer.position = static_cast<TPosition>(tensor.logicPos);
    if (++core.tensor_state().layout.tensors_out > kMaxTensorsOut)
      CountTensorsOut(Checks({"AllocTensor", site}), buffer.position);
    return tensor;
  }
  core.Fail(Misuse(site, fmt::format("AllocTensor finds none of the queue's {} buffers free", queue.count),
                   "call FreeTensor on an earlier tensor first, or give InitBuffer more buffers",
                   queue.count > 0 ? queue.buffers[queue.cursor] : nullptr));
}

bool QueueBase::Push(UbBuffer* buffer, TPosition source, TPosition target, Site site) {
  Core& core = Core::Running(site);
  UbQueue& queue = Initialised("EnQue", site);
  if (!IsFromQueue(core, buffer, "EnQue", site)) return false;
  if (!queue.waiting.empty() && queue.waiting.front()->freed_early != Site())
    ReleaseLate(core, kind_, *queue.waiting.front());
  if (buffer->state == State::kFree || buffer->state == State::kQueued) {
    core.Report(Misuse(site, "EnQue is given a tensor that the kernel no longer holds",
                       "queue each tensor once, between AllocTensor and FreeTensor", buffer));
  } else if (kind_.depth > 0 && std::ssize(queue.waiting) >= kind_.depth) {
    core.Report(Misuse(site, fmt::format("EnQue finds the queue full: its depth is {}", kind_.depth),
                       "call DeQue first, or raise the queue's depth", queue.waiting.front()));
  }
  LeaveQueue(core, *buffer, site);
  queue.waiting.push_back(buffer);
  buffer->waits_in = &queue;
  Step(*buffer, State::kQueued, site);
  SetQueueFlag(core, *buffer, ForwardRoute(source, target), site);
  return true;
}

TBuffAddr QueueBase::Pop(UbBuffer* buffer, Site site) {
  Core& core = Core::Running(site);
  UbQueue& queue = Initialised("DeQue", site);
  if (queue.waiting.empty()) core.Fail(Misuse(site, "DeQue finds the queue empty", "call EnQue first, on every path"));
  if (buffer == nullptr || buffer->waits_in != &queue) buffer = queue.waiting.front();
  if (buffer->freed_early != Site()) JudgeEarlyFree(core, *buffer, Severity::kWarning);
  LeaveQueue(core, *buffer, site);
  Step(*buffer, State::kHeld, site);
  return TensorOf(kind_, *buffer);
}

void QueueBase::Free(UbBuffer* buffer, Site site) {
  Core& core = Core::Running(site);
  if (!IsFromQueue(core, buffer, "FreeTensor", site) || buffer->state == State::kPlain) return;
  if (buffer->state == State::kFree) {
    core.Report(Misuse(site, "FreeTensor is given a tensor that is free already", "free each tensor once", buffer));
    return;
  }
  buffer->state == State::kQueued ? void(buffer->freed_early = site) : Release(core, kind_, *buffer, site);
}

TBuffAddr QueueBase::Part(int64_t offset_bytes, int64_t bytes, Site site) const {
  // Kernels take tensors from buffers that only other variants initialise. Using such a tensor is the fault.
  if (queue_ == nullptr || queue_->count == 0) return {};
  UbBuffer& buffer = *queue_->buffers.front();
  if (buffer.covered) Uncover(Core::Running(site), buffer);
  if (offset_bytes + bytes > buffer.bytes) {
    Checks({"Get", site})
        .Warn(FaultKind::kUbOutOfBounds,
              fmt::format("a tensor of {} bytes from byte {} is asked of a TBuf that has {}", bytes, offset_bytes,
                          buffer.bytes),
              "the size counts elements and the offset bytes; check both, or make the buffer larger");
  } else if (offset_bytes % kBlockBytes != 0) {
    Checks({"GetWithOffset", site})
        .Warn(FaultKind::kUbMisaligned,
              fmt::format("GetWithOffset's offset is {} bytes, which is not a multiple of 32", offset_bytes),
              "round the sizes of the tensors before it up to 32 bytes");
  }
  TBuffAddr tensor = TensorOf(kind_, buffer);
  tensor.bufferAddr += offset_bytes;
  if (bytes >= 0) tensor.dataLen = bytes;
  return tensor;
}

}  // namespace aicsim::isa
