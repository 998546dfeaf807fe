#include "tools/fuse/folder.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <list>

#include "isa/record/error.h"
#include "sim/io/file.h"
#include "sim/io/spelling.h"
#include "tools/fuse/code_text.h"
#include "tools/fuse/folder_cases.h"
#include "tools/fuse/host_program.h"

namespace aicsim::fuse {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kMark = "# A generated operator.";

constexpr const char* kProject = R"({mark}
cmake_minimum_required(VERSION 3.16)
project({name})
find_package(ASC REQUIRED)

set(ASCEND_COMPUTE_UNIT {chip})
set(package_name customize)
npu_op_package(${{package_name}} TYPE RUN CONFIG INSTALL_PATH ${{CMAKE_BINARY_DIR}})
add_subdirectory(op_host)
add_subdirectory(op_kernel)
)";

constexpr const char* kHostProject = R"(set(sources ${{CMAKE_CURRENT_SOURCE_DIR}}/{name}.cpp)
npu_op_code_gen(SRC ${{sources}} PACKAGE ${{package_name}} OUT_DIR ${{ASCEND_AUTOGEN_PATH}})
npu_op_library(cust_optiling TILING ${{sources}})

file(GLOB calls ${{ASCEND_AUTOGEN_PATH}}/aclnn_*.cpp)
set_source_files_properties(${{calls}} PROPERTIES GENERATED TRUE)
npu_op_library(cust_opapi ACLNN ${{calls}})
npu_op_package_add(${{package_name}} LIBRARY cust_optiling cust_opapi)
)";

constexpr const char* kKernelProject = R"(npu_op_kernel_sources(kernels OP_TYPE {type} KERNEL_FILE {name}.cpp)
npu_op_kernel_library(kernels SRC_BASE ${{CMAKE_CURRENT_SOURCE_DIR}} TILING_LIBRARY cust_optiling)
npu_op_package_add(${{package_name}} LIBRARY kernels)
)";

constexpr const char* kTilingHeader = R"(// The tiling data of {type}.
#pragma once

#include "row_plan.h"

namespace {space} {{

{definition}
}}  // namespace {space}
)";

constexpr const char* kKernelFile = R"(// The kernel of {type}.
{source}#include "kernel_operator.h"
{includes}#include "{name}_tiling.h"

namespace {space} {{

{code}
}}  // namespace {space}

{signature}  KERNEL_TASK_TYPE_DEFAULT({task_type});
  REGISTER_TILING_DEFAULT({space}::{type}Tiling);
  GET_TILING_DATA(tiling_data, tiling);
{call}}}
)";

constexpr const char* kHostFile = R"(// The definition, shape inference and tiling of {type}.
{source}#include <cmath>
#include <cstdio>

#include "../op_kernel/{name}_tiling.h"
#include "register/op_def_registry.h"
#include "row_planner.h"
#include "tiling/platform/platform_ascendc.h"

namespace {space} {{
namespace {{

ge::graphStatus Refuse(const char* wanted) {{
  std::fprintf(stderr, "{type} needs %s\n", wanted);
  return ge::GRAPH_FAILED;
}}

// A scalar may also come as a tensor of one element.
bool HasRank(const gert::Shape& shape, size_t rank) {{
  return shape.GetDimNum() == rank || (rank == 0 && shape.GetShapeSize() == 1);
}}

void SetShape(gert::Shape& shape, std::initializer_list<int64_t> extents) {{
  shape.SetDimNum(0);
  for (const int64_t extent : extents) shape.AppendDim(extent);
}}

ge::graphStatus InferShape(gert::InferShapeContext* context) {{
{shapes}  return ge::GRAPH_SUCCESS;
}}

ge::graphStatus InferDataType(gert::InferDataTypeContext* context) {{
{dtypes}  return ge::GRAPH_SUCCESS;
}}

ge::graphStatus Tile(gert::TilingContext* context) {{
{sizes}
  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  uint64_t ub_bytes = 0;
  platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ub_bytes);
{reserve}  const Chip chip{{platform.GetCoreNumAiv(), static_cast<int64_t>(ub_bytes), /*has_registers=*/{has_registers}}};
  auto& tiling = *context->GetTilingData<{type}Tiling>();
  int64_t cores = 1;
{plans}
  context->SetBlockDim(static_cast<uint32_t>(cores));
{schedule_mode}  context->GetWorkspaceSizes(1)[0] = {workspace};
  return ge::GRAPH_SUCCESS;
}}

}}  // namespace
}}  // namespace {space}

namespace ops {{

class {type} : public OpDef {{
 public:
  explicit {type}(const char* name) : OpDef(name) {{
{parameters}    SetInferShape({space}::InferShape).SetInferDataType({space}::InferDataType);
    AICore().SetTiling({space}::Tile).AddConfig("{chip}");
  }}
}};

OP_ADD({type});

}}  // namespace ops
)";

std::string GraphType(DType dtype) {
  return "ge::DT_" + Uppercase(dtype == DType::kF32 ? "float" : dtype == DType::kBF16 ? "bf16" : Name(dtype));
}

class FolderWriter {
 public:
  FolderWriter(const RowKernel& kernel, const std::string& path)
      : kernel_(kernel), sizes_(kernel.stages().sizes), ports_(PortsOf(kernel.graph())) {
    // Words of two letters or more, so that the vendor's build finds the name again from the type.
    std::string stem = Lowercase(fs::weakly_canonical(fs::absolute(path) / "").parent_path().filename().string());
    std::ranges::replace_if(stem, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); }, ' ');
    std::vector<std::string> words;
    for (const std::string& word : Words(stem)) {
      const bool stands = std::isalpha(word[0]) != 0 && word.size() > 1 && std::isalpha(word[1]) != 0;
      if (!stands && words.empty()) words.emplace_back("fused");
      (stands ? words.emplace_back() : words.back()) += word;
    }
    if (words.empty()) words.emplace_back("fused");
    if (words.size() == 1 || words.back() != "custom") words.emplace_back("custom");
    name_ = Join(words, "_");
    for (std::string& word : words) word[0] = static_cast<char>(std::toupper(word[0]));
    type_ = Join(words, "");
    space_ = name_ + "_op";
  }

  std::map<std::string, std::string> Files() const {
    for (const Port& port : ports_) {
      if (std::ranges::count(ports_, port.name, &Port::name) > 1)
        throw InputError(fmt::format(
            "'{}' names both an input and an output of the operator; name the output, as in y = ...", port.name));
    }
    std::map<std::string, std::string> files = {
        {"CMakeLists.txt", Filled(kProject, fmt::arg("mark", kMark))},
        {"op_host/CMakeLists.txt", Filled(kHostProject)},
        {"op_kernel/CMakeLists.txt", Filled(kKernelProject)},
        {"op_host/row_planner.h", Header("tiling/row_planner.h", "../op_kernel/")},
        {fmt::format("op_host/{}.cpp", name_), Host()},
        {fmt::format("op_kernel/{}.cpp", name_), Device()},
        {fmt::format("op_kernel/{}_tiling.h", name_),
         Filled(kTilingHeader, fmt::arg("definition", kernel_.TilingStruct(type_ + "Tiling")))},
        {"tests/st/cases.csv", CaseTable(kernel_.graph(), sizes_, name_)}};
    for (const std::string& header : kernel_.Headers())
      files["op_kernel/" + fs::path(header).filename().string()] = Header(header, "");
    return files;
  }

 private:
  template <class... Arguments>
  std::string Filled(const char* form, Arguments... arguments) const {
    return fmt::format(fmt::runtime(form), fmt::arg("name", name_), fmt::arg("type", type_), fmt::arg("space", space_),
                       fmt::arg("chip", kernel_.on_910b() ? "ascend910b" : "ascend950"),
                       fmt::arg("source", SourceComment(kernel_.graph())), arguments...);
  }

  std::string Header(const std::string& path, const std::string& others) const {
    std::string text;
    for (const std::string& line : Split(HeaderText(path, space_), '\n')) {
      const bool names_ours = line.starts_with("#include \"") && line.find('/') != std::string::npos;
      text += (names_ours ? "#include \"" + others + line.substr(line.rfind('/') + 1) : line) + "\n";
    }
    return text.substr(0, text.find_last_not_of('\n') + 2);
  }

  std::string Device() const {
    std::string includes;
    for (const std::string& header : kernel_.Headers()) {
      if (header.starts_with("kernels"))
        includes += fmt::format("#include \"{}\"\n", fs::path(header).filename().string());
    }
    std::vector<std::string> parameters, arguments = {"tiling_data"};
    for (const std::string& address : kernel_.Parameters()) {
      parameters.push_back("GM_ADDR " + address);
      arguments.push_back(address);
    }
    parameters.insert(parameters.end(), {"GM_ADDR workspace", "GM_ADDR tiling"});
    arguments.emplace_back(kernel_.may_meet() ? "AscendC::GetUserWorkspace(workspace)" : "workspace");
    return Filled(
        kKernelFile, fmt::arg("includes", includes), fmt::arg("code", kernel_.DeviceCode(type_ + "Tiling", {})),
        fmt::arg("signature",
                 Wrapped(fmt::format("extern \"C\" __global__ __aicore__ void {}(", name_), parameters, ") {")),
        fmt::arg("task_type", kernel_.may_meet() ? "KERNEL_TYPE_MIX_AIV_1_0" : "KERNEL_TYPE_AIV_ONLY"),
        fmt::arg("call", Wrapped(fmt::format("  {}::Run(", space_), arguments, ");")));
  }

  // Reads the shapes and attributes, and checks the guards. It leaves out what neither those nor `rest` use.
  std::string Preamble(bool is_tiling, const std::string& rest) const {
    std::string text;
    for (const std::string& guard : sizes_.guards())
      text += fmt::format("if (!({0})) return Refuse(\"{0}\");\n", guard);
    const auto declare = [&](const char* type, const std::string& name, const std::string& value) {
      if ((text + rest).find(name) != std::string::npos)
        text.insert(0, fmt::format("const {} {} = {};\n", type, name, value));
    };
    for (auto variable = sizes_.variables().rbegin(); variable != sizes_.variables().rend(); ++variable) {
      const size_t suffix = variable->name.rfind("_dim");
      declare("int64_t", variable->name,
              variable->definition.empty() ? fmt::format("{}_shape.GetDim({})", variable->name.substr(0, suffix),
                                                         variable->name.substr(suffix + 4))
                                           : variable->definition);
    }
    for (int index = 0; const auto& [name, scalar] : kernel_.graph().scalars) {
      const bool is_real = IsFloat(scalar.first);
      declare(is_real ? "double" : "int64_t", name + "_attr",
              fmt::format("*context->GetAttrs()->Get{}({})", is_real ? "Float" : "Int", index++));
    }
    std::string shapes;
    for (int index = 0; const auto& [name, node, is_output] : ports_) {
      if (is_output) continue;
      shapes += fmt::format(
          "const gert::Shape& {0}_shape = {1}context->GetInputShape({2}){3};\nif (!HasRank({0}_shape, {4})) return "
          "Refuse(\"{0} of rank {4}\");\n",
          name, is_tiling ? "" : "*", index++, is_tiling ? "->GetStorageShape()" : "", node->shape.size());
    }
    return Indented(shapes + text);
  }

  std::vector<std::string> Texts(const std::vector<Size>& sizes) const {
    std::vector<std::string> texts;
    for (const Size& size : sizes) texts.push_back(sizes_.Text(size));
    return texts;
  }

  static std::string BodyText(const char* field, const rows::Body& body) {
    std::vector<std::string> phases, buffers;
    for (const auto& [plan, vector, row, tile, reading, writing] : body.phases) {
      phases.push_back(fmt::format("{{{{{:#x}, {:#x}, {}}}, {:.3g}, {}, {}, {:.2g}, {:.2g}}}", plan.reads, plan.writes,
                                   plan.visits_pieces, vector, row, tile, reading, writing));
    }
    for (const auto& [bytes, span, half] : body.buffers)
      buffers.push_back(fmt::format("{{{}, {}, {}}}", bytes, kSpans[span], half));
    return (phases.empty() ? "" : Wrapped(fmt::format("nest.{}.phases = {{", field), phases, "};")) +
           (buffers.empty() ? "" : Wrapped(fmt::format("nest.{}.buffers = {{", field), buffers, "};"));
  }

  std::string Plans() const {
    std::string text = fmt::format("int64_t workspace_bytes = {};\n", sizes_.Text(kernel_.stages().workspace_bytes));
    for (size_t i = 0; i < kernel_.nests().size(); ++i) {
      const Stage& stage = kernel_.stages().stages[i];
      const rows::Nest& nest = kernel_.nests()[i].for_planner;
      std::string block = "Nest nest{};\n" + Wrapped("nest.extents = {", Texts(stage.extents), "};");
      block += fmt::format("nest.reduced = {:#b};\nnest.totals = {};\nnest.meetings = {};\nnest.total_bytes = {};\n",
                           nest.reduced, nest.totals, nest.meetings, nest.total_bytes);
      for (size_t s = 0; s < nest.streams.size(); ++s) {
        const StageStream& stream = stage.streams[s];
        block += fmt::format("nest.streams.push_back({{/*{}*/ {}, {}, {}, {}, {{{}}}}});\n",
                             stream.tensor.empty() ? "workspace" : stream.tensor, stream.number, nest.streams[s].bytes,
                             kSpans[nest.streams[s].span], sizes_.Text(stream.offset), Join(Texts(stream.strides)));
      }
      block += BodyText("resident", nest.resident) + BodyText("in_pieces", nest.in_pieces);
      block += fmt::format(
          "if (!PlanNest(nest, chip, tiling.stage{}, cores, workspace_bytes)) return Refuse(\"more UB\");\n", i + 1);
      text += "{\n" + Indented(block) + "}\n";
    }
    for (const Node& scalar : kernel_.stages().scalars)
      text += fmt::format("tiling.{} = static_cast<{}>({});\n", scalar.name, TypeName(scalar.dtype), scalar.formula);
    return Indented(text);
  }

  std::string Host() const {
    std::string shapes, dtypes, parameters;
    for (int index = 0; const auto& [name, node, is_output] : ports_) {
      parameters += fmt::format("    {}(\"{}\").ParamType(REQUIRED).DataType({{{}}}).Format({{ge::FORMAT_ND}});\n",
                                is_output ? "Output" : "Input", name, GraphType(node->dtype));
      if (!is_output) continue;
      shapes += Wrapped(fmt::format("  SetShape(*context->GetOutputShape({}), {{", index), Texts(node->sizes), "});");
      dtypes += fmt::format("  context->SetOutputDataType({}, {});\n", index++, GraphType(node->dtype));
    }
    for (const auto& [name, scalar] : kernel_.graph().scalars) {
      const bool is_real = IsFloat(scalar.first);
      parameters += fmt::format("    Attr(\"{}\").AttrType(OPTIONAL).{}({});\n", name, is_real ? "Float" : "Int",
                                is_real ? LiteralOf({.dtype = DType::kF32, .constant = scalar.second})
                                        : std::to_string(scalar.second.integer));
    }
    const std::string plans = Plans();
    const bool meets = kernel_.may_meet();
    return Filled(
        kHostFile, fmt::arg("shapes", Preamble(false, shapes) + shapes), fmt::arg("dtypes", dtypes),
        fmt::arg("sizes", Preamble(true, plans)),
        fmt::arg("reserve",
                 kernel_.on_910b() ? "  ub_bytes -= 8192;  // Select keeps the top of UB for itself.\n" : ""),
        fmt::arg("has_registers", !kernel_.on_910b()), fmt::arg("plans", plans),
        fmt::arg("schedule_mode",
                 meets ? "  if (workspace_bytes > 0) context->SetScheduleMode(1);  // The cores wait for each other.\n"
                       : ""),
        fmt::arg("workspace", meets ? "platform.GetLibApiWorkSpaceSize() + static_cast<size_t>(workspace_bytes)" : "0"),
        fmt::arg("parameters", parameters));
  }

  static constexpr std::array kSpans = {"kScalar", "kPerColumn", "kPerRow", "kWhole", "kRowBlocks", "kPartials"};

  const RowKernel& kernel_;
  const Sizes& sizes_;
  const std::vector<Port> ports_;
  std::string name_;
  std::string type_;
  std::string space_;
};

}  // namespace

std::map<std::string, std::string> FolderFiles(const RowKernel& kernel, const std::string& path) {
  return FolderWriter(kernel, path).Files();
}

void CheckFolderPath(const std::string& path) {
  std::error_code error;
  if (!fs::exists(path, error)) {
    if (!fs::path(path).has_extension()) return;
    throw InputError(
        "--emit takes a file whose name ends in .asc, or a folder; end a folder's name with / if it has a dot");
  }
  const fs::path project = fs::path(path) / "CMakeLists.txt";
  if (fs::is_directory(path) &&
      (fs::is_empty(path, error) || (fs::is_regular_file(project) && ReadFile(project).starts_with(kMark))))
    return;
  throw InputError(fmt::format(
      "--emit {} would overwrite what fuse did not write; name a new folder, or a file that ends in .asc", path));
}

void WriteFolder(const RowKernel& kernel, const std::string& path) {
  CheckFolderPath(path);
  // Every file is written before any takes its name.
  std::list<OutputFile> files;
  for (const auto& [name, text] : FolderFiles(kernel, path)) {
    const fs::path file = fs::path(path) / name;
    std::error_code error;
    fs::create_directories(file.parent_path(), error);
    if (error) throw InputError(fmt::format("cannot make {}: {}", file.parent_path().string(), error.message()));
    files.emplace_back(file).Write(text);
  }
  for (OutputFile& file : files) file.Commit();
}

}  // namespace aicsim::fuse
