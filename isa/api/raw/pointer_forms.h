// The memory-based vector calls on bare UB pointers, which the raw intrinsics and the C API both spell.
//
// A form gives a call's operands and its work to a MAKE macro, which declares it with some way to say its extent.
// The work may use `call` and `sweep`.
#pragma once

#include <cstdint>

#include "isa/api/vector/lanewise.h"
#include "isa/api/vector/rearrange.h"
#include "isa/api/vector/reduce.h"

namespace aicsim::isa::raw {

inline VectorOperand At(const void* pointer, DType dtype) {
  VectorOperand operand;
  operand.at = UbRefOf(pointer);
  operand.dtype = dtype;
  operand.kind = VectorOperand::Kind::kTensor;
  return operand;
}

template <class T>
VectorOperand At(const T* pointer) {
  return At(pointer, kDType<T>);
}

// Repeats under the core's mask.
template <class... Strides>
Sweep Repeats(int64_t repeats, Strides... strides) {
  return {LaneMask(0), false, repeats, strides...};
}

// Keeps the elements that a pattern picks, under the core's mask mode. Pattern 0 is the bits at `bits`.
void KeepByPattern(Call call, const VectorOperand& dst, const VectorOperand& src, const void* bits, uint8_t pattern,
                   const AscendC::GatherMaskParams& params);
int64_t KeptCount(Site site);
// Ends the launch on a chip whose C API has no such call on UB pointers.
void RequirePointerCalls(Call call);

}  // namespace aicsim::isa::raw

#define AICSIM_LIST(...) __VA_ARGS__
#define AICSIM_POINTER_CALL(name, parameters, ...) \
  template <class T = void, class U = T>           \
  void name(AICSIM_LIST parameters, AICSIM_SITE) { \
    using namespace aicsim::isa;                   \
    using namespace aicsim::isa::raw;              \
    const Call call{#name, site};                  \
    __VA_ARGS__;                                   \
  }
#define AICSIM_SWEEPING_CALL(name, operands, extent, sweep_value, ...) \
  AICSIM_POINTER_CALL(name, (AICSIM_LIST operands, AICSIM_LIST extent), const Sweep sweep = sweep_value; __VA_ARGS__)

// The MAKE macro for repeats and strides, of which each `shape` has its own list.
#define AICSIM_REPEATED(name, shape, operands, ...) AICSIM_REPEATED_##shape(name, operands, __VA_ARGS__)
#define AICSIM_REPEATED_UNARY(name, operands, ...)                                                         \
  AICSIM_SWEEPING_CALL(                                                                                    \
      name, operands,                                                                                      \
      (int64_t repeats, uint32_t dst_block, uint32_t src_block, uint32_t dst_repeat, uint32_t src_repeat), \
      (Repeats(repeats, AscendC::UnaryRepeatParams(dst_block, src_block, dst_repeat, src_repeat))), __VA_ARGS__)
#define AICSIM_REPEATED_BINARY(name, operands, ...)                                                                 \
  AICSIM_SWEEPING_CALL(name, operands,                                                                              \
                       (int64_t repeats, uint32_t dst_block, uint32_t src0_block, uint32_t src1_block,              \
                        uint32_t dst_repeat, uint32_t src0_repeat, uint32_t src1_repeat),                           \
                       (Repeats(repeats, AscendC::BinaryRepeatParams(dst_block, src0_block, src1_block, dst_repeat, \
                                                                     src0_repeat, src1_repeat))),                   \
                       __VA_ARGS__)
#define AICSIM_REPEATED_REDUCE(name, operands, ...)                                                    \
  AICSIM_SWEEPING_CALL(                                                                                \
      name, operands, (int64_t repeats, uint32_t dst_repeat, uint32_t src_block, uint32_t src_repeat), \
      (Repeats(repeats, Sweep::Strides{1, dst_repeat}, Sweep::Strides{src_block, src_repeat})), __VA_ARGS__)

#define AICSIM_UNARY_FORM(MAKE, name, op) \
  MAKE(name, UNARY, (T * dst, const T* src), ApplyLanewise(call, Op::op, sweep, At(dst), {At(src)}))
#define AICSIM_BINARY_FORM(MAKE, name, op)                    \
  MAKE(name, BINARY, (T * dst, const U* src0, const U* src1), \
       ApplyLanewise(call, Op::op, sweep, At(dst), {At(src0), At(src1)}))
#define AICSIM_SCALAR_FORM(MAKE, name, op)                                   \
  MAKE(name, UNARY, (T * dst, const U* src, aicsim::isa::Exactly<U> scalar), \
       ApplyLanewise(call, Op::op, sweep, At(dst), {At(src), VectorOperand::Of<U>(scalar)}))
#define AICSIM_CAST_FORM(MAKE, name, to, from, mode) \
  MAKE(name, UNARY, (void* dst, const void* src),    \
       ApplyCast(call, Op::kCast, sweep, At(dst, to), At(src, from), AscendC::RoundMode::mode))
#define AICSIM_REDUCE_FORM(MAKE, name, type, group, order)                                        \
  MAKE(name, REDUCE, (T * dst, const U* src),                                                     \
       ReduceGroups(call, AscendC::ReduceType::type, ReduceGroup::group, sweep, At(dst), At(src), \
                    AscendC::ReduceOrder::order))

// Into the compare register, into UB, and into UB against a scalar. `then` is a statement to follow each.
#define AICSIM_COMPARE_FORMS(to_register, to_ub, with_scalar, mode, then)                                  \
  AICSIM_REPEATED_BINARY(to_register, (const T* src0, const T* src1),                                      \
                         ApplyCompare(call, sweep, {}, {At(src0), At(src1)}, AscendC::CMPMODE::mode);      \
                         then)                                                                             \
  AICSIM_REPEATED_BINARY(to_ub, (U * dst, const T* src0, const T* src1),                                   \
                         ApplyCompare(call, sweep, At(dst), {At(src0), At(src1)}, AscendC::CMPMODE::mode); \
                         then)                                                                             \
  AICSIM_REPEATED_UNARY(                                                                                   \
      with_scalar, (U * dst, const T* src, aicsim::isa::Exactly<T> scalar),                                \
      ApplyCompare(call, sweep, At(dst), {At(src), VectorOperand::Of<T>(scalar)}, AscendC::CMPMODE::mode); \
      then)
