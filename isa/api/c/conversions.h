// The C API's conversions between registers. A name is two types, then suffixes for the rounding, for saturation and
// for the narrower type's slot: asc_float2half_rn_sat_v2. Each macro adds one kind of suffix.
#pragma once

#include "isa/api/raw/registers.h"

#define AICSIM_CONVERSION(name, to, from, rounding, saturation, slot)                                        \
  template <class To = vector_##to>                                                                          \
  void name(aicsim::isa::Exactly<To>& dst, const vector_##from& src, const vector_bool& mask, AICSIM_SITE) { \
    using namespace AscendC::Reg;                                                                            \
    Cast<void, void,                                                                                         \
         aicsim::isa::raw::kCastTrait<AscendC::RoundMode::rounding, SatMode::saturation, RegLayout::slot>>(  \
        dst, src, mask, site);                                                                               \
  }

#define AICSIM_SLOTS_1(name, ...) AICSIM_CONVERSION(name, __VA_ARGS__, ZERO)
#define AICSIM_SLOTS_2(name, ...) AICSIM_SLOTS_1(name, __VA_ARGS__) AICSIM_CONVERSION(name##_v2, __VA_ARGS__, ONE)
#define AICSIM_SLOTS_4(name, ...)   \
  AICSIM_SLOTS_2(name, __VA_ARGS__) \
  AICSIM_CONVERSION(name##_v3, __VA_ARGS__, TWO) AICSIM_CONVERSION(name##_v4, __VA_ARGS__, THREE)

#define AICSIM_PLAIN(SLOTS, name, ...) SLOTS(name, __VA_ARGS__, NO_SAT)
#define AICSIM_SATURABLE(SLOTS, name, ...) AICSIM_PLAIN(SLOTS, name, __VA_ARGS__) SLOTS(name##_sat, __VA_ARGS__, SAT)

#define AICSIM_EXACT(pair, to, from, SATS, SLOTS) SATS(SLOTS, asc_##pair, to, from, CAST_NONE)
#define AICSIM_NEAREST(pair, to, from, SATS, SLOTS) SATS(SLOTS, asc_##pair##_rn, to, from, CAST_RINT)
#define AICSIM_HIFLOAT(pair, to, from, SATS, SLOTS) \
  SATS(SLOTS, asc_##pair##_rna, to, from, CAST_ROUND) SATS(SLOTS, asc_##pair##_rh, to, from, CAST_HYBRID)
#define AICSIM_ROUNDED(pair, to, from, SATS, SLOTS)   \
  AICSIM_NEAREST(pair, to, from, SATS, SLOTS)         \
  SATS(SLOTS, asc_##pair##_rna, to, from, CAST_ROUND) \
  SATS(SLOTS, asc_##pair##_rd, to, from, CAST_FLOOR)  \
  SATS(SLOTS, asc_##pair##_ru, to, from, CAST_CEIL)   \
  SATS(SLOTS, asc_##pair##_rz, to, from, CAST_TRUNC)

AICSIM_EXACT(int4x22int16, s16, s4x2, AICSIM_PLAIN, AICSIM_SLOTS_4)
AICSIM_EXACT(int4x22half, f16, s4x2, AICSIM_PLAIN, AICSIM_SLOTS_4)
AICSIM_EXACT(int4x22bfloat16, bf16, s4x2, AICSIM_PLAIN, AICSIM_SLOTS_4)
AICSIM_EXACT(int82int16, s16, s8, AICSIM_PLAIN, AICSIM_SLOTS_2)
AICSIM_EXACT(int82int32, s32, s8, AICSIM_PLAIN, AICSIM_SLOTS_4)
AICSIM_EXACT(int82half, f16, s8, AICSIM_PLAIN, AICSIM_SLOTS_2)
AICSIM_EXACT(uint82uint16, u16, u8, AICSIM_PLAIN, AICSIM_SLOTS_2)
AICSIM_EXACT(uint82uint32, u32, u8, AICSIM_PLAIN, AICSIM_SLOTS_4)
AICSIM_EXACT(uint82half, f16, u8, AICSIM_PLAIN, AICSIM_SLOTS_2)
AICSIM_EXACT(int162uint8, u8, s16, AICSIM_SATURABLE, AICSIM_SLOTS_2)
AICSIM_EXACT(int162int32, s32, s16, AICSIM_PLAIN, AICSIM_SLOTS_2)
AICSIM_EXACT(int162uint32, u32, s16, AICSIM_PLAIN, AICSIM_SLOTS_2)
AICSIM_ROUNDED(int162half, f16, s16, AICSIM_PLAIN, AICSIM_SLOTS_1)
AICSIM_EXACT(int162float, f32, s16, AICSIM_PLAIN, AICSIM_SLOTS_2)
AICSIM_EXACT(uint162uint8, u8, u16, AICSIM_SATURABLE, AICSIM_SLOTS_2)
AICSIM_EXACT(uint162uint32, u32, u16, AICSIM_PLAIN, AICSIM_SLOTS_2)
AICSIM_EXACT(int322uint8, u8, s32, AICSIM_SATURABLE, AICSIM_SLOTS_4)
AICSIM_EXACT(int322int16, s16, s32, AICSIM_SATURABLE, AICSIM_SLOTS_2)
AICSIM_EXACT(int322uint16, u16, s32, AICSIM_SATURABLE, AICSIM_SLOTS_2)
AICSIM_EXACT(int322int64, s64, s32, AICSIM_PLAIN, AICSIM_SLOTS_2)
AICSIM_ROUNDED(int322float, f32, s32, AICSIM_PLAIN, AICSIM_SLOTS_1)
AICSIM_EXACT(uint322uint8, u8, u32, AICSIM_SATURABLE, AICSIM_SLOTS_4)
AICSIM_EXACT(uint322int16, s16, u32, AICSIM_SATURABLE, AICSIM_SLOTS_2)
AICSIM_EXACT(uint322uint16, u16, u32, AICSIM_SATURABLE, AICSIM_SLOTS_2)
AICSIM_EXACT(int642int32, s32, s64, AICSIM_SATURABLE, AICSIM_SLOTS_2)
AICSIM_ROUNDED(int642float, f32, s64, AICSIM_PLAIN, AICSIM_SLOTS_2)
AICSIM_EXACT(e2m1x22bfloat16, bf16, f4e2m1x2, AICSIM_PLAIN, AICSIM_SLOTS_4)
AICSIM_EXACT(e1m2x22bfloat16, bf16, f4e1m2x2, AICSIM_PLAIN, AICSIM_SLOTS_4)
AICSIM_EXACT(e4m32float, f32, f8e4m3, AICSIM_PLAIN, AICSIM_SLOTS_4)
AICSIM_EXACT(e5m22float, f32, f8e5m2, AICSIM_PLAIN, AICSIM_SLOTS_4)
AICSIM_EXACT(hif82half, f16, hif8, AICSIM_PLAIN, AICSIM_SLOTS_2)
AICSIM_EXACT(hif82float, f32, hif8, AICSIM_PLAIN, AICSIM_SLOTS_4)
AICSIM_ROUNDED(half2int4x2, s4x2, f16, AICSIM_SATURABLE, AICSIM_SLOTS_4)
AICSIM_ROUNDED(half2int8, s8, f16, AICSIM_SATURABLE, AICSIM_SLOTS_2)
AICSIM_ROUNDED(half2uint8, u8, f16, AICSIM_SATURABLE, AICSIM_SLOTS_2)
AICSIM_ROUNDED(half2int16, s16, f16, AICSIM_SATURABLE, AICSIM_SLOTS_1)
AICSIM_ROUNDED(half2int32, s32, f16, AICSIM_PLAIN, AICSIM_SLOTS_2)
AICSIM_HIFLOAT(half2hif8, hif8, f16, AICSIM_SATURABLE, AICSIM_SLOTS_2)
AICSIM_ROUNDED(half2bfloat16, bf16, f16, AICSIM_PLAIN, AICSIM_SLOTS_1)
AICSIM_EXACT(half2float, f32, f16, AICSIM_PLAIN, AICSIM_SLOTS_2)
AICSIM_ROUNDED(bfloat162int32, s32, bf16, AICSIM_SATURABLE, AICSIM_SLOTS_2)
AICSIM_ROUNDED(bfloat162e2m1x2, f4e2m1x2, bf16, AICSIM_PLAIN, AICSIM_SLOTS_4)
AICSIM_ROUNDED(bfloat162e1m2x2, f4e1m2x2, bf16, AICSIM_PLAIN, AICSIM_SLOTS_4)
AICSIM_ROUNDED(bfloat162half, f16, bf16, AICSIM_SATURABLE, AICSIM_SLOTS_1)
AICSIM_EXACT(bfloat162float, f32, bf16, AICSIM_PLAIN, AICSIM_SLOTS_2)
AICSIM_ROUNDED(float2int16, s16, f32, AICSIM_SATURABLE, AICSIM_SLOTS_2)
AICSIM_ROUNDED(float2int32, s32, f32, AICSIM_SATURABLE, AICSIM_SLOTS_1)
AICSIM_ROUNDED(float2int64, s64, f32, AICSIM_SATURABLE, AICSIM_SLOTS_2)
AICSIM_NEAREST(float2e4m3, f8e4m3, f32, AICSIM_SATURABLE, AICSIM_SLOTS_4)
AICSIM_NEAREST(float2e5m2, f8e5m2, f32, AICSIM_SATURABLE, AICSIM_SLOTS_4)
AICSIM_HIFLOAT(float2hif8, hif8, f32, AICSIM_SATURABLE, AICSIM_SLOTS_4)
AICSIM_ROUNDED(float2half, f16, f32, AICSIM_SATURABLE, AICSIM_SLOTS_2)
AICSIM_ROUNDED(float2bfloat16, bf16, f32, AICSIM_SATURABLE, AICSIM_SLOTS_2)
AICSIM_SATURABLE(AICSIM_SLOTS_2, asc_float2half_ro, f16, f32, CAST_ODD)

#undef AICSIM_ROUNDED
#undef AICSIM_HIFLOAT
#undef AICSIM_NEAREST
#undef AICSIM_EXACT
#undef AICSIM_SATURABLE
#undef AICSIM_PLAIN
#undef AICSIM_SLOTS_4
#undef AICSIM_SLOTS_2
#undef AICSIM_SLOTS_1
#undef AICSIM_CONVERSION
