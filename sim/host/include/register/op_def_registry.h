// OpDef: the class in which an operator declares its inputs, outputs and attributes, and the chips that it runs on.
#pragma once

#include <list>
#include <map>
#include <string>
#include <vector>

#include "sim/host/framework/signature.h"
#include "sim/host/include/register/op_impl_registry.h"

namespace ge {
class Operator;
}

namespace optiling {
using OP_CHECK_FUNC = ge::graphStatus (*)(const ge::Operator&, ge::AscendString&);
}

// A setter for what only the vendor's graph engine and build read.
#define AICSIM_IGNORED(Name)    \
  template <class... Arguments> \
  auto& Name(Arguments&&...) {  \
    return *this;               \
  }

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class DependScope : uint32_t { ALL, TILING };
enum class FollowType : uint32_t { ALL, DTYPE, FORMAT, SHAPE };
enum class FormatCheckOption : uint32_t { DEFAULT, STRICT };
enum class CommentSection : uint32_t { CATEGORY, BRIEF, CONSTRAINTS, RESTRICTIONS, SEE, THIRDPARTYFWKCOMPAT };
enum class ScalarType : uint32_t { UINT64, INT64, UINT32, INT32, UINT16, INT16, UINT8, INT8, FLOAT32, FLOAT16 };

struct ScalarVar {
  template <class T>
  ScalarVar(ScalarType type, T number) : bytes(Encoded(type, static_cast<long double>(number))) {}
  static std::string Encoded(ScalarType type, long double number);

  std::string bytes;
};

class OpParamDef {
 public:
  using Dtypes = std::vector<ge::DataType>;
  using Formats = std::vector<ge::Format>;

  explicit OpParamDef(const char* name) { parameter.name = name; }

  OpParamDef& ParamType(Option option);
  // The nth entries of all inputs and outputs make one legal combination. Any entry of a ...List goes with all.
  OpParamDef& DataType(const Dtypes& dtypes);
  OpParamDef& DataTypeList(const Dtypes& dtypes) { return parameter.any_dtype = true, DataType(dtypes); }
  OpParamDef& Format(const Formats& formats);
  OpParamDef& FormatList(const Formats& formats) { return parameter.any_format = true, Format(formats); }
  OpParamDef& Follow(const char* input, FollowType what = FollowType::ALL);

  OpParamDef& ValueDepend(Option option, DependScope = DependScope::ALL);
  OpParamDef& Scalar() { return parameter.form = aicsim::host::Parameter::Form::kScalar, *this; }
  OpParamDef& ScalarList() { return parameter.form = aicsim::host::Parameter::Form::kScalarList, *this; }
  OpParamDef& To(ge::DataType dtype) { return parameter.converts_to_dtype = dtype, *this; }
  OpParamDef& To(const char* input) { return parameter.converts_like = input, *this; }

  OpParamDef& OutputShapeDependOnCompute() { return parameter.shape_from_kernel = true, *this; }
  OpParamDef& InitValue(uint64_t value) { return InitValue({ScalarType::UINT64, value}); }
  OpParamDef& InitValue(const ScalarVar& value) { return InitValue(std::vector<ScalarVar>(1, value)); }
  OpParamDef& InitValue(const std::vector<ScalarVar>& by_column);

  OpParamDef& UnknownShapeFormat(const Formats&) { return *this; }
  OpParamDef& DataTypeForBinQuery(const Dtypes&) { return *this; }
  OpParamDef& FormatForBinQuery(const Formats&) { return *this; }
  AICSIM_IGNORED(AutoContiguous)
  AICSIM_IGNORED(IgnoreContiguous)
  AICSIM_IGNORED(Version)
  AICSIM_IGNORED(Comment)

  aicsim::host::Parameter parameter;
  bool has_presence = false;
};

class OpAttrDef {
 public:
  using Kind = aicsim::host::Value::Kind;

  explicit OpAttrDef(const char* name) { attribute.name = name; }

  OpAttrDef& AttrType(Option option) { return attribute.required = option == REQUIRED, *this; }
  OpAttrDef& Bool() { return Of(Kind::kBool); }
  OpAttrDef& Int() { return Of(Kind::kInt); }
  OpAttrDef& Float() { return Of(Kind::kFloat); }
  OpAttrDef& String() { return Of(Kind::kString); }
  OpAttrDef& ListBool() { return Of(Kind::kListBool); }
  OpAttrDef& ListInt() { return Of(Kind::kListInt); }
  OpAttrDef& ListFloat() { return Of(Kind::kListFloat); }
  OpAttrDef& ListListInt() { return Of(Kind::kListListInt); }
  OpAttrDef& Bool(bool value);
  OpAttrDef& Int(int64_t value);
  OpAttrDef& Float(float value);
  OpAttrDef& String(const char* value);
  OpAttrDef& ListBool(const std::vector<bool>& values);
  OpAttrDef& ListInt(const std::vector<int64_t>& values);
  OpAttrDef& ListFloat(const std::vector<float>& values);
  OpAttrDef& ListListInt(const std::vector<std::vector<int64_t>>& rows);
  AICSIM_IGNORED(Version)
  AICSIM_IGNORED(Comment)

  aicsim::host::Attribute attribute;

 private:
  OpAttrDef& Of(Kind kind) { return attribute.value.kind = kind, *this; }
  aicsim::host::Value& Default(Kind kind);
};

// Inputs and outputs, in the order in which they are first named.
struct OpParamDefs {
  OpParamDefs();
  OpParamDefs(const OpParamDefs&);
  OpParamDefs& operator=(const OpParamDefs&);
  ~OpParamDefs();

  OpParamDef& Input(const char* name);
  OpParamDef& Output(const char* name);

  std::list<OpParamDef> inputs_;
  std::list<OpParamDef> outputs_;
};

// What is particular to one chip. It may redefine inputs and outputs.
struct OpAICoreConfig : OpParamDefs {
  OpAICoreConfig(const char* /*chip*/ = nullptr) {}

  OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value);
  AICSIM_IGNORED(DynamicCompileStaticFlag)
  AICSIM_IGNORED(DynamicFormatFlag)
  AICSIM_IGNORED(DynamicRankSupportFlag)
  AICSIM_IGNORED(DynamicShapeSupportFlag)
  AICSIM_IGNORED(NeedCheckSupportFlag)
  AICSIM_IGNORED(PrecisionReduceFlag)

  std::string kernel_file_;
  std::string entry_;
};

struct OpAICoreDef {
  OpAICoreDef& SetTiling(gert::OpImplRegisterV2::TilingKernelFunc function) { return tiling_ = function, *this; }
  OpAICoreDef& AddConfig(const char* chip, const OpAICoreConfig& config = {});
  OpAICoreDef& LaunchWithZeroEleOutputTensors(bool launches) { return launches_when_empty_ = launches, *this; }
  AICSIM_IGNORED(SetCheckSupport)
  AICSIM_IGNORED(SetOpSelectFormat)
  AICSIM_IGNORED(SetOpSupportInfo)
  AICSIM_IGNORED(SetOpSpecInfo)
  AICSIM_IGNORED(SetParamGeneralize)

  gert::OpImplRegisterV2::TilingKernelFunc tiling_ = nullptr;
  std::map<std::string, OpAICoreConfig> configs_;
  bool launches_when_empty_ = false;
};

// For the processors other than the AI core, and for communication between chips.
struct OpAICPUDef {
  AICSIM_IGNORED(Engine)
  AICSIM_IGNORED(FlagPartial)
  AICSIM_IGNORED(ComputeCost)
  AICSIM_IGNORED(FlagAsync)
  AICSIM_IGNORED(OpKernelLib)
  AICSIM_IGNORED(KernelSo)
  AICSIM_IGNORED(FunctionName)
  AICSIM_IGNORED(UserDefined)
  AICSIM_IGNORED(ExtendCfgInfo)
  AICSIM_IGNORED(HcclGroup)
};

class OpDef : public OpParamDefs {
 public:
  using Registry = gert::OpImplRegisterV2;

  explicit OpDef(const char* type);
  OpDef(const OpDef&);
  ~OpDef();

  OpAttrDef& Attr(const char* name);
  OpAICoreDef& AICore() { return core_; }
  OpAICPUDef& AICPU() { return others_; }
  OpAICPUDef& HostCPU() { return others_; }
  OpAICPUDef& MC2() { return others_; }
  OpDef& SetInferShape(Registry::InferShapeKernelFunc function) { return registry_.InferShape(function), *this; }
  OpDef& SetInferDataType(Registry::InferDataTypeKernelFunc function) {
    return registry_.InferDataType(function), *this;
  }
  OpDef& SetInferShapeRange(Registry::InferShapeRangeKernelFunc function) {
    return registry_.InferShapeRange(function), *this;
  }
  AICSIM_IGNORED(Comment)
  AICSIM_IGNORED(FormatMatchMode)
  AICSIM_IGNORED(EnableFallBack)

  Registry registry_;
  std::list<OpAttrDef> attributes_;
  OpAICoreDef core_;
  OpAICPUDef others_;
};
#undef AICSIM_IGNORED

}  // namespace ops

namespace aicsim::host {
// The functions run when an operator is first looked up, after all static constants are made. Always true.
bool AddOpDef(const char* type, ops::OpDef (*define)());
bool AddConfig(const char* type, const char* chip, ops::OpAICoreConfig (*configure)());
}  // namespace aicsim::host

#define OP_ADD(Type, ...)                                  \
  [[maybe_unused]] static const bool aicsim_added_##Type = \
      ::aicsim::host::AddOpDef(#Type, []() -> ::ops::OpDef { return Type(#Type); })
#define REGISTER_OP_AICORE_CONFIG(Type, chip, ...) \
  [[maybe_unused]] static const bool aicsim_added_##Type##chip = ::aicsim::host::AddConfig(#Type, #chip, __VA_ARGS__)
