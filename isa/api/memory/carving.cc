#include "isa/api/memory/carving.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "isa/core/rewritten.h"

namespace aicsim::isa {
namespace {

using AscendC::TBuffAddr;
using AscendC::TPosition;

constexpr char kPlacedTensor[] = "tensor";

UbPool AllOf(const Core& core, Space space) { return {BaseOf(space), BaseOf(space), EndOf(core, space)}; }

bool Overlaps(const UbBuffer& buffer, int64_t address, int64_t end) {
  return buffer.address < end && address < buffer.end();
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

}  // namespace

Space MemoryOf(TPosition position) {
  using enum Space;
  constexpr std::array kByPosition = {kUb, kL1, kL0A, kL1, kL0B, kL1, kBias,    kL0C,
                                      kUb, kUb, kUb,  kUb, kUb,  kL1, kFixpipe, kFixpipe};
  return position < TPosition::MAX ? kByPosition[static_cast<int>(position)] : kUb;
}

uint32_t EndOf(const Core& core, Space space) {
  return space == Space::kUb ? core.ub_bytes : BaseOf(space) + core.bytes_of(space);
}

UbPool& CursorOf(Core& core, UbPool& pool, TPosition position) {
  const Space space = MemoryOf(position);
  if (space == Space::kUb || pool.end != 0) return pool;
  UbPool& cursor = core.tensor_state().layout.cube_pools[space];
  return cursor.end != 0 ? cursor : cursor = AllOf(core, space);
}

void Announce(Core& core, const UbBuffer& buffer, BufferEvent::Kind kind, Site site) {
  if (buffer.bytes != 0)
    core.Emit(BufferEvent{site, kind, buffer.what, buffer.address, buffer.bytes, SpaceAt(buffer.address)});
}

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

void Overflow(const Checks& checks, int64_t bytes, int64_t left, bool of_pool, Space space) {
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

uint32_t CarveTscm(const Checks& checks, UbPool& l1, int64_t bytes, bool is_shared) {
  const int64_t all = bytes * (is_shared ? 1 : std::max<int>(checks.core.group.vectors, 1));
  if (all > l1.end - l1.next) Overflow(checks, all, l1.end - l1.next, false, Space::kL1);
  l1.end -= all;
  return l1.end + (is_shared ? 0 : checks.core.sub_block * bytes);
}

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

TBuffAddr FreeSpace(TPosition position, Site site) {
  const Checks checks({"PopStackBuffer", site});
  if (MemoryOf(position) != Space::kUb) NotModelled("PopStackBuffer outside UB", site);

  UbLayout& layout = checks.state.layout;
  const uint32_t address = std::min(NextAddress({.next = layout.pools_end}), TopOfPools(checks));
  // Observers must forget the queues that had these bytes before a reset.
  if (std::ranges::any_of(layout.buffers, [&](const UbBuffer& old) {
        return old.state != UbBuffer::State::kPlain && old.end() > address && SpaceAt(old.address) == Space::kUb;
      })) {
    Define(checks.core, layout.free_space, "stack buffer", address, TopOfPools(checks) - address, site);
  }
  return {TopOfPools(checks) - address, address, nullptr, static_cast<uint8_t>(position)};
}

}  // namespace aicsim::isa
