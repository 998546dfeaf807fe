// y = the first `limit` elements of x that are above `floor`, each plus bias[0]. counts[0] gains their number.
#include "register/op_def_registry.h"

namespace ops {

class Pick : public OpDef {
 public:
  explicit Pick(const char* name) : OpDef(name) {
    const std::vector<ge::DataType> values = {ge::DT_FLOAT, ge::DT_FLOAT, ge::DT_INT32};
    Input("x").ParamType(REQUIRED).DataType(values).FormatList({ge::FORMAT_ND});
    Input("bias").ParamType(OPTIONAL).DataType(values).FormatList({ge::FORMAT_ND});
    Input("limit").ParamType(REQUIRED).ValueDepend(REQUIRED).DataTypeList({ge::DT_INT32}).FormatList({ge::FORMAT_ND});
    Output("y")
        .ParamType(REQUIRED)
        .DataType({ge::DT_FLOAT, ge::DT_INT32, ge::DT_INT32})
        .FormatList({ge::FORMAT_ND})
        .OutputShapeDependOnCompute();
    Output("counts")
        .ParamType(REQUIRED)
        .DataTypeList({ge::DT_INT32})
        .FormatList({ge::FORMAT_ND})
        .InitValue({ScalarType::INT32, 100});
    Attr("floor").AttrType(OPTIONAL).Float(0);
    Attr("to_integers").AttrType(OPTIONAL).Bool(false);
    Attr("quirks").AttrType(OPTIONAL).ListInt({1, 0});
    AICore().AddConfig("ascend950");
  }
};

OP_ADD(Pick);

}  // namespace ops
