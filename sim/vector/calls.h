// The first step of lowering: from the records of one run of a function back to the loops and variables of its source.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "isa/record/command.h"
#include "sim/vector/program.h"

namespace aicsim::sim::vector {

// One register, or the two that hold the halves of 64-bit or complex lanes.
using Pair = std::array<Register, 2>;

// A call in the source, or a loop of calls.
struct Statement {
  isa::Instr instr{};  // Canonical, of its first run. A loop has its kLoopTrip.
  std::array<Pair, 4> sources{};
  Pair results{};
  std::vector<uint32_t> operands;          // As in Node.
  uint8_t steady_loops = Node::kConstant;  // As in Node.
  std::vector<Statement> body;
};

struct Source {
  std::vector<Statement> calls;
  uint32_t variables = 0;  // The highest number in use.
  bool assumed = false;    // It stands for library code that the vendor has not published.
};

// Result 0 or 1 of a call as the variable `number`, or no register if the call has no such result.
Register ResultOf(const isa::Instr& instr, int which, uint32_t number);

// Writes the function's records with only what timing depends on, and says whether that took side words into account.
// Scalars become their order of first appearance, and a full UpdateMask has 0. Above its address a gather or scatter
// has its further rounds. A block-strided access has its number of blocks as its variant.
bool Canonicalize(const isa::VectorFunction& function, std::vector<isa::Instr>& records);

Source Recover(std::span<const isa::Instr> canonical);

// The function that the vendor's library runs for a memory-based call.
Source LibraryFunction(const isa::TensorOp& op);
// Whether it reduces all its repeats to one element.
bool ReducesToOne(const isa::TensorOp& op);
int64_t WrittenBytes(const isa::TensorOp& op);

}  // namespace aicsim::sim::vector
