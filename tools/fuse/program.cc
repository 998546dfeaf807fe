#include "tools/fuse/program.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "sim/io/spelling.h"
#include "tiling/planner.h"
#include "tiling/vendor.h"

namespace aicsim::fuse {
namespace {

constexpr size_t kColumns = 120;

// The shortest text that gives exactly this value.
std::string LiteralOf(const Node& node) {
  const auto [real, imaginary, integer] = *node.constant;
  if (!IsFloat(node.dtype)) {
    const std::string digits = integer == INT64_MIN ? "INT64_MIN" : std::to_string(integer);
    return node.dtype == DType::kS32 && integer != INT32_MIN ? digits
                                                             : fmt::format("{}{{{}}}", TypeName(node.dtype), digits);
  }
  std::string text = fmt::format("{}", static_cast<float>(real));
  text += text.find_first_of(".e") == std::string::npos ? ".0f" : "f";
  if (!std::isfinite(real)) text = std::isnan(real) ? "NAN" : real > 0 ? "INFINITY" : "-INFINITY";
  return node.dtype == DType::kF32 ? text : fmt::format("{}({})", TypeName(node.dtype), text);
}

std::string RegisterType(DType dtype) {
  return fmt::format("{}<{}>", Bytes(dtype) == 8 ? "RegPair" : "RegTensor", TypeName(dtype));
}

// Items between `head` and `tail`, with later lines aligned under the first item.
std::string Wrapped(const std::string& head, const std::vector<std::string>& items, std::string_view tail) {
  std::string text = head;
  for (size_t i = 0; i < items.size(); ++i) {
    const size_t column = text.size() - (text.rfind('\n') + 1);
    if (i > 0)
      text += column + items[i].size() + tail.size() + 2 > kColumns ? ",\n" + std::string(head.size(), ' ') : ", ";
    text += items[i];
  }
  return fmt::format("{}{}\n", text, tail);
}

std::string Numbers(std::span<const int64_t> numbers) {
  std::vector<std::string> texts;
  for (const int64_t number : numbers) texts.push_back(std::to_string(number));
  return fmt::format("{{{}}}", Join(texts));
}

// Users' names get a suffix, which keeps them apart from keywords, macros and the names made here.
class BodyWriter : public Call {
 public:
  BodyWriter(const Graph& graph, const Pass& pass) : graph_(graph), pass_(pass) {}

  std::string Write(const std::string& name) {
    std::string statements;
    const auto add = [&](const std::string& statement) { statements += fmt::format("    {}\n", statement); };
    for (const NodeId id : pass_.inputs) {
      if (!IsMask(id)) continue;
      Declare(id);
      add(fmt::format("Reg::Compares<uint8_t, CMPMODE::NE>({}, {}, uint8_t{{0}}, all);", NameOf(id), PortOf(id)));
    }
    for (const NodeId id : pass_.steps) {
      node_ = id;
      arity = graph_[id].op->arity;
      dtype = graph_[id].dtype;
      from = graph_[graph_[id].operands.back()].dtype;
      if (IsMask(id) || std::ranges::count(pass_.outputs, id) == 0) Declare(id);
      add(graph_[id].op->emit(*this));
    }
    for (const NodeId id : pass_.outputs) {
      if (IsMask(id)) add(fmt::format("Reg::Duplicate({}, uint8_t{{1}}, {});", PortOf(id), NameOf(id)));
    }

    std::vector<std::string> parameters;
    const auto types = [&](const std::vector<NodeId>& ports) {
      std::vector<std::string> names;
      for (const NodeId id : ports) {
        names.push_back(TypeName(graph_[id].dtype));
        parameters.push_back(fmt::format("{}& {}", RegisterType(graph_[id].dtype), PortOf(id)));
      }
      return names;
    };
    const std::string outputs = Wrapped("  using Outputs = std::tuple<", types(pass_.outputs), ">;");
    const std::string inputs = Wrapped("  using Inputs = std::tuple<", types(pass_.inputs), ">;");
    parameters.emplace_back("MaskReg& all");
    std::string locals;
    for (const auto& [type, names] : locals_) locals += Wrapped(fmt::format("    {} ", type), names, ";");
    return fmt::format(
        "struct {} {{\n{}{}  static constexpr tiling::Work kWork = {{/*lanes=*/{}, /*cycles=*/{}}};\n{}\n{}{}{}  "
        "}}\n}};\n\n",
        name, inputs, outputs, pass_.lanes, pass_.cycles, Constants(name),
        Wrapped("  __simd_callee__ void operator()(", parameters, ") {"), locals, statements);
  }

  std::string Result() const override { return NameOf(node_); }
  std::string Register(int operand) const override {
    const NodeId id = graph_[node_].operands[operand];
    if (graph_[id].constant) constants_.insert(id);
    return NameOf(id);
  }
  std::string Literal(int operand) const override {
    const Node& node = graph_[graph_[node_].operands[operand]];
    return node.constant ? LiteralOf(node) : "";
  }

 private:
  bool IsMask(NodeId id) const { return graph_[id].dtype == DType::kBool; }

  std::string NameOf(NodeId id) const {
    const Node& node = graph_[id];
    const auto earlier = std::span(graph_.nodes()).first(id);
    if (node.name.empty()) return fmt::format("{}{}", node.constant ? "constant" : node.op->name(), id);
    return node.name + (std::ranges::count(earlier, node.name, &Node::name) > 0 ? fmt::format("_{}_reg_", id) : "_reg");
  }
  // A bool is a mask in registers, and a byte in UB.
  std::string PortOf(NodeId id) const { return NameOf(id) + (IsMask(id) ? "_bytes" : ""); }

  void Declare(NodeId id) { locals_[IsMask(id) ? "MaskReg" : RegisterType(graph_[id].dtype)].push_back(NameOf(id)); }

  std::string Constants(const std::string& name) const {
    if (constants_.empty()) return "";
    std::string members;
    std::string fills;
    for (const NodeId id : constants_) {
      members += fmt::format("  {} {};\n", RegisterType(graph_[id].dtype), NameOf(id));
      fills += fmt::format("    Reg::Duplicate({}, {});\n", NameOf(id), LiteralOf(graph_[id]));
    }
    return fmt::format("\n  // These are filled once, before the loops.\n{}  __simd_callee__ {}() {{\n{}  }}\n",
                       members, name, fills);
  }

  const Graph& graph_;
  const Pass& pass_;
  NodeId node_ = 0;
  std::map<std::string, std::vector<std::string>> locals_;  // By type.
  mutable std::set<NodeId> constants_;
};

// The kernel's tensors, in order.
std::vector<NodeId> TensorsOf(const Kernel& kernel) {
  std::vector<NodeId> tensors = kernel.inputs;
  for (const Graph::Output& output : kernel.graph.outputs()) tensors.push_back(output.node);
  return tensors;
}

std::string Heading(const Kernel& kernel) {
  std::string text = "// Generated by aicsim fuse.\n//\n";
  std::string source = kernel.graph.source;
  std::ranges::replace(source, '\r', ' ');
  for (const std::string& line : Split(source, '\n')) text += line.empty() ? "" : fmt::format("//   {}\n", line);
  if (!source.empty()) text += "//\n";
  std::string files;
  for (const NodeId id : TensorsOf(kernel)) {
    const Node& node = kernel.graph[id];
    text += fmt::format("//   {:6}  {}: {} {}\n", node.is_input() ? "input" : "output", node.name, Name(node.dtype),
                        tools::ShapeText(node.shape));
    files += fmt::format(" {}.bin", node.name);
  }
  return fmt::format(
      "{}//\n// Run it on raw files, or with none to time it on made-up inputs:\n//   aicsim run FILE.asc --{}\n", text,
      files);
}

std::string DeviceCode(const Kernel& kernel, int unroll) {
  constexpr const char* kSignature = "__global__ __vector__ void fused(tiling::Plan plan, Addresses tensors) {\n";
  if (kernel.work.broadcasts) {
    return BodyWriter(kernel.graph, kernel.passes.front()).Write("Body") + kSignature +
           fmt::format("  Elementwise<Body>::RunUnrolled<{}>(plan, tensors);\n}}\n", unroll);
  }
  std::string bodies;
  std::string calls;
  int number = 0;
  for (const Pass& pass : kernel.passes) {
    const std::string name = fmt::format("Pass{}", ++number);
    bodies += BodyWriter(kernel.graph, pass).Write(name);
    std::vector<std::string> operands;
    for (const std::vector<NodeId>& ports : {pass.inputs, pass.outputs}) {
      for (const NodeId id : ports) {
        const auto [is_temporary, index] = kernel.places.at(id);
        operands.push_back(is_temporary ? fmt::format("Temporary({})", index) : std::to_string(index));
      }
    }
    calls += Wrapped(fmt::format("    RunPass<{}>(loop.tile(), {{", name), operands, "});");
  }
  return fmt::format(
      "{}{}  const CastsChooseSaturation casts;\n  for (TileLoop loop(plan, tensors); loop.Next();) {{\n{}  }}\n}}\n",
      bodies, kSignature, calls);
}

tiling::Problem ProblemOf(const Kernel& kernel, const Tensors& tensors, const tiling::Machine& machine) {
  tiling::Problem problem{{}, {}, kernel.work, machine};
  for (const NodeId id : kernel.inputs) {
    const tools::Tensor& tensor = tensors.at(kernel.graph[id].name);
    problem.inputs.push_back(
        {Bytes(tensor.dtype()), tensor.shape(), tensor.dense() ? tools::Shape() : tensor.strides()});
  }
  for (const Graph::Output& output : kernel.graph.outputs())
    problem.output_bytes.push_back(Bytes(kernel.graph[output.node].dtype));
  return problem;
}

// Passes that share temporaries need every tensor laid out alike, which the two schedules of rows do not give.
tiling::Plan ChoosePlan(const tiling::Problem& problem) {
  constexpr double kSlack = 8;
  const tiling::Plan best = BestPlan(problem);
  if (problem.work.broadcasts || best.choice.schedule < tiling::Schedule::kPaddedRows) return best;
  for (const auto& [choice, cycles] : Candidates(problem, kSlack)) {
    if (choice.schedule < tiling::Schedule::kPaddedRows)
      return LayOut(problem, RowSpace(problem, true), choice).value();
  }
  RefuseSmallUb(problem);
}

int NarrowestBytes(const Kernel& kernel) {
  int narrowest = 8;
  for (const auto& [id, place] : kernel.places) narrowest = std::min(narrowest, Bytes(kernel.graph[id].dtype));
  return narrowest;
}

// Assigning to the problem's vectors would take the compiler longer than initialising them.
std::string PlanCode(const Kernel& kernel, const tiling::Problem& problem, const tiling::Plan& plan,
                     bool vendor_tiling) {
  std::vector<std::string> inputs;
  for (const auto& [bytes, shape, strides] : problem.inputs)
    inputs.push_back(fmt::format("{{{}, {}, {}}}", bytes, Numbers(shape), Numbers(strides)));
  const tiling::Work& work = problem.work;
  std::string text = "tiling::Plan MakePlan() {\n  tiling::Problem problem = {\n";
  text += Wrapped("      /*inputs=*/{", inputs, "},  // Element bytes, shape, strides.");
  text += fmt::format("      /*output_bytes=*/{}}};\n",
                      Numbers(tools::Shape(problem.output_bytes.begin(), problem.output_bytes.end())));
  text += work.broadcasts ? "  problem.work = Body::kWork;\n"
                          : fmt::format(
                                "  problem.work = {{/*lanes=*/{}, /*cycles=*/{}, /*calls=*/{}, /*temporaries=*/{}, "
                                "/*temporary_bytes=*/{}, false}};\n",
                                work.lanes, work.cycles, work.calls, work.temporaries, work.temporary_bytes);
  text += fmt::format("  problem.machine.cores = {};\n  problem.machine.ub_bytes = {};\n", problem.machine.cores,
                      problem.machine.ub_bytes);
  if (vendor_tiling) {
    return fmt::format("{}  // {}.\n  return tiling::VendorPlan(problem, /*narrowest_bytes=*/{});\n}}\n", text,
                       Summary(plan), NarrowestBytes(kernel));
  }
  const tiling::Choice& choice = plan.choice;
  constexpr std::array kSchedules = {"kOneDim", "kNdDma",      "kStrided", "kUbBroadcast",
                                     "kGather", "kPaddedRows", "kLongRows"};
  static_assert(kSchedules.size() == tiling::kScheduleNames.size());
  return fmt::format(
      "{}  // Chosen for these shapes from tiling::Candidates(problem).\n"
      "  const tiling::Choice choice = {{tiling::Schedule::{}, /*tile=*/{}, /*cores=*/{},\n"
      "                                 /*depth=*/{}, /*unroll=*/{}, /*column_major=*/{}, /*spares_l2=*/{}}};\n"
      "  return tiling::LayOut(problem, tiling::RowSpace(problem, true), choice).value();\n}}\n",
      text, kSchedules[static_cast<int>(choice.schedule)], Numbers(std::span(choice.tile).first(plan.global.rank)),
      choice.cores, choice.depth, choice.unroll, choice.column_major, choice.spares_l2);
}

constexpr const char* kPreamble = R"(#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "acl/acl.h"
#include "kernels/ascend950/divide.h"
#include "kernels/ascend950/exp_dif.h"
#include "kernels/ascend950/passes.h"
#include "tiling/planner.h"
#include "tiling/vendor.h"

using namespace aicsim;
using namespace aicsim::kernels;

)";

constexpr const char* kHostCode = R"(
void Check(bool ok, const char* problem, const char* subject) {
  if (ok) return;
  std::fprintf(stderr, "%s: %s\n", subject, problem);
  std::exit(2);
}

char staged[1 << 20];  // Tensors pass between files and the device in pieces.

// An input from its file, or with no file an input or an output of bytes that are a plain number in every dtype.
uint8_t* Upload(size_t bytes, const char* path) {
  void* device = nullptr;
  Check(aclrtMalloc(&device, bytes > 0 ? bytes : 1, ACL_MEM_MALLOC_HUGE_FIRST) == ACL_SUCCESS, "failed", "aclrtMalloc");
  std::FILE* file = path != nullptr ? std::fopen(path, "rb") : nullptr;
  Check(path == nullptr || file != nullptr, "cannot be read", path);
  std::memset(staged, 0x3C, std::min(sizeof(staged), bytes));
  for (size_t done = 0; done < bytes; done += sizeof(staged)) {
    const size_t piece = std::min(sizeof(staged), bytes - done);
    Check(file == nullptr || std::fread(staged, 1, piece, file) == piece, "does not have the size of its tensor", path);
    aclrtMemcpy(static_cast<uint8_t*>(device) + done, piece, staged, piece, ACL_MEMCPY_HOST_TO_DEVICE);
  }
  Check(file == nullptr || (std::fgetc(file) == EOF && std::fclose(file) == 0), "does not have the size of its tensor", path);
  return static_cast<uint8_t*>(device);
}

void Download(const uint8_t* device, size_t bytes, const char* path) {
  std::FILE* file = std::fopen(path, "wb");
  Check(file != nullptr, "cannot be written", path);
  for (size_t done = 0; done < bytes; done += sizeof(staged)) {
    const size_t piece = std::min(sizeof(staged), bytes - done);
    aclrtMemcpy(staged, piece, device + done, piece, ACL_MEMCPY_DEVICE_TO_HOST);
    Check(std::fwrite(staged, 1, piece, file) == piece, "cannot be written", path);
  }
  Check(std::fclose(file) == 0, "cannot be written", path);
}

int main(int argc, char** argv) {
  const bool has_files = argc > 1;
  Check(!has_files || argc == kTensors + 1, "give one file for each input and output, or none", argv[0]);
  aclInit(nullptr);
  aclrtSetDevice(0);
  aclrtStream stream = nullptr;
  aclrtCreateStream(&stream);

  Addresses tensors = {};
  for (int i = 0; i < kTensors; ++i) tensors[i] = Upload(kTensorBytes[i], has_files && i < kInputs ? argv[i + 1] : nullptr);
  const tiling::Plan plan = MakePlan();
  if (kTensorBytes[kInputs] > 0) fused<<<plan.cores, nullptr, stream>>>(plan, tensors);
  aclrtSynchronizeStream(stream);
  for (int i = kInputs; i < kTensors && has_files; ++i) Download(tensors[i], kTensorBytes[i], argv[i + 1]);

  for (int i = 0; i < kTensors; ++i) aclrtFree(tensors[i]);
  aclrtDestroyStream(stream);
  aclrtResetDevice(0);
  aclFinalize();
}
)";

}  // namespace

std::string WriteProgram(const Kernel& kernel, const Tensors& tensors, const tiling::Machine& machine,
                         bool vendor_tiling) {
  const tiling::Problem problem = ProblemOf(kernel, tensors, machine);
  const tiling::Plan plan = vendor_tiling ? VendorPlan(problem, NarrowestBytes(kernel)) : ChoosePlan(problem);
  std::vector<std::string> sizes;
  for (const NodeId id : TensorsOf(kernel)) {
    const Node& node = kernel.graph[id];
    uint64_t bytes = Bytes(node.dtype);
    for (const int64_t extent : node.shape) bytes *= extent;
    sizes.push_back(std::to_string(node.is_input() ? tensors.at(node.name).bytes() : bytes));
  }
  return fmt::format("{}{}{}\nconstexpr int kInputs = {};\nconstexpr int kTensors = {};\n{}\n{}{}", Heading(kernel),
                     kPreamble, DeviceCode(kernel, plan.choice.unroll), kernel.inputs.size(), sizes.size(),
                     Wrapped("constexpr size_t kTensorBytes[] = {", sizes, "};"),
                     PlanCode(kernel, problem, plan, vendor_tiling), kHostCode);
}

}  // namespace aicsim::fuse
