// How an operator registers its shape inference and tiling, and how tests find them. There is one registry, which is
// always present, and records for one type from several files merge.
#pragma once

#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "sim/host/include/base/err_msg.h"
#include "sim/host/include/exe_graph/runtime/tiling_context.h"
#include "sim/host/include/securec.h"

namespace optiling {}

// Operators rely on these, which the vendor's headers bring in.
namespace ge {
using std::map;
using std::string;
using std::vector;
}  // namespace ge

namespace gert {

class InferFormatContext;
class OpExecuteContext;
class OpExecutePrepareContext;
class OpExecuteLaunchContext;
class ExeResGenerationContext;
class OpCheckContext;

enum TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

struct OpImplKernelRegistry {
  using InferShapeKernelFunc = UINT32 (*)(InferShapeContext*);
  using InferShapeRangeKernelFunc = UINT32 (*)(InferShapeRangeContext*);
  using InferDataTypeKernelFunc = UINT32 (*)(InferDataTypeContext*);
  using TilingKernelFunc = UINT32 (*)(TilingContext*);
  using TilingParseFunc = UINT32 (*)(TilingParseContext*);
  using GenSimplifiedKeyKernelFunc = UINT32 (*)(TilingContext*, char*);
  using KernelFunc = UINT32 (*)(KernelContext*);

  struct OpImplFunctionsV2 {
    InferShapeKernelFunc infer_shape = nullptr;
    InferShapeRangeKernelFunc infer_shape_range = nullptr;
    InferDataTypeKernelFunc infer_datatype = nullptr;
    TilingKernelFunc tiling = nullptr;
    KernelFunc tiling_parse = nullptr;
    GenSimplifiedKeyKernelFunc gen_simplifiedkey = nullptr;
    void* (*compile_info_creator)() = nullptr;
    void (*compile_info_deleter)(void*) = nullptr;
    size_t max_tiling_data_size = 0;
    uint64_t output_shape_depend_compute = 0;  // A bit for each output.
    RuntimeAttrs private_attrs;                // They follow those of the OpDef.
  };
  using OpImplFunctions = OpImplFunctionsV2;
};

class OpImplRegisterV2 : public OpImplKernelRegistry {
 public:
  using Self = OpImplRegisterV2;
  using Indices = std::initializer_list<int32_t>;

  explicit OpImplRegisterV2(const char* type);

  Self& InferShape(InferShapeKernelFunc function) { return record_->infer_shape = function, *this; }
  Self& InferShapeRange(InferShapeRangeKernelFunc function) { return record_->infer_shape_range = function, *this; }
  Self& InferDataType(InferDataTypeKernelFunc function) { return record_->infer_datatype = function, *this; }
  Self& InferOutDataTypeSameWithFirstInput();
  Self& Tiling(TilingKernelFunc function, size_t max_bytes = 2048) {
    return record_->tiling = function, record_->max_tiling_data_size = max_bytes, *this;
  }
  template <class Info>
  Self& TilingParse(KernelFunc function) {
    record_->tiling_parse = function;
    record_->compile_info_creator = []() -> void* { return new Info(); };
    record_->compile_info_deleter = [](void* info) { delete static_cast<Info*>(info); };
    return *this;
  }
  template <class Info>
  Self& TilingParse(TilingParseFunc function) {
    return TilingParse<Info>(reinterpret_cast<KernelFunc>(function));
  }
  Self& GenSimplifiedKey(GenSimplifiedKeyKernelFunc function) { return record_->gen_simplifiedkey = function, *this; }
  Self& OutputShapeDependOnCompute(Indices outputs);

  Self& PrivateAttr(const char* name) { return PrivateAttr(name, int64_t{0}); }
  Self& PrivateAttr(const char* name, bool value);
  Self& PrivateAttr(const char* name, int64_t value);
  Self& PrivateAttr(const char* name, float value);
  Self& PrivateAttr(const char* name, const char* value);
  Self& PrivateAttr(const char* name, const std::vector<int64_t>& value);
  Self& PrivateAttr(const char* name, const std::vector<float>& value);

  // Every input's data is on the host here.
  Self& InputsDataDependency(Indices) { return *this; }
  Self& TilingInputsDataDependency(Indices, std::initializer_list<TilingPlacement> = {}) { return *this; }
  Self& HostInputs(Indices) { return *this; }
  Self& NullableOutputs(Indices) { return *this; }

// These serve the graph engine alone.
#define AICSIM_IGNORED(Name)    \
  template <class... Functions> \
  Self& Name(Functions...) {    \
    return *this;               \
  }
  AICSIM_IGNORED(InferFormat)
  AICSIM_IGNORED(OpExecuteFunc)
  AICSIM_IGNORED(Op2StageExecuteFuncs)
  AICSIM_IGNORED(CalcOpParam)
  AICSIM_IGNORED(GenerateTask)
  AICSIM_IGNORED(CheckSupport)
  AICSIM_IGNORED(OpSelectFormat)
  AICSIM_IGNORED(ExceptionDumpParseFunc)
#undef AICSIM_IGNORED

 private:
  OpImplFunctionsV2* record_;
};

struct OppSoDesc {
  OppSoDesc(const std::vector<ge::AscendString>& /*libraries*/, const ge::AscendString& /*package*/) {}
};

struct OpImplSpaceRegistryV2 {
  static OpImplSpaceRegistryV2& GetInstance();
  // Null for a type that nothing has registered.
  const OpImplKernelRegistry::OpImplFunctionsV2* GetOpImpl(const char* type) const;
  const OpImplKernelRegistry::OpImplFunctionsV2* GetOpImpl(const std::string& type) const {
    return GetOpImpl(type.c_str());
  }
  // Operators are linked into the program, so there is nothing to load.
  ge::graphStatus AddSoToRegistry(const OppSoDesc&) { return ge::GRAPH_SUCCESS; }
};
using OpImplRegistry = OpImplSpaceRegistryV2;

struct DefaultOpImplSpaceRegistryV2 {
  static DefaultOpImplSpaceRegistryV2& GetInstance();
  std::shared_ptr<OpImplSpaceRegistryV2> GetSpaceRegistry() const;
  ge::graphStatus SetSpaceRegistry(const std::shared_ptr<OpImplSpaceRegistryV2>&) { return ge::GRAPH_SUCCESS; }
};

}  // namespace gert

#define AICSIM_REGISTRATION_AT(type, counter) \
  [[maybe_unused]] static gert::OpImplRegisterV2 aicsim_registration_##counter = gert::OpImplRegisterV2(type)
#define AICSIM_REGISTRATION(type, counter) AICSIM_REGISTRATION_AT(type, counter)
#define IMPL_OP(Type) AICSIM_REGISTRATION(#Type, __COUNTER__)
#define IMPL_OP_INFERSHAPE(Type) AICSIM_REGISTRATION(#Type, __COUNTER__)
#define IMPL_OP_OPTILING(Type) AICSIM_REGISTRATION(#Type, __COUNTER__)
#define IMPL_OP_DEFAULT() IMPL_OP(DefaultImpl)
// Tiling that would run on the chip's own CPU. The host's copy, which an operator must also have, runs here.
#define DEVICE_IMPL_OP_OPTILING(Type) AICSIM_REGISTRATION(#Type " on the device", __COUNTER__)
