// A tile as the three hardware loops of a vector function: planes, lines and trips.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/schedule/tile.h"

namespace aicsim::kernels {

enum class Walk : uint8_t {
  kFlat,   // One line through the whole tile, padding included.
  kAlong,  // A line is a row, and a trip its next vector. Rows are stored in whole vectors.
  kDown,   // A line is a column one vector wide, and a trip its next row. Only valid elements are stored.
};

// How the trips of a line read an input.
enum class Access : uint8_t {
  kStream,     // A vector in each trip.
  kStreamOne,  // One element in each trip, broadcast by the load.
  kHeld,       // One vector, kept in a register.
  kHeldOne,    // One element, broadcast and kept in a register.
};

struct Nest {
  struct Operand {
    __ubuf__ uint8_t* base;
    int32_t plane_step;  // In elements.
    int32_t line_step;
    int32_t trip_step;
    Access access;

    template <class T>
    __simd_callee__ __ubuf__ T* At(uint16_t plane, uint16_t line, uint16_t trip) const {
      return reinterpret_cast<__ubuf__ T*>(base) + plane * plane_step + line * line_step + trip * trip_step;
    }
  };

  uint16_t planes;
  uint16_t lines;
  uint16_t trips;
  uint32_t lanes_left;  // Each line takes one vector's worth, for its mask.
  std::array<Operand, tiling::kMaxTensors> operands;
};

// Calls `function` with as many nests as it takes to cover the tile: scalar loops walk any axes beyond the third.
// `bytes` holds the size of each tensor's elements.
__aicore__ void RunNests(const Tile& tile, const int* bytes, int lanes, Walk walk, void (*function)(const Nest&));

}  // namespace aicsim::kernels
