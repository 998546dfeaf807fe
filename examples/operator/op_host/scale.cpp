// The host's side of the operator, registered as a custom project does it: each block takes one row of x.
//
//   aicsim launch examples/operator x=random:float32:8x1024 --attr factor=0.5 -o y=y.npy
#include "register/op_def_registry.h"
#include "scale_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

static ge::graphStatus TileScale(gert::TilingContext* context) {
  const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
  const int64_t count = shape.IsScalar() ? 1 : shape.GetDim(shape.GetDimNum() - 1);
  const int64_t rows = shape.GetShapeSize() / count;
  const uint64_t bytes = count * ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());

  uint64_t ub_bytes = 0;
  platform_ascendc::PlatformAscendC(context->GetPlatformInfo())
      .GetCoreMemSize(platform_ascendc::CoreMemType::UB, ub_bytes);
  if (bytes % 32 != 0 || bytes > ub_bytes || rows > 65535) {
    REPORT_INNER_ERR_MSG("", "x needs at most 65535 rows, each a multiple of 32 bytes that fits UB");
    return ge::GRAPH_FAILED;
  }

  ScaleTilingData tiling;
  tiling.set_count(count);
  tiling.set_factor(*context->GetAttrs()->GetFloat(0));
  tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
  context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
  context->SetBlockDim(rows);
  context->SetTilingKey(*context->GetAttrs()->GetBool(1) ? 2 : 1);
  return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

class Scale : public OpDef {
 public:
  explicit Scale(const char* name) : OpDef(name) {
    Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
    Output("y").ParamType(REQUIRED).Follow("x");
    Attr("factor").AttrType(OPTIONAL).Float(1);
    Attr("add").AttrType(OPTIONAL).Bool(false);
    AICore().SetTiling(optiling::TileScale).AddConfig("ascend950").AddConfig("ascend910b");
  }
};

OP_ADD(Scale);

}  // namespace ops
