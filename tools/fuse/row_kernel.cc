#include "tools/fuse/row_kernel.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "sim/io/file.h"
#include "sim/io/spelling.h"
#include "tools/fuse/code_text.h"
#include "tools/fuse/host_program.h"

namespace aicsim::fuse {
namespace {

rows::Nest ForPlanner(const Stage& stage, const Sizes& sizes, const RowKernel::Nest& code) {
  rows::Nest nest{
      .meetings = stage.Depth(), .total_bytes = 4, .resident = code.resident.body, .in_pieces = code.in_pieces.body};
  for (size_t a = 0; a < stage.extents.size(); ++a) {
    nest.extents.push_back(sizes.Value(stage.extents[a]));
    nest.reduced |= (stage.reduced[a] ? 1U : 0U) << a;
  }
  for (const Node& node : stage.values.nodes()) {
    if (!node.Has(Operator::kReduces)) continue;
    ++nest.totals;
    nest.total_bytes = std::max(nest.total_bytes, Bytes(node.dtype));
  }
  for (const StageStream& stream : stage.streams) {
    nest.streams.push_back({stream.number,
                            Bytes(stage.values[stream.value].dtype),
                            stage.spans[stream.value],
                            sizes.Value(stream.offset),
                            {}});
    for (const Size& stride : stream.strides) nest.streams.back().strides.push_back(sizes.Value(stride));
  }
  return nest;
}

std::string AddressName(const std::string& tensor, bool is_output, const Graph& graph) {
  if (tensor.empty()) return "workspace";
  const bool is_input_too =
      std::ranges::any_of(graph.nodes(), [&](const Node& node) { return node.is_input() && node.name == tensor; });
  return tensor + (is_output && is_input_too ? "_gm_out" : "_gm");
}

}  // namespace

RowKernel::RowKernel(const Graph& graph, const Tensors& tensors, const Arithmetic& arithmetic)
    : graph_(graph), arch_(arithmetic.arch), stages_(StagesOf(Lower(graph, arithmetic), tensors, !on_910b())) {
  for (const Stage& stage : stages_.stages) {
    const std::string prefix = stages_.stages.size() > 1 ? fmt::format("Stage{}", nests_.size() + 1) : "";
    Nest& nest = nests_.emplace_back();
    nest.resident = on_910b() ? WriteFor910B(stage, true) : WriteFor950(stage, true, prefix);
    if (std::ranges::count(stage.reduced, true) > 0) {
      nest.in_pieces = on_910b() ? WriteFor910B(stage, false) : WriteFor950(stage, false, prefix + "Piece");
    }
    nest.for_planner = ForPlanner(stage, stages_.sizes, nest);
  }
}

bool RowKernel::may_meet() const {
  return stages_.workspace_bytes != 0 ||
         std::ranges::any_of(nests_, [](const Nest& nest) { return nest.for_planner.totals > 0; });
}

std::vector<std::string> RowKernel::Parameters() const {
  std::vector<std::string> names;
  for (const Port& port : PortsOf(graph_)) names.push_back(AddressName(port.name, port.is_output, graph_));
  return names;
}

std::vector<std::string> RowKernel::Headers() const {
  std::vector<std::string> headers = {"tiling/row_plan.h", "kernels/schedule/rows.h",
                                      on_910b() ? "kernels/ascend910b/tiles.h" : "kernels/ascend950/lanes.h"};
  const auto packs = [](const Nest& nest) { return nest.resident.functions.find("PackedRows<") != std::string::npos; };
  if (std::ranges::any_of(nests_, packs)) headers.emplace_back("kernels/ascend950/packed_rows.h");
  const auto divides = [](const Nest& nest) { return nest.resident.functions.find("Divide(") != std::string::npos; };
  if (std::ranges::any_of(nests_, divides)) headers.emplace_back("kernels/ascend950/quotients.h");
  return headers;
}

std::string RowKernel::TilingStruct(const std::string& name) const {
  std::string fields;
  for (size_t i = 0; i < nests_.size(); ++i) {
    const rows::Nest& nest = nests_[i].for_planner;
    fields += fmt::format("  Plan</*axes=*/{}, /*streams=*/{}, /*buffers=*/{}, /*phases=*/{}> stage{};\n",
                          nest.extents.size(), nest.streams.size(),
                          std::max({nest.resident.buffers.size(), nest.in_pieces.buffers.size(), size_t{1}}),
                          std::max(nest.in_pieces.phases.size(), size_t{1}), i + 1);
  }
  for (const Node& scalar : stages_.scalars) fields += fmt::format("  {} {};\n", TypeName(scalar.dtype), scalar.name);
  return fmt::format("struct {} {{\n{}}};\n", name, fields);
}

std::string RowKernel::StageCode(size_t index, bool resident, const std::string& name,
                                 const std::string& tiling_struct) const {
  const Stage& stage = stages_.stages[index];
  const TileCode& code = resident ? nests_[index].resident : nests_[index].in_pieces;
  std::vector<std::string> parameters = {fmt::format("const {}& tiling", tiling_struct)};
  for (const std::string& address : Parameters()) parameters.push_back("GM_ADDR " + address);
  parameters.emplace_back("GM_ADDR workspace");
  std::vector<std::string> streams;
  for (const StageStream& stream : stage.streams)
    streams.push_back(AddressName(stream.tensor, stream.is_output, graph_));

  const char* comment = nests_[index].in_pieces.body.phases.empty() ? ""
                        : resident ? "// All that a core reduces fits UB, and so is read once.\n"
                                   : "// What a core reduces comes in pieces, and each phase reads them again.\n";
  return code.functions + comment + Wrapped(fmt::format("__aicore__ inline void {}(", name), parameters, ") {") +
         Wrapped("  GM_ADDR streams[] = {", streams, "};") +
         fmt::format(
             "  for (Schedule<decltype(tiling.stage{0})> tile(tiling.stage{0}, streams, workspace); tile.Next();) "
             "{{\n{1}  }}\n}}\n\n",
             index + 1, Indented(code.statements, 4));
}

std::string RowKernel::DeviceCode(const std::string& tiling_struct, const std::vector<bool>& resident) const {
  std::vector<std::string> arguments = Parameters();
  arguments.insert(arguments.begin(), "tiling");
  arguments.emplace_back("workspace");
  std::string functions;
  std::string run = on_910b() ? "" : "const CastsChooseSaturation casts;\n";
  for (size_t i = 0; i < nests_.size(); ++i) {
    const auto call = [&](bool is_resident) {
      const std::string name = fmt::format("Stage{}{}", i + 1, is_resident ? "" : "InPieces");
      functions += StageCode(i, is_resident, name, tiling_struct);
      return Wrapped(name + "(", arguments, ");");
    };
    if (i > 0) {
      const bool stores = std::ranges::any_of(stages_.stages[i - 1].streams,
                                              [](const StageStream& s) { return s.is_output && s.tensor.empty(); });
      run += stores ? "AscendC::SyncAll();  // What that stage stored is read by other cores.\n"
                    : "AscendC::PipeBarrier<PIPE_ALL>();\n";
    }
    if (!resident.empty() || nests_[i].in_pieces.body.phases.empty()) {
      run += call(resident.empty() || resident[i]);
      continue;
    }
    run += fmt::format("if (tiling.stage{}.pieces_per_core == 1) {{\n{}", i + 1, Indented(call(true)));
    run += fmt::format("}} else {{\n{}}}\n", Indented(call(false)));
  }
  if (on_910b()) run += "AscendC::ResetMask();\n";
  for (std::string& argument : arguments)
    argument = (argument == "tiling" ? fmt::format("const {}& ", tiling_struct) : "GM_ADDR ") + argument;
  return functions + Wrapped("__aicore__ inline void Run(", arguments, ") {") + Indented(run) + "}\n";
}

std::string HeaderText(const std::string& path, const std::string& space) {
  std::string text =
      ReadFile(std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "include/aicsim" / path);
  for (const std::string ours : {"aicsim::rows", "aicsim::kernels"}) {
    for (size_t at = text.find(ours); at != std::string::npos; at = text.find(ours, at + space.size()))
      text.replace(at, ours.size(), space);
  }
  return text;
}

}  // namespace aicsim::fuse
