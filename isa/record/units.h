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

enum class CoreKind : uint8_t { kVector, kCube };

struct CoreKindRow {
  CoreKind id;
  const char* name;
};

inline constexpr std::array kCoreKindTable = {
    CoreKindRow{CoreKind::kVector, "vector"},
    CoreKindRow{CoreKind::kCube, "cube"},
};

using CoreKinds = uint8_t;  // A bit for each kind.
constexpr CoreKinds BitOf(CoreKind kind) { return 1U << static_cast<int>(kind); }
inline constexpr CoreKinds kVectorCores = BitOf(CoreKind::kVector);
inline constexpr CoreKinds kCubeCores = BitOf(CoreKind::kCube);
inline constexpr CoreKinds kEveryCore = (1U << kCoreKindTable.size()) - 1;

// The cores that run one block. A launch numbers its cores group by group, the cube core first.
struct Group {
  constexpr int size() const { return cubes + vectors; }
  constexpr CoreKind KindOf(int core) const { return core % size() < cubes ? CoreKind::kCube : CoreKind::kVector; }

  uint8_t cubes = 0;
  uint8_t vectors = 1;
};

// ---- Pipes.

enum class Pipe : uint8_t {
  kScalar,
  kVector,
  kMte2,
  kMte3,
  kMte1,
  kCube,
  kFix,
  kAll
};  // kAll stays last, and has no row.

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
    PipeRow{Pipe::kMte1, "MTE1", PipeRole::kCopy, 1, kCubeCores, "mte1", "mte1", "loads on MTE1"},
    PipeRow{Pipe::kCube, "M", PipeRole::kCompute, 2, kCubeCores, "cube", "mac", "results from M"},
    PipeRow{Pipe::kFix, "FIX", PipeRole::kCopy, 3, kCubeCores, "fixpipe", "fixpipe", "stores on FIX"},
};
inline constexpr int kPipeCount = kPipeTable.size();
static_assert(static_cast<int>(Pipe::kAll) == kPipeCount);

constexpr const PipeRow& RowOf(Pipe pipe) { return kPipeTable[static_cast<int>(pipe)]; }
constexpr const char* Name(Pipe pipe) { return pipe == Pipe::kAll ? "ALL" : RowOf(pipe).name; }
constexpr bool HasRole(Pipe pipe, PipeRole role) { return pipe != Pipe::kAll && RowOf(pipe).role == role; }
constexpr bool Has(CoreKind kind, Pipe pipe) { return (RowOf(pipe).cores & BitOf(kind)) != 0; }

// ---- Memories.

enum class Space : uint8_t { kUb, kGm, kL1, kL0A, kL0B, kL0C, kBias, kFixpipe, kScalesA, kScalesB, kIndices };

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
    SpaceRow{Space::kL1, "L1", kCubeCores, 32, "cube.l1"},
    SpaceRow{Space::kL0A, "L0A", kCubeCores, 512, "cube.l0a"},
    SpaceRow{Space::kL0B, "L0B", kCubeCores, 512, "cube.l0b"},
    SpaceRow{Space::kL0C, "L0C", kCubeCores, 64, "cube.l0c"},
    SpaceRow{Space::kBias, "the bias table", kCubeCores, 64, "cube.bias_table"},
    SpaceRow{Space::kFixpipe, "the fixpipe buffer", kCubeCores, 128, "cube.fixpipe_buffer"},
    SpaceRow{Space::kScalesA, "the scales of L0A", kCubeCores, 32, "cube.scales"},
    SpaceRow{Space::kScalesB, "the scales of L0B", kCubeCores, 32, "cube.scales"},
    SpaceRow{Space::kIndices, "the indices of L0B", kCubeCores, 128, "cube.l0b"},  // A quarter of that is in use.
};
inline constexpr int kSpaceCount = kSpaceTable.size();

constexpr const SpaceRow& RowOf(Space space) { return kSpaceTable[static_cast<int>(space)]; }
constexpr const char* Name(Space space) { return RowOf(space).name; }
constexpr bool IsShared(Space space) { return space == Space::kGm; }
constexpr bool IsOfCube(Space space) { return space >= Space::kL1; }

// A core's own memories share one range of local addresses, in which each has a window. UB's starts at 0.
inline constexpr int kWindowBits = 24;
constexpr uint32_t BaseOf(Space space) { return static_cast<uint32_t>(space) << kWindowBits; }
constexpr uint32_t OffsetOf(uint32_t address) { return address & ((1U << kWindowBits) - 1); }
constexpr Space SpaceAt(uint32_t address) {
  return address >= BaseOf(Space::kL1) && address >> kWindowBits < kSpaceCount
             ? static_cast<Space>(address >> kWindowBits)
             : Space::kUb;
}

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
    CopyRoute{Space::kGm, Space::kL1, Pipe::kMte2, "cube.read"},
    CopyRoute{Space::kGm, Space::kL0A, Pipe::kMte2, "cube.read"},
    CopyRoute{Space::kGm, Space::kL0B, Pipe::kMte2, "cube.read"},
    CopyRoute{Space::kL1, Space::kGm, Pipe::kMte3, "dma.write"},
    CopyRoute{Space::kL1, Space::kL1, Pipe::kMte2, "cube.fill"},
    CopyRoute{Space::kL1, Space::kL0A, Pipe::kMte1, "cube.load_a"},
    CopyRoute{Space::kL1, Space::kL0B, Pipe::kMte1, "cube.load_b"},
    CopyRoute{Space::kL1, Space::kScalesA, Pipe::kMte1, "cube.load_table"},
    CopyRoute{Space::kL1, Space::kScalesB, Pipe::kMte1, "cube.load_table"},
    CopyRoute{Space::kL1, Space::kIndices, Pipe::kMte1, "cube.load_b"},
    CopyRoute{Space::kL1, Space::kBias, Pipe::kMte1, "cube.load_table"},
    CopyRoute{Space::kL1, Space::kFixpipe, Pipe::kFix, "cube.load_table"},
    CopyRoute{Space::kL0C, Space::kGm, Pipe::kFix, "cube.write"},
    CopyRoute{Space::kL0C, Space::kL1, Pipe::kFix, "cube.unload"},
    CopyRoute{Space::kL0C, Space::kUb, Pipe::kFix, "cube.unload"},
    CopyRoute{Space::kL1, Space::kUb, Pipe::kMte1, "cube.ub"},
    CopyRoute{Space::kUb, Space::kL1, Pipe::kMte3, "cube.ub"},
};
inline constexpr int kRouteCount = kCopyRoutes.size();
inline constexpr int kFirstCubeRoute = 3;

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
