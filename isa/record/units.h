// What a core is made of: its kind, pipes and memories, and the routes that copies take between the memories.
//
// Each is an enum and a table with a row for each value, in the same order. Timing, the sanitizer and the reports loop
// over the tables. They are constexpr because hot paths need their sizes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace aicsim::isa {

// ---- Kinds of core.

enum class CoreKind : uint8_t { kVector };

struct CoreKindRow {
  CoreKind id;
  const char* name;
  const char* count_figure;  // The figure of a chip description that says how many the chip has.
};

inline constexpr std::array kCoreKindTable = {
    CoreKindRow{CoreKind::kVector, "vector", "core.count"},
};

using CoreKinds = uint8_t;  // A bit for each kind.
constexpr CoreKinds BitOf(CoreKind kind) { return 1U << static_cast<int>(kind); }
inline constexpr CoreKinds kVectorCores = BitOf(CoreKind::kVector);
inline constexpr CoreKinds kEveryCore = (1U << kCoreKindTable.size()) - 1;

// ---- Pipes.

enum class Pipe : uint8_t { kScalar, kVector, kMte2, kMte3, kAll };  // kAll stays last, and has no row.

enum class PipeRole : uint8_t {
  kIssue,    // Runs the program, and queues work for the other pipes.
  kCompute,  // Works on the core's own memories.
  kCopy,     // Moves data.
};

struct PipeRow {
  Pipe id;
  const char* name;
  PipeRole role;
  int stage;  // Data flows from lower stages to higher ones. Reports list pipes in this order.
  CoreKinds cores;
  const char* key;      // Names a wait for it in stored profiles.
  const char* metric;   // The vendor profiler's name for its busy time, as in vec_us.
  const char* awaited;  // Completes "waits for".
};

inline constexpr std::array kPipeTable = {
    PipeRow{Pipe::kScalar, "S", PipeRole::kIssue, 9, kEveryCore, "scalar", "scalar", "the scalar unit"},
    PipeRow{Pipe::kVector, "V", PipeRole::kCompute, 4, kVectorCores, "vector", "vec", "results from V"},
    PipeRow{Pipe::kMte2, "MTE2", PipeRole::kCopy, 0, kEveryCore, "mte2", "mte2", "data from MTE2"},
    PipeRow{Pipe::kMte3, "MTE3", PipeRole::kCopy, 5, kEveryCore, "mte3", "mte3", "stores on MTE3"},
};
inline constexpr int kPipeCount = kPipeTable.size();
static_assert(static_cast<int>(Pipe::kAll) == kPipeCount);

constexpr const PipeRow& RowOf(Pipe pipe) { return kPipeTable[static_cast<int>(pipe)]; }
constexpr const char* Name(Pipe pipe) { return pipe == Pipe::kAll ? "ALL" : RowOf(pipe).name; }
constexpr bool HasRole(Pipe pipe, PipeRole role) { return pipe != Pipe::kAll && RowOf(pipe).role == role; }
constexpr bool Has(CoreKind kind, Pipe pipe) { return (RowOf(pipe).cores & BitOf(kind)) != 0; }

// ---- Memories. Each is an address space of its own.

enum class Space : uint8_t { kUb, kGm };

struct SpaceRow {
  Space id;
  const char* name;
  CoreKinds cores;  // Each core of these kinds has its own. None for a memory that the whole chip shares.
  uint32_t alignment_bytes;
  const char* figures;  // The table of a chip description that gives its size.
};

inline constexpr std::array kSpaceTable = {
    SpaceRow{Space::kUb, "UB", kVectorCores, 32, "unified_buffer"},
    SpaceRow{Space::kGm, "GM", 0, 1, "hbm"},
};
inline constexpr int kSpaceCount = kSpaceTable.size();

constexpr const SpaceRow& RowOf(Space space) { return kSpaceTable[static_cast<int>(space)]; }
constexpr const char* Name(Space space) { return RowOf(space).name; }
constexpr bool IsShared(Space space) { return RowOf(space).cores == 0; }

// ---- The routes of copies.

struct CopyRoute {
  Space from;
  Space to;
  Pipe pipe;
  const char* port;  // The table of a chip description that prices it. A chip without that table lacks the route.
};

inline constexpr std::array kCopyRoutes = {
    CopyRoute{Space::kGm, Space::kUb, Pipe::kMte2, "dma.read"},
    CopyRoute{Space::kUb, Space::kGm, Pipe::kMte3, "dma.write"},
    CopyRoute{Space::kUb, Space::kUb, Pipe::kVector, "dma.within_ub"},
};
inline constexpr int kRouteCount = kCopyRoutes.size();

// An index into kCopyRoutes; kRouteCount if no copy goes that way.
constexpr int RouteIndex(Space from, Space to) {
  int index = 0;
  while (index < kRouteCount && (kCopyRoutes[index].from != from || kCopyRoutes[index].to != to)) ++index;
  return index;
}

// ---- Looping over the tables.

// The enum's values, in order.
template <class Row, size_t kRows>
constexpr auto IdsOf(const std::array<Row, kRows>& table) {
  std::array<decltype(Row::id), kRows> ids{};
  for (size_t i = 0; i < kRows; ++i) {
    if (static_cast<size_t>(table[i].id) != i) __builtin_trap();  // Rows out of order do not compile.
    ids[i] = table[i].id;
  }
  return ids;
}
inline constexpr std::array kCoreKinds = IdsOf(kCoreKindTable);
inline constexpr std::array kPipes = IdsOf(kPipeTable);
inline constexpr std::array kSpaces = IdsOf(kSpaceTable);

// One value for each row of a table.
template <class Id, class T, size_t kRows>
struct ById : std::array<T, kRows> {
  using std::array<T, kRows>::operator[];
  constexpr T& operator[](Id id) { return this->data()[static_cast<int>(id)]; }
  constexpr const T& operator[](Id id) const { return this->data()[static_cast<int>(id)]; }
};
template <class T>
using ByPipe = ById<Pipe, T, kPipeCount>;
template <class T>
using BySpace = ById<Space, T, kSpaceCount>;

}  // namespace aicsim::isa
