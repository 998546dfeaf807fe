#include "tools/fuse/program.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/io/spelling.h"
#include "tiling/planner.h"
#include "tiling/vendor.h"
#include "tools/fuse/code_text.h"
#include "tools/fuse/host_program.h"

namespace aicsim::fuse {
namespace {

std::string Numbers(std::span<const int64_t> numbers) {
  std::vector<std::string> texts;
  for (const int64_t number : numbers) texts.push_back(std::to_string(number));
  return fmt::format("{{{}}}", Join(texts));
}

std::string BodyOf(const Graph& graph, const Pass& pass, const std::string& name) {
  RegisterCode code(graph);
  std::string statements;
  for (const NodeId id : pass.inputs) statements += code.AfterLoad(id);
  for (const NodeId id : pass.steps) {
    if (code.IsMask(id) || std::ranges::count(pass.outputs, id) == 0) code.Declare(id);
    statements += code.Statement(id);
  }
  for (const NodeId id : pass.outputs) statements += code.BeforeStore(id);

  std::vector<std::string> parameters;
  const auto types = [&](const std::vector<NodeId>& ports) {
    std::vector<std::string> names;
    for (const NodeId id : ports) {
      names.push_back(TypeName(graph[id].dtype));
      parameters.push_back(fmt::format("{}& {}", RegisterCode::TypeOf(graph[id].dtype), code.PortOf(id)));
    }
    return names;
  };
  const std::string outputs = Wrapped("  using Outputs = std::tuple<", types(pass.outputs), ">;");
  const std::string inputs = Wrapped("  using Inputs = std::tuple<", types(pass.inputs), ">;");
  parameters.emplace_back("MaskReg& all");

  std::string members;
  std::string fills;
  for (const NodeId id : code.constants()) {
    members += fmt::format("  {} {};\n", RegisterCode::TypeOf(graph[id].dtype), code.NameOf(id));
    fills += fmt::format("    Reg::Duplicate({}, {});\n", code.NameOf(id), LiteralOf(graph[id]));
  }
  if (!fills.empty()) {
    members = fmt::format("\n  // These are filled once, before the loops.\n{}  __simd_callee__ {}() {{\n{}  }}\n",
                          members, name, fills);
  }
  return fmt::format(
      "struct {} {{\n{}{}  static constexpr tiling::Work kWork = {{/*lanes=*/{}, /*cycles=*/{}}};\n{}\n{}{}{}  "
      "}}\n}};\n\n",
      name, inputs, outputs, pass.lanes, pass.cycles, members,
      Wrapped("  __simd_callee__ void operator()(", parameters, ") {"), code.Declarations(4), Indented(statements, 4));
}

std::string DeviceCode(const Kernel& kernel, int unroll) {
  constexpr const char* kSignature = "__global__ __vector__ void fused(tiling::Plan plan, Addresses tensors) {\n";
  if (kernel.work.broadcasts) {
    return BodyOf(kernel.graph, kernel.passes.front(), "Body") + kSignature +
           fmt::format("  Elementwise<Body>::RunUnrolled<{}>(plan, tensors);\n}}\n", unroll);
  }
  std::string bodies;
  std::string calls;
  int number = 0;
  for (const Pass& pass : kernel.passes) {
    const std::string name = fmt::format("Pass{}", ++number);
    bodies += BodyOf(kernel.graph, pass, name);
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

constexpr const char* kPreamble = R"(#include "kernels/ascend950/passes.h"
#include "kernels/ascend950/quotients.h"
#include "tiling/planner.h"
#include "tiling/vendor.h"

using namespace aicsim;
using namespace aicsim::kernels;

)";

constexpr const char* kLaunch = R"(const tiling::Plan plan = MakePlan();
Addresses addresses = {};
std::copy_n(tensors, kTensors, addresses.begin());
if (kTensorBytes[kInputs] > 0) fused<<<plan.cores, nullptr, stream>>>(plan, addresses);
)";

}  // namespace

std::string WriteProgram(const Graph& graph, const Kernel& kernel, const Tensors& tensors,
                         const tiling::Machine& machine, bool vendor_tiling) {
  const tiling::Problem problem = ProblemOf(kernel, tensors, machine);
  const tiling::Plan plan = vendor_tiling ? VendorPlan(problem, NarrowestBytes(kernel)) : ChoosePlan(problem);
  return fmt::format("{}{}{}\n{}\n{}", ProgramHeading(graph), kPreamble, DeviceCode(kernel, plan.choice.unroll),
                     PlanCode(kernel, problem, plan, vendor_tiling), HostProgram(graph, tensors, kLaunch));
}

}  // namespace aicsim::fuse
