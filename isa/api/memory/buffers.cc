#include "isa/api/memory/buffers.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "isa/api/memory/checks.h"
#include "isa/api/memory/pipes.h"
#include "isa/api/memory/sync.h"
#include "isa/api/memory/system.h"
#include "isa/core/rewritten.h"

namespace aicsim::isa {
namespace {

using AscendC::TBuffAddr;
using AscendC::TPosition;
using State = UbBuffer::State;

constexpr uint32_t kMaxPipeBuffers = 64;
constexpr int kMaxTensorsOut = 8;  // Of the queues at one position.
constexpr uint32_t kUserMutexes = 28;
constexpr char kPlacedTensor[] = "tensor";

Space MemoryOf(TPosition position) {
  using enum Space;
  constexpr std::array kByPosition = {kUb, kL1, kL0A, kL1, kL0B, kL1, kBias,    kL0C,
                                      kUb, kUb, kUb,  kUb, kUb,  kL1, kFixpipe, kFixpipe};
  return position < TPosition::MAX ? kByPosition[static_cast<int>(position)] : kUb;
}

// Where a queue's buffers lie.
TPosition PositionOf(TPosition source, TPosition target) {
  return source == TPosition::GM || target == TPosition::TSCM ? target : source;
}

uint32_t EndOf(const Core& core, Space space) {
  return space == Space::kUb ? core.ub_bytes : BaseOf(space) + core.bytes_of(space);
}
UbPool AllOf(const Core& core, Space space) { return {BaseOf(space), BaseOf(space), EndOf(core, space)}; }

// A TPipe has a cursor for each memory.
UbPool& CursorOf(Core& core, UbPool& pool, TPosition position) {
  const Space space = MemoryOf(position);
  if (space == Space::kUb || pool.end != 0) return pool;
  UbPool& cursor = core.tensor_state().layout.cube_pools[space];
  return cursor.end != 0 ? cursor : cursor = AllOf(core, space);
}

TBuffAddr TensorOver(UbBuffer& buffer, TPosition position) {
  return {buffer.bytes, buffer.address, &buffer, static_cast<uint8_t>(position)};
}

// ---- Carving UB.

bool Overlaps(const UbBuffer& buffer, int64_t address, int64_t end) {
  return buffer.address < end && address < buffer.end();
}

void Announce(Core& core, const UbBuffer& buffer, BufferEvent::Kind kind, Site site) {
  if (buffer.bytes != 0)
    core.Emit(BufferEvent{site, kind, buffer.what, buffer.address, buffer.bytes, SpaceAt(buffer.address)});
}

// Makes this the buffer that its bytes belong to.
void Uncover(Core& core, UbBuffer& buffer) {
  for (UbBuffer& other : core.tensor_state().layout.buffers) {
    other.covered |= Overlaps(other, buffer.address, buffer.end());
  }
  buffer.covered = false;
  core.tensor_state().layout.reaches_reserve |=
      buffer.end() > core.ub_bytes - kReservedUbBytes && buffer.end() <= core.ub_bytes;
  Announce(core, buffer, BufferEvent::Kind::kCreate, buffer.site);
}

void Define(Core& core, UbBuffer& buffer, const char* what, uint32_t address, uint32_t bytes, Site site) {
  buffer = {.site = site, .what = what, .address = address, .bytes = bytes, .is_placed = what == kPlacedTensor};
  Uncover(core, buffer);
}

[[noreturn]] void Overflow(const Checks& checks, int64_t bytes, int64_t left, bool of_pool, Space space = Space::kUb) {
  Fault fault{space == Space::kUb ? FaultKind::kUbOverflow : FaultKind::kBufferOverflow, checks.call.site,
              fmt::format("{} asks for {} bytes, but {} has {} left", checks.call.api, bytes,
                          of_pool ? "its pool"
                                  : fmt::format("{}, of {} bytes,", Name(space),
                                                space == Space::kUb ? checks.core.allocatable_bytes()
                                                                    : checks.core.bytes_of(space)),
                          left),
              "use smaller tiles or fewer buffers"};
  for (const UbBuffer& buffer : checks.state.layout.buffers) {
    if (!buffer.covered && buffer.bytes != 0 && SpaceAt(buffer.address) == space)
      fault.notes.push_back({buffer.site, fmt::format("a {} of {} bytes", buffer.what, buffer.bytes)});
  }
  checks.core.Fail(std::move(fault));
}

uint32_t TopOfPools(const Checks& checks) {
  return checks.core.allocatable_bytes() - checks.state.layout.high_array_bytes;
}

// Takes `bytes` from `address` on, outside any pool. The reserved top of UB is there, and harmless until it is used.
void TakeFromUb(const Checks& checks, uint32_t address, int64_t bytes) {
  const int64_t left = std::max<int64_t>(int64_t{TopOfPools(checks)} - address, 0);
  if (bytes <= left) return;
  if (checks.state.layout.high_array_bytes != 0 || address + bytes > checks.core.ub_bytes)
    Overflow(checks, bytes, left, false);
  checks.Warn(
      FaultKind::kUbOverflow,
      fmt::format("{} reaches UB byte {}, but all from byte {} on is reserved for the API and the compiler",
                  checks.call.api, address + bytes - 1, checks.core.allocatable_bytes()),
      "use smaller tiles or fewer buffers, unless the kernel is built with the --cce-disable-*-reserved-ubuf options");
}

uint32_t Carve(const Checks& checks, UbPool& pool, int64_t bytes) {
  UbLayout& layout = checks.state.layout;
  const uint32_t address = NextAddress(pool);
  if (pool.end == 0) {
    TakeFromUb(checks, address, bytes);
  } else if (const int64_t left = int64_t{pool.end} - address; bytes > left) {
    const Space space = SpaceAt(pool.begin);
    // Template libraries claim all of the fixpipe buffer at once, with parts that no documented call reaches.
    if (address != BaseOf(Space::kFixpipe) || bytes > 4 * left)
      Overflow(checks, bytes, left, space == Space::kUb || pool.end != EndOf(checks.core, space), space);
    checks.Warn(
        FaultKind::kBufferOverflow,
        fmt::format("{} asks for {} bytes, but scales have only {} of {}", checks.call.api, bytes, left, Name(space)),
        "ask for no more than that");
  }
  pool.next = address + bytes;
  if (SpaceAt(address) == Space::kUb) layout.pools_end = std::max(layout.pools_end, pool.next);
  return address;
}

// TSCM grows down from the top of L1, with a part for each vector core unless they share it.
uint32_t CarveTscm(const Checks& checks, UbPool& l1, int64_t bytes, bool is_shared) {
  const int64_t all = bytes * (is_shared ? 1 : std::max<int>(checks.core.group.vectors, 1));
  if (all > l1.end - l1.next) Overflow(checks, all, l1.end - l1.next, false, Space::kL1);
  l1.end -= all;
  return l1.end + (is_shared ? 0 : checks.core.sub_block * bytes);
}

// ---- The flags of queues.

uint64_t& TakenFlags(Core& core, Route route) {
  return core.tensor_state().layout.taken_flags[static_cast<int>(route.source)][static_cast<int>(route.target)];
}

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

void DrainPipes(Core& core, Site site) { core.Emit(Sync{.site = site, .origin = Sync::Origin::kLibrary}); }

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

// Consumes the flags that the buffers in a stretch of UB still hold.
void Settle(Core& core, uint32_t address, uint32_t end, Site site) {
  for (UbBuffer& buffer : core.tensor_state().layout.buffers) {
    if (buffer.address < address || buffer.end() > end) continue;
    if (buffer.state == State::kHeld || buffer.state == State::kQueued) {
      Fault fault = Misuse(buffer.last_step, "this tensor never goes back to its queue", "call FreeTensor on it");
      fault.severity = Severity::kWarning;
      core.Report(std::move(fault));
      buffer.state = State::kFree;
    }
    LeaveQueue(core, buffer, site);
  }
}

}  // namespace

uint32_t AddressIn(TPosition position, uint32_t offset) {
  const Space space = MemoryOf(position);
  return space == Space::kUb || offset == UbRef::kUnset ? offset : BaseOf(space) + OffsetOf(offset);
}

uint32_t NextAddress(const UbPool& pool) {
  return std::max(pool.next, Core::Running().tensor_state().layout.low_array_bytes);
}

void* AllocateUbArray(size_t bytes, const void* key, Site site) {
  const Checks checks({"a __ubuf__ array", site});
  UbLayout& layout = checks.state.layout;
  if (const auto known = std::ranges::find(layout.arrays, key, &UbLayout::Array::key); known != layout.arrays.end()) {
    return checks.core.ub + known->buffer->address;
  }
  const int64_t size = WholeBlocks(bytes);
  const int64_t left = int64_t{TopOfPools(checks)} - std::max(layout.pools_end, layout.low_array_bytes);
  const bool low = layout.pools_end == 0;
  if (low) {
    TakeFromUb(checks, layout.low_array_bytes, size);
  } else if (size > left) {
    Overflow(checks, size, std::max<int64_t>(left, 0), false);
  }
  const uint32_t address = low ? layout.low_array_bytes : TopOfPools(checks) - size;
  (low ? layout.low_array_bytes : layout.high_array_bytes) += size;
  layout.arrays.push_back({key, &layout.buffers.emplace_back()});
  Define(checks.core, layout.buffers.back(), "array", address, size, site);
  return checks.core.ub + address;
}

// As for a tensor, its pointer is the local address counted from the start of UB. Only calls can follow it.
void* AllocateCubeArray(Space space, size_t bytes, const void* key, Site site) {
  const Checks checks({"an array", site});
  UbLayout& layout = checks.state.layout;
  auto array = std::ranges::find(layout.arrays, key, &UbLayout::Array::key);
  if (array == layout.arrays.end()) {
    UbPool& pool = layout.cube_pools[space];
    if (pool.end == 0) pool = AllOf(checks.core, space);
    const int64_t unit = space == Space::kL0C ? 1024 : RowOf(space).alignment_bytes;  // Mmad needs more than Fixpipe.
    const int64_t size = CeilDiv(static_cast<int64_t>(bytes), unit) * unit;
    const uint32_t address = Carve(checks, pool, size);
    array = layout.arrays.insert(array, {key, &layout.buffers.emplace_back()});
    Define(checks.core, *array->buffer, "array", address, size, site);
  }
  return reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(checks.core.ub) + array->buffer->address);
}

TBuffAddr AllocateTensor(UbPool& pool, TPosition position, uint64_t bytes, Site site) {
  const Checks checks({"Alloc", site});
  const Space space = MemoryOf(position);
  if (space != Space::kUb && pool.end == 0) pool = AllOf(checks.core, space);
  std::optional<Site>& first = checks.state.layout.allocators[space];
  if (pool.buffers++ == 0 && first) {
    checks.core.Report(
        {FaultKind::kConstraint,
         site,
         fmt::format("a second LocalMemAllocator hands out the same bytes of {} as the first", Name(space)),
         "pass the first one on: a kernel may have only one",
         {{*first, "the first is used here"}},
         Severity::kWarning});
  }
  if (!first) first = site;
  return PlaceTensor(position, Carve(checks, pool, WholeBlocks(bytes)), bytes, site);
}

// Placed tensors may alias one another, so those that overlap share one buffer that covers them all.
TBuffAddr PlaceTensor(TPosition position, uint32_t address, uint64_t bytes, Site site) {
  Core& core = Core::Running(site);

  // The low bits of GetPhyAddr() stand for an offset too.
  const Space space = MemoryOf(position);
  const uint32_t offset = address - reinterpret_cast<uintptr_t>(core.ub);
  address = AddressIn(position, offset >= BaseOf(space) && offset < EndOf(core, space) ? offset : address);
  TBuffAddr tensor{static_cast<uint32_t>(bytes), address, nullptr, static_cast<uint8_t>(position)};
  uint32_t end = std::min<uint64_t>(WholeBlocks(address + bytes), EndOf(core, space));
  if (address >= end) return tensor;

  std::deque<UbBuffer>& buffers = core.tensor_state().layout.buffers;
  for (UbBuffer& other : buffers) {
    if (other.covered || !Overlaps(other, address, end)) continue;
    if (other.what != kPlacedTensor) return {tensor.dataLen, tensor.bufferAddr, nullptr, tensor.logicPos};
    if (tensor.bufferHandle == nullptr) tensor.bufferHandle = &other;
    if (other.address <= address && end <= other.end()) return tensor;
    address = std::min(address, other.address);
    end = std::max(end, other.end());
  }
  if (tensor.bufferHandle == nullptr) tensor.bufferHandle = &buffers.emplace_back(UbBuffer{.site = site});
  Define(core, *tensor.bufferHandle, kPlacedTensor, address, end - address, tensor.bufferHandle->site);
  return tensor;
}

UbPool SplitPool(UbPool& pool, TPosition position, int64_t bytes, const UbPool* shared, Site site) {
  const Checks checks({"InitBufPool", site});
  const uint32_t size = WholeBlocks(bytes);
  if (shared != nullptr && size > shared->end - shared->begin)
    Overflow(checks, size, shared->end - shared->begin, true);
  const uint32_t begin = shared != nullptr ? shared->begin : Carve(checks, CursorOf(checks.core, pool, position), size);
  return {begin, begin, begin + size};
}

void ResetPool(UbPool& pool, Site site) {
  Core& core = Core::Running(site);
  Settle(core, pool.begin, pool.end != 0 ? pool.end : UINT32_MAX, site);
  DrainPipes(core, site);
  pool.next = pool.begin;
  pool.buffers = 0;
}

TBuffAddr FreeSpace(TPosition position, Site site) {
  const Checks checks({"PopStackBuffer", site});
  if (MemoryOf(position) != Space::kUb) NotModelled("PopStackBuffer outside UB", site);

  UbLayout& layout = checks.state.layout;
  const uint32_t address = std::min(NextAddress({.next = layout.pools_end}), TopOfPools(checks));
  // Observers must forget the queues that had these bytes before a reset.
  if (std::ranges::any_of(layout.buffers, [&](const UbBuffer& old) {
        return old.state != State::kPlain && old.end() > address && SpaceAt(old.address) == Space::kUb;
      })) {
    Define(checks.core, layout.free_space, "stack buffer", address, TopOfPools(checks) - address, site);
  }
  return {TopOfPools(checks) - address, address, nullptr, static_cast<uint8_t>(position)};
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
         std::ranges::count(std::span(queue_->buffers).first(queue_->count), State::kFree, &UbBuffer::state) > 0;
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
  if (buffer->state == State::kQueued) {
    core.Report(Misuse(site, "FreeTensor is given a tensor that is still in its queue",
                       "call DeQue before using the tensor", buffer));
    LeaveQueue(core, *buffer, site);
  }
  const Route forward = ForwardRoute(kind_.source, kind_.target);
  Step(*buffer, State::kFree, site);
  --core.tensor_state().layout.tensors_out;
  SetQueueFlag(core, *buffer, {forward.target, forward.source}, site);
  Announce(core, *buffer, BufferEvent::Kind::kRelease, site);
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

namespace AscendC {

using namespace aicsim::isa;

void TPipe::Init(Site site) {
  Core& core = Core::Running(site);
  UbLayout& layout = core.tensor_state().layout;
  if (layout.pipe != nullptr && layout.pipe != this) {
    core.Report({FaultKind::kQueueMisuse,
                 site,
                 "a second TPipe is made while another lives",
                 "pass the first one on, or call its Destroy",
                 {{layout.pipe->site_, "the first is made here"}},
                 Severity::kWarning});
  }
  site_ = site;
  pool_ = {};
  layout.pipe = this;
  layout.reaches_reserve = false;
  layout.pools_end = 0;
  for (UbBuffer& buffer : layout.buffers) buffer.covered |= buffer.state != State::kPlain;
  layout.taken_mutexes = 0;
  layout.cube_pools = {};
  layout.matmul_l1 = {};
  if (core.kind == CoreKind::kCube) TakenFlags(core, {Pipe::kCube, Pipe::kMte1}) |= layout.preset_flags = kPresetFlags;
  InitSocState(site);
}

void TPipe::Reset(Site site) {
  ResetPool(pool_, site);
  Core::Running(site).tensor_state().layout.taken_flags = {};
  Init(site);
}

void TPipe::DestroyWithoutPipeAll(Site site) {
  Core& core = Core::Running(site);
  Settle(core, 0, UINT32_MAX, site);
  if (UbLayout& layout = core.tensor_state().layout; layout.pipe == this) {
    for (uint32_t id = 0; kPresetFlags >> id != 0; ++id) {
      if (((layout.own_flags & ~layout.preset_flags) >> id & 1) != 0) WaitEventFlag(HardEvent::M_MTE1, id, site);
    }
    layout.preset_flags = 0;
  }
  if (core.tensor_state().layout.pipe == this) core.tensor_state().layout.pipe = nullptr;
}

void TPipe::Destroy(Site site) {
  DestroyWithoutPipeAll(site);
  DrainPipes(Core::Running(site), site);
}

void TPipe::CheckSpill(const char* api, int64_t end_bytes, Site site) const {
  if (end_bytes <= static_cast<int64_t>(spill_.GetSize())) return;
  Checks({api, site})
      .Warn(FaultKind::kGmOutOfBounds,
            fmt::format("{} reaches byte {} of an SPM buffer that has {}", api, end_bytes - 1, spill_.GetSize()),
            "give InitSpmBuffer a larger size");
}

TEventID TPipe::FetchEventID(HardEvent event, Site site) {
  Core& core = Core::Running(site);
  const Route route = RouteOf(event, site);
  const int id = std::countr_one(TakenFlags(core, route));
  if (id >= kEventIds) {
    core.Fail(
        {FaultKind::kParamRange, site,
         fmt::format("all {} event ids from {} to {} are taken", kEventIds, Name(route.source), Name(route.target)),
         "call ReleaseEventID on each id once it has served"});
  }
  return id;
}

TEventID TPipe::AllocEvent(HardEvent event, Site site) {
  const TEventID id = FetchEventID(event, site);
  TakenFlags(Core::Running(site), RouteOf(event, site)) |= uint64_t{1} << id;
  return id;
}

void TPipe::ReleaseEvent(HardEvent event, TEventID id, Site site) {
  const Checks checks({"ReleaseEventID", site});
  uint64_t& taken = TakenFlags(checks.core, RouteOf(event, site));
  const uint64_t bit = uint64_t{1} << checks.Narrow("id", id, 3);
  if ((taken & bit) == 0) {
    checks.Warn(FaultKind::kConstraint, fmt::format("ReleaseEventID is given id {}, which is not allocated", id),
                "release only ids from AllocEventID, once each: FetchEventID takes none");
  }
  taken &= ~bit;
}

MutexID AllocMutexID(Site site) {
  const Checks checks({"AllocMutexID", site});
  checks.Require(checks.chip().mutexes);
  const uint32_t id = std::countr_one(checks.state.layout.taken_mutexes);
  if (id >= kUserMutexes) {
    checks.core.Fail({FaultKind::kLockMisuse, site, fmt::format("all {} mutex ids are taken", kUserMutexes),
                      "call ReleaseMutexID on each id once it has served"});
  }
  checks.state.layout.taken_mutexes |= 1U << id;
  return id;
}

void ReleaseMutexID(MutexID id, Site site) {
  const Checks checks({"ReleaseMutexID", site});
  checks.Require(checks.chip().mutexes);
  const uint32_t bit = 1U << checks.Narrow("id", id, 5);
  if ((checks.state.layout.taken_mutexes & bit) == 0) {
    checks.Warn(FaultKind::kLockMisuse, fmt::format("ReleaseMutexID is given id {}, which is not allocated", id),
                "release only ids from AllocMutexID, once each");
  }
  checks.state.layout.taken_mutexes &= ~bit;
}

}  // namespace AscendC

AscendC::TPipe* GetTPipePtr(aicsim::isa::Site site) {
  return aicsim::isa::Core::Running(site).tensor_state().layout.pipe;
}
