#include "sim/host/framework/registry.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "isa/numbers/number.h"
#include "sim/host/include/base/context_builder/op_context_builders.h"
#include "sim/host/include/register/op_def_registry.h"
#include "sim/host/platform.h"

namespace aicsim::host {
namespace {

struct Registry {
  std::map<std::string, gert::OpImplKernelRegistry::OpImplFunctionsV2> functions;
  std::map<std::string, ops::OpDef> definitions;
  std::vector<std::function<void()>> pending;  // The definitions come first.
};

Registry& TheRegistry() {
  static Registry registry;
  return registry;
}

Registry& SettledRegistry() {
  for (const std::function<void()>& step : std::exchange(TheRegistry().pending, {})) step();
  return TheRegistry();
}

void Redefine(Parameter& parameter, const ops::OpParamDef& for_chip) {
  const Parameter& own = for_chip.parameter;
  if (for_chip.has_presence) parameter.presence = own.presence;
  if (!own.dtypes.empty())
    parameter.dtypes = own.dtypes, parameter.any_dtype = own.any_dtype, parameter.dtype_like = "";
  if (!own.formats.empty())
    parameter.formats = own.formats, parameter.any_format = own.any_format, parameter.format_like = "";
  if (!own.initial_values.empty()) parameter.initial_values = own.initial_values;
  parameter.shape_from_kernel |= own.shape_from_kernel;
}

std::vector<Parameter> ParametersOf(const std::list<ops::OpParamDef>& general,
                                    const std::list<ops::OpParamDef>& for_chip) {
  std::vector<Parameter> parameters;
  for (const ops::OpParamDef& definition : general) parameters.push_back(definition.parameter);
  for (const ops::OpParamDef& definition : for_chip) {
    const auto same = std::ranges::find(parameters, definition.parameter.name, &Parameter::name);
    if (same == parameters.end()) {
      parameters.push_back(definition.parameter);
    } else {
      Redefine(*same, definition);
    }
  }
  return parameters;
}

void ResolveFollowers(Signature& signature) {
  for (std::vector<Parameter>* side : {&signature.inputs, &signature.outputs}) {
    for (Parameter& follower : *side) {
      for (const Parameter& input : signature.inputs) {
        if (input.name == follower.dtype_like) follower.dtypes = input.dtypes, follower.any_dtype = input.any_dtype;
        if (input.name == follower.format_like)
          follower.formats = input.formats, follower.any_format = input.any_format;
      }
    }
  }
}

Signature SignatureOf(const std::string& type, const ops::OpDef& definition) {
  const bool is_950 = ThePlatform().Number("version", "NpuArch") == static_cast<uint64_t>(isa::Arch::k950);
  const auto& configs = definition.core_.configs_;
  auto found = configs.find(is_950 ? "ascend950" : "ascend910b");
  if (found == configs.end()) found = configs.find(is_950 ? "ascend910_95" : "ascend910_93");
  const ops::OpAICoreConfig config = found != configs.end() ? found->second : ops::OpAICoreConfig();

  Signature signature{.type = type,
                      .runs_here = found != configs.end(),
                      .inputs = ParametersOf(definition.inputs_, config.inputs_),
                      .outputs = ParametersOf(definition.outputs_, config.outputs_),
                      .kernel_file = config.kernel_file_.empty() ? SnakeCase(type) : config.kernel_file_,
                      .entry = config.entry_.empty() ? SnakeCase(type) : config.entry_,
                      .launches_when_empty = definition.core_.launches_when_empty_};
  for (const auto& [chip, unused] : configs) signature.chips.push_back(chip);
  for (const ops::OpAttrDef& attribute : definition.attributes_) signature.attributes.push_back(attribute.attribute);
  ResolveFollowers(signature);
  signature.infers_shapes = TheRegistry().functions[type].infer_shape != nullptr;
  const uint64_t from_kernel = TheRegistry().functions[type].output_shape_depend_compute;
  for (size_t i = 0; i < signature.outputs.size() && i < 64; ++i)
    signature.outputs[i].shape_from_kernel |= from_kernel >> i & 1;
  return signature;
}

template <class Definition, class Name>
Definition& Named(std::list<Definition>& definitions, const char* name, Name name_of) {
  const auto found = std::ranges::find(definitions, name, name_of);
  return found != definitions.end() ? *found : definitions.emplace_back(name);
}

const std::string& ParameterName(const ops::OpParamDef& definition) { return definition.parameter.name; }

}  // namespace

bool AddOpDef(const char* type, ops::OpDef (*define)()) {
  TheRegistry().pending.insert(TheRegistry().pending.begin(), [=] {
    const ops::OpDef& definition = TheRegistry().definitions.emplace(type, define()).first->second;
    if (definition.core_.tiling_ != nullptr) gert::OpImplRegisterV2(type).Tiling(definition.core_.tiling_);
  });
  return true;
}

bool AddConfig(const char* type, const char* chip, ops::OpAICoreConfig (*configure)()) {
  TheRegistry().pending.emplace_back([=] {
    const auto found = TheRegistry().definitions.find(type);
    if (found != TheRegistry().definitions.end()) found->second.AICore().AddConfig(chip, configure());
  });
  return true;
}

std::vector<Signature> Signatures() {
  std::vector<Signature> signatures;
  for (const auto& [type, definition] : SettledRegistry().definitions)
    signatures.push_back(SignatureOf(type, definition));
  return signatures;
}

size_t Signature::Columns() const {
  size_t columns = 1;
  for (const std::vector<Parameter>* side : {&inputs, &outputs}) {
    for (const Parameter& parameter : *side) {
      if (!parameter.any_dtype) columns = std::max(columns, parameter.dtypes.size());
      if (!parameter.any_format) columns = std::max(columns, parameter.formats.size());
    }
  }
  return columns;
}

int Signature::InPlace(size_t output) const {
  const auto input = std::ranges::find(inputs, outputs[output].name, &Parameter::name);
  return input != inputs.end() ? static_cast<int>(input - inputs.begin()) : -1;
}

// A capital starts a word after a small letter, or before one.
std::string SnakeCase(const std::string& type) {
  std::string name;
  for (size_t i = 0; i < type.size(); ++i) {
    const auto is = [&](int (*test)(int), size_t at) { return test(static_cast<unsigned char>(type[at])) != 0; };
    if (i > 0 && is(isupper, i) && (!is(isupper, i - 1) || is(islower, i + 1))) name += '_';
    name += static_cast<char>(std::tolower(static_cast<unsigned char>(type[i])));
  }
  return name;
}

}  // namespace aicsim::host

namespace gert {

OpImplRegisterV2::OpImplRegisterV2(const char* type) : record_(&aicsim::host::TheRegistry().functions[type]) {}

OpImplRegisterV2& OpImplRegisterV2::InferOutDataTypeSameWithFirstInput() {
  return InferDataType([](InferDataTypeContext* context) {
    for (size_t i = 0; i < context->GetComputeNodeOutputNum(); ++i)
      context->SetOutputDataType(i, context->GetInputDataType(0));
    return ge::GRAPH_SUCCESS;
  });
}

OpImplRegisterV2& OpImplRegisterV2::OutputShapeDependOnCompute(Indices outputs) {
  for (const int32_t output : outputs) record_->output_shape_depend_compute |= uint64_t{1} << output % 64;
  return *this;
}

#define AICSIM_PRIVATE_ATTR(Type)                                            \
  OpImplRegisterV2& OpImplRegisterV2::PrivateAttr(const char*, Type value) { \
    record_->private_attrs.values.push_back(aicsim::host::Stored(value));    \
    return *this;                                                            \
  }
AICSIM_PRIVATE_ATTR(bool)
AICSIM_PRIVATE_ATTR(int64_t)
AICSIM_PRIVATE_ATTR(float)
AICSIM_PRIVATE_ATTR(const std::vector<int64_t>&)
AICSIM_PRIVATE_ATTR(const std::vector<float>&)
#undef AICSIM_PRIVATE_ATTR

OpImplRegisterV2& OpImplRegisterV2::PrivateAttr(const char*, const char* value) {
  record_->private_attrs.values.push_back(aicsim::host::Stored(ge::AscendString(value)));
  return *this;
}

OpImplSpaceRegistryV2& OpImplSpaceRegistryV2::GetInstance() {
  static OpImplSpaceRegistryV2 registry;
  return registry;
}

const OpImplKernelRegistry::OpImplFunctionsV2* OpImplSpaceRegistryV2::GetOpImpl(const char* type) const {
  const auto& functions = aicsim::host::SettledRegistry().functions;
  return functions.contains(type) ? &functions.at(type) : nullptr;
}

DefaultOpImplSpaceRegistryV2& DefaultOpImplSpaceRegistryV2::GetInstance() {
  static DefaultOpImplSpaceRegistryV2 registries;
  return registries;
}

std::shared_ptr<OpImplSpaceRegistryV2> DefaultOpImplSpaceRegistryV2::GetSpaceRegistry() const {
  return {std::shared_ptr<void>(), &OpImplSpaceRegistryV2::GetInstance()};
}

}  // namespace gert

namespace ops {

using aicsim::host::Parameter;

std::string ScalarVar::Encoded(ScalarType type, long double number) {
  using enum aicsim::isa::DType;
  const auto dtype = std::array{kU64, kS64, kU32, kS32, kU16, kS16, kU8, kS8, kF32, kF16}.at(static_cast<size_t>(type));
  const uint64_t bits = IsFloat(dtype) ? aicsim::isa::EncodeNumber(dtype, static_cast<double>(number))
                        : number < 0   ? static_cast<uint64_t>(static_cast<int64_t>(number))
                                       : static_cast<uint64_t>(number);
  return {reinterpret_cast<const char*>(&bits), static_cast<size_t>(Bytes(dtype))};
}

OpParamDef& OpParamDef::ParamType(Option option) {
  using enum Parameter::Presence;
  parameter.presence = option == DYNAMIC ? kDynamic : option == REQUIRED ? kRequired : kOptional;
  has_presence = true;
  return *this;
}

OpParamDef& OpParamDef::DataType(const Dtypes& dtypes) {
  parameter.dtypes.assign(dtypes.begin(), dtypes.end());
  return *this;
}

OpParamDef& OpParamDef::Format(const Formats& formats) {
  parameter.formats.assign(formats.begin(), formats.end());
  return *this;
}

OpParamDef& OpParamDef::Follow(const char* input, FollowType what) {
  if (what == FollowType::ALL || what == FollowType::DTYPE) parameter.dtype_like = input;
  if (what == FollowType::ALL || what == FollowType::FORMAT) parameter.format_like = input;
  if (what == FollowType::ALL || what == FollowType::SHAPE) parameter.shape_like = input;
  return *this;
}

OpParamDef& OpParamDef::ValueDepend(Option option, DependScope) {
  if (option != IGNORE) parameter.form = Parameter::Form::kArray;
  return *this;
}

OpParamDef& OpParamDef::InitValue(const std::vector<ScalarVar>& by_column) {
  parameter.initial_values.clear();
  for (const ScalarVar& value : by_column) parameter.initial_values.push_back(value.bytes);
  return *this;
}

aicsim::host::Value& OpAttrDef::Default(Kind kind) {
  attribute.has_default = true;
  return Of(kind).attribute.value;
}

OpAttrDef& OpAttrDef::Bool(bool value) { return Default(Kind::kBool).integers = {value}, *this; }
OpAttrDef& OpAttrDef::Int(int64_t value) { return Default(Kind::kInt).integers = {value}, *this; }
OpAttrDef& OpAttrDef::Float(float value) { return Default(Kind::kFloat).floats = {value}, *this; }
OpAttrDef& OpAttrDef::String(const char* value) { return Default(Kind::kString).text = value, *this; }
OpAttrDef& OpAttrDef::ListBool(const std::vector<bool>& values) {
  return Default(Kind::kListBool).integers.assign(values.begin(), values.end()), *this;
}
OpAttrDef& OpAttrDef::ListInt(const std::vector<int64_t>& values) {
  return Default(Kind::kListInt).integers = values, *this;
}
OpAttrDef& OpAttrDef::ListFloat(const std::vector<float>& values) {
  return Default(Kind::kListFloat).floats = values, *this;
}
OpAttrDef& OpAttrDef::ListListInt(const std::vector<std::vector<int64_t>>& rows) {
  return Default(Kind::kListListInt).rows = rows, *this;
}

// These are here so that no operator's file compiles them again.
OpParamDefs::OpParamDefs() = default;
OpParamDefs::OpParamDefs(const OpParamDefs&) = default;
OpParamDefs& OpParamDefs::operator=(const OpParamDefs&) = default;
OpParamDefs::~OpParamDefs() = default;
OpDef::OpDef(const char* type) : registry_(type) {}
OpDef::OpDef(const OpDef&) = default;
OpDef::~OpDef() = default;

OpParamDef& OpParamDefs::Input(const char* name) {
  return aicsim::host::Named(inputs_, name, aicsim::host::ParameterName);
}
OpParamDef& OpParamDefs::Output(const char* name) {
  return aicsim::host::Named(outputs_, name, aicsim::host::ParameterName);
}

OpAttrDef& OpDef::Attr(const char* name) {
  return aicsim::host::Named(attributes_, name, [](const OpAttrDef& definition) { return definition.attribute.name; });
}

OpAICoreConfig& OpAICoreConfig::ExtendCfgInfo(const char* key, const char* value) {
  if (key == std::string_view("opFile.value")) kernel_file_ = value;
  if (key == std::string_view("opInterface.value")) entry_ = value;
  return *this;
}

OpAICoreDef& OpAICoreDef::AddConfig(const char* chip, const OpAICoreConfig& config) {
  configs_[chip] = config;
  return *this;
}

}  // namespace ops
