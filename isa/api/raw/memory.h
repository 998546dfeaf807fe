// The device compiler's intrinsics for synchronisation, copies and memory-based vector work. They have no manual: these
// are the ones that published kernels call, with their siblings.
#pragma once

#include <cstdint>

#include "isa/api/memory/copy.h"
#include "isa/api/memory/sync.h"
#include "isa/api/memory/system.h"
#include "isa/api/raw/pointer_forms.h"

inline void set_flag(pipe_t source, pipe_t target, int64_t id, AICSIM_SITE) {
  SetEventFlag(static_cast<AscendC::HardEvent>(aicsim::isa::PipePair(source, target)), id, site);
}
inline void wait_flag(pipe_t source, pipe_t target, int64_t id, AICSIM_SITE) {
  WaitEventFlag(static_cast<AscendC::HardEvent>(aicsim::isa::PipePair(source, target)), id, site);
}
inline void pipe_barrier(pipe_t pipe, AICSIM_SITE) { BarrierOn(pipe, site); }

// Bits 4 and 5 of the message are the mode, and the flag starts at bit 8.
inline void ffts_cross_core_sync(pipe_t pipe, uint64_t message, AICSIM_SITE) {
  SetCrossCoreFlag(message >> 4 & 3, pipe, message >> 8 & 15, site);
}
inline void wait_flag_dev(uint32_t id, AICSIM_SITE) { WaitCrossCoreFlag(0, PIPE_S, id, site); }
inline void wait_flag_dev(pipe_t pipe, uint32_t id, AICSIM_SITE) { WaitCrossCoreFlag(0, pipe, id, site); }
inline void set_intra_block(pipe_t pipe, uint32_t id, AICSIM_SITE) { SetCrossCoreFlag(4, pipe, id, site); }
inline void wait_intra_block(pipe_t pipe, uint32_t id, AICSIM_SITE) { WaitCrossCoreFlag(4, pipe, id, site); }
inline void set_ffts_base_addr(uint64_t) {}  // The model's flags need no memory.

// It is the group's on all of its cores.
inline int64_t get_block_idx() { return aicsim::isa::running->block_index; }
inline int64_t get_block_num() { return AscendC::GetBlockNum(); }
inline int64_t get_subblockid() { return AscendC::GetSubBlockIdx(); }
inline int64_t get_subblockdim() { return AscendC::GetSubBlockNum(); }
inline int64_t get_ctrl() { return static_cast<int64_t>(aicsim::isa::running->control); }
inline void set_ctrl(uint64_t bits, AICSIM_SITE) { SetControlBits(~uint64_t{0}, bits, site); }
constexpr uint64_t sbitset0(uint64_t bits, int64_t index) { return bits & ~(uint64_t{1} << index % 64); }
constexpr uint64_t sbitset1(uint64_t bits, int64_t index) { return bits | uint64_t{1} << index % 64; }
inline int64_t get_para_base(AICSIM_SITE) { NotModelled("get_para_base", site); }

inline void set_atomic_none(AICSIM_SITE) { AscendC::DisableDmaAtomic(site); }
inline void set_mask_count(AICSIM_SITE) { AscendC::SetMaskCount(site); }
inline void set_mask_norm(AICSIM_SITE) { AscendC::SetMaskNorm(site); }
inline void set_vector_mask(uint64_t high, uint64_t low, AICSIM_SITE) { SetMaskWords(high, low, site); }
inline void set_cmpmask(const void* src, AICSIM_SITE) {
  MoveCompareRegister({"set_cmpmask", site}, aicsim::isa::UbRefOf(src), true);
}
inline void get_cmpmask(void* dst, AICSIM_SITE) {
  MoveCompareRegister({"get_cmpmask", site}, aicsim::isa::UbRefOf(dst), false);
}
inline void set_mov_pad_val(uint64_t bits, AICSIM_SITE) { SetPadBits(bits, site); }
inline int64_t get_rsvd_cnt(AICSIM_SITE) { return aicsim::isa::raw::KeptCount(site); }

// ---- Copies. The parameter after the pointers is a stream id, which means nothing to a kernel.

namespace aicsim::isa::raw {

inline CopyEnds In(void* dst, const void* src, uint32_t element_bytes = 1, bool bypass_l2 = false) {
  return {UbRefOf(dst), GmRef{src, bypass_l2}, element_bytes};
}
inline CopyEnds Out(void* dst, const void* src, uint32_t element_bytes = 1, bool bypass_l2 = false) {
  return {GmRef{dst, bypass_l2}, UbRefOf(src), element_bytes};
}
inline CopyEnds Within(void* dst, const void* src) { return {UbRefOf(dst), UbRefOf(src), 1}; }

}  // namespace aicsim::isa::raw

#define AICSIM_COPY(name, Way)                                                                          \
  inline void name(void* dst, const void* src, uint8_t, int64_t count, int64_t blocks, int64_t src_gap, \
                   int64_t dst_gap, AICSIM_SITE) {                                                      \
    CopyBlocks({#name, site}, aicsim::isa::raw::Way(dst, src), {count, blocks, src_gap, dst_gap});      \
  }
AICSIM_COPY(copy_gm_to_ubuf, In)
AICSIM_COPY(copy_ubuf_to_gm, Out)
AICSIM_COPY(copy_ubuf_to_ubuf, Within)
#undef AICSIM_COPY

#define AICSIM_PADDED_COPY(name, Way, bits)                                                                         \
  inline void name##_align_b##bits(void* dst, const void* src, uint8_t, int64_t count, int64_t bytes, uint8_t left, \
                                   uint8_t right, int64_t src_gap, int64_t dst_gap, AICSIM_SITE) {                  \
    CopyPadded({#name "_align_b" #bits, site}, aicsim::isa::raw::Way(dst, src, (bits) / 8),                         \
               {count, bytes, src_gap, dst_gap}, {false, left, right, 0}, AscendC::PaddingMode::Normal);            \
  }
AICSIM_PADDED_COPY(copy_gm_to_ubuf, In, 8)
AICSIM_PADDED_COPY(copy_gm_to_ubuf, In, 16)
AICSIM_PADDED_COPY(copy_gm_to_ubuf, In, 32)
AICSIM_PADDED_COPY(copy_ubuf_to_gm, Out, 8)
AICSIM_PADDED_COPY(copy_ubuf_to_gm, Out, 16)
AICSIM_PADDED_COPY(copy_ubuf_to_gm, Out, 32)
#undef AICSIM_PADDED_COPY

// ---- Vector work.

AICSIM_UNARY_FORM(AICSIM_REPEATED, vabs, kAbs)
AICSIM_UNARY_FORM(AICSIM_REPEATED, vexp, kExp)
AICSIM_UNARY_FORM(AICSIM_REPEATED, vln, kLn)
AICSIM_UNARY_FORM(AICSIM_REPEATED, vnot, kNot)
AICSIM_UNARY_FORM(AICSIM_REPEATED, vrec, kReciprocal)
AICSIM_UNARY_FORM(AICSIM_REPEATED, vrelu, kRelu)
AICSIM_UNARY_FORM(AICSIM_REPEATED, vrsqrt, kRsqrt)
AICSIM_UNARY_FORM(AICSIM_REPEATED, vsqrt, kSqrt)
AICSIM_BINARY_FORM(AICSIM_REPEATED, vadd, kAdd)
AICSIM_BINARY_FORM(AICSIM_REPEATED, vsub, kSub)
AICSIM_BINARY_FORM(AICSIM_REPEATED, vmul, kMul)
AICSIM_BINARY_FORM(AICSIM_REPEATED, vdiv, kDiv)
AICSIM_BINARY_FORM(AICSIM_REPEATED, vmax, kMax)
AICSIM_BINARY_FORM(AICSIM_REPEATED, vmin, kMin)
AICSIM_BINARY_FORM(AICSIM_REPEATED, vand, kAnd)
AICSIM_BINARY_FORM(AICSIM_REPEATED, vor, kOr)
AICSIM_BINARY_FORM(AICSIM_REPEATED, vmla, kMulAddDst)
AICSIM_BINARY_FORM(AICSIM_REPEATED, vmadd, kMulDstAdd)
AICSIM_SCALAR_FORM(AICSIM_REPEATED, vadds, kAdd)
AICSIM_SCALAR_FORM(AICSIM_REPEATED, vmuls, kMul)
AICSIM_SCALAR_FORM(AICSIM_REPEATED, vmaxs, kMax)
AICSIM_SCALAR_FORM(AICSIM_REPEATED, vmins, kMin)
AICSIM_SCALAR_FORM(AICSIM_REPEATED, vaxpy, kAxpy)
AICSIM_SCALAR_FORM(AICSIM_REPEATED, vlrelu, kLeakyRelu)
AICSIM_REDUCE_FORM(AICSIM_REPEATED, vcgadd, SUM, kBlock, ORDER_ONLY_VALUE)
AICSIM_REDUCE_FORM(AICSIM_REPEATED, vcgmax, MAX, kBlock, ORDER_ONLY_VALUE)
AICSIM_REDUCE_FORM(AICSIM_REPEATED, vcgmin, MIN, kBlock, ORDER_ONLY_VALUE)
AICSIM_REDUCE_FORM(AICSIM_REPEATED, vcpadd, SUM, kPair, ORDER_ONLY_VALUE)
AICSIM_COMPARE_FORMS(vcmp_eq, vcmpv_eq, vcmpvs_eq, EQ, )
AICSIM_COMPARE_FORMS(vcmp_ne, vcmpv_ne, vcmpvs_ne, NE, )
AICSIM_COMPARE_FORMS(vcmp_lt, vcmpv_lt, vcmpvs_lt, LT, )
AICSIM_COMPARE_FORMS(vcmp_le, vcmpv_le, vcmpvs_le, LE, )
AICSIM_COMPARE_FORMS(vcmp_gt, vcmpv_gt, vcmpvs_gt, GT, )
AICSIM_COMPARE_FORMS(vcmp_ge, vcmpv_ge, vcmpvs_ge, GE, )

AICSIM_REPEATED_UNARY(vector_dup, (T * dst, aicsim::isa::Exactly<T> scalar),
                      ApplyLanewise(call, Op::kDuplicate, sweep, At(dst), {VectorOperand::Of<T>(scalar)}))

// A suffix names the rounding.
#define AICSIM_VCONV(pair, to, from) AICSIM_CAST_FORM(AICSIM_REPEATED, vconv_##pair, DType::to, DType::from, CAST_NONE)
#define AICSIM_ROUNDING_VCONV(pair, to, from)                                            \
  AICSIM_VCONV(pair, to, from)                                                           \
  AICSIM_CAST_FORM(AICSIM_REPEATED, vconv_##pair##r, DType::to, DType::from, CAST_RINT)  \
  AICSIM_CAST_FORM(AICSIM_REPEATED, vconv_##pair##a, DType::to, DType::from, CAST_ROUND) \
  AICSIM_CAST_FORM(AICSIM_REPEATED, vconv_##pair##f, DType::to, DType::from, CAST_FLOOR) \
  AICSIM_CAST_FORM(AICSIM_REPEATED, vconv_##pair##c, DType::to, DType::from, CAST_CEIL)  \
  AICSIM_CAST_FORM(AICSIM_REPEATED, vconv_##pair##z, DType::to, DType::from, CAST_TRUNC)
AICSIM_VCONV(f162f32, kF32, kF16)
AICSIM_VCONV(bf162f32, kF32, kBF16)
AICSIM_VCONV(s162f32, kF32, kS16)
AICSIM_VCONV(s82f16, kF16, kS8)
AICSIM_VCONV(u82f16, kF16, kU8)
AICSIM_ROUNDING_VCONV(f162s8, kS8, kF16)
AICSIM_ROUNDING_VCONV(f162s32, kS32, kF16)
AICSIM_ROUNDING_VCONV(f322f16, kF16, kF32)
AICSIM_ROUNDING_VCONV(f322bf16, kBF16, kF32)
AICSIM_ROUNDING_VCONV(f322f32, kF32, kF32)
AICSIM_ROUNDING_VCONV(f322s16, kS16, kF32)
AICSIM_ROUNDING_VCONV(f322s32, kS32, kF32)
AICSIM_ROUNDING_VCONV(s162f16, kF16, kS16)
AICSIM_ROUNDING_VCONV(s322f32, kF32, kS32)
#undef AICSIM_ROUNDING_VCONV
#undef AICSIM_VCONV

enum Order_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };

#define AICSIM_WHOLE_REDUCTION(name, type, Last, order)                                                \
  AICSIM_SWEEPING_CALL(                                                                                \
      name, (T * dst, const T* src),                                                                   \
      (int64_t repeats, uint32_t dst_repeat, uint32_t src_block, uint32_t src_repeat, Last last = {}), \
      (Repeats(repeats, Sweep::Strides{1, dst_repeat}, Sweep::Strides{src_block, src_repeat})),        \
      ReduceGroups(call, AscendC::ReduceType::type, ReduceGroup::kRepeat, sweep, At(dst), At(src), order))
AICSIM_WHOLE_REDUCTION(vcmax, MAX, Order_t, static_cast<AscendC::ReduceOrder>(last))
AICSIM_WHOLE_REDUCTION(vcmin, MIN, Order_t, static_cast<AscendC::ReduceOrder>(last))
AICSIM_WHOLE_REDUCTION(vcadd, SUM, bool,
                       (last ? NotModelled("vcadd into the accumulator", site) : void(),
                        AscendC::ReduceOrder::ORDER_ONLY_VALUE))
#undef AICSIM_WHOLE_REDUCTION

// The compare register holds the choice, or what else `mode` lacks.
template <class T>
void vsel(T* dst, const T* src0, const void* src1, int64_t repeats, uint32_t dst_block, uint32_t src0_block,
          uint32_t src1_block, uint32_t dst_repeat, uint32_t src0_repeat, uint32_t src1_repeat, uint8_t mode = 0,
          AICSIM_SITE) {
  using namespace aicsim::isa;
  const auto selection = static_cast<AscendC::SELMODE>(mode);
  const bool scalar = selection == AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE;
  const AscendC::BinaryRepeatParams strides(dst_block, src0_block, src1_block, dst_repeat, src0_repeat, src1_repeat);
  ApplySelect({"vsel", site}, raw::Repeats(repeats, strides), raw::At(dst),
              scalar ? raw::At(src1, DType::kU8) : VectorOperand(),
              {raw::At(src0), scalar ? VectorOperand() : raw::At(src1, kDType<T>)}, selection);
}

template <class T>
void vgather(T* dst, const uint32_t* offsets, uint32_t base, uint32_t dst_repeat, int64_t repeats, AICSIM_SITE) {
  using namespace aicsim::isa;
  MoveIndexed({"vgather", site}, Op::kGatherElements, raw::Repeats(repeats, Sweep::Strides{1, dst_repeat}),
              raw::At(dst), UbRef{base % (1U << Instr::kAddressBits)}, UbRefOf(offsets), 0);
}

template <class T>
void vreducev2(T* dst, const T* src, const void* bits, uint32_t repeats, uint32_t src_block, uint8_t pattern,
               uint32_t src_repeat, uint32_t bits_repeat, AICSIM_SITE) {
  using namespace aicsim::isa::raw;
  KeepByPattern({"vreducev2", site}, At(dst), At(src), bits, pattern, {src_block, repeats, src_repeat, bits_repeat});
}

template <class T>
void vbrcb(T* dst, const T* src, uint32_t dst_block, uint32_t dst_repeat, int64_t repeats, AICSIM_SITE) {
  using namespace aicsim::isa;
  BroadcastToBlocks({"vbrcb", site}, raw::At(dst), UbRefOf(src), repeats, {dst_block, dst_repeat});
}
