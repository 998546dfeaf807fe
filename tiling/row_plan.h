// The tiling data of the row schedule: how one loop nest is cut into tiles, and where each tile lies in UB.
//
// The last two axes of the nest are a tile's rows and columns. Tiles that differ only on reduced axes are the pieces
// of one group. A core takes a run of whole groups, or else a team of cores shares the pieces of one.
#pragma once

#include <cstdint>

namespace aicsim::rows {

constexpr uint32_t kBlockBytes = 32;
constexpr uint32_t kVectorBytes = 256;
constexpr uint32_t kMostSlots = 4;

// What a value has for each tile. The first four combine by bitwise or.
enum Span : uint8_t {
  kScalar,     // One element.
  kPerColumn,  // One row, which all rows share.
  kPerRow,     // One element for each row, side by side.
  kWhole,
  kRowBlocks,  // A 32-byte block for each row.
  kPartials,   // Room for the steps of a reduction along the rows.
};

// A view of a tensor in GM that is copied in or out a tile at a time.
template <int kAxes>
struct StreamPlan {
  int64_t offset;  // These count elements.
  int64_t stride[kAxes];
  uint32_t address;
  uint32_t slot_bytes;     // 0 for an input that is copied once and then stays.
  uint32_t pitch;          // From row to row in UB.
  uint32_t extra_columns;  // The copy also carries the streams that lie beside this one in each row.
  uint8_t bytes;
  uint8_t span;
  uint8_t bypasses_l2;
};

// A group whose one piece stays in UB has one phase. Otherwise each phase copies the streams that it needs again.
struct PhasePlan {
  uint32_t reads;  // A bit for each stream.
  uint32_t writes;
  uint32_t visits_pieces;  // Else it runs once, on the group's totals.
};

template <int kAxesOfNest, int kStreamsOfNest, int kBuffers, int kPhases>
struct Plan {
  static constexpr int kAxes = kAxesOfNest;
  static constexpr int kStreams = kStreamsOfNest;

  int64_t extent[kAxes];
  int64_t groups;
  int64_t groups_per_core;
  int64_t pieces;
  int64_t pieces_per_core;
  int64_t exchange_offset;  // Where in the workspace a team's totals meet.
  uint32_t reduced;         // A bit for each axis.
  uint32_t rows;
  uint32_t columns;
  uint32_t pitch;
  uint32_t team;
  uint32_t meetings;
  uint32_t input_slots;
  uint32_t output_slots;
  uint32_t held;  // A bit for each stream that stays.
  uint32_t phases;
  uint32_t exchange_address;
  uint32_t exchange_bytes;  // Of one core's totals for one reduction.
  uint32_t ub_bytes;
  uint32_t buffer[kBuffers];
  PhasePlan phase[kPhases];
  StreamPlan<kAxes> stream[kStreams];
};

}  // namespace aicsim::rows
