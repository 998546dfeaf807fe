// The vendor's names for the element types, and the dtype of each C++ type.
#pragma once

#include <cstdint>
#include <type_traits>

#include "isa/numbers/dtype.h"
#include "isa/numbers/number.h"

#if AICSIM_NATIVE_HALF
using half = _Float16;
#else
using half = aicsim::isa::Float16;
#endif
using bfloat16_t = aicsim::isa::BFloat16;
using hifloat8_t = aicsim::isa::ByteNumber<aicsim::isa::DType::kHiF8>;
using fp8_e4m3fn_t = aicsim::isa::ByteNumber<aicsim::isa::DType::kF8E4M3>;
using fp8_e5m2_t = aicsim::isa::ByteNumber<aicsim::isa::DType::kF8E5M2>;
using fp8_e8m0_t = aicsim::isa::ByteNumber<aicsim::isa::DType::kF8E8M0>;
using fp4x2_e2m1_t = aicsim::isa::ByteNumber<aicsim::isa::DType::kF4E2M1>;
using fp4x2_e1m2_t = aicsim::isa::ByteNumber<aicsim::isa::DType::kF4E1M2>;
using int4x2_t = aicsim::isa::ByteNumber<aicsim::isa::DType::kS4>;
using int4b_t = aicsim::isa::ByteNumber<aicsim::isa::DType::kS4, 1>;

// The device compiler's own spellings.
using float8_e4m3_t = fp8_e4m3fn_t;
using float8_e5m2_t = fp8_e5m2_t;
using float8_e8m0_t = fp8_e8m0_t;
using float4_e2m1x2_t = fp4x2_e2m1_t;
using float4_e1m2x2_t = fp4x2_e1m2_t;

namespace AscendC {

using ::fp4x2_e1m2_t;
using ::fp4x2_e2m1_t;
using ::fp8_e4m3fn_t;
using ::fp8_e5m2_t;
using ::fp8_e8m0_t;
using ::int4b_t;

template <class T>
struct Complex {
  using EleType = T;

  Complex() = default;
  template <class U, class V = int, aicsim::isa::IfNumber<U> = 0>
  constexpr Complex(U re, V im = 0) : real(static_cast<T>(re)), imag(static_cast<T>(im)) {}

  constexpr bool operator==(const Complex& other) const { return real == other.real && imag == other.imag; }
  constexpr bool operator!=(const Complex& other) const { return !(*this == other); }

  T real;
  T imag;
};

}  // namespace AscendC

using complex32 = AscendC::Complex<half>;
using complex64 = AscendC::Complex<float>;

namespace aicsim::isa {

template <DType dtype>
using DTypeConstant = std::integral_constant<DType, dtype>;

constexpr DType IntegerDType(int bytes, bool is_signed) {
  return static_cast<DType>(static_cast<int>(DType::kS8) + 2 * __builtin_ctz(bytes) + (is_signed ? 0 : 1));
}

// Any other type, such as a user's struct, counts as unsigned bits of its size, or as bytes.
template <class T>
struct DTypeOf : DTypeConstant<IntegerDType(8 % sizeof(T) == 0 ? sizeof(T) : 1, std::is_signed_v<T>)> {};
template <>
struct DTypeOf<bool> : DTypeConstant<DType::kBool> {};
template <>
struct DTypeOf<float> : DTypeConstant<DType::kF32> {};
template <>
struct DTypeOf<double> : DTypeConstant<DType::kF64> {};
template <>
struct DTypeOf<complex32> : DTypeConstant<DType::kC32> {};
template <>
struct DTypeOf<complex64> : DTypeConstant<DType::kC64> {};
template <int kFractionBits>
struct DTypeOf<ShortFloat<kFractionBits>> : DTypeConstant<kFractionBits == 10 ? DType::kF16 : DType::kBF16> {};
template <DType dtype, int kPerByte>
struct DTypeOf<ByteNumber<dtype, kPerByte>> : DTypeConstant<dtype> {};
#if AICSIM_NATIVE_HALF
template <>
struct DTypeOf<half> : DTypeConstant<DType::kF16> {};
#endif

template <class T>
inline constexpr DType kDType = DTypeOf<std::remove_cv_t<T>>::value;

}  // namespace aicsim::isa
