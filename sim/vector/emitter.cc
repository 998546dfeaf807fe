#include "sim/vector/emitter.h"

#include <functional>

#include "isa/core/decode.h"

namespace aicsim::sim::vector {

Node& Emitter::Append(std::string_view mnemonic, isa::DType from, isa::DType to, Sources sources) {
  const Opcode& opcode = spec_.Require(mnemonic, from, to);
  Node& node = out_.emplace_back(Node{.role = spec_.classes[opcode.timing_class].role,
                                      .opcode = opcode,
                                      .site = call_.instr.site,
                                      .operands = call_.operands,
                                      .steady_loops = call_.steady_loops});
  auto* slot = node.sources.begin();
  for (const Register source : sources) {
    if (source && slot != node.sources.end()) *slot++ = source;
  }
  if (slot != node.sources.end()) *slot = mask;
  return node;
}

Register Emitter::Give(std::string_view mnemonic, Sources sources, File file) {
  return Append(mnemonic, dtype, dtype, sources).results[0] = Fresh(file);
}

Pair Emitter::Two(std::string_view mnemonic, Sources sources, File second) {
  return Append(mnemonic, dtype, dtype, sources).results = {Fresh(File::kVector), Fresh(second)};
}

Register Emitter::Convert(Register source, isa::DType from, isa::DType to) {
  return Append("VCVT", from, to, {source}).results[0] = Fresh(File::kVector);
}

Register Emitter::Select(Register choice, Register a, Register b) {
  const Register result = Give(a.file == File::kMask ? "PSEL" : "VSEL", {}, a.file);
  out_.back().sources = {a, b, choice};
  return result;
}

Register Emitter::Scalar() {
  const Register result = Give("VBR", {}, File::kVector);
  out_.back().sources = {};
  return result;
}

Register Emitter::Constant(std::string_view name) {
  const Register result = Scalar();
  out_.back().steady_loops = Node::kConstant;
  out_.back().constant = std::hash<std::string_view>()(name) | 1;
  return result;
}

std::string_view MnemonicOf(const Statement& call) {
  const isa::Instr& instr = call.instr;
  const bool unit_stride = isa::ExtentOf(instr) <= 1;
  switch (instr.op) {
    case isa::Op::kDuplicate:
      return call.sources[isa::Instr::kMask][0] ? "VDUPS" : "VBR";
    case isa::Op::kLoad:
      return isa::DistributionOf(instr) == isa::Distribution::kDownsample ? "VLD.DS" : "VLD";
    case isa::Op::kLoadBlocks:
      return unit_stride ? "VLD" : "VSLDB";
    default:
      break;
  }
  const std::string_view mnemonic = isa::Info(instr.op).instruction;
  if (!isa::HasScalar(instr)) return mnemonic;
  if (mnemonic == "VSUB") return "VADDS";
  for (const std::string_view form : {"VADDS", "VMULS", "VMAXS", "VMINS", "VCMPS", "VSHLS", "VSHRS"}) {
    if (form.substr(0, form.size() - 1) == mnemonic) return form;
  }
  return mnemonic;
}

}  // namespace aicsim::sim::vector
