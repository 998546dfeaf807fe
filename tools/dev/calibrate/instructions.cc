// The published cycles of single instructions on the 910B, alone and in streams.
#include <fmt/core.h>

#include "sim/vector/tensor_unit.h"
#include "tools/dev/calibrate/cases.h"
#include "tools/dev/calibrate/table.h"

namespace aicsim::calibrate {
namespace {

struct Instruction {
  isa::Op op;
  size_t sources = 1;  // In UB, the destination included if it is read.
};

// By the names that the published tables use, less the streams' leading v.
const std::map<std::string, Instruction>& Instructions() {
  using enum isa::Op;
  static const std::map<std::string, Instruction> kTable = {{"abs", {kAbs}},
                                                            {"add", {kAdd, 2}},
                                                            {"addrelu", {kAddRelu, 2}},
                                                            {"addreluconv", {kAddReluCast, 2}},
                                                            {"adds", {kAdd}},
                                                            {"and", {kAnd, 2}},
                                                            {"axpy", {kAxpy, 2}},
                                                            {"brcb", {kBroadcastBlocks, 0}},
                                                            {"cadd", {kReduceSum}},
                                                            {"cast", {kCast}},
                                                            {"cgadd", {kBlockSum}},
                                                            {"cgmax", {kBlockMax}},
                                                            {"cgmin", {kBlockMin}},
                                                            {"cmax", {kReduceMax}},
                                                            {"cmin", {kReduceMin}},
                                                            {"cmpv", {kCompare, 2}},
                                                            {"cmpvs", {kCompare}},
                                                            {"conv", {kCast}},
                                                            {"convdeq", {kCastDequant}},
                                                            {"copy", {kMove}},
                                                            {"cpadd", {kPairSum}},
                                                            {"div", {kDiv, 2}},
                                                            {"ectordup", {kDuplicate, 0}},
                                                            {"exp", {kExp}},
                                                            {"gather", {kGatherElements}},
                                                            {"gatherb", {kGatherBlocks}},
                                                            {"ln", {kLn}},
                                                            {"lrelu", {kLeakyRelu}},
                                                            {"madd", {kMulDstAdd, 3}},
                                                            {"maddrelu", {kMulAddRelu, 3}},
                                                            {"max", {kMax, 2}},
                                                            {"maxs", {kMax}},
                                                            {"min", {kMin, 2}},
                                                            {"mins", {kMin}},
                                                            {"mla", {kMulAddDst, 3}},
                                                            {"mrgsort", {kMergeSort}},
                                                            {"mul", {kMul, 2}},
                                                            {"mulconv", {kMulCast, 2}},
                                                            {"muls", {kMul}},
                                                            {"not", {kNot}},
                                                            {"or", {kOr, 2}},
                                                            {"rec", {kReciprocalCoarse}},
                                                            {"reduce", {kGatherMask}},
                                                            {"reducev2", {kGatherMask}},
                                                            {"relu", {kRelu}},
                                                            {"rsqrt", {kRsqrtCoarse}},
                                                            {"sel", {kSelect, 2}},
                                                            {"shl", {kShiftLeft}},
                                                            {"shr", {kShiftRight}},
                                                            {"sqrt", {kSqrt}},
                                                            {"sub", {kSub, 2}},
                                                            {"subrelu", {kSubRelu, 2}},
                                                            {"subreluconv", {kSubReluCast, 2}}};
  return kTable;
}

// Only an operand's width matters to its timing.
isa::DType WidthOf(const std::string& name) {
  const bool wide = name == "float" || name.ends_with("32") || name.ends_with("64");
  return wide ? isa::DType::kF32 : isa::DType::kF16;
}

struct Probe {
  Instruction instruction;
  isa::DType dtype;
  uint32_t repeats;
  std::array<uint32_t, 4> addresses;  // Of the destination and then the sources.
  bool alone;                         // It is timed to its end.
};

double CyclesOf(sim::TensorUnit& unit, const Probe& probe) {
  std::vector<isa::TensorOp::Operand> sources;
  for (size_t i = 0; i < probe.instruction.sources; ++i) sources.push_back({probe.dtype, probe.addresses[i + 1]});
  // The streams of merges have short lists.
  const isa::Region lists{.run_bytes = isa::kVectorBytes, .rank = 1, .axes = {{{probe.repeats, isa::kVectorBytes}}}};
  const sim::TensorUnit::Cost cost = unit.Time({.op = probe.instruction.op,
                                                .repeats = probe.repeats,
                                                .destination = {probe.dtype, probe.addresses[0]},
                                                .sources = sources,
                                                .reads = {&lists, 1}});
  return cost.cycles + (probe.alone ? cost.latency_cycles : 0);
}

}  // namespace

Case InstructionCase(const std::string& data) {
  Points points;
  std::vector<Probe> probes;
  for (Row& row : ReadTable(data + "/kernels/instruction_streams_910b.csv")) {
    const auto instruction = Instructions().find(row["op"].substr(1));
    if (instruction == Instructions().end()) continue;
    const std::string& dtypes = row["operand_dtypes"];
    // The streams behave as if all operands began in the same group of banks.
    probes.push_back({instruction->second,
                      WidthOf(dtypes.substr(0, dtypes.find('/'))),
                      static_cast<uint32_t>(std::stoi(row["repeats"])),
                      {131072, 0, 65536, 131072}});
    points.push_back({&kStreamCycles, "ascend910b", row["op"], dtypes + " x " + row["repeats"], 'B',
                      std::stod(row["cycles_per_instruction"])});
  }
  for (Row& row : ReadTable(data + "/kernels/isolated_instructions_910b.csv")) {
    if (row["grade"] == "C") continue;
    const auto number = [&](const char* key) {
      return row[key].empty() ? 0U : static_cast<uint32_t>(std::stoi(row[key]));
    };
    const isa::DType dtype = row["op"] == "cast" ? isa::DType::kF32 : WidthOf(row["dtype"]);
    const uint32_t row_repeats = (number("cols") * isa::Bytes(dtype) + isa::kVectorBytes - 1) / isa::kVectorBytes;
    probes.push_back({Instructions().at(row["op"]),
                      dtype,
                      number("rows") * row_repeats,
                      {number("dst"), number("src0"), number("src1")},
                      true});
    points.push_back({&kIsolatedCycles, "ascend910b", "one " + row["op"],
                      fmt::format("{} {}x{}", row["dtype"], row["rows"], row["cols"]), 'B', std::stod(row["cycles"])});
  }
  return {std::move(points), [probes = std::move(probes)](const sim::Chip& chip) {
            sim::TensorUnit unit(chip);
            std::vector<double> cycles;
            for (const Probe& probe : probes) cycles.push_back(CyclesOf(unit, probe));
            return cycles;
          }};
}

}  // namespace aicsim::calibrate
