// Each family of ops, for each dtype and in each API, as the body of a double-buffered kernel; and its yardstick.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "isa/numbers/dtype.h"
#include "tools/dev/bench/loops.h"

namespace aicsim::bench {

// Of the widest operand. Two such buffers for each of three operands, and a spare, fit on both chips.
inline constexpr uint32_t kTileBytes = 24 << 10;
// Of the matrices that softmax and layer normalisation see.
inline constexpr uint32_t kRowLength = 512;

// What the operands hold, besides random values in x.
enum class Data : uint8_t {
  kUnary,
  kBinary,
  kLaneOrder,  // In y: each register's lanes, shuffled.
  kTileOrder,  // In y: the 32-bit byte offsets of each tile's elements, shuffled.
  kSorted,     // In x, with no y: each quarter of a tile is records of a falling score and an index.
};

struct Tiles;

struct Family {
  int y_bits() const {
    return data == Data::kTileOrder ? 32 : data == Data::kUnary || data == Data::kSorted ? 0 : Bits(dtype);
  }
  uint32_t tile_elements() const { return 8 * kTileBytes / std::max({Bits(dtype), y_bits(), out_bits}); }

  const char* api;
  std::string op;  // Up to any comma, the name of its yardstick.
  isa::DType dtype;
  Data data;
  int out_bits;  // For each element of x, at most.
  bool on_910b;
  void (*body)(Tiles& tiles);
};

std::vector<Family> Families();

// The kernel. Its blocks take equal shares of `tiles`, and meet after each tile if `barriers`.
void Sweep(const Family& family, uint8_t* x, uint8_t* y, uint8_t* out, int64_t tiles, bool barriers);

struct Yardstick {
  Loop loop;
  bool exact;  // It gives the kernel's very bytes, which the benchmark then checks.
};
using Yardsticks = std::map<std::pair<std::string, isa::DType>, Yardstick>;

// Empty on a host without SIMD.
Yardsticks BestYardsticks();

}  // namespace aicsim::bench
