// How a kernel cuts its tensors into tiles, and where each tile lies in UB. This is the kernel's tiling data.
//
// A tile is a box of the output. Each input is copied from GM (Copy), and then either expanded by a vector pass
// (Spread) or read as it lies. A schedule is a rule for choosing these and the strides in UB.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "tiling/problem.h"
#include "tiling/space.h"

namespace aicsim::tiling {

inline constexpr int kMaxDepth = 4;
inline constexpr int kMaxTemporaries = 12;

enum class Schedule : uint8_t {
  kOneDim,       // One axis: linear copies.
  kNdDma,        // A multi-dimensional DMA expands each input to the dense tile.
  kStrided,      // The same, with block copies where they serve; the tile is padded after its inner two axes.
  kUbBroadcast,  // Compact copies, then a vector pass that expands each input to padded rows.
  kGather,       // Compact copies, then a gather into the dense tile: short rows share a vector.
  kPaddedRows,   // Nothing is expanded. The loop runs down the rows, which are padded to blocks.
  kLongRows,     // Nothing is expanded. The loop runs along the rows, which are padded to vectors.
};
inline constexpr std::array<const char*, 7> kScheduleNames = {"one-dim", "nddma",       "strided",  "ub-broadcast",
                                                              "gather",  "padded-rows", "long-rows"};
constexpr const char* Name(Schedule schedule) { return kScheduleNames[static_cast<int>(schedule)]; }

// What a planner or a tuner decides. The rest of a plan follows from it.
struct Choice {
  Schedule schedule = Schedule::kOneDim;
  Index tile{};               // Its capacity on each axis; 0 past the last.
  int cores = 1;              // At most; tiles are dealt in equal runs.
  int depth = 2;              // Buffers for each tensor.
  int unroll = 1;             // Of the body's innermost loop: 1, 2 or 4.
  bool column_major = false;  // Tiles advance along the first axis first.
  bool spares_l2 = false;     // Inputs that are read only once go past L2, and so do not push the output out of it.
};

enum class Copy : uint8_t {
  kBlocks,  // DataCopyPad.
  kNdDma,
  kScalar,  // The scalar unit reads the one element, and the vector unit fills the buffer with it.
};

enum class Spread : uint8_t {
  kNone,
  kRows,    // Loads and stores, row by row.
  kGather,  // Through a table of indices.
  kBlocks,  // Each element fills a 32-byte block (Brcb).
};

struct Buffer {
  uint32_t address = 0;
  uint32_t bytes = 0;
};

// A gather's indices repeat after `period` lanes, `step` further on in the source. Elements of 8 bytes take two lanes.
struct GatherTable {
  uint32_t period = 0;
  uint32_t step = 0;
};

struct Operand {
  int bytes = 0;  // Of one element.
  Copy copy = Copy::kBlocks;
  Spread spread = Spread::kNone;
  bool bypasses_l2 = false;
  int depth = 0;  // How many slots it has.
  std::array<Buffer, kMaxDepth> slots{};
  Buffer expanded;              // What the spread writes.
  uint32_t scratch_offset = 0;  // Where that buffer holds the spread's own data, such as a gather's indices.
  GatherTable table;
};

struct Plan {
  Choice choice;
  Work work;
  int inputs = 0;
  Space global;                                 // The whole problem, with strides in GM.
  Space copied;                                 // A full tile, with strides in the slots.
  Space seen;                                   // A full tile, with the strides that the body sees.
  std::array<Operand, kMaxTensors> operands{};  // The inputs, then the outputs.
  std::array<Buffer, kMaxTemporaries> temporaries{};
  int64_t ub_bytes = 0;
  int64_t tiles = 0;
  int64_t tiles_per_core = 0;
  int cores = 0;          // How many blocks to launch.
  int64_t fetches = 1;    // An input that consecutive tiles share is copied for this many of them.
  int vendor_number = 0;  // Of the schedule, in the vendor's plans.

  int tensors() const { return global.tensors; }
  bool walks_down() const { return choice.schedule == Schedule::kPaddedRows && global.rank > 1; }
  // The first index of a tile.
  Index Origin(int64_t tile) const;
};

// Empty if the schedule cannot serve the problem with that tile, or UB is too small. `global` is the collapsed
// problem. With `slot_bytes`, every buffer has that size, as in the vendor's kernels.
std::optional<Plan> LayOut(const Problem& problem, const Space& global, const Choice& choice, int64_t slot_bytes = 0);

// "gather, tile 34x177, 3 cores, depth 2".
std::string Summary(const Plan& plan);
// The collapsed shape, the schedule, the tile, the cores and each buffer, a line each.
std::string Explain(const Plan& plan);

}  // namespace aicsim::tiling
