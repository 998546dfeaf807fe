// The C API's vector calls on UB pointers. Most come in three forms: over repeats, over a count, and over a count with
// a barrier after it.
#pragma once

#include <cstdint>

#include "isa/api/raw/memory.h"

#define AICSIM_WITH_SYNC(name, parameters, ...)      \
  AICSIM_POINTER_CALL(name, parameters, __VA_ARGS__) \
  AICSIM_POINTER_CALL(name##_sync, parameters, __VA_ARGS__; pipe_barrier(PIPE_ALL, site))
#define AICSIM_COUNTED(name, operands, ...)                                                                           \
  AICSIM_WITH_SYNC(name, (AICSIM_LIST operands, int64_t count), const Sweep sweep = count; RequirePointerCalls(call); \
                   __VA_ARGS__)
#define AICSIM_ALL(name, shape, operands, ...)                                   \
  AICSIM_REPEATED(name, shape, operands, RequirePointerCalls(call); __VA_ARGS__) \
  AICSIM_COUNTED(name, operands, __VA_ARGS__)

inline void asc_set_mask_count(AICSIM_SITE) { set_mask_count(site); }
inline void asc_set_mask_norm(AICSIM_SITE) { set_mask_norm(site); }
inline void asc_set_vector_mask(uint64_t high, uint64_t low, AICSIM_SITE) { set_vector_mask(high, low, site); }
inline void asc_set_cmp_mask(const void* src, AICSIM_SITE) { set_cmpmask(src, site); }
inline void asc_get_cmp_mask(void* dst, AICSIM_SITE) { get_cmpmask(dst, site); }
inline int64_t asc_get_rsvd_count(AICSIM_SITE) { return get_rsvd_cnt(site); }

AICSIM_UNARY_FORM(AICSIM_ALL, asc_abs, kAbs)
AICSIM_UNARY_FORM(AICSIM_ALL, asc_copy, kMove)
AICSIM_UNARY_FORM(AICSIM_ALL, asc_exp, kExp)
AICSIM_UNARY_FORM(AICSIM_ALL, asc_log, kLn)
AICSIM_UNARY_FORM(AICSIM_ALL, asc_not, kNot)
AICSIM_UNARY_FORM(AICSIM_ALL, asc_rcp, kReciprocal)
AICSIM_UNARY_FORM(AICSIM_ALL, asc_relu, kRelu)
AICSIM_UNARY_FORM(AICSIM_ALL, asc_rsqrt, kRsqrt)
AICSIM_UNARY_FORM(AICSIM_ALL, asc_sqrt, kSqrt)
AICSIM_BINARY_FORM(AICSIM_ALL, asc_add, kAdd)
AICSIM_BINARY_FORM(AICSIM_ALL, asc_sub, kSub)
AICSIM_BINARY_FORM(AICSIM_ALL, asc_mul, kMul)
AICSIM_BINARY_FORM(AICSIM_ALL, asc_div, kDiv)
AICSIM_BINARY_FORM(AICSIM_ALL, asc_max, kMax)
AICSIM_BINARY_FORM(AICSIM_ALL, asc_min, kMin)
AICSIM_BINARY_FORM(AICSIM_ALL, asc_and, kAnd)
AICSIM_BINARY_FORM(AICSIM_ALL, asc_or, kOr)
AICSIM_BINARY_FORM(AICSIM_ALL, asc_fma, kMulAddDst)
AICSIM_BINARY_FORM(AICSIM_ALL, asc_mul_add, kMulDstAdd)
AICSIM_BINARY_FORM(AICSIM_ALL, asc_mul_add_relu, kMulAddRelu)
AICSIM_BINARY_FORM(AICSIM_ALL, asc_mul_cast_half2int8, kMulCast)
AICSIM_BINARY_FORM(AICSIM_ALL, asc_mul_cast_half2uint8, kMulCast)
AICSIM_SCALAR_FORM(AICSIM_ALL, asc_add_scalar, kAdd)
AICSIM_SCALAR_FORM(AICSIM_ALL, asc_mul_scalar, kMul)
AICSIM_SCALAR_FORM(AICSIM_ALL, asc_max_scalar, kMax)
AICSIM_SCALAR_FORM(AICSIM_ALL, asc_min_scalar, kMin)
AICSIM_SCALAR_FORM(AICSIM_ALL, asc_axpy, kAxpy)
AICSIM_SCALAR_FORM(AICSIM_ALL, asc_leakyrelu, kLeakyRelu)
AICSIM_SCALAR_FORM(AICSIM_ALL, asc_shiftleft, kShiftLeft)
AICSIM_SCALAR_FORM(AICSIM_ALL, asc_shiftright, kShiftRight)
AICSIM_SCALAR_FORM(AICSIM_ALL, asc_shiftright_round, kShiftRightRound)
#define AICSIM_COMPARISON(name, mode)                                                                 \
  AICSIM_COMPARE_FORMS(name, name, name##_scalar, mode, RequirePointerCalls(call))                    \
  AICSIM_COMPARE_FORMS(name##_sync, name##_sync, name##_scalar_sync, mode, RequirePointerCalls(call); \
                       pipe_barrier(PIPE_ALL, site))
AICSIM_COMPARISON(asc_eq, EQ)
AICSIM_COMPARISON(asc_ne, NE)
AICSIM_COMPARISON(asc_lt, LT)
AICSIM_COMPARISON(asc_le, LE)
AICSIM_COMPARISON(asc_gt, GT)
AICSIM_COMPARISON(asc_ge, GE)
#undef AICSIM_COMPARISON

// These convert if their destination is narrower.
#define AICSIM_WITH_RELU(name, op)                                  \
  AICSIM_ALL(name, BINARY, (T * dst, const U* src0, const U* src1), \
             ApplyLanewise(call, std::is_same_v<T, U> ? Op::op : Op::op##Cast, sweep, At(dst), {At(src0), At(src1)}))
AICSIM_WITH_RELU(asc_add_relu, kAddRelu)
AICSIM_WITH_RELU(asc_sub_relu, kSubRelu)
#undef AICSIM_WITH_RELU

// The chip has no subtraction of a scalar.
AICSIM_ALL(asc_sub_scalar, UNARY, (T * dst, const T* src, aicsim::isa::Exactly<T> scalar),
           ApplyLanewise(call, Op::kAdd, sweep, At(dst), {At(src), VectorOperand::Of<T>(-scalar)}))
AICSIM_ALL(asc_select, BINARY, (T * dst, const T* src0, const T* src1),
           ApplySelect(call, sweep, At(dst), {}, {At(src0), At(src1)}, AscendC::SELMODE::VSEL_CMPMASK_SPR))

AICSIM_COUNTED(asc_duplicate, (T * dst, aicsim::isa::Exactly<T> scalar),
               ApplyLanewise(call, Op::kDuplicate, sweep, At(dst), {VectorOperand::Of<T>(scalar)}))
template <class T>
void asc_duplicate(T* dst, aicsim::isa::Exactly<T> scalar, int64_t repeats, uint32_t dst_block, uint32_t dst_repeat,
                   AICSIM_SITE) {
  aicsim::isa::raw::RequirePointerCalls({"asc_duplicate", site});
  vector_dup(dst, scalar, repeats, dst_block, 0, dst_repeat, 0, site);
}

// ---- Reductions.

AICSIM_REDUCE_FORM(AICSIM_ALL, asc_pair_reduce_sum, SUM, kPair, ORDER_ONLY_VALUE)
AICSIM_REDUCE_FORM(AICSIM_ALL, asc_datablock_reduce_sum, SUM, kBlock, ORDER_ONLY_VALUE)
AICSIM_REDUCE_FORM(AICSIM_ALL, asc_repeat_reduce_sum, SUM, kRepeat, ORDER_ONLY_VALUE)

#define AICSIM_EXTREMES(name, type)                                                                        \
  AICSIM_REDUCE_FORM(AICSIM_ALL, asc_datablock_reduce_##name, type, kBlock, ORDER_ONLY_VALUE)              \
  AICSIM_REDUCE_FORM(AICSIM_ALL, asc_repeat_reduce_##name##_value_index, type, kRepeat, ORDER_VALUE_INDEX) \
  AICSIM_REDUCE_FORM(AICSIM_ALL, asc_repeat_reduce_##name##_index_value, type, kRepeat, ORDER_INDEX_VALUE) \
  AICSIM_REDUCE_FORM(AICSIM_ALL, asc_repeat_reduce_##name##_only_value, type, kRepeat, ORDER_ONLY_VALUE)   \
  AICSIM_REDUCE_FORM(AICSIM_ALL, asc_repeat_reduce_##name##_only_index, type, kRepeat, ORDER_ONLY_INDEX)   \
  template <class T>                                                                                       \
  void asc_get_reduce_##name##_cnt(T& value, uint32_t& index, AICSIM_SITE) {                               \
    const aicsim::isa::Call call{"asc_get_reduce_" #name "_cnt", site};                                    \
    value = aicsim::isa::ScalarOfBits<T>(LastExtremeBits(call, aicsim::isa::kDType<T>, false));            \
    index = LastExtremeBits(call, aicsim::isa::kDType<T>, true);                                           \
  }
AICSIM_EXTREMES(max, MAX)
AICSIM_EXTREMES(min, MIN)
#undef AICSIM_EXTREMES

inline int64_t asc_get_acc_val(AICSIM_SITE) {
  return static_cast<int64_t>(aicsim::isa::LastSumBits({"asc_get_acc_val", site}));
}

// ---- Conversions. A suffix names the rounding.

#define AICSIM_CONVERT(pair, suffix, to, from, mode) \
  AICSIM_CAST_FORM(AICSIM_ALL, asc_##pair##suffix, DType::to, DType::from, mode)
#define AICSIM_EXACT(pair, from, to) AICSIM_CONVERT(pair, , to, from, CAST_NONE)
#define AICSIM_ROUNDING(pair, from, to)            \
  AICSIM_EXACT(pair, from, to)                     \
  AICSIM_CONVERT(pair, _rn, to, from, CAST_RINT)   \
  AICSIM_CONVERT(pair, _rna, to, from, CAST_ROUND) \
  AICSIM_CONVERT(pair, _rd, to, from, CAST_FLOOR)  \
  AICSIM_CONVERT(pair, _ru, to, from, CAST_CEIL)   \
  AICSIM_CONVERT(pair, _rz, to, from, CAST_TRUNC)
AICSIM_EXACT(int42half, kS4, kF16)
AICSIM_EXACT(int82half, kS8, kF16)
AICSIM_EXACT(uint82half, kU8, kF16)
AICSIM_EXACT(int162float, kS16, kF32)
AICSIM_EXACT(int322int16, kS32, kS16)
AICSIM_EXACT(int322int64, kS32, kS64)
AICSIM_EXACT(int642int32, kS64, kS32)
AICSIM_EXACT(half2float, kF16, kF32)
AICSIM_EXACT(bfloat162float, kBF16, kF32)
AICSIM_EXACT(deq_int322half, kS32, kF16)
AICSIM_ROUNDING(int162half, kS16, kF16)
AICSIM_ROUNDING(int322float, kS32, kF32)
AICSIM_ROUNDING(int642float, kS64, kF32)
AICSIM_ROUNDING(half2int4, kF16, kS4)
AICSIM_ROUNDING(half2int8, kF16, kS8)
AICSIM_ROUNDING(half2uint8, kF16, kU8)
AICSIM_ROUNDING(half2int16, kF16, kS16)
AICSIM_ROUNDING(half2int32, kF16, kS32)
AICSIM_ROUNDING(bfloat162int32, kBF16, kS32)
AICSIM_ROUNDING(float2int16, kF32, kS16)
AICSIM_ROUNDING(float2int32, kF32, kS32)
AICSIM_ROUNDING(float2int64, kF32, kS64)
AICSIM_ROUNDING(float2half, kF32, kF16)
AICSIM_ROUNDING(float2bfloat16, kF32, kBF16)
AICSIM_ROUNDING(float2float, kF32, kF32)
AICSIM_CONVERT(float2half, _ro, kF16, kF32, CAST_ODD)
#undef AICSIM_ROUNDING
#undef AICSIM_EXACT
#undef AICSIM_CONVERT

#define AICSIM_DEQUANT(name, per_lane, upper_half) \
  AICSIM_ALL(name, UNARY, (T * dst, const U* src), ApplyDequant(call, sweep, At(dst), At(src), per_lane, upper_half))
AICSIM_DEQUANT(asc_deq_int162b8_l, false, false)
AICSIM_DEQUANT(asc_deq_int162b8_h, false, true)
AICSIM_DEQUANT(asc_vdeq_int162b8_l, true, false)
AICSIM_DEQUANT(asc_vdeq_int162b8_h, true, true)
#undef AICSIM_DEQUANT

inline constexpr int ASC_VDEQ_SIZE = AscendC::VDEQ_TENSOR_SIZE;

inline void asc_set_deq_scale(half scale, AICSIM_SITE) { AscendC::SetDeqScale(scale, site); }
inline void asc_set_deq_scale(float scale, int16_t offset, bool is_signed, AICSIM_SITE) {
  AscendC::SetDeqScale(scale, offset, is_signed, site);
}
inline void asc_set_deq_scale(uint64_t* table, const float* scales, const int16_t* offsets, const bool* signs,
                              AICSIM_SITE) {
  AscendC::SetDeqScale({AscendC::TPosition::VECCALC, aicsim::isa::UbRefOf(table).address, ASC_VDEQ_SIZE, site},
                       {scales, offsets, signs}, site);
}

// ---- Rearrangement.

AICSIM_WITH_SYNC(asc_brcb, (T * dst, const T* src, uint32_t dst_block, uint32_t dst_repeat, int64_t repeats),
                 RequirePointerCalls(call);
                 BroadcastToBlocks(call, At(dst), UbRefOf(src), repeats, {dst_block, dst_repeat}))
AICSIM_WITH_SYNC(asc_transpose, (T * dst, const T* src), TransposeTensor(call, At(dst), UbRefOf(src)))
AICSIM_WITH_SYNC(asc_bitsort, (T * dst, const T* scores, const uint32_t* indices, int64_t repeats),
                 SortGroups(call, At(dst), UbRefOf(scores), UbRefOf(indices), repeats))
AICSIM_WITH_SYNC(asc_gather_datablock,
                 (T * dst, const T* src, const uint32_t* offsets, uint32_t dst_repeat, uint32_t dst_block,
                  int64_t repeats),
                 RequirePointerCalls(call);
                 GatherWholeBlocks(call, At(dst), UbRefOf(src), UbRefOf(offsets), repeats, {dst_block, dst_repeat}))
AICSIM_WITH_SYNC(asc_gather, (T * dst, const T* src, const uint32_t* offsets, int64_t count), RequirePointerCalls(call);
                 MoveIndexed(call, Op::kGatherElements, count, At(dst), UbRefOf(src), UbRefOf(offsets), 0))
AICSIM_WITH_SYNC(asc_reduce, (T * dst, const T* src, const U* bits, uint32_t count), RequirePointerCalls(call);
                 set_mask_count(site); set_vector_mask(0, count, site);
                 KeepByPattern(call, At(dst), At(src), bits, 0, {1, 1, 8, 8}); set_mask_norm(site);
                 AscendC::ResetMask(site))
AICSIM_WITH_SYNC(asc_mrgsort4,
                 (T * dst, T* const* lists, uint32_t repeats, uint16_t length0, uint16_t length1, uint16_t length2,
                  uint16_t length3, bool stop_when_exhausted, uint8_t valid),
                 const uint16_t lengths[] = {length0, length1, length2, length3};
                 MergeByScore(call, At(dst),
                              {UbRefOf(lists[0]), UbRefOf(lists[1]), UbRefOf(lists[2]), UbRefOf(lists[3])},
                              {lengths, stop_when_exhausted, valid, repeats}))

inline constexpr int ASC_C_API_MRGSORT_ELEMENT_LEN = AscendC::MRG_SORT_ELEMENT_LEN;

inline void asc_get_vms4_sr(uint16_t* counts, AICSIM_SITE) {
  AscendC::GetMrgSortResult(counts[0], counts[1], counts[2], counts[3], site);
}

template <class T>
void asc_gather(T* dst, const T* src, const uint32_t* offsets, uint32_t dst_repeat, int64_t repeats, AICSIM_SITE) {
  aicsim::isa::raw::RequirePointerCalls({"asc_gather", site});
  vgather(dst, offsets, aicsim::isa::UbRefOf(src).address, dst_repeat, repeats, site);
}

template <class T>
void asc_reduce(T* dst, const T* src, const void* bits, uint32_t repeats, uint32_t src_block, uint8_t pattern,
                uint32_t src_repeat, uint32_t bits_repeat, AICSIM_SITE) {
  aicsim::isa::raw::RequirePointerCalls({"asc_reduce", site});
  vreducev2(dst, src, bits, repeats, src_block, pattern, src_repeat, bits_repeat, site);
}

template <class T>
void asc_squeeze(T* dst, const T* src, const void* bits, uint32_t repeats, uint32_t, uint32_t src_block, uint32_t,
                 uint32_t, uint32_t src_repeat, uint32_t bits_repeat, AICSIM_SITE) {
  aicsim::isa::raw::RequirePointerCalls({"asc_squeeze", site});
  vreducev2(dst, src, bits, repeats, src_block, 0, src_repeat, bits_repeat, site);
}

#undef AICSIM_ALL
#undef AICSIM_COUNTED
#undef AICSIM_WITH_SYNC
