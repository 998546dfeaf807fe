// Scalar functions and type traits of Ascend C, and its small standard library.
#pragma once

#include <math.h>  // Kernels call sqrt and abs with no namespace and no include.

#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include "isa/api/memory/sync.h"
#include "isa/api/vector/lanewise.h"

namespace aicsim::isa {

// As a parameter, it lets any function of the kernel's own by the same name win.
struct AnyInteger {
  template <class T>
  constexpr AnyInteger(T integer) : value(integer) {}

  int64_t value;
};

}  // namespace aicsim::isa

namespace AscendC {

namespace Std {

using std::add_const, std::add_const_t, std::add_cv, std::add_cv_t, std::add_volatile, std::add_volatile_t;
using std::add_lvalue_reference, std::add_lvalue_reference_t, std::add_rvalue_reference, std::add_rvalue_reference_t;
using std::add_pointer, std::add_pointer_t, std::remove_pointer, std::remove_pointer_t;
using std::bool_constant, std::false_type, std::integral_constant, std::true_type;
using std::conditional, std::conditional_t, std::decay, std::decay_t, std::enable_if, std::enable_if_t, std::void_t;
using std::declval, std::forward, std::move;
using std::forward_as_tuple, std::get, std::make_tuple, std::tie, std::tuple;
using std::index_sequence, std::integer_sequence, std::make_index_sequence, std::make_integer_sequence;
using std::is_array, std::is_array_v, std::is_const, std::is_const_v, std::is_void, std::is_void_v;
using std::is_base_of, std::is_base_of_v, std::is_convertible, std::is_convertible_v, std::is_same, std::is_same_v;
using std::is_pointer, std::is_pointer_v, std::is_reference, std::is_reference_v;
using std::is_signed, std::is_signed_v, std::is_unsigned, std::is_unsigned_v;
using std::remove_const, std::remove_const_t, std::remove_cv, std::remove_cv_t;
using std::remove_reference, std::remove_reference_t, std::remove_volatile, std::remove_volatile_t;
using std::tuple_element, std::tuple_element_t, std::tuple_size, std::tuple_size_v;

template <class T>
using remove_cvref_t = remove_cv_t<remove_reference_t<T>>;
template <class T, class U>
using IsSame = is_same<T, U>;
template <size_t value>
using Int = integral_constant<size_t, value>;

// An Int counts as a whole number.
template <class T>
struct is_integral : std::is_integral<T> {};
template <class T, T value>
struct is_integral<integral_constant<T, value>> : true_type {};
template <class T>
inline constexpr bool is_integral_v = is_integral<T>::value;

template <class T, class... Others>
inline constexpr bool is_one_of_v = (is_same_v<T, Others> || ...);
template <class T>
inline constexpr bool is_floating_point_v =
    std::is_floating_point_v<T> || is_one_of_v<remove_cv_t<T>, half, bfloat16_t>;
template <class T>
struct is_floating_point : bool_constant<is_floating_point_v<T>> {};

template <class T, class U>
constexpr auto min(const T& a, const U& b) {
  return b < a ? b : a;
}
template <class T, class U>
constexpr auto max(const T& a, const U& b) {
  return a < b ? b : a;
}
template <class T>
T abs(T value) {
  return value <= T(0) ? T(0) - value : value;
}
template <class T>
T sqrt(T value) {
  return static_cast<T>(__builtin_sqrt(static_cast<double>(value)));
}

}  // namespace Std

template <class T, class U>
struct IsSameType : std::is_same<T, U> {};
template <bool condition, class T, class U>
struct Conditional : std::conditional<condition, T, U> {};
template <class T, class... Supported>
constexpr bool SupportType() {
  return Std::is_one_of_v<T, Supported...>;
}
template <class T, int... sizes>
constexpr bool SupportBytes() {
  return ((sizeof(T) == sizes) || ...);
}

constexpr int32_t CeilDivision(int32_t value, int32_t divisor) {
  return divisor == 0 ? 0 : (int64_t{value} + divisor - 1) / divisor;
}
constexpr uint32_t DivCeil(uint32_t value, uint32_t divisor) {
  return divisor == 0 ? 0 : (uint64_t{value} + divisor - 1) / divisor;
}
constexpr uint32_t ConstCeil(uint32_t value, uint32_t divisor) { return DivCeil(value, divisor); }
constexpr uint32_t Ceil(uint32_t value, uint32_t divisor) { return DivCeil(value, divisor); }
constexpr uint32_t AlignUp(uint32_t value, uint32_t unit) { return DivCeil(value, unit) * unit; }
constexpr int64_t CeilAlign(aicsim::isa::AnyInteger value, aicsim::isa::AnyInteger unit) {
  return unit.value == 0 ? 0 : (value.value + unit.value - 1) / unit.value * unit.value;
}

template <int bit>
constexpr int64_t GetBitCount(uint64_t value) {
  return __builtin_popcountll(bit == 0 ? ~value : value);
}
template <int bit>
constexpr int64_t GetSFFValue(uint64_t value) {
  return __builtin_ffsll(bit == 0 ? ~value : value) - 1;
}
constexpr int64_t CountLeadingZero(uint64_t value) { return value == 0 ? 64 : __builtin_clzll(value); }
constexpr int64_t CountBitsCntSameAsSignBit(int64_t value) {
  return value == 0 || value == -1 ? -1 : __builtin_clrsbll(value);
}

template <int bit>
constexpr int64_t ScalarGetCountOfValue(uint64_t value) {
  return GetBitCount<bit>(value);
}
template <int bit>
constexpr int64_t ScalarGetSFFValue(uint64_t value) {
  return GetSFFValue<bit>(value);
}
constexpr int64_t ScalarCountLeadingZero(uint64_t value) { return CountLeadingZero(value); }

// n / divisor is (n + the high half of n * magic) >> shift.
template <class T>
void GetUintDivMagicAndShift(T& magic, T& shift, T divisor) {
  shift = divisor <= 1 ? 0 : 64 - CountLeadingZero(divisor - 1);
  magic = divisor == 0 ? 0 : (((__uint128_t{1} << shift) - divisor) << 8 * sizeof(T)) / divisor + 1;
}

template <class From, class To, RoundMode mode>
To Cast(From value, AICSIM_SITE) {
  using namespace aicsim::isa;
  return ScalarOfBits<To>(ConvertScalar(kDType<To>, kDType<From>, BitsOfScalar(value), mode, site));
}
template <class From, class To, RoundMode mode>
To ScalarCast(From value, AICSIM_SITE) {
  return Cast<From, To, mode>(value, site);
}
template <class From, class To = std::conditional_t<std::is_same_v<From, float>, bfloat16_t, float>>
constexpr To Cast(From value) {
  return static_cast<To>(value);
}
template <class T>
constexpr float ToFloat(T value) {
  return static_cast<float>(value);
}
constexpr bfloat16_t ToBfloat16(float value) { return value; }

template <int count = 1>
void Nop(AICSIM_SITE) {
  aicsim::isa::RequireRegisters({"Nop", site});
  if (count > 0) PipeBarrier<PIPE_ALL>(site);
}

// Each limit as a value, or written over a tensor.
template <class T>
struct NumericLimits {
#define AICSIM_LIMIT(Name, bits)                                                       \
  static constexpr T Name() { return __builtin_bit_cast(T, static_cast<Bits>(bits)); } \
  static void Name(const LocalTensor<T>& dst, uint32_t count, AICSIM_SITE) { Duplicate(dst, Name(), count, site); }

  AICSIM_LIMIT(Max, kReal ? kInfinity - 1 : kSigned ? kSign - 1 : ~uint64_t{0})
  AICSIM_LIMIT(Lowest, kReal ? kSign | (kInfinity - 1) : kSigned ? kSign : 0)
  AICSIM_LIMIT(Min, kReal ? kNormal : kSigned ? kSign : 0)
  AICSIM_LIMIT(Infinity, kInfinity)
  AICSIM_LIMIT(NegativeInfinity, kSign | kInfinity)
  AICSIM_LIMIT(QuietNaN, kInfinity | kNormal / 2)
  AICSIM_LIMIT(SignalingNaN, kInfinity | kNormal / 4)
  AICSIM_LIMIT(DeNormMin, 1)
#undef AICSIM_LIMIT

 private:
  using Bits = std::tuple_element_t<__builtin_ctz(sizeof(T)), std::tuple<uint8_t, uint16_t, uint32_t, uint64_t>>;

  static constexpr bool kReal = Std::is_floating_point_v<T>;
  static constexpr bool kSigned = std::is_signed_v<T>;
  static constexpr uint64_t kSign = uint64_t{1} << (8 * sizeof(T) - 1);
  static constexpr uint64_t kNormal = uint64_t{1} << (sizeof(T) == 8            ? 52
                                                      : sizeof(T) == 4          ? 23
                                                      : std::is_same_v<T, half> ? 10
                                                                                : 7);
  static constexpr uint64_t kInfinity = kSign - kNormal;
};

}  // namespace AscendC
