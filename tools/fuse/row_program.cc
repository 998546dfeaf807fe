#include "tools/fuse/row_program.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/record/error.h"
#include "sim/io/spelling.h"
#include "tools/fuse/code_text.h"
#include "tools/fuse/host_program.h"
#include "tools/fuse/stage_axes.h"

namespace aicsim::fuse {
namespace {

constexpr int kMostBuffers = 1024;
constexpr int kMostPhases = 64;
using AnyPlan = rows::Plan<kMostStageAxes, 32, kMostBuffers, kMostPhases>;

template <class T>
std::string ListOf(const T* numbers, size_t count) {
  std::vector<std::string> texts;
  for (size_t i = 0; i < count; ++i) texts.push_back(std::to_string(numbers[i]));
  return "{" + Join(texts) + "}";
}

std::string PlanText(const AnyPlan& plan, const rows::Nest& nest, size_t buffers) {
  const size_t axes = nest.extents.size();
  std::vector<std::string> fields = {"/*extent=*/" + ListOf(plan.extent, axes)};
  for (const auto& [name, value] :
       std::initializer_list<std::pair<const char*, int64_t>>{{"groups", plan.groups},
                                                              {"groups_per_core", plan.groups_per_core},
                                                              {"pieces", plan.pieces},
                                                              {"pieces_per_core", plan.pieces_per_core},
                                                              {"exchange_offset", plan.exchange_offset},
                                                              {"reduced", plan.reduced},
                                                              {"rows", plan.rows},
                                                              {"columns", plan.columns},
                                                              {"pitch", plan.pitch},
                                                              {"team", plan.team},
                                                              {"meetings", plan.meetings},
                                                              {"input_slots", plan.input_slots},
                                                              {"output_slots", plan.output_slots},
                                                              {"held", plan.held},
                                                              {"phases", plan.phases},
                                                              {"exchange_address", plan.exchange_address},
                                                              {"exchange_bytes", plan.exchange_bytes},
                                                              {"ub_bytes", plan.ub_bytes}}) {
    fields.push_back(fmt::format("/*{}=*/{}", name, value));
  }
  std::vector<std::string> phases, streams;
  for (const rows::PhasePlan& phase : std::span(plan.phase).first(plan.phases)) {
    phases.push_back(fmt::format("{{{}, {}, {}}}", phase.reads, phase.writes, phase.visits_pieces));
  }
  for (const auto& s : std::span(plan.stream).first(nest.streams.size())) {
    streams.push_back(fmt::format("{{{}, {}, {}, {}, {}, {}, {}, {}, {}}}", s.offset, ListOf(s.stride, axes), s.address,
                                  s.slot_bytes, s.pitch, s.extra_columns, s.bytes, s.span, s.bypasses_l2));
  }
  fields.push_back("/*buffer=*/" + ListOf(plan.buffer, buffers));
  fields.push_back("/*phase=*/{" + Join(phases) + "}");
  return Wrapped("    {", fields, ",") + Wrapped("     /*stream=*/{", streams, "}},");
}

// Its includes of other headers go, since those stand before it.
std::string Pasted(const std::string& path) {
  std::string text;
  for (const std::string& line : Split(HeaderText(path, "generated"), '\n')) {
    const bool is_dropped =
        line == "#pragma once" || (line.starts_with("#include \"") && line.find('/') != std::string::npos);
    if (!is_dropped) text += line + "\n";
  }
  return text;
}

}  // namespace

std::vector<std::vector<rows::Choice>> ChoicesFor(const RowKernel& kernel, const rows::Chip& chip) {
  std::vector<std::vector<rows::Choice>> choices;
  for (const RowKernel::Nest& code : kernel.nests()) {
    const rows::Nest& nest = code.for_planner;
    if (nest.in_pieces.phases.size() > kMostPhases ||
        std::max(nest.resident.buffers.size(), nest.in_pieces.buffers.size()) > kMostBuffers) {
      throw InputError(fmt::format("reductions nest at most {} deep, and a kernel has at most {} buffers",
                                   kMostPhases - 2, kMostBuffers));
    }
    if (choices.emplace_back(rows::Choices(nest, chip)).empty()) {
      throw InputError(fmt::format("{} bytes of UB are too few for this kernel's buffers", chip.ub_bytes));
    }
  }
  return choices;
}

std::string Summary(const rows::Choice& choice) {
  return fmt::format("tile {}x{}, {}{}, {}", choice.rows, choice.columns, Counted(choice.cores, "core"),
                     choice.team > 1 ? fmt::format(" in teams of {}", choice.team) : "",
                     Counted(choice.input_slots, "slot"));
}

std::string WriteRowProgram(const RowKernel& kernel, const Tensors& tensors, const rows::Chip& chip,
                            const std::vector<rows::Choice>& choices) {
  int64_t workspace_bytes = kernel.stages().sizes.Value(kernel.stages().workspace_bytes);
  int64_t cores = 1;
  std::vector<bool> resident;
  std::string tiling;
  for (size_t i = 0; i < choices.size(); ++i) {
    const rows::Nest& nest = kernel.nests()[i].for_planner;
    const rows::Layout layout(nest, chip, choices[i]);
    AnyPlan plan;
    layout.Write(plan, workspace_bytes);
    workspace_bytes += layout.workspace_bytes();
    cores = std::max(cores, layout.choice().cores);
    resident.push_back(layout.is_resident());
    tiling += fmt::format("    // {}.\n", Summary(layout.choice())) +
              PlanText(plan, nest, (resident.back() ? nest.resident : nest.in_pieces).buffers.size());
  }
  for (Node scalar : kernel.stages().scalars) {
    scalar.formula.clear();
    tiling += fmt::format("    /*{}=*/{},\n", scalar.name, LiteralOf(scalar));
  }

  std::string source = ProgramHeading(kernel.graph());
  for (const std::string& header : kernel.Headers()) source += Pasted(header);
  source += fmt::format("namespace generated {{\n\n{}\n{}\n}}  // namespace generated\n\n",
                        kernel.TilingStruct("Tiling"), kernel.DeviceCode("Tiling", resident));

  std::vector<std::string> parameters, arguments = {"tiling"}, addresses;
  for (const std::string& name : kernel.Parameters()) {
    parameters.push_back("GM_ADDR " + name);
    arguments.push_back(name);
    addresses.push_back(fmt::format("tensors[{}]", addresses.size()));
  }
  parameters.insert(parameters.end(), {"GM_ADDR workspace", "generated::Tiling tiling"});
  arguments.emplace_back("workspace");
  addresses.insert(addresses.end(), {"workspace", "kTiling"});
  const bool meets = workspace_bytes > 0 || kernel.stages().workspace_bytes != 0;
  source +=
      Wrapped(fmt::format("__global__ {} void fused(", meets ? "__mix__(0, 1)" : "__vector__"), parameters, ") {") +
      Wrapped("  generated::Run(", arguments, ");") + "}\n\n";
  source += fmt::format(
      "// Planned for these shapes. An operator folder plans for any.\nconst generated::Tiling kTiling = {{\n{}}};\n\n",
      tiling);
  return source + HostProgram(kernel.graph(), tensors,
                              fmt::format("uint8_t* workspace = Allocate({});\n", workspace_bytes) +
                                  Wrapped(fmt::format("fused<<<{}, nullptr, stream>>>(", cores), addresses, ");"),
                              "aclrtFree(workspace);\n");
}

}  // namespace aicsim::fuse
