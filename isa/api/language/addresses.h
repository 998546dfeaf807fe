// Lets API functions be passed as pointers and template arguments of the vendor's function types.
//
// Our functions take a line of source last, and wider counts, so no such type matches them. Each name therefore gets
// overloads whose return type is a template parameter: only a function type can deduce that, so no call selects them.
// Findings in a call that is made through one name a line of this file.
#pragma once

#include <type_traits>

#include "isa/api/library/library.h"
#include "isa/api/memory/copy.h"
#include "isa/api/memory/sync.h"
#include "isa/api/raw/pointer_forms.h"
#include "isa/api/reg/reg.h"
#include "isa/api/vector/lanewise.h"
#include "isa/api/vector/rearrange.h"
#include "isa/api/vector/reduce.h"

#define AICSIM_ADDRESS_OF(Name, given, ...)                                                          \
  template <__VA_ARGS__, class Void, class... Args, std::enable_if_t<std::is_void_v<Void>, int> = 0> \
  Void Name(Args... args) {                                                                          \
    Name<AICSIM_LIST given>(static_cast<Args&&>(args)...);                                           \
  }
#define AICSIM_ADDRESSABLE(Name)                      \
  AICSIM_ADDRESS_OF(Name, (Types...), class... Types) \
  AICSIM_ADDRESS_OF(Name, (T, value, values...), class T, auto value, auto... values)

#define AICSIM_FRONT_UNARY AICSIM_ADDRESSABLE
#define AICSIM_FRONT_BINARY AICSIM_ADDRESSABLE
#define AICSIM_FRONT_MIXED AICSIM_ADDRESSABLE
#define AICSIM_FRONT_SCALAR AICSIM_ADDRESSABLE
#define AICSIM_FRONT_OWN(Name)
#define AICSIM_FRONT_NONE(Name)

// clang-format off
namespace AscendC {

#define AICSIM_CALL(Name, op, variant, front, ...) AICSIM_FRONT_##front(Name)
#include "isa/ops/calls.def"
#undef AICSIM_CALL
AICSIM_ADDRESSABLE(Axpy) AICSIM_ADDRESSABLE(BlockReduceMax) AICSIM_ADDRESSABLE(BlockReduceMin)
AICSIM_ADDRESSABLE(BlockReduceSum) AICSIM_ADDRESSABLE(Brcb) AICSIM_ADDRESSABLE(Cast) AICSIM_ADDRESSABLE(Compare)
AICSIM_ADDRESSABLE(CompareScalar) AICSIM_ADDRESSABLE(Compares) AICSIM_ADDRESSABLE(Copy)
AICSIM_ADDRESSABLE(CreateVecIndex) AICSIM_ADDRESSABLE(DataCopy) AICSIM_ADDRESSABLE(DataCopyPad) AICSIM_ADDRESSABLE(Div)
AICSIM_ADDRESSABLE(Duplicate) AICSIM_ADDRESSABLE(Exp) AICSIM_ADDRESSABLE(FusedMulAddRelu) AICSIM_ADDRESSABLE(Gather)
AICSIM_ADDRESSABLE(GatherMask) AICSIM_ADDRESSABLE(Ln) AICSIM_ADDRESSABLE(PairReduceSum) AICSIM_ADDRESSABLE(Reciprocal)
AICSIM_ADDRESSABLE(ReduceMax) AICSIM_ADDRESSABLE(ReduceMin) AICSIM_ADDRESSABLE(ReduceSum) AICSIM_ADDRESSABLE(Rsqrt)
AICSIM_ADDRESSABLE(Scatter) AICSIM_ADDRESSABLE(Select) AICSIM_ADDRESSABLE(ShiftLeft) AICSIM_ADDRESSABLE(ShiftRight)
AICSIM_ADDRESSABLE(Sqrt) AICSIM_ADDRESSABLE(Transpose) AICSIM_ADDRESSABLE(WholeReduceMax)
AICSIM_ADDRESSABLE(WholeReduceMin) AICSIM_ADDRESSABLE(WholeReduceSum)
AICSIM_ADDRESS_OF(SetFlag, (event), auto event)
AICSIM_ADDRESS_OF(WaitFlag, (event), auto event)
AICSIM_ADDRESS_OF(PipeBarrier, (pipe), auto pipe)

// The library's.
AICSIM_ADDRESSABLE(Acos) AICSIM_ADDRESSABLE(Acosh) AICSIM_ADDRESSABLE(Asin) AICSIM_ADDRESSABLE(Asinh)
AICSIM_ADDRESSABLE(Atan) AICSIM_ADDRESSABLE(Atanh) AICSIM_ADDRESSABLE(Ceil) AICSIM_ADDRESSABLE(ClampMax)
AICSIM_ADDRESSABLE(ClampMin) AICSIM_ADDRESSABLE(Cos) AICSIM_ADDRESSABLE(Cosh) AICSIM_ADDRESSABLE(Digamma)
AICSIM_ADDRESSABLE(Erf) AICSIM_ADDRESSABLE(Erfc) AICSIM_ADDRESSABLE(FasterGelu) AICSIM_ADDRESSABLE(Floor)
AICSIM_ADDRESSABLE(Fmod) AICSIM_ADDRESSABLE(Frac) AICSIM_ADDRESSABLE(Gelu) AICSIM_ADDRESSABLE(Lgamma)
AICSIM_ADDRESSABLE(Log) AICSIM_ADDRESSABLE(Log10) AICSIM_ADDRESSABLE(Log2) AICSIM_ADDRESSABLE(Power)
AICSIM_ADDRESSABLE(Round) AICSIM_ADDRESSABLE(Sigmoid) AICSIM_ADDRESSABLE(Sign) AICSIM_ADDRESSABLE(Silu)
AICSIM_ADDRESSABLE(Sin) AICSIM_ADDRESSABLE(Sinh) AICSIM_ADDRESSABLE(Swish) AICSIM_ADDRESSABLE(Tan)
AICSIM_ADDRESSABLE(Tanh) AICSIM_ADDRESSABLE(Trunc) AICSIM_ADDRESSABLE(Xor)

namespace Reg {

#define AICSIM_CALL(Name, op, variant, memory_front, front, ...) AICSIM_FRONT_##front(Name)
#include "isa/ops/calls.def"
#undef AICSIM_CALL
AICSIM_ADDRESSABLE(Cast) AICSIM_ADDRESSABLE(Compare) AICSIM_ADDRESSABLE(Compares) AICSIM_ADDRESSABLE(Duplicate)
AICSIM_ADDRESSABLE(Log) AICSIM_ADDRESSABLE(Move) AICSIM_ADDRESSABLE(ReduceMax) AICSIM_ADDRESSABLE(ReduceMin)
AICSIM_ADDRESSABLE(ReduceSum) AICSIM_ADDRESSABLE(Select) AICSIM_ADDRESSABLE(ShiftLeft) AICSIM_ADDRESSABLE(ShiftRight)
AICSIM_ADDRESSABLE(Truncate)

}  // namespace Reg
}  // namespace AscendC
// clang-format on

#undef AICSIM_FRONT_NONE
#undef AICSIM_FRONT_OWN
#undef AICSIM_FRONT_SCALAR
#undef AICSIM_FRONT_MIXED
#undef AICSIM_FRONT_BINARY
#undef AICSIM_FRONT_UNARY
#undef AICSIM_ADDRESSABLE
#undef AICSIM_ADDRESS_OF
