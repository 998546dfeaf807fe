#include "index/pick/op_kernel/arch35/pick_struct.h"
#include "op_host/refuse.h"
#include "register/op_impl_registry.h"
#include "tiling/tiling_api.h"

struct half {};  // As opbase has on the host, where aicsim's own must stay out of sight.

namespace optiling {

struct PickInfo {
  uint32_t cores = 0;
};

static ge::graphStatus ParsePick(gert::TilingParseContext* context) {
  context->GetCompiledInfo<PickInfo>()->cores =
      platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
  return ge::GRAPH_SUCCESS;
}

static ge::graphStatus TilePick(gert::TilingContext* context) {
  const int32_t limit = *context->GetInputTensor(2)->GetData<int32_t>();
  REFUSE_IF(limit < 0, "the limit is negative");
  // The first quirk divides, and the second is how far the kernel goes past its workspace.
  const int64_t* quirks = context->GetAttrs()->GetListInt(2)->GetData();
  auto* tiling = context->GetTilingData<PickTiling>();
  tiling->sizes.count = context->GetInputShape(0)->GetStorageShape().GetShapeSize() / quirks[0];
  tiling->sizes.limit = limit;
  tiling->floor = *context->GetAttrs()->GetFloat(0);
  tiling->notes[0] = context->GetCompileInfo<PickInfo>()->cores;
  tiling->notes[1] = quirks[1];
  *context->GetWorkspaceSizes(1) =
      platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetLibApiWorkSpaceSize() + 32;
  ASCENDC_TPL_SEL_PARAM(context, context->GetOptionalInputDesc(1) != nullptr ? 20 : 10,
                        context->GetOutputDesc(0)->GetDataType());
  return context->SetBlockDim(1);
}

IMPL_OP_OPTILING(Pick).Tiling(TilePick).TilingParse<PickInfo>(ParsePick);

}  // namespace optiling
