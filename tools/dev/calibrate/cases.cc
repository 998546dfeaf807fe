#include "tools/dev/calibrate/cases.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <nlohmann/json.hpp>
#include <sstream>

#include "sim/io/file.h"
#include "sim/launch/device.h"
#include "sim/vector/tensor_unit.h"
#include "tools/dev/calibrate/kernels/job.h"
#include "tools/vf/score.h"

namespace aicsim::calibrate {
namespace {

using isa::Pipe;
using Row = std::map<std::string, std::string>;

// The scalar loops of the add family run on this share of their rows, and their times are scaled back up.
constexpr int kScalarShrink = 128;

struct Outcome {
  sim::Profile profile;
  double region_cycles = 0;
};

// Each case has a chip of its own, with L2 empty.
Outcome RunKernel(const std::string& chip, const std::string& family, Row params) {
  // Pages that are never written cost no memory.
  static const std::unique_ptr<void, void (*)(void*)> memory(std::calloc(3, Job::kTensorBytes), std::free);
  // The published kernels are built to use all of UB.
  sim::Device device({.check = false}, sim::Chip::Load(chip).With("unified_buffer.reserved_bytes", 0));
  int64_t ticks = 0;
  Job job{.params = std::move(params), .ticks = &ticks};
  for (size_t i = 0; i < job.tensors.size(); ++i) {
    job.tensors[i] = static_cast<std::byte*>(memory.get()) + i * Job::kTensorBytes;
    device.memory().Map(job.tensors[i], Job::kTensorBytes, "tensor");
  }
  const bool is_950 = device.chip().arch() == isa::Arch::k950;
  const Kernel kernel = (is_950 ? Kernels<isa::Arch::k950>() : Kernels<isa::Arch::k910B>()).at(family);
  device.Launch({.name = family, .blocks = job.Number("cores"), .body = [&] { kernel(job); }});
  if (device.profile().HasErrors()) throw std::logic_error(family + ": " + device.profile().findings[0].message);
  return {device.profile(), static_cast<double>(ticks) * device.chip().clock_mhz() /
                                device.chip().Number("core.system_counter_mhz", 1, 1e5)};
}

void RunCase(const std::string& family, const nlohmann::json& record, Points& points) {
  Row params;
  const nlohmann::json flat = record["params"].flatten();
  for (const auto& [pointer, value] : flat.items()) {
    std::string key = pointer.substr(1);
    std::ranges::replace(key, '/', '.');
    params[key] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  const int scale = params["compute"] == "scalar" ? kScalarShrink : 1;
  params["shrunk_by"] = std::to_string(scale);
  const std::string chip = record["chip"] == "Ascend910B" ? "ascend910b" : "ascend950";
  const auto [profile, region_cycles] = RunKernel(chip, family, params);

  const std::string id = record["id"];
  const auto add = [&](const char* set, const char* key, double predicted) {
    if (!record["measured"].contains(key)) return;
    points.push_back({set, chip, family, id.substr(id.rfind('/') + 1), record["grade"].get<std::string>()[0],
                      record["measured"][key], scale * predicted});
  };
  const sim::LaunchProfile& launch = profile.launches[0];
  add(kTaskTime, "task_us", launch.task_us);
  if (scale == 1) add(kVectorTime, "vec_us", profile.BusyUs(launch, Pipe::kVector));
  add(kLoadTime, "mte2_us", profile.BusyUs(launch, Pipe::kMte2));
  add(kStoreTime, "mte3_us", profile.BusyUs(launch, Pipe::kMte3));
  add(kScalarTime, "scalar_us", profile.BusyUs(launch, Pipe::kScalar));
  add(kRegionCycles, "cycles_per_call", region_cycles / 1000);
  add(kRegionCycles, "inferred_cycles_per_call", region_cycles / 1000);
}

// These tables have no quoted fields.
std::vector<Row> ReadTable(const std::string& path) {
  const auto split = [](const std::string& text, char separator) {
    std::vector<std::string> parts;
    std::istringstream stream(text);
    for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
    return parts;
  };
  std::string text = ReadFile(path);
  std::erase(text, '\r');
  const std::vector<std::string> lines = split(text, '\n');
  const std::vector<std::string> names = split(lines[0], ',');
  std::vector<Row> rows(lines.size() - 1);
  for (size_t i = 0; i < rows.size(); ++i) {
    const std::vector<std::string> fields = split(lines[i + 1], ',');
    for (size_t k = 0; k < fields.size(); ++k) rows[i][names[k]] = fields[k];
  }
  return rows;
}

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

// `addresses` are of the destination and then the sources.
sim::TensorUnit::Cost TimeInstruction(const Instruction& instruction, isa::DType dtype, uint32_t repeats,
                                      const std::array<uint32_t, 4>& addresses) {
  static sim::TensorUnit unit(sim::Chip::Load("ascend910b"));
  std::vector<isa::TensorOp::Operand> sources;
  for (size_t i = 0; i < instruction.sources; ++i) sources.push_back({dtype, addresses[i + 1]});
  return unit.Time(
      {.op = instruction.op, .repeats = repeats, .destination = {dtype, addresses[0]}, .sources = sources});
}

void RunStreams(const std::string& folder, Points& points) {
  for (Row& row : ReadTable(folder + "instruction_streams_910b.csv")) {
    const auto instruction = Instructions().find(row["op"].substr(1));
    if (instruction == Instructions().end()) continue;
    const std::string& dtypes = row["operand_dtypes"];
    // The streams behave as if all operands began in the same group of banks.
    const auto cost = TimeInstruction(instruction->second, WidthOf(dtypes.substr(0, dtypes.find('/'))),
                                      std::stoi(row["repeats"]), {131072, 0, 65536, 131072});
    points.push_back({kStreamCycles, "ascend910b", row["op"], dtypes + " x " + row["repeats"], 'B',
                      std::stod(row["cycles_per_instruction"]), static_cast<double>(cost.cycles)});
  }
}

void RunIsolated(const std::string& folder, Points& points) {
  for (Row& row : ReadTable(folder + "isolated_instructions_910b.csv")) {
    const auto number = [&](const char* key) {
      return row[key].empty() ? 0U : static_cast<uint32_t>(std::stoi(row[key]));
    };
    const isa::DType dtype = row["op"] == "cast" ? isa::DType::kF32 : WidthOf(row["dtype"]);
    const uint32_t row_repeats = (number("cols") * isa::Bytes(dtype) + isa::kVectorBytes - 1) / isa::kVectorBytes;
    const auto cost = TimeInstruction(Instructions().at(row["op"]), dtype, number("rows") * row_repeats,
                                      {number("dst"), number("src0"), number("src1")});
    points.push_back({kIsolatedCycles, "ascend910b", row["op"],
                      fmt::format("{} {}x{}", row["dtype"], row["rows"], row["cols"]), row["grade"][0],
                      std::stod(row["cycles"]), static_cast<double>(cost.cycles + cost.latency_cycles)});
  }
}

void RunCopySweeps(const std::string& folder, Points& points) {
  constexpr int kCalls = 20;
  for (Row& row : ReadTable(folder + "dma_size_sweeps.csv")) {
    // The 910B3 is another part, and UB holds less than the largest sizes.
    if (row["chip"] == "Ascend910B3" || row["direction"] == "ub_to_ub" || std::stoi(row["kib"]) > 190) continue;
    const std::string chip = row["chip"] == "Ascend950" ? "ascend950" : "ascend910b";
    row.insert({{"cores", "1"}, {"calls", std::to_string(kCalls)}});
    const Outcome outcome = RunKernel(chip, "copy_sweep", row);
    points.push_back({kCopyTime, chip, row["direction"], row["kib"] + " KiB", 'B', std::stod(row["ns_per_copy"]),
                      outcome.region_cycles / kCalls / outcome.profile.clock_mhz * 1000});
  }
}

}  // namespace

Points RunKernels(const std::string& data, const std::string& filter) {
  Points points;
  for (const char* family :
       {"add", "data_copy", "gelu", "int64_divide", "softmax_rows", "bank_conflict_910b", "bank_conflict_950"}) {
    const nlohmann::json file = nlohmann::json::parse(ReadFile(fmt::format("{}/kernels/{}.json", data, family)));
    for (const nlohmann::json& record : file["cases"]) {
      if (record["id"].get<std::string>().find(filter) != std::string::npos) RunCase(family, record, points);
    }
  }
  return points;
}

Points RunListings(const std::string& data) {
  Points points;
  for (const vf::Listing& listing : vf::TimeFolder(sim::Chip::Load("ascend950"), data + "/vf")) {
    for (const vf::Case& one : listing.cases) {
      if (one.reference_cycles == 0) continue;
      points.push_back({kListingCycles, "ascend950", listing.family, one.name, one.loose ? 'C' : 'A',
                        one.reference_cycles, static_cast<double>(one.Cycles())});
    }
  }
  return points;
}

Points RunSingleInstructions(const std::string& data) {
  Points points;
  for (const auto run : {RunStreams, RunIsolated, RunCopySweeps}) run(data + "/kernels/", points);
  return points;
}

Points RunAll(const std::string& data) {
  Points points = RunKernels(data);
  for (const Points& more : {RunListings(data), RunSingleInstructions(data)}) {
    points.insert(points.end(), more.begin(), more.end());
  }
  return points;
}

}  // namespace aicsim::calibrate
