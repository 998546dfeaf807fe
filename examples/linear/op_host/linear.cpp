// The host's side of y = relu(x w' + bias), which asks the Matmul class's search for a tiling.
//
//   aicsim launch examples/linear x=random:float16:1000x512 w=random:float16:768x512 bias=random:float32:768 -o y=y.npy
#include "linear_tiling.h"
#include "register/op_def_registry.h"

namespace optiling {

static ge::graphStatus TileLinear(gert::TilingContext* context) {
  using namespace matmul_tiling;
  const gert::Shape& x = context->GetInputShape(0)->GetStorageShape();
  const gert::Shape& w = context->GetInputShape(1)->GetStorageShape();
  if (x.GetDimNum() != 2 || w.GetDimNum() != 2 || x.GetDim(1) != w.GetDim(1)) {
    REPORT_INNER_ERR_MSG("", "x and w must be matrices with rows of one length");
    return ge::GRAPH_FAILED;
  }

  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  MultiCoreMatmulTiling search(platform);
  search.SetDim(platform.GetCoreNumAiv());  // Each vector core is a client with a product of its own.
  search.SetAType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT16);
  search.SetBType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT16, true);
  search.SetCType(TPosition::VECIN, CubeFormat::ND_ALIGN, DataType::DT_FLOAT);
  search.SetBiasType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT);
  search.SetOrgShape(x.GetDim(0), w.GetDim(0), x.GetDim(1));
  search.SetTraverse(MatrixTraverse::FIRSTM);
  search.EnableBias(true);
  LinearTilingData tiling;
  if (search.GetTiling(tiling.cube) == -1) return ge::GRAPH_FAILED;

  tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
  context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
  context->SetBlockDim((tiling.cube.get_usedCoreNum() + 1) / 2);
  context->GetWorkspaceSizes(1)[0] = platform.GetLibApiWorkSpaceSize();
  return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

static ge::graphStatus InferLinear(gert::InferShapeContext* context) {
  *context->GetOutputShape(0) = {context->GetInputShape(0)->GetDim(0), context->GetInputShape(1)->GetDim(0)};
  return ge::GRAPH_SUCCESS;
}

class Linear : public OpDef {
 public:
  explicit Linear(const char* name) : OpDef(name) {
    Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
    Input("w").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
    Input("bias").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    SetInferShape(InferLinear);
    AICore().SetTiling(optiling::TileLinear).AddConfig("ascend950").AddConfig("ascend910b");
  }
};

OP_ADD(Linear);

}  // namespace ops
