// Our kernels for the 950: each is one fused body under the common schedules.
#include "kernels/catalog.h"

#include "kernels/ascend950/divide.h"
#include "kernels/ascend950/exp_dif.h"

namespace aicsim::kernels {
namespace {

template <class Body>
Entry Fused(Operator op, bool keeps_subnormals = false) {
  using T = std::tuple_element_t<0, typename Body::Outputs>;
  return {op, isa::kDType<T>, Elementwise<Body>::Run, Body::kWork, keeps_subnormals};
}

}  // namespace

std::vector<Entry> Ascend950Kernels() {
  using enum Operator;
  return {
      Fused<DivBody<float>>(kDiv),
      Fused<DivBody<half>>(kDiv),
      Fused<DivBody<bfloat16_t>>(kDiv),
      Fused<DivBody<int8_t>>(kDiv),
      Fused<DivBody<uint8_t>>(kDiv),
      Fused<DivBody<int32_t>>(kDiv),
      Fused<DivBody<complex32>>(kDiv),
      Fused<DivBody<complex64>>(kDiv),
      Fused<DivBody<float, Subnormals::kKeep>>(kDiv, true),
      Fused<DivBody<bfloat16_t, Subnormals::kKeep>>(kDiv, true),

      Fused<FloorDivBody<float>>(kFloorDiv),
      Fused<FloorDivBody<half>>(kFloorDiv),
      Fused<FloorDivBody<bfloat16_t>>(kFloorDiv),
      Fused<DivBody<int8_t>>(kFloorDiv),
      Fused<DivBody<uint8_t>>(kFloorDiv),
      Fused<DivBody<int32_t>>(kFloorDiv),
      Fused<DivBody<int64_t>>(kFloorDiv),
      Fused<FloorDivBody<float, Subnormals::kKeep>>(kFloorDiv, true),
      Fused<FloorDivBody<bfloat16_t, Subnormals::kKeep>>(kFloorDiv, true),

      Fused<ExpDifBody<float>>(kExpandExpDif),
      Fused<ExpDifBody<half>>(kExpandExpDif),
      Fused<ExpDifBody<bfloat16_t>>(kExpandExpDif),
  };
}

}  // namespace aicsim::kernels
