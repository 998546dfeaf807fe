// What a command does to memory, and which two accesses need ordering.
#pragma once

#include <vector>

#include "isa/core/global_memory.h"
#include "isa/record/command.h"
#include "sim/check/shape.h"

namespace aicsim::sim::check {

enum class Mode : uint8_t {
  kRead,
  kWrite,
  kAtomic,
  kSpoil,  // A write of junk, which is part of the vector call that came before it.
  // What the scalar unit's cache does to GM, apart from the scalar accesses themselves.
  kCachedRead,     // The bytes of a read, at the time when their line was filled.
  kWriteBack,      // The bytes of a write, at the time when their line is flushed.
  kLineWriteBack,  // The whole of that line, which undoes what others wrote to it since it was filled.
};

constexpr bool IsRead(Mode mode) { return mode == Mode::kRead || mode == Mode::kCachedRead; }
constexpr bool IsCacheTraffic(Mode mode) { return mode >= Mode::kCachedRead; }

constexpr bool Conflict(Mode a, Mode b) {
  if (IsRead(a) || IsRead(b)) return IsRead(a) != IsRead(b) && a != Mode::kLineWriteBack && b != Mode::kLineWriteBack;
  return a != Mode::kWriteBack && b != Mode::kWriteBack && (a != Mode::kAtomic || b != Mode::kAtomic);
}

class ElementSet;

// How threads' accesses have been compared with others of the same sort, between the same barriers of the cores.
enum class Compared : uint8_t { kNot, kByFences, kByLayers };

struct Access {
  isa::Site site;
  const char* api = "";
  isa::Space space = isa::Space::kUb;
  Mode mode = Mode::kRead;
  bool by_register = false;  // Of a vector function, which the compiler's auto-sync does not look into.
  Shape bytes;
  bool may_overtake = false;  // Of an Mmad too small for the cube to keep it behind the one before.
  Compared compared = Compared::kNot;
  const ElementSet* only = nullptr;  // Of scattered threads: `bytes` is just their span, and these are the elements.

  bool Absorb(const Access& other) {
    if (site != other.site || mode != other.mode || only != other.only || compared != other.compared) return false;
    return only == nullptr ? bytes.Absorb(other.bytes) : (bytes = Shape(bytes.hull().With(other.bytes.hull())), true);
  }
  bool WasComparedWith(const Access& other) const { return compared != Compared::kNot && compared == other.compared; }
};

inline Span AddressesOf(const isa::GlobalMemory::Range& allocation) {
  return Span{0, static_cast<int64_t>(allocation.bytes)}.Shifted(static_cast<int64_t>(allocation.device));
}

// Of the scalar unit's cache.
inline constexpr int64_t kLineBytes = 64;
inline Span LineAt(int64_t address) { return Span{0, kLineBytes}.Shifted(address / kLineBytes * kLineBytes); }
inline Span LinesAround(Span bytes) { return LineAt(bytes.begin).With(LineAt(bytes.end - 1)); }

// The destination of a copy, with the padding on both sides of each run.
inline isa::Region PaddedDestination(const isa::Copy& copy) {
  isa::Region region = copy.destination;
  region.address -= copy.left_pad_bytes;
  region.run_bytes += copy.left_pad_bytes + copy.right_pad_bytes;
  return region;
}

inline Access AccessOf(const auto& command, const isa::Region& region, Mode mode) {
  return {command.site, command.api, region.space, mode, false, Shape(region)};
}

inline std::array<Access, 2> AccessesOf(const isa::Copy& copy) {
  return {AccessOf(copy, copy.source, Mode::kRead),
          AccessOf(copy, PaddedDestination(copy), copy.atomic ? Mode::kAtomic : Mode::kWrite)};
}

// `accesses` is the caller's, so that a command allocates nothing.
inline std::span<const Access> AccessesOf(const isa::TensorOp& op, std::vector<Access>& accesses) {
  accesses.resize(op.reads.size() + op.writes.size());
  Access* next = accesses.data();
  for (const isa::Region& region : op.reads) new (next++) Access(AccessOf(op, region, Mode::kRead));
  for (const isa::Region& region : op.writes) new (next++) Access(AccessOf(op, region, Mode::kWrite));
  return accesses;
}

inline Access AccessOf(const isa::Mmad& mmad, isa::LocalBytes bytes, Mode mode) {
  return {mmad.site, mmad.api, isa::SpaceAt(bytes.address),
          mode,      false,    Shape(Span{0, bytes.size}.Shifted(bytes.address))};
}

inline std::span<const Access> AccessesOf(const isa::Mmad& mmad, std::vector<Access>& accesses) {
  accesses.clear();
  for (const isa::LocalBytes bytes : {mmad.a, mmad.b, mmad.bias, mmad.a_scales, mmad.b_scales}) {
    if (bytes.size != 0) accesses.push_back(AccessOf(mmad, bytes, Mode::kRead));
  }
  accesses.emplace_back(AccessOf(mmad, mmad.c, Mode::kWrite)).may_overtake =
      (mmad.m + 15) / 16 * ((mmad.n + 15) / 16) < 10;
  return accesses;
}

// Of a scalar access or a part of a scatter.
Span BytesOf(const auto& scalar) { return BytesAt(scalar.address, scalar.bytes); }

// Of a scalar read, write or atomic.
inline Access AccessOf(const isa::ScalarOp& op) {
  using enum isa::ScalarOp::Kind;
  const Mode mode = op.kind == kRead ? Mode::kRead : op.kind == kWrite ? Mode::kWrite : Mode::kAtomic;
  return {op.site, op.api, op.space, mode, false, Shape(BytesOf(op))};
}

// Of a kSpoil event.
inline Access AccessOf(const isa::BufferEvent& event) {
  return {event.site,   event.what, isa::Space::kUb,
          Mode::kSpoil, false,      Shape(Span{0, event.bytes}.Shifted(event.address))};
}

// Merges the last item into one of the few before it, from `first` on, and that one in turn into another. Fed the
// accesses of a loop nest one by one, it leaves one item for each line.
template <class Item>
void FoldLast(std::vector<Item>& items, size_t first = 0) {
  constexpr size_t kReach = 24;
  size_t from = items.size() - 1;
  for (size_t into = from; into-- > first && from - into <= kReach;) {
    if (!items[into].Absorb(items[from])) continue;
    items.erase(items.begin() + from);
    from = into;
  }
}

}  // namespace aicsim::sim::check
