// The C API's register calls, as forms of AscendC::Reg.
#pragma once

#include <cstdint>

#include "isa/api/raw/registers.h"

using addr_reg = vector_address;
using iter_reg = vector_address;

namespace aicsim::isa::raw {

// The offset of the running trip of the open loops, whose strides come innermost first.
AddressRegister AddressInLoops(const uint32_t (&strides)[4], int64_t element_bytes);

// Where an access goes, relative to its pointer: a number of `unit_bytes`, or an address register.
template <int64_t unit_bytes>
struct Offset {
  constexpr Offset(int32_t units = 0) : address{units * unit_bytes} {}
  constexpr Offset(const AddressRegister& given) : address(given) {}

  AddressRegister address;
};

// Of the distributions for 8, 16, 32 and 64 bits, the one for T. The register API refuses one that is left out.
template <class T, class Dist>
constexpr Dist ByWidth(Dist b8, Dist b16, Dist b32, Dist b64) {
  return sizeof(T) == 1 ? b8 : sizeof(T) == 2 ? b16 : sizeof(T) == 4 ? b32 : b64;
}

}  // namespace aicsim::isa::raw

#define AICSIM_VECTOR aicsim::isa::raw::Vector
#define AICSIM_UPDATING AscendC::Reg::PostLiteral::POST_MODE_UPDATE

// ---- Masks and address registers.

#define AICSIM_BY_BITS(bits)                                                                                       \
  template <class Pattern>                                                                                         \
  vector_bool asc_create_mask_b##bits(Pattern pattern, AICSIM_SITE) {                                              \
    return pset_b##bits(pattern, site);                                                                            \
  }                                                                                                                \
  template <class T = uint##bits##_t>                                                                              \
  vector_bool asc_update_mask_b##bits(uint32_t& remaining, AICSIM_SITE) {                                          \
    return AscendC::Reg::UpdateMask<T>(remaining, site);                                                           \
  }                                                                                                                \
  template <class T = uint##bits##_t>                                                                              \
  vector_bool asc_get_mask_spr_b##bits(AICSIM_SITE) {                                                              \
    return AscendC::Reg::MoveMask<T>(site);                                                                        \
  }                                                                                                                \
  template <class T = uint##bits##_t>                                                                              \
  void asc_intlv_b##bits(vector_bool& dst0, vector_bool& dst1, const vector_bool& src0, const vector_bool& src1,   \
                         AICSIM_SITE) {                                                                            \
    AscendC::Reg::MaskInterleave<T>(dst0, dst1, src0, src1, site);                                                 \
  }                                                                                                                \
  template <class T = uint##bits##_t>                                                                              \
  void asc_deintlv_b##bits(vector_bool& dst0, vector_bool& dst1, const vector_bool& src0, const vector_bool& src1, \
                           AICSIM_SITE) {                                                                          \
    AscendC::Reg::MaskDeInterleave<T>(dst0, dst1, src0, src1, site);                                               \
  }                                                                                                                \
  inline addr_reg asc_update_addr_reg_b##bits(uint32_t stride0, uint32_t stride1 = 0, uint32_t stride2 = 0,        \
                                              uint32_t stride3 = 0) {                                              \
    return aicsim::isa::raw::AddressInLoops({stride0, stride1, stride2, stride3}, (bits) / 8);                     \
  }                                                                                                                \
  template <class... Strides>                                                                                      \
  addr_reg asc_create_iter_reg_b##bits(Strides... strides) {                                                       \
    return asc_update_addr_reg_b##bits(strides...);                                                                \
  }
AICSIM_BY_BITS(8)
AICSIM_BY_BITS(16)
AICSIM_BY_BITS(32)
#undef AICSIM_BY_BITS

inline void asc_mem_bar(MEM_TYPE type, AICSIM_SITE) { mem_bar(type, site); }

// ---- Arithmetic. A register or a mask may stand for any of R, A and B; the register API says which it takes.

#define AICSIM_FORWARD(name, parameters, ...)                                                                 \
  template <class R, class A = R, class B = A, class = std::enable_if_t<!std::is_pointer_v<std::decay_t<R>>>> \
  void name(AICSIM_LIST parameters, AICSIM_SITE) {                                                            \
    using namespace AscendC::Reg;                                                                             \
    AscendC::Reg::__VA_ARGS__;                                                                                \
  }
#define AICSIM_UNARY(name, ...) \
  AICSIM_FORWARD(name, (R & dst, const A& src, const vector_bool& mask), __VA_ARGS__(dst, src, mask, site))
#define AICSIM_BINARY(name, ...)                                                         \
  AICSIM_FORWARD(name, (R & dst, const A& src0, const B& src1, const vector_bool& mask), \
                 __VA_ARGS__(dst, src0, src1, mask, site))
#define AICSIM_UNMASKED(name, ...) AICSIM_FORWARD(name, (R & dst, const A& src), __VA_ARGS__(dst, src, site))

AICSIM_UNARY(asc_abs, Abs)
AICSIM_UNARY(asc_neg, Neg)
AICSIM_UNARY(asc_not, Not)
AICSIM_UNARY(asc_relu, Relu)
AICSIM_UNARY(asc_exp, Exp)
AICSIM_UNARY(asc_ln, Ln)
AICSIM_UNARY(asc_sqrt, Sqrt)
AICSIM_UNARY(asc_copy, Move)
AICSIM_UNARY(asc_duplicate, Duplicate)
AICSIM_UNARY(asc_duplicate_scalar, Duplicate)
AICSIM_UNARY(asc_reduce_sum, ReduceSum)
AICSIM_UNARY(asc_reduce_max, ReduceMax)
AICSIM_UNARY(asc_reduce_min, ReduceMin)
AICSIM_UNARY(asc_reduce_sum_datablock, ReduceSumWithDataBlock)
AICSIM_UNARY(asc_reduce_max_datablock, ReduceMaxWithDataBlock)
AICSIM_UNARY(asc_reduce_min_datablock, ReduceMinWithDataBlock)
AICSIM_UNARY(asc_pair_reduce_sum, PairReduceSum)
AICSIM_UNARY(asc_squeeze, Squeeze)
AICSIM_UNARY(asc_squeeze_with_status, Squeeze<void, GatherMaskMode::STORE_REG>)
AICSIM_UNARY(asc_squeeze_v2, Squeeze<void, GatherMaskMode::STORE_REG>)
AICSIM_UNARY(asc_frequency_histogram_bin0, Histograms<void, void, HistogramsBinType::BIN0, HistogramsType::FREQUENCY>)
AICSIM_UNARY(asc_frequency_histogram_bin1, Histograms<void, void, HistogramsBinType::BIN1, HistogramsType::FREQUENCY>)
AICSIM_UNARY(asc_cumulative_histogram_bin0, Histograms<void, void, HistogramsBinType::BIN0, HistogramsType::ACCUMULATE>)
AICSIM_UNARY(asc_cumulative_histogram_bin1, Histograms<void, void, HistogramsBinType::BIN1, HistogramsType::ACCUMULATE>)
AICSIM_UNARY(asc_rint, Truncate<void, AscendC::RoundMode::CAST_RINT>)
AICSIM_UNARY(asc_round, Truncate<void, AscendC::RoundMode::CAST_ROUND>)
AICSIM_UNARY(asc_floor, Truncate<void, AscendC::RoundMode::CAST_FLOOR>)
AICSIM_UNARY(asc_ceil, Truncate<void, AscendC::RoundMode::CAST_CEIL>)
AICSIM_UNARY(asc_trunc, Truncate<void, AscendC::RoundMode::CAST_TRUNC>)

AICSIM_BINARY(asc_add, Add)
AICSIM_BINARY(asc_sub, Sub)
AICSIM_BINARY(asc_mul, Mul)
AICSIM_BINARY(asc_div, Div)
AICSIM_BINARY(asc_max, Max)
AICSIM_BINARY(asc_min, Min)
// Unlike the register API's, these take floats too.
#define AICSIM_BITWISE(name, function)                                                                          \
  template <class T>                                                                                            \
  void name(AICSIM_VECTOR<T>& dst, const AICSIM_VECTOR<T>& src0, const AICSIM_VECTOR<T>& src1,                  \
            const vector_bool& mask, AICSIM_SITE) {                                                             \
    AscendC::Reg::function<aicsim::isa::reg::AsInstruction>(dst, src0, src1, mask, site);                       \
  }                                                                                                             \
  inline void name(vector_bool& dst, const vector_bool& src0, const vector_bool& src1, const vector_bool& mask, \
                   AICSIM_SITE) {                                                                               \
    AscendC::Reg::function(dst, src0, src1, mask, site);                                                        \
  }
AICSIM_BITWISE(asc_and, And)
AICSIM_BITWISE(asc_or, Or)
#undef AICSIM_BITWISE
AICSIM_BINARY(asc_xor, Xor)
AICSIM_BINARY(asc_select, Select)
AICSIM_BINARY(asc_prelu, Prelu)
AICSIM_BINARY(asc_abs_sub, AbsSub)
AICSIM_BINARY(asc_madd, MulDstAdd)
AICSIM_BINARY(asc_shiftleft, ShiftLeft)
AICSIM_BINARY(asc_shiftright, ShiftRight)
AICSIM_BINARY(asc_exp_sub, ExpSub)
AICSIM_BINARY(asc_exp_sub_v2, ExpSub<void, void, RegLayout::ONE>)
AICSIM_BINARY(asc_add_scalar, Adds)
AICSIM_BINARY(asc_mul_scalar, Muls)
AICSIM_BINARY(asc_max_scalar, Maxs)
AICSIM_BINARY(asc_min_scalar, Mins)
AICSIM_BINARY(asc_shiftleft_scalar, ShiftLefts)
AICSIM_BINARY(asc_shiftright_scalar, ShiftRights)
AICSIM_BINARY(asc_leakyrelu, LeakyRelu)
AICSIM_BINARY(asc_axpy, Axpy)
AICSIM_BINARY(asc_muls, MulsCast)
AICSIM_BINARY(asc_muls_v2, MulsCast<void, void, B, RegLayout::ONE>)

AICSIM_COMPARE_VECTORS(asc_eq, asc_eq_scalar, EQ)
AICSIM_COMPARE_VECTORS(asc_ne, asc_ne_scalar, NE)
AICSIM_COMPARE_VECTORS(asc_lt, asc_lt_scalar, LT)
AICSIM_COMPARE_VECTORS(asc_le, asc_le_scalar, LE)
AICSIM_COMPARE_VECTORS(asc_gt, asc_gt_scalar, GT)
AICSIM_COMPARE_VECTORS(asc_ge, asc_ge_scalar, GE)

AICSIM_UNMASKED(asc_copy, Move)
AICSIM_UNMASKED(asc_duplicate_scalar, Duplicate)
AICSIM_UNMASKED(asc_arange, Arange)
AICSIM_UNMASKED(asc_arange_descend, Arange<void, IndexOrder::DECREASE_ORDER>)
AICSIM_UNMASKED(asc_unsqueeze, Unsqueeze)

#define AICSIM_HALVES(name, function, part)                                        \
  template <class T, class U>                                                      \
  void name(AICSIM_VECTOR<T>& dst, const AICSIM_VECTOR<U>& src, AICSIM_SITE) {     \
    AscendC::Reg::function<T, U, AscendC::Reg::HighLowPart::part>(dst, src, site); \
  }                                                                                \
  template <auto half = AscendC::Reg::HighLowPart::part>                           \
  void name(vector_bool& dst, const vector_bool& src, AICSIM_SITE) {               \
    AscendC::Reg::Mask##function<half>(dst, src, site);                            \
  }
AICSIM_HALVES(asc_pack_to_low, Pack, LOWEST)
AICSIM_HALVES(asc_pack_to_high, Pack, HIGHEST)
AICSIM_HALVES(asc_pack, Pack, LOWEST)
AICSIM_HALVES(asc_pack_v2, Pack, HIGHEST)
AICSIM_HALVES(asc_unpack_lower, UnPack, LOWEST)
AICSIM_HALVES(asc_unpack_upper, UnPack, HIGHEST)
#undef AICSIM_HALVES

#define AICSIM_TWO_RESULTS(name, function)                                                          \
  AICSIM_FORWARD(name, (R & dst0, A & dst1, const B& src0, const B& src1, const vector_bool& mask), \
                 function(dst0, dst1, src0, src1, mask, site))
AICSIM_TWO_RESULTS(asc_add, Add)
AICSIM_TWO_RESULTS(asc_sub, Sub)
AICSIM_TWO_RESULTS(asc_mull, Mull)
#undef AICSIM_TWO_RESULTS
AICSIM_FORWARD(asc_addc,
               (vector_bool & carry, R& dst, const R& src0, const R& src1, const vector_bool& carry_in,
                const vector_bool& mask),
               AddC(carry, dst, src0, src1, carry_in, mask, site))
AICSIM_FORWARD(asc_subc,
               (vector_bool & carry, R& dst, const R& src0, const R& src1, const vector_bool& carry_in,
                const vector_bool& mask),
               SubC(carry, dst, src0, src1, carry_in, mask, site))
AICSIM_FORWARD(asc_intlv, (R & dst0, R& dst1, const R& src0, const R& src1), Interleave(dst0, dst1, src0, src1, site))
AICSIM_FORWARD(asc_deintlv, (R & dst0, R& dst1, const R& src0, const R& src1),
               DeInterleave(dst0, dst1, src0, src1, site))
AICSIM_FORWARD(asc_gather, (R & dst, const R& src, const A& indices), Gather(dst, src, indices, site))

template <class T>
void asc_copy(vector_bool& dst, const AICSIM_VECTOR<T>& src, int16_t part, AICSIM_SITE) {
  using namespace aicsim::isa;
  dst = reg::MaskFromRegister(reg::HeadOn<AICSIM_VECTOR<T>>(Op::kMaskFromRegister, site), src.reg[0],
                              static_cast<uint32_t>(part) * sizeof(MaskBits) / sizeof(T) % kVectorBytes);
}

// ---- Loads and stores.

#define AICSIM_DIST(Dist, b8, b16, b32, b64)                                                  \
  aicsim::isa::raw::ByWidth<T>(AscendC::Reg::Dist::DIST_##b8, AscendC::Reg::Dist::DIST_##b16, \
                               AscendC::Reg::Dist::DIST_##b32, AscendC::Reg::Dist::DIST_##b64)
#define AICSIM_OFFSET aicsim::isa::raw::Offset<sizeof(T)>

// The last four arguments are the distributions for each width. BDINTLV stands where there is none.
#define AICSIM_LOAD(name, updating, ...)                                                                     \
  template <class T>                                                                                         \
  void name(AICSIM_VECTOR<T>& dst, const T* src, AICSIM_OFFSET offset = {}, AICSIM_SITE) {                   \
    AscendC::Reg::LoadAlign<T, AICSIM_DIST(LoadDist, __VA_ARGS__)>(dst, src, offset.address, site);          \
  }                                                                                                          \
  template <class T>                                                                                         \
  void updating(AICSIM_VECTOR<T>& dst, T*& src, int32_t stride, AICSIM_SITE) {                               \
    AscendC::Reg::LoadAlign<T, AICSIM_UPDATING, AICSIM_DIST(LoadDist, __VA_ARGS__)>(dst, src, stride, site); \
  }
#define AICSIM_NAMED_LOAD(name, ...) AICSIM_LOAD(asc_loadalign##name, asc_loadalign##name##_postupdate, __VA_ARGS__)
AICSIM_NAMED_LOAD(, NORM, NORM, NORM, NORM)
AICSIM_NAMED_LOAD(_brc, BRC_B8, BRC_B16, BRC_B32, BDINTLV)
AICSIM_NAMED_LOAD(_brc_elem, BRC_B8, BRC_B16, BRC_B32, BDINTLV)
AICSIM_NAMED_LOAD(_brc_datablock, BLK, BLK, BLK, BLK)
AICSIM_NAMED_LOAD(_brc_elem2datablock, BDINTLV, E2B_B16, E2B_B32, BDINTLV)
AICSIM_NAMED_LOAD(_upsample, US_B8, US_B16, BDINTLV, BDINTLV)
AICSIM_NAMED_LOAD(_downsample, DS_B8, DS_B16, BDINTLV, BDINTLV)
AICSIM_NAMED_LOAD(_unpack, UNPACK_B8, UNPACK_B16, UNPACK_B32, BDINTLV)
AICSIM_NAMED_LOAD(_unpack4, UNPACK4_B8, BDINTLV, BDINTLV, BDINTLV)
AICSIM_LOAD(asc_loadalign_brc_v2, asc_loadalign_brc_postupdate_v2, BLK, BLK, BLK, BLK)
AICSIM_LOAD(asc_loadalign_brc_v3, asc_loadalign_brc_postupdate_v3, BDINTLV, E2B_B16, E2B_B32, BDINTLV)
AICSIM_LOAD(asc_loadalign_unpack_v2, asc_loadalign_unpack_postupdate_v2, UNPACK4_B8, BDINTLV, BDINTLV, BDINTLV)
#undef AICSIM_NAMED_LOAD
#undef AICSIM_LOAD

#define AICSIM_DINTLV AICSIM_DIST(LoadDist, DINTLV_B8, DINTLV_B16, DINTLV_B32, BDINTLV)
template <class T>
void asc_loadalign_deintlv(AICSIM_VECTOR<T>& even, AICSIM_VECTOR<T>& odd, const T* src, AICSIM_OFFSET offset = {},
                           AICSIM_SITE) {
  AscendC::Reg::LoadAlign<T, AICSIM_DINTLV>(even, odd, src, offset.address, site);
}
template <class T>
void asc_loadalign_deintlv_postupdate(AICSIM_VECTOR<T>& even, AICSIM_VECTOR<T>& odd, T*& src, int32_t stride,
                                      AICSIM_SITE) {
  AscendC::Reg::LoadAlign<T, AICSIM_UPDATING, AICSIM_DINTLV>(even, odd, src, stride, site);
}
#undef AICSIM_DINTLV

// Here MRG4CHN_B8 stands where there is no distribution.
#define AICSIM_STORE(name, updating, ...)                                                                            \
  template <class T>                                                                                                 \
  void name(T* dst, const AICSIM_VECTOR<T>& src, AICSIM_OFFSET offset, const vector_bool& mask, AICSIM_SITE) {       \
    AscendC::Reg::StoreAlign<T, AICSIM_DIST(StoreDist, __VA_ARGS__)>(dst, src, offset.address, mask, site);          \
  }                                                                                                                  \
  template <class T>                                                                                                 \
  void name(T* dst, const AICSIM_VECTOR<T>& src, const vector_bool& mask, AICSIM_SITE) {                             \
    name(dst, src, 0, mask, site);                                                                                   \
  }                                                                                                                  \
  template <class T>                                                                                                 \
  void updating(T*& dst, const AICSIM_VECTOR<T>& src, int32_t stride, const vector_bool& mask, AICSIM_SITE) {        \
    AscendC::Reg::StoreAlign<T, AICSIM_UPDATING, AICSIM_DIST(StoreDist, __VA_ARGS__)>(dst, src, stride, mask, site); \
  }
AICSIM_STORE(asc_storealign, asc_storealign_postupdate, NORM, NORM, NORM, NORM)
AICSIM_STORE(asc_storealign_pack, asc_storealign_pack_postupdate, MRG4CHN_B8, PACK_B16, PACK_B32, PACK_B64)
AICSIM_STORE(asc_storealign_pack_quarter, asc_storealign_pack_quarter_postupdate, MRG4CHN_B8, MRG4CHN_B8, PACK4_B32,
             MRG4CHN_B8)
AICSIM_STORE(asc_storealign_pack_v2, asc_storealign_pack_postupdate_v2, MRG4CHN_B8, MRG4CHN_B8, PACK4_B32, MRG4CHN_B8)
#undef AICSIM_STORE

#define AICSIM_FIRST AICSIM_DIST(StoreDist, FIRST_ELEMENT_B8, FIRST_ELEMENT_B16, FIRST_ELEMENT_B32, MRG4CHN_B8)
template <class T>
void asc_storealign_1st(T* dst, const AICSIM_VECTOR<T>& src, AICSIM_OFFSET offset = {}, AICSIM_SITE) {
  AscendC::Reg::StoreAlign<T, AICSIM_FIRST>(dst, src, offset.address, aicsim::isa::kUnmasked, site);
}
template <class T>
void asc_storealign_1st_postupdate(T*& dst, const AICSIM_VECTOR<T>& src, int32_t stride, AICSIM_SITE) {
  AscendC::Reg::StoreAlign<T, AICSIM_UPDATING, AICSIM_FIRST>(dst, src, stride, aicsim::isa::kUnmasked, site);
}
#undef AICSIM_FIRST

template <class T>
void asc_storealign_intlv(T* dst, const AICSIM_VECTOR<T>& even, const AICSIM_VECTOR<T>& odd, AICSIM_OFFSET offset = {},
                          AICSIM_SITE) {
  AscendC::Reg::StoreAlign<T, AICSIM_DIST(StoreDist, INTLV_B8, INTLV_B16, INTLV_B32, MRG4CHN_B8)>(
      dst, even, odd, offset.address, aicsim::isa::kUnmasked, site);
}

#define AICSIM_BLOCKS(suffix, post, Pointer)                                                                           \
  template <class T>                                                                                                   \
  void asc_loadalign##suffix(AICSIM_VECTOR<T>& dst, Pointer src, uint16_t block_stride, uint16_t repeat_stride,        \
                             const vector_bool& mask, AICSIM_SITE) {                                                   \
    using namespace AscendC::Reg;                                                                                      \
    LoadAlign<T, DataCopyMode::DATA_BLOCK_COPY, PostLiteral::post>(dst, src, block_stride, repeat_stride, mask, site); \
  }                                                                                                                    \
  template <class T>                                                                                                   \
  void asc_storealign##suffix(Pointer dst, const AICSIM_VECTOR<T>& src, uint16_t block_stride, uint16_t repeat_stride, \
                              const vector_bool& mask, AICSIM_SITE) {                                                  \
    using namespace AscendC::Reg;                                                                                      \
    StoreAlign<T, DataCopyMode::DATA_BLOCK_COPY, PostLiteral::post>(dst, src, block_stride, repeat_stride, mask,       \
                                                                    site);                                             \
  }
AICSIM_BLOCKS(, POST_MODE_NORMAL, T*)
AICSIM_BLOCKS(_postupdate, POST_MODE_UPDATE, T*&)
#undef AICSIM_BLOCKS

// The offsets and strides of masks count bytes.
#define AICSIM_MASK_ACCESS(name, function, dist, parameters, updated_parameters)                               \
  template <class T>                                                                                           \
  void name(AICSIM_LIST parameters, aicsim::isa::raw::Offset<1> offset = {}, AICSIM_SITE) {                    \
    AscendC::Reg::function<T, AscendC::Reg::MaskDist::dist>(dst, src, offset.address, site);                   \
  }                                                                                                            \
  template <class T>                                                                                           \
  void name##_postupdate(AICSIM_LIST updated_parameters, int32_t stride_bytes = sizeof(aicsim::isa::MaskBits), \
                         AICSIM_SITE) {                                                                        \
    AscendC::Reg::function<T, AICSIM_UPDATING, AscendC::Reg::MaskDist::dist>(dst, src, stride_bytes, site);    \
  }
#define AICSIM_MASK_LOAD(name, dist) \
  AICSIM_MASK_ACCESS(name, LoadAlign, dist, (vector_bool & dst, const T* src), (vector_bool & dst, T * &src))
#define AICSIM_MASK_STORE(name, dist) \
  AICSIM_MASK_ACCESS(name, StoreAlign, dist, (T * dst, const vector_bool& src), (T * &dst, const vector_bool& src))
AICSIM_MASK_LOAD(asc_loadalign, DIST_NORM)
AICSIM_MASK_LOAD(asc_loadalign_upsample, DIST_US)
AICSIM_MASK_LOAD(asc_loadalign_downsample, DIST_DS)
AICSIM_MASK_STORE(asc_storealign, DIST_NORM)
AICSIM_MASK_STORE(asc_storealign_pack, DIST_PACK)
#undef AICSIM_MASK_STORE
#undef AICSIM_MASK_LOAD
#undef AICSIM_MASK_ACCESS

// From here on R is a register, and A the element that a pointer points to.
AICSIM_FORWARD(asc_gather, (R & dst, const A* base, const B& indices, const vector_bool& mask),
               Gather(dst, base, indices, mask, site))
AICSIM_FORWARD(asc_gather_datablock,
               (R & dst, const A* base, const vector_uint32_t& offsets,
                const vector_bool& mask = aicsim::isa::kUnmasked),
               GatherB(dst, base, offsets, mask, site))
AICSIM_FORWARD(asc_scatter, (A * base, const R& src, const B& indices, const vector_bool& mask),
               Scatter(base, src, indices, mask, site))
AICSIM_FORWARD(asc_scatter, (const R& src, A* base, const B& indices, const vector_bool& mask),
               Scatter(base, src, indices, mask, site))
AICSIM_FORWARD(asc_load, (R & dst, const A* src), Load(dst, src, site))
AICSIM_FORWARD(asc_store, (A * dst, const R& src, uint32_t count = aicsim::isa::kVectorBytes / sizeof(A)),
               Store(dst, src, count, site))
AICSIM_FORWARD(asc_loadunalign_pre, (R & state, const A* src, addr_reg offset = {}),
               LoadUnAlignPre(state, src, offset, site))
AICSIM_FORWARD(asc_loadunalign, (R & dst, vector_align& state, const A* src), LoadUnAlign(dst, state, src, site))
AICSIM_FORWARD(asc_loadunalign_postupdate, (R & dst, vector_align& state, A*& src, uint32_t count),
               LoadUnAlign(dst, state, src, count, site))
AICSIM_FORWARD(asc_loadunalign_postupdate,
               (R & dst, vector_align& state, const A* src, addr_reg& offset, uint32_t step),
               LoadUnAlign(dst, state, src, offset, step, site))
AICSIM_FORWARD(asc_storeunalign, (A * dst, vector_align& state, const R& src, uint32_t count),
               StoreUnAlign<A, PostLiteral::POST_MODE_NORMAL>(dst, src, state, count, site))
AICSIM_FORWARD(asc_storeunalign_postupdate, (A * &dst, vector_align& state, const R& src, uint32_t count),
               StoreUnAlign(dst, src, state, count, site))
AICSIM_FORWARD(asc_storeunalign_postupdate, (A * dst, vector_align& state, const R& src, addr_reg& offset),
               StoreUnAlign(dst, src, state, offset, site))
AICSIM_FORWARD(asc_storeunalign_postupdate, (A * base, R& state, const AICSIM_VECTOR<B>& src),
               StoreUnAlign(base, src, state, site))
AICSIM_FORWARD(asc_storeunalign_postupdate, (A * &dst, R& state, const vector_bool& src),
               StoreUnAlign(dst, src, state, site))
AICSIM_FORWARD(asc_storeunalign_post, (A * base, R& state), StoreUnAlignPost(base, state, site))
AICSIM_FORWARD(asc_storeunalign_post, (A * dst, R& state, aicsim::isa::raw::Offset<sizeof(A)> offset),
               StoreUnAlignPost(dst, state, offset.address, site))
AICSIM_FORWARD(asc_storeunalign_post_postupdate, (A * &dst, R& state, int32_t stride),
               StoreUnAlignPost(dst, state, stride, site))

#undef AICSIM_OFFSET
#undef AICSIM_DIST
#undef AICSIM_UNMASKED
#undef AICSIM_BINARY
#undef AICSIM_UNARY
#undef AICSIM_FORWARD
#undef AICSIM_UPDATING
#undef AICSIM_VECTOR
