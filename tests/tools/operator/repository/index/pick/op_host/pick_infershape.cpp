#include "register/op_impl_registry.h"

namespace ops {

static ge::graphStatus InferPickShape(gert::InferShapeContext* context) {
  *context->GetOutputShape(0) = {ge::UNKNOWN_DIM};
  *context->GetOutputShape(1) = {2};
  return ge::GRAPH_SUCCESS;
}

static ge::graphStatus InferPickRange(gert::InferShapeRangeContext* context) {
  *context->GetOutputShapeRange(0)->GetMax() = {context->GetInputShapeRange(0)->GetMax()->GetShapeSize()};
  return ge::GRAPH_SUCCESS;
}

static ge::graphStatus InferPickDataType(gert::InferDataTypeContext* context) {
  context->SetOutputDataType(0, *context->GetAttrs()->GetBool(1) ? ge::DT_INT32 : context->GetInputDataType(0));
  return context->SetOutputDataType(1, ge::DT_INT32);
}

IMPL_OP_INFERSHAPE(Pick).InferShape(InferPickShape).InferShapeRange(InferPickRange).InferDataType(InferPickDataType);

}  // namespace ops
