// Appends the chip instructions of one call to a program, each result in a fresh variable.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "sim/vector/calls.h"
#include "sim/vector/program.h"

namespace aicsim::sim::vector {

class Emitter {
 public:
  using Sources = std::initializer_list<Register>;

  Emitter(const UnitSpec& spec, const Statement& call, uint32_t& variables, Program& out)
      : dtype(call.instr.source_dtype),
        mask(call.sources[isa::Instr::kMask][0]),
        spec_(spec),
        call_(call),
        variables_(variables),
        out_(out) {}

  // An instruction with no results yet.
  Node& Append(std::string_view mnemonic, isa::DType from, isa::DType to, Sources sources);

  // These work on `dtype` under `mask`. A scalar operand is left out.
  Register operator()(std::string_view mnemonic, Sources sources) { return Give(mnemonic, sources, File::kVector); }
  Register Test(std::string_view mnemonic, Sources sources) { return Give(mnemonic, sources, File::kMask); }
  Pair Two(std::string_view mnemonic, Sources sources, File second = File::kVector);
  Register Convert(Register source, isa::DType from, isa::DType to);
  Register Select(Register choice, Register a, Register b);

  // A vector of the call's scalar operand.
  Register Scalar();
  // A vector of a fixed value. Equal names share a register.
  Register Constant(std::string_view name);

  Register Fresh(File file) { return {++variables_, file}; }

  isa::DType dtype;
  Register mask;
  bool assumed = false;  // The vendor has not published the sequence.

 private:
  Register Give(std::string_view mnemonic, Sources sources, File file);

  const UnitSpec& spec_;
  const Statement& call_;
  uint32_t& variables_;
  Program& out_;
};

// Whether a call is several instructions on the chip, leaving aside the select of merging mode.
bool IsSequence(const isa::Instr& instr);

// Emits such a call, and returns its results.
Pair EmitSequence(const Statement& call, Emitter& emit);

// The mnemonic of a call that is one instruction.
std::string_view MnemonicOf(const Statement& call);

}  // namespace aicsim::sim::vector
