#include "tools/operator/aclnn_sources.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "sim/host/include/graph/c_types.h"
#include "sim/io/file.h"
#include "sim/io/spelling.h"
#include "tools/operator/host_builder.h"
#include "tools/operator/operator.h"

namespace aicsim::launch {
namespace {

using host::Parameter;

constexpr const char* kAclnnHeader = R"(// Generated from the OpDef of {0}.
#pragma once

#include "aclnn/acl_meta.h"

#ifdef __cplusplus
extern "C" {{
#endif

{1}aclnnStatus aclnn{0}(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}}
#endif
)";

constexpr const char* kAclnnSource = R"(// Generated from the OpDef of {0}.
#include "{2}"

#include <sim/host/framework/aclnn.h>

{1}aclnnStatus aclnn{0}(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream) {{
  return aicsim::host::RunCall(workspace, workspaceSize, executor, stream);
}}
)";

// By host::Value::Kind.
constexpr const char* kAttributeTypes[] = {
    "bool", "int64_t", "double", "const char*", "const aclBoolArray*", "const aclIntArray*", "const aclFloatArray*",
    nullptr};

std::string AclType(const Parameter& parameter, bool takes_arrays) {
  if (parameter.form == Parameter::Form::kScalar) return "const aclScalar*";
  if (parameter.form == Parameter::Form::kScalarList) return "const aclScalarList*";
  if (parameter.form == Parameter::Form::kArray && takes_arrays) {
    const int dtype = parameter.dtypes.empty() ? C_DT_INT64 : parameter.dtypes[0];
    return dtype == C_DT_FLOAT  ? "const aclFloatArray*"
           : dtype == C_DT_BOOL ? "const aclBoolArray*"
                                : "const aclIntArray*";
  }
  return parameter.presence == Parameter::Presence::kDynamic ? "const aclTensorList*" : "const aclTensor*";
}

// Its head and its body. An input whose values tiling reads is an array in one form of the call, and a tensor in the
// other.
std::pair<std::string, std::string> FirstCall(const host::Signature& signature, bool takes_arrays) {
  std::vector<std::string> parameters;
  std::vector<std::string> inputs;
  std::vector<std::string> attributes;
  std::vector<std::string> outputs;
  const auto add = [&](const std::string& type, const std::string& name) {
    parameters.push_back(type + " " + name);
    return name;
  };
  for (const Parameter& input : signature.inputs) {
    const bool is_in_place = std::ranges::count(signature.outputs, input.name, &Parameter::name) != 0;
    const char* suffix = is_in_place ? "Ref" : input.presence == Parameter::Presence::kOptional ? "Optional" : "In";
    inputs.push_back(add(AclType(input, takes_arrays), input.name + suffix));
  }
  for (const host::Attribute& attribute : signature.attributes) {
    const char* type = kAttributeTypes[static_cast<int>(attribute.value.kind)];
    // The vendor's calls cannot take a list of lists, so that keeps its default.
    attributes.push_back(type != nullptr ? add(type, attribute.name + "Attr") : "static_cast<const char*>(nullptr)");
  }
  for (size_t i = 0; i < signature.outputs.size(); ++i) {
    const int input = signature.InPlace(i);
    outputs.push_back(input >= 0 ? inputs[input]
                                 : add(AclType(signature.outputs[i], false), signature.outputs[i].name + "Out"));
  }
  parameters.emplace_back("uint64_t* workspaceSize, aclOpExecutor** executor");
  return {
      fmt::format("aclnnStatus aclnn{}{}GetWorkspaceSize({})", signature.type, takes_arrays ? "" : "Tensor",
                  Join(parameters)),
      fmt::format(
          " {{\n  return aicsim::host::PrepareCall(\"{}\", {{{}}}, {{{}}}, {{{}}}, workspaceSize, executor);\n}}\n\n",
          signature.type, Join(inputs), Join(attributes), Join(outputs))};
}

// A file that stays the same keeps its time, so that nothing is built again.
void Update(const std::filesystem::path& file, const std::string& text) {
  if (!std::filesystem::exists(file) || ReadFile(file) != text) WriteFile(file, text);
}

}  // namespace

void WriteAclnnSources(const std::vector<std::string>& sources, const std::vector<std::string>& flags,
                       const std::string& opbase, const std::string& folder) {
  HostBuilder::Units units;
  for (const std::string& source : sources) units.push_back({std::filesystem::absolute(source)});
  const std::string planner = HostBuilder(FindOpbase(opbase), flags).Program(units, nullptr);
  const std::vector<host::Signature> signatures = Ask(planner, {sim::Options().chip}).signatures;
  if (signatures.empty()) throw InputError("none of the sources has an OpDef with OP_ADD");
  std::filesystem::create_directories(folder);
  for (const host::Signature& signature : signatures) {
    std::string declarations;
    std::string definitions;
    for (const bool takes_arrays : {true, false}) {
      if (!takes_arrays && std::ranges::count(signature.inputs, Parameter::Form::kArray, &Parameter::form) == 0)
        continue;
      const auto [head, body] = FirstCall(signature, takes_arrays);
      declarations += head + ";\n";
      definitions += head + body;
    }
    const std::string stem = "aclnn_" + host::SnakeCase(signature.type);
    Update(std::filesystem::path(folder) / (stem + ".h"), fmt::format(kAclnnHeader, signature.type, declarations));
    Update(std::filesystem::path(folder) / (stem + ".cpp"),
           fmt::format(kAclnnSource, signature.type, definitions, stem + ".h"));
  }
}

}  // namespace aicsim::launch
