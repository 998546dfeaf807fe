// The device compiler's register types and intrinsics, as forms of AscendC::Reg. They have no manual: these are the
// ones that published kernels call, with their siblings. Each mode is a constant of a type of its own.
#pragma once

#include <cstdint>
#include <type_traits>

#include "isa/api/raw/pointer_forms.h"
#include "isa/api/reg/reg.h"

using vector_bool = AscendC::Reg::MaskReg;
using vector_align = AscendC::Reg::UnalignReg;
using vector_load_unalign = vector_align;
using vector_store_unalign = vector_align;
using vector_address = AscendC::Reg::AddrReg;

#define AICSIM_VECTOR(T, short_name)             \
  using vector_##T = AscendC::Reg::RegTensor<T>; \
  using vector_##short_name = vector_##T;
AICSIM_VECTOR(int4x2_t, s4x2)
AICSIM_VECTOR(int8_t, s8)
AICSIM_VECTOR(uint8_t, u8)
AICSIM_VECTOR(int16_t, s16)
AICSIM_VECTOR(uint16_t, u16)
AICSIM_VECTOR(int32_t, s32)
AICSIM_VECTOR(uint32_t, u32)
AICSIM_VECTOR(int64_t, s64)
AICSIM_VECTOR(uint64_t, u64)
AICSIM_VECTOR(fp4x2_e2m1_t, f4e2m1x2)
AICSIM_VECTOR(fp4x2_e1m2_t, f4e1m2x2)
AICSIM_VECTOR(fp8_e4m3fn_t, f8e4m3)
AICSIM_VECTOR(fp8_e5m2_t, f8e5m2)
AICSIM_VECTOR(fp8_e8m0_t, f8e8m0)
AICSIM_VECTOR(hifloat8_t, hif8)
AICSIM_VECTOR(half, f16)
AICSIM_VECTOR(bfloat16_t, bf16)
AICSIM_VECTOR(float, f32)
#undef AICSIM_VECTOR

namespace aicsim::isa::raw {

template <class T>
using Vector = AscendC::Reg::RegTensor<T>;

template <auto constant>
struct Tag {};
using PostUpdate = Tag<AscendC::Reg::PostLiteral::POST_MODE_UPDATE>;

// The value of the tag of that enumeration among `Tags`, or else `otherwise`.
template <class Enum, auto... constants>
constexpr Enum Among(Enum otherwise) {
  Enum found = otherwise;
  ((found = std::is_same_v<decltype(constants), Enum> ? static_cast<Enum>(constants) : found), ...);
  return found;
}

template <auto... modes>
inline constexpr AscendC::Reg::CastTrait kCastTrait = {
    Among<AscendC::Reg::RegLayout, modes...>(AscendC::Reg::RegLayout::UNKNOWN),
    Among<AscendC::Reg::SatMode, modes...>(AscendC::Reg::SatMode::UNKNOWN),
    Among<AscendC::Reg::MaskMergeMode, modes...>(AscendC::Reg::MaskMergeMode::ZEROING),
    Among<AscendC::RoundMode, modes...>(AscendC::RoundMode::UNKNOWN)};

// Unlike the register API, these intrinsics take MODE_MERGING everywhere, at the cost of a masked move.
template <AscendC::Reg::MaskMergeMode mode, class T, class Compute>
void Merged(Vector<T>& dst, const Mask& mask, Site site, Compute compute) {
  if constexpr (mode == AscendC::Reg::MaskMergeMode::MERGING) {
    Vector<T> result = dst;
    compute(result);
    AscendC::Reg::Move(dst, result, mask, site);
  } else {
    compute(dst);
  }
}

}  // namespace aicsim::isa::raw

#define AICSIM_TAG(name, value) inline constexpr aicsim::isa::raw::Tag<AscendC::value> name{};
#define AICSIM_PATTERN(name) AICSIM_TAG(PAT_##name, Reg::MaskPattern::name)
#define AICSIM_BY_WIDTH(name, stem) \
  AICSIM_TAG(name##_B8, stem##_B8) AICSIM_TAG(name##_B16, stem##_B16) AICSIM_TAG(name##_B32, stem##_B32)
AICSIM_PATTERN(ALL)
AICSIM_PATTERN(ALLF)
AICSIM_PATTERN(H)
AICSIM_PATTERN(Q)
AICSIM_PATTERN(M3)
AICSIM_PATTERN(M4)
AICSIM_PATTERN(VL1)
AICSIM_PATTERN(VL2)
AICSIM_PATTERN(VL3)
AICSIM_PATTERN(VL4)
AICSIM_PATTERN(VL8)
AICSIM_PATTERN(VL16)
AICSIM_PATTERN(VL32)
AICSIM_PATTERN(VL64)
AICSIM_PATTERN(VL128)
AICSIM_TAG(POST_UPDATE, Reg::PostLiteral::POST_MODE_UPDATE)
AICSIM_TAG(MODE_ZEROING, Reg::MaskMergeMode::ZEROING)
AICSIM_TAG(MODE_MERGING, Reg::MaskMergeMode::MERGING)
AICSIM_TAG(POS_LOWEST, Reg::HighLowPart::LOWEST)
AICSIM_TAG(POS_HIGHEST, Reg::HighLowPart::HIGHEST)
AICSIM_TAG(PART_EVEN, Reg::RegLayout::ZERO)
AICSIM_TAG(PART_ODD, Reg::RegLayout::ONE)
AICSIM_TAG(RS_ENABLE, Reg::SatMode::SAT)
AICSIM_TAG(RS_DISABLE, Reg::SatMode::NO_SAT)
AICSIM_TAG(ROUND_R, RoundMode::CAST_RINT)
AICSIM_TAG(ROUND_A, RoundMode::CAST_ROUND)
AICSIM_TAG(ROUND_F, RoundMode::CAST_FLOOR)
AICSIM_TAG(ROUND_C, RoundMode::CAST_CEIL)
AICSIM_TAG(ROUND_Z, RoundMode::CAST_TRUNC)
AICSIM_TAG(NORM, Reg::LoadDist::DIST_NORM)
AICSIM_BY_WIDTH(BRC, Reg::LoadDist::DIST_BRC)
AICSIM_BY_WIDTH(UNPK, Reg::LoadDist::DIST_UNPACK)
AICSIM_BY_WIDTH(NORM, Reg::StoreDist::DIST_NORM)
AICSIM_BY_WIDTH(ONEPT, Reg::StoreDist::DIST_FIRST_ELEMENT)
AICSIM_TAG(PK_B16, Reg::StoreDist::DIST_PACK_B16)
AICSIM_TAG(PK_B32, Reg::StoreDist::DIST_PACK_B32)
#undef AICSIM_BY_WIDTH
#undef AICSIM_PATTERN
#undef AICSIM_TAG

enum MEM_TYPE : uint32_t {
#define AICSIM_BARRIER(name, before, after) \
  name = aicsim::isa::reg::BarrierBetween(AscendC::Reg::MemType::before, AscendC::Reg::MemType::after)
  AICSIM_BARRIER(VV_ALL, VEC_ALL, VEC_ALL),
  AICSIM_BARRIER(VST_VLD, VEC_STORE, VEC_LOAD),
  AICSIM_BARRIER(VLD_VST, VEC_LOAD, VEC_STORE),
  AICSIM_BARRIER(VST_VST, VEC_STORE, VEC_STORE),
  AICSIM_BARRIER(VS_ALL, VEC_ALL, SCALAR_ALL),
  AICSIM_BARRIER(VST_LD, VEC_STORE, SCALAR_LOAD),
  AICSIM_BARRIER(VLD_ST, VEC_LOAD, SCALAR_STORE),
  AICSIM_BARRIER(VST_ST, VEC_STORE, SCALAR_STORE),
  AICSIM_BARRIER(SV_ALL, SCALAR_ALL, VEC_ALL),
  AICSIM_BARRIER(ST_VLD, SCALAR_STORE, VEC_LOAD),
  AICSIM_BARRIER(LD_VST, SCALAR_LOAD, VEC_STORE),
  AICSIM_BARRIER(ST_VST, SCALAR_STORE, VEC_STORE),
  AICSIM_BARRIER(SS_ALL, SCALAR_ALL, SCALAR_ALL),
  AICSIM_BARRIER(ST_LD, SCALAR_STORE, SCALAR_LOAD),
  AICSIM_BARRIER(LD_ST, SCALAR_LOAD, SCALAR_STORE),
  AICSIM_BARRIER(ST_ST, SCALAR_STORE, SCALAR_STORE),
#undef AICSIM_BARRIER
};

inline void mem_bar(MEM_TYPE type, AICSIM_SITE) { aicsim::isa::reg::Barrier(type, site); }

#define AICSIM_MASKS(bits)                                                                  \
  template <AscendC::Reg::MaskPattern pattern>                                              \
  vector_bool pset_b##bits(aicsim::isa::raw::Tag<pattern>, AICSIM_SITE) {                   \
    return AscendC::Reg::CreateMask<uint##bits##_t, pattern>(site);                         \
  }                                                                                         \
  template <AscendC::Reg::MaskPattern pattern>                                              \
  vector_bool pge_b##bits(aicsim::isa::raw::Tag<pattern> tag, AICSIM_SITE) {                \
    return pset_b##bits(tag, site);                                                         \
  }                                                                                         \
  template <class Lane = uint##bits##_t>                                                    \
  vector_bool plt_b##bits(uint32_t& remaining, aicsim::isa::raw::PostUpdate, AICSIM_SITE) { \
    return AscendC::Reg::UpdateMask<Lane>(remaining, site);                                 \
  }
AICSIM_MASKS(8)
AICSIM_MASKS(16)
AICSIM_MASKS(32)
#undef AICSIM_MASKS

template <class T, class U, AscendC::Reg::LoadDist dist>
void vlds(aicsim::isa::raw::Vector<T>& dst, const U* src, int32_t offset, aicsim::isa::raw::Tag<dist>, AICSIM_SITE) {
  AscendC::Reg::LoadAlign<U, dist>(dst, src + offset, site);
}
template <class T, class U, AscendC::Reg::LoadDist dist>
void vlds(aicsim::isa::raw::Vector<T>& dst, U*& src, int32_t stride, aicsim::isa::raw::Tag<dist>,
          aicsim::isa::raw::PostUpdate, AICSIM_SITE) {
  AscendC::Reg::LoadAlign<U, AscendC::Reg::PostLiteral::POST_MODE_UPDATE, dist>(dst, src, stride, site);
}
template <class T, class U, AscendC::Reg::StoreDist dist>
void vsts(const aicsim::isa::raw::Vector<T>& src, U* dst, int32_t offset, aicsim::isa::raw::Tag<dist>,
          const vector_bool& mask, AICSIM_SITE) {
  AscendC::Reg::StoreAlign<U, dist>(dst + offset, src, mask, site);
}
template <class T, class U, AscendC::Reg::StoreDist dist>
void vsts(const aicsim::isa::raw::Vector<T>& src, U*& dst, int32_t stride, aicsim::isa::raw::Tag<dist>,
          const vector_bool& mask, aicsim::isa::raw::PostUpdate, AICSIM_SITE) {
  AscendC::Reg::StoreAlign<U, AscendC::Reg::PostLiteral::POST_MODE_UPDATE, dist>(dst, src, stride, mask, site);
}

// The operands between a call's destination and its mask: as parameters, then as arguments.
#define AICSIM_ONE_VECTOR (const aicsim::isa::raw::Vector<U>& src), (src)
#define AICSIM_TWO_VECTORS \
  (const aicsim::isa::raw::Vector<U>& src0, const aicsim::isa::raw::Vector<V>& src1), (src0, src1)
#define AICSIM_VECTOR_AND_SCALAR (const aicsim::isa::raw::Vector<U>& src, V scalar), (src, scalar)

#define AICSIM_INTRINSIC(name, function, shape) AICSIM_INTRINSIC_OF(name, function, shape)
#define AICSIM_INTRINSIC_OF(name, function, parameters, arguments)                                                  \
  template <class T, class U, class V = U, AscendC::Reg::MaskMergeMode mode = AscendC::Reg::MaskMergeMode::ZEROING> \
  void name(aicsim::isa::raw::Vector<T>& dst, AICSIM_LIST parameters, const vector_bool& mask,                      \
            aicsim::isa::raw::Tag<mode> = {}, AICSIM_SITE) {                                                        \
    aicsim::isa::raw::Merged<mode>(                                                                                 \
        dst, mask, site, [&](auto& result) { AscendC::Reg::function(result, AICSIM_LIST arguments, mask, site); }); \
  }
AICSIM_INTRINSIC(vabs, Abs, AICSIM_ONE_VECTOR)
AICSIM_INTRINSIC(vneg, Neg, AICSIM_ONE_VECTOR)
AICSIM_INTRINSIC(vnot, Not, AICSIM_ONE_VECTOR)
AICSIM_INTRINSIC(vrelu, Relu, AICSIM_ONE_VECTOR)
AICSIM_INTRINSIC(vexp, Exp, AICSIM_ONE_VECTOR)
AICSIM_INTRINSIC(vln, Ln, AICSIM_ONE_VECTOR)
AICSIM_INTRINSIC(vsqrt, Sqrt, AICSIM_ONE_VECTOR)
AICSIM_INTRINSIC(vcadd, ReduceSum, AICSIM_ONE_VECTOR)
AICSIM_INTRINSIC(vcmax, ReduceMax, AICSIM_ONE_VECTOR)
AICSIM_INTRINSIC(vcmin, ReduceMin, AICSIM_ONE_VECTOR)
AICSIM_INTRINSIC(vadd, Add, AICSIM_TWO_VECTORS)
AICSIM_INTRINSIC(vsub, Sub, AICSIM_TWO_VECTORS)
AICSIM_INTRINSIC(vmul, Mul, AICSIM_TWO_VECTORS)
AICSIM_INTRINSIC(vdiv, Div, AICSIM_TWO_VECTORS)
AICSIM_INTRINSIC(vmax, Max, AICSIM_TWO_VECTORS)
AICSIM_INTRINSIC(vmin, Min, AICSIM_TWO_VECTORS)
AICSIM_INTRINSIC(vand, And<aicsim::isa::reg::AsInstruction>, AICSIM_TWO_VECTORS)
AICSIM_INTRINSIC(vor, Or<aicsim::isa::reg::AsInstruction>, AICSIM_TWO_VECTORS)
AICSIM_INTRINSIC(vxor, Xor<aicsim::isa::reg::AsInstruction>, AICSIM_TWO_VECTORS)
AICSIM_INTRINSIC(vsel, Select, AICSIM_TWO_VECTORS)
AICSIM_INTRINSIC(vmula, MulAddDst, AICSIM_TWO_VECTORS)
AICSIM_INTRINSIC(vmadd, MulDstAdd, AICSIM_TWO_VECTORS)
AICSIM_INTRINSIC(vadds, Adds, AICSIM_VECTOR_AND_SCALAR)
AICSIM_INTRINSIC(vmuls, Muls, AICSIM_VECTOR_AND_SCALAR)
AICSIM_INTRINSIC(vmaxs, Maxs, AICSIM_VECTOR_AND_SCALAR)
AICSIM_INTRINSIC(vmins, Mins, AICSIM_VECTOR_AND_SCALAR)
AICSIM_INTRINSIC(vaxpy, Axpy, AICSIM_VECTOR_AND_SCALAR)
AICSIM_INTRINSIC(vshls, ShiftLefts, AICSIM_VECTOR_AND_SCALAR)
AICSIM_INTRINSIC(vshrs, ShiftRights, AICSIM_VECTOR_AND_SCALAR)
#undef AICSIM_INTRINSIC_OF
#undef AICSIM_INTRINSIC
#undef AICSIM_VECTOR_AND_SCALAR
#undef AICSIM_TWO_VECTORS
#undef AICSIM_ONE_VECTOR

#define AICSIM_COMPARE_VECTORS(name, with_scalar, mode)                                                         \
  template <class T>                                                                                            \
  void name(vector_bool& dst, const aicsim::isa::raw::Vector<T>& src0, const aicsim::isa::raw::Vector<T>& src1, \
            const vector_bool& mask, AICSIM_SITE) {                                                             \
    AscendC::Reg::Compare<T, AscendC::CMPMODE::mode>(dst, src0, src1, mask, site);                              \
  }                                                                                                             \
  template <class T>                                                                                            \
  void with_scalar(vector_bool& dst, const aicsim::isa::raw::Vector<T>& src, aicsim::isa::Exactly<T> scalar,    \
                   const vector_bool& mask, AICSIM_SITE) {                                                      \
    AscendC::Reg::Compares<T, AscendC::CMPMODE::mode>(dst, src, scalar, mask, site);                            \
  }
AICSIM_COMPARE_VECTORS(vcmp_eq, vcmps_eq, EQ)
AICSIM_COMPARE_VECTORS(vcmp_ne, vcmps_ne, NE)
AICSIM_COMPARE_VECTORS(vcmp_lt, vcmps_lt, LT)
AICSIM_COMPARE_VECTORS(vcmp_le, vcmps_le, LE)
AICSIM_COMPARE_VECTORS(vcmp_gt, vcmps_gt, GT)
AICSIM_COMPARE_VECTORS(vcmp_ge, vcmps_ge, GE)

template <class T, class Scalar>
void vbr(aicsim::isa::raw::Vector<T>& dst, Scalar scalar, AICSIM_SITE) {
  AscendC::Reg::Duplicate(dst, scalar, site);
}
template <class T, class Scalar, AscendC::Reg::MaskMergeMode mode = AscendC::Reg::MaskMergeMode::ZEROING>
void vdup(aicsim::isa::raw::Vector<T>& dst, Scalar scalar, const vector_bool& mask, aicsim::isa::raw::Tag<mode> = {},
          AICSIM_SITE) {
  AscendC::Reg::Duplicate<T, mode>(dst, scalar, mask, site);
}
template <class T, AscendC::Reg::HighLowPart lane,
          AscendC::Reg::MaskMergeMode mode = AscendC::Reg::MaskMergeMode::ZEROING>
void vdup(aicsim::isa::raw::Vector<T>& dst, const aicsim::isa::raw::Vector<T>& src, const vector_bool& mask,
          aicsim::isa::raw::Tag<lane>, aicsim::isa::raw::Tag<mode> = {}, AICSIM_SITE) {
  AscendC::Reg::Duplicate<T, lane, mode>(dst, src, mask, site);
}

// Takes whichever of a rounding, a saturation, a part and a merging mode the two types need.
template <class T, class U, auto a = 0, auto b = 0, auto c = 0, auto d = 0>
void vcvt(aicsim::isa::raw::Vector<T>& dst, const aicsim::isa::raw::Vector<U>& src, const vector_bool& mask,
          aicsim::isa::raw::Tag<a> = {}, aicsim::isa::raw::Tag<b> = {}, aicsim::isa::raw::Tag<c> = {},
          aicsim::isa::raw::Tag<d> = {}, AICSIM_SITE) {
  AscendC::Reg::Cast<T, U, aicsim::isa::raw::kCastTrait<a, b, c, d>>(dst, src, mask, site);
}
