#include "tools/vf/listing.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>

#include "sim/io/json_field.h"
#include "sim/io/spelling.h"
#include "sim/vector/assess.h"
#include "sim/vector/banks.h"

namespace aicsim::vf {
namespace {

using Names = std::vector<std::string>;
using isa::DType;
using namespace sim::vector;

const Names kSpans = {"isolated", "back_to_back", "mean_of_5", "sum_of_launches"};
constexpr int64_t kMaxTrips = 65535;
constexpr int64_t kMaxAddress = kSpillAddress - 1;
constexpr int kMaxNesting = 32;

struct Types {
  DType from;
  DType to;
};

Types ReadTypes(const JsonField& field) {
  static const std::map<std::string, DType, std::less<>> kAliases = {
      {"b16", DType::kF16}, {"b32", DType::kF32}, {"b64", DType::kU64}, {"mask", DType::kBool}, {"int", DType::kS32}};
  const auto read = [&](const std::string& name) {
    if (const auto alias = kAliases.find(name); alias != kAliases.end()) return alias->second;
    for (int index = 0; index < isa::kDTypeCount; ++index) {
      const auto dtype = static_cast<DType>(index);
      if (name == ShortName(dtype) || name == isa::Name(dtype)) return dtype;
    }
    field.Refuse(
        fmt::format("unknown type \"{}\": give f32, f16, bf16, f8, hif8, f4, s4 to s64, u8 to u64, b8 to b64 "
                    "or FROM>TO",
                    name));
  };
  const Names sides = Split(Lowercase(field.Text()), '>');
  if (sides.size() > 2) field.Refuse("a conversion is FROM>TO");
  return {read(sides.front()), read(sides.back())};
}

// How an access spreads over UB.
struct Distribution {
  std::string name;
  int bytes;  // 0 for one element.
};
const std::vector<Distribution> kDistributions = {
    {"NORM", 256}, {"DINTLV", 512}, {"INTLV", 512}, {"DS", 512}, {"US", 128}, {"PACK", 128}, {"UNPACK", 128},
    {"PACK4", 64}, {"UNPACK4", 64}, {"BLK", 32},    {"E2B", 32}, {"BRC", 0},  {"ONEPT", 0}};
const std::map<std::string_view, int> kOwnBytes = {
    {"VLD.DINTLV", 512}, {"VLD.DS", 512}, {"VST.INTLV", 512}, {"VST.ONEPT", 0}, {"VLDAS", 32}, {"PLD", 32},
    {"PST", 32},         {"PSTU", 0},     {"VSTUS", 0},       {"VSTAS", 0},     {"VSTAR", 0}};

// Turns one case's nodes into a program.
class ProgramReader {
 public:
  ProgramReader(const UnitSpec& spec, const JsonField& test) : spec_(spec), types_(ReadTypes(test["dtype"])) {
    if (const std::optional<JsonField> ub = test.Find("ub")) {
      for (const std::string& name : ub->Keys()) {
        if (const std::optional<JsonField> address = ub->Find(name)) buffers_[name] = address->Integer(0, kMaxAddress);
      }
    }
  }

  Program Read(const JsonField& nodes) {
    Program program;
    ReadNodes(nodes, program, 0);
    SetUpPointers(program);
    return program;
  }

 private:
  void ReadNodes(const JsonField& nodes, Program& out, int nesting) {
    if (nesting > kMaxNesting) nodes.Refuse(fmt::format("loops and repeats nest more than {} deep", kMaxNesting));
    for (const JsonField& node : nodes.Items()) {
      Count(node, 1, runs_);
      if (node.Find("loop")) {
        ReadLoop(node, out, nesting);
      } else if (node.Find("repeat")) {
        ReadRepeat(node, out, nesting);
      } else if (node.Find("op")) {
        out.push_back(ReadInstruction(node));
      } else {
        node.Refuse(R"(needs "op", "loop" or "repeat")");
      }
    }
  }

  void Count(const JsonField& node, int64_t nodes, int64_t executed) {
    if ((nodes_ += nodes) > Case::kMaxNodes)
      node.Refuse(fmt::format("a case may hold {} nodes", Grouped(Case::kMaxNodes)));
    if ((executed_ += executed) > Case::kMaxInstructions) TooLong(node);
  }

  [[noreturn]] static void TooLong(const JsonField& node) {
    node.Refuse(fmt::format("a case may execute {} instructions; shorten its loops", Grouped(Case::kMaxInstructions)));
  }

  void ReadRepeat(const JsonField& node, Program& out, int nesting) {
    node.AllowOnly({"repeat", "body", "note"});
    const int64_t copies = node["repeat"].Integer(0, Case::kMaxNodes);
    const int64_t nodes_before = nodes_;
    const int64_t executed_before = executed_;
    Program body;
    ReadNodes(node["body"], body, nesting + 1);
    const int64_t more = std::max<int64_t>(copies - 1, 0);
    Count(node, more * (nodes_ - nodes_before), more * (executed_ - executed_before));
    for (int64_t copy = 0; copy < copies; ++copy) out.insert(out.end(), body.begin(), body.end());
  }

  void ReadLoop(const JsonField& node, Program& out, int nesting) {
    node.AllowOnly({"loop", "body", "unroll", "note"});
    if (std::ssize(trips_) == spec_.loop_depth)
      node.Refuse(fmt::format("hardware loops nest {} deep", spec_.loop_depth));
    const int64_t trips = node["loop"].Integer(0, kMaxTrips);
    const int64_t outer_runs = runs_;
    if ((runs_ *= trips) > Case::kMaxInstructions) TooLong(node);
    Node loop{.role = Role::kLoop, .operands = {static_cast<uint32_t>(trips)}};
    trips_.push_back(trips);
    ReadNodes(node["body"], loop.body, nesting + 1);
    trips_.pop_back();
    runs_ = outer_runs;
    if (trips > 0) out.push_back(std::move(loop));
  }

  Node ReadInstruction(const JsonField& field) {
    if (Lowercase(field["op"].Text()) == "membar") return ReadBarrier(field);
    static const Names kKeys = {"op",   "dst",  "src",  "mask", "dtype",  "ub",          "off",
                                "step", "dist", "post", "note", "blocks", "block_stride"};
    field.AllowOnly(kKeys);
    const std::optional<JsonField> dtype = field.Find("dtype");
    const Types types = dtype ? ReadTypes(*dtype) : types_;
    std::string mnemonic = Uppercase(field["op"].Text());
    const Distribution* distribution = nullptr;
    if (const std::optional<JsonField> dist = field.Find("dist")) {
      Names names;
      for (const Distribution& known : kDistributions) names.push_back(known.name);
      distribution = &kDistributions[dist->Choice(names)];
      if (kOwnBytes.contains(mnemonic + "." + distribution->name)) mnemonic += "." + distribution->name;
    }
    const Opcode* opcode = spec_.Find(mnemonic, types.from, types.to);
    if (opcode == nullptr) {
      field.Refuse(
          fmt::format("unknown instruction \"{}\"; the nearest is {}", mnemonic, Nearest(mnemonic, spec_.Mnemonics())));
    }

    Node node{.role = spec_.classes[opcode->timing_class].role, .opcode = *opcode};
    std::vector<JsonField> sources = field.Items("src");
    for (const JsonField& mask : field.Items("mask")) sources.push_back(mask);
    ReadRegisters(field, field.Items("dst"), "results", node.results);
    ReadRegisters(field, sources, "sources, its mask included", node.sources);
    AddImplicitOperands(node);
    if (node.IsAccess()) ReadAccess(field, distribution, isa::Bytes(types.to), node);
    return node;
  }

  // An accumulating instruction reads its destination, listed or not.
  static void AddImplicitOperands(Node& node) {
    constexpr std::array<std::string_view, 5> kAccumulate = {"VAXPY", "VMULA", "VMADD", "DHIST", "CHIST"};
    auto* unused = std::ranges::find(node.sources, Register());
    if (std::ranges::count(kAccumulate, node.opcode.mnemonic) > 0 && unused != node.sources.end())
      *unused = node.results[0];
  }

  static Node ReadBarrier(const JsonField& field) {
    field.AllowOnly({"op", "kind", "note"});
    constexpr Accesses kLoads = Only(Role::kLoad);
    constexpr Accesses kStores = Only(Role::kStore);
    const size_t kind = field["kind"].Choice({"VST_VLD", "VLD_VST", "VST_VST", "VV_ALL"});
    return BarrierNode(std::array<Accesses, 4>{kStores, kLoads, kStores, kLoads | kStores}[kind],
                       std::array<Accesses, 4>{kLoads, kStores, kStores, kLoads | kStores}[kind]);
  }

  void ReadRegisters(const JsonField& field, const std::vector<JsonField>& names, const char* what,
                     std::span<Register> out) {
    if (names.size() > out.size()) field.Refuse(fmt::format("an instruction has at most {} {}", out.size(), what));
    for (size_t i = 0; i < names.size(); ++i) {
      const std::string name = Lowercase(names[i].Text());
      const size_t file = name.empty() ? std::string_view::npos : std::string_view("vpu").find(name.front());
      if (file == std::string_view::npos)
        names[i].Refuse("a register's name starts with v (vector), p (mask) or u (unaligned state)");
      constexpr uint32_t kMost = Register::kNames - 1;
      const uint32_t number = registers_[file].try_emplace(name, registers_[file].size() + 1).first->second;
      if (number > kMost) names[i].Refuse(fmt::format("a case may name {} registers of this kind", kMost));
      out[i] = {number, static_cast<File>(file)};
    }
  }

  void ReadAccess(const JsonField& field, const Distribution* distribution, int element_bytes, Node& node) {
    const auto own = kOwnBytes.find(node.opcode.mnemonic);
    const int bytes = own != kOwnBytes.end() ? own->second : distribution != nullptr ? distribution->bytes : 256;
    node.footprint.bytes = static_cast<uint16_t>(bytes == 0 ? element_bytes : bytes);
    if (field.Find("blocks") || field.Find("block_stride")) {
      const int64_t stride_bytes = field.Integer("block_stride", 0, kMaxTrips * kRowBytes, kRowBytes);
      if (stride_bytes % kRowBytes != 0) field["block_stride"].Refuse("must be a multiple of 32 bytes");
      node.footprint.blocks = static_cast<uint16_t>(field.Integer("blocks", 1, 8, 8));
      node.footprint.stride_blocks = static_cast<uint16_t>(stride_bytes / kRowBytes);
    }
    if (const std::optional<JsonField> post = field.Find("post")) {
      node.pointer = pointers_.try_emplace(post->Text(), pointers_.size() % UINT8_MAX + 1).first->second;
    }

    const std::optional<JsonField> buffer = field.Find("ub");
    std::vector<int64_t> addresses = {AddressOf(buffer ? buffer->Text() : "") +
                                      field.Integer("off", -kMaxAddress, kMaxAddress, 0)};
    const std::vector<JsonField> steps = field.Items("step");
    if (steps.size() > trips_.size()) {
      field["step"].Refuse(
          fmt::format("has {} inside {}", Counted(std::ssize(steps), "step"), Counted(std::ssize(trips_), "loop")));
    }
    for (size_t level = 0; level < trips_.size() && !steps.empty(); ++level) {
      const int64_t step = level < steps.size() ? steps[level].Integer(-kMaxAddress, kMaxAddress) : 0;
      std::vector<int64_t> inner;
      for (const int64_t address : addresses) {
        for (int64_t trip = 0; trip < trips_[level]; ++trip) inner.push_back(address + trip * step);
      }
      addresses = std::move(inner);
    }
    for (const int64_t address : addresses) {
      if (address < 0) field.Refuse(fmt::format("reaches the address {}", address));
      node.operands.push_back(static_cast<uint32_t>(address % kSpillAddress));  // Only its bank matters.
    }
  }

  // Buffers with no address lie apart, each at the start of a period of the banks.
  int64_t AddressOf(const std::string& buffer) {
    constexpr int64_t kApartBytes = 256 << 10;
    return buffers_.try_emplace(buffer, kApartBytes * std::ssize(buffers_)).first->second;
  }

  const UnitSpec& spec_;
  const Types types_;
  std::map<std::string, int64_t> buffers_;
  std::array<std::map<std::string, uint32_t>, 3> registers_;  // By File.
  std::map<std::string, uint8_t> pointers_;
  std::vector<int64_t> trips_;  // Of the enclosing loops, outermost first.
  int64_t runs_ = 1;            // Their product.
  int64_t nodes_ = 0;
  int64_t executed_ = 0;
};

Case TimeCase(const std::shared_ptr<const UnitSpec>& spec, const JsonField& field) {
  Case test{.name = field["name"].Text(), .launches = field.Integer("launches", 1, INT32_MAX, 1)};
  if (const std::optional<JsonField> span = field.Find("span")) {
    test.span = static_cast<Span>(span->Choice(kSpans));
  } else if (test.launches > 1) {
    test.span = Span::kSumOfLaunches;
  }
  if (const std::optional<JsonField> reference = field.Find("reference_cycles")) {
    test.reference_cycles = reference->Number();
    if (test.reference_cycles < 0) reference->Refuse("must be a number of cycles");
  }
  if (const std::optional<JsonField> grade = field.Find("grade")) test.loose = Lowercase(grade->Text()) == "loose";
  test.cost = Assess({spec, ProgramReader(*spec, field).Read(field["program"])});
  return test;
}

}  // namespace

const char* Name(Span span) { return kSpans[static_cast<int>(span)].c_str(); }

int64_t Case::Cycles() const {
  const int64_t queued = cost.cycles - cost.overlap_cycles;
  switch (span) {
    case Span::kIsolated:
      return cost.cycles;
    case Span::kBackToBack:
      return queued;
    case Span::kMeanOfFive:
      return (cost.cycles + 4 * queued + 2) / 5;
    case Span::kSumOfLaunches:
      break;
  }
  return cost.cycles + (launches - 1) * queued;
}

Listing TimeListing(const sim::Chip& chip, std::string_view json, const std::string& file, const Names& only) {
  const auto spec = std::make_shared<const UnitSpec>(chip);
  const JsonField root = JsonField::Parse(json, file);
  Listing listing{std::filesystem::path(file).stem().string()};
  std::vector<JsonField> cases;
  if (root.is_list()) {
    cases = root.Items();
  } else if (root.Find("program")) {
    cases.push_back(root);
  } else {
    if (root.Integer("format", 0, INT32_MAX, 1) != 1) root.Refuse("this release reads listings with \"format\": 1");
    if (const std::optional<JsonField> family = root.Find("family")) listing.family = family->Text();
    cases = root["cases"].Named(file + ": cases").Items();
  }
  if (cases.empty()) root.Refuse("has no cases");
  for (const JsonField& test : cases) {
    const std::string& name = test["name"].Text();
    if (!only.empty() && std::ranges::count(only, name) == 0) continue;
    listing.cases.push_back(TimeCase(spec, test.Named(fmt::format("{}: {}", file, name.substr(0, 100)))));
  }
  return listing;
}

}  // namespace aicsim::vf
