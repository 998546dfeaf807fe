// A vector function as the chip holds it: instructions and loops, with the addresses and trip counts of one run.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "isa/record/site.h"
#include "sim/vector/unit_spec.h"

namespace aicsim::sim::vector {

enum class File : uint8_t { kVector, kMask, kState };  // kState is that of unaligned loads and stores.

// While a function is being lowered, `number` names a variable. Afterwards it is below kNames.
struct Register {
  static constexpr uint32_t kNames = 256;

  uint32_t number = 0;  // 0 for no register.
  File file = File::kVector;

  explicit operator bool() const { return number != 0; }
  bool operator==(const Register&) const = default;
};

// Which bytes a load or store touches, from its address on.
struct Footprint {
  uint16_t bytes = 0;
  uint16_t blocks = 0;  // If not 0, it is this many 32-byte blocks instead, `stride_blocks` apart.
  uint16_t stride_blocks = 0;
};

// A set of the roles kLoad and kStore.
using Accesses = uint8_t;
constexpr Accesses Only(Role role) { return static_cast<Accesses>(1 << static_cast<int>(role)); }

struct Node {
  static constexpr uint32_t kNotRun = UINT32_MAX;  // An operand: a branch went round the node.
  // A memory operand is an address, and above these bits how many further rows a gather needs from one bank.
  static constexpr int kAddressBits = 24;
  static constexpr uint32_t kAddressMask = (1U << kAddressBits) - 1;
  static constexpr uint8_t kConstant = UINT8_MAX;

  Role role = Role::kCompute;
  Opcode opcode;
  isa::Site site;
  std::array<Register, 2> results{};
  std::array<Register, 4> sources{};

  // For each trip of the enclosing loop, over all its runs: a memory operand, a loop's trip count or 0. A single entry
  // serves every trip.
  std::vector<uint32_t> operands;

  Footprint footprint;
  Accesses awaited = 0;  // A barrier keeps the later accesses that are `held` until these earlier ones are done.
  Accesses held = 0;

  std::vector<Node> body;  // Of a loop.
  bool software = false;   // The scalar unit runs the loop.
  uint8_t unroll = 0;      // What the source asks for, as in isa::LoopMode.

  // For the compiler.
  uint8_t steady_loops = 0;  // Its scalar operand stays the same through this many enclosing loops, or kConstant.
  uint8_t pointer = 0;       // If not 0, names the pointer that it advances.
  uint64_t constant = 0;     // If not 0, nodes with the same `constant` and sources give the same result.

  uint32_t Operand(uint64_t trip) const { return operands.empty() ? 0 : operands[operands.size() == 1 ? 0 : trip]; }
  bool IsAccess() const { return role == Role::kLoad || role == Role::kStore; }
};

// Spill slots lie above this address, and no other access does.
inline constexpr uint32_t kSpillAddress = 1 << 23;

using Program = std::vector<Node>;

// Visits every node, a loop before its body.
template <class Nodes, class Visit>
void ForEachNode(Nodes& nodes, const Visit& visit) {
  for (auto& node : nodes) {
    visit(node);
    ForEachNode(node.body, visit);
  }
}

// Makes a table of operands that are all the same a single entry.
void Condense(std::vector<uint32_t>& operands);

Node BarrierNode(Accesses awaited, Accesses held, isa::Site site = {});

// Adds the scalar moves that set up advancing pointers: one for each, before the loop or instruction that uses it.
void SetUpPointers(Program& program);

}  // namespace aicsim::sim::vector
