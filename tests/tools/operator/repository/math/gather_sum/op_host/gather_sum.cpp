// total[0] += BASE + scale * the sum of element at[0] of each tensor in a list. Registered as a custom project does it.
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(OtherTiling)
TILING_DATA_FIELD_DEF(int64_t, unrelated);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Another, OtherTiling)
REGISTER_TILING_DATA_CLASS(Another_5, OtherTiling)

BEGIN_TILING_DATA_DEF(Place)
TILING_DATA_FIELD_DEF(int16_t, at);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(PlaceOp, Place)

BEGIN_TILING_DATA_DEF(SumTiling)
TILING_DATA_FIELD_DEF(uint8_t, members);
TILING_DATA_FIELD_DEF_STRUCT(Place, place);
TILING_DATA_FIELD_DEF_ARR(int32_t, sizeof(int16_t), scales);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(GatherSum, SumTiling)

static ge::graphStatus TileGatherSum(gert::TilingContext* context) {
  SumTiling tiling;
  tiling.SetDataPtr(context->GetRawTilingData()->GetData());
  tiling.set_members(context->GetComputeNodeInfo()->GetInputInstanceInfo(0)->GetInstanceNum());
  tiling.place.set_at(*context->GetRequiredInputTensor(1)->GetData<int64_t>());
  tiling.get_scales()[1] = *context->GetAttrs()->GetInt(0);
  context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
  context->SetTilingKey(5);
  return context->SetBlockDim(1);
}

}  // namespace optiling

namespace ops {

class GatherSum : public OpDef {
 public:
  explicit GatherSum(const char* name) : OpDef(name) {
    Input("xs").ParamType(DYNAMIC).DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
    Input("at").ParamType(REQUIRED).ValueDepend(REQUIRED).DataType({ge::DT_INT64}).Format({ge::FORMAT_ND});
    Input("total").ParamType(REQUIRED).DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
    Output("total").ParamType(REQUIRED).DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
    Attr("scale").AttrType(REQUIRED).Int();
    AICore().SetTiling(optiling::TileGatherSum).AddConfig("ascend950");
  }
};

OP_ADD(GatherSum);

}  // namespace ops
