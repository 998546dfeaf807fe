// What the Tensor API needs of Ascend C's small standard library, beyond what every kernel has. Its layouts are tuples
// of numbers, and those that are known at compile time must stay so through arithmetic.
#pragma once

#include <type_traits>
#include <utility>

#include "kernel_operator.h"

namespace AscendC {
namespace Std {

template <class T>
struct is_tuple : false_type {};
template <class... Elements>
struct is_tuple<tuple<Elements...>> : true_type {};
template <class T>
inline constexpr bool is_tuple_v = is_tuple<T>::value;

struct ignore_t {};
inline constexpr ignore_t ignore;

template <class T, T... values>
using IntegerSequence = std::integer_sequence<T, values...>;
template <class T, T count>
using MakeIntegerSequence = std::make_integer_sequence<T, count>;

template <auto wanted, class T>
struct is_constant : false_type {};
template <auto wanted, class T, T value>
struct is_constant<wanted, integral_constant<T, value>> : bool_constant<value == wanted> {};

template <class T, T value, T... others>
struct is_one_of_value : bool_constant<((value == others) || ...)> {};

template <class T, class U>
constexpr auto divide(T value, U divisor) {
  return value / divisor;
}
template <class T, class U>
constexpr auto ceil_division(T value, U divisor) {
  return (value + divisor - 1) / divisor;
}

#define AICSIM_OF_CONSTANTS(name, result)                                               \
  template <class T, T a, class U, U b>                                                 \
  constexpr auto name(const integral_constant<T, a>&, const integral_constant<U, b>&) { \
    return integral_constant<decltype(a + b), (result)>();                              \
  }
AICSIM_OF_CONSTANTS(operator+, a + b)
AICSIM_OF_CONSTANTS(operator-, a - b)
AICSIM_OF_CONSTANTS(operator*, a* b)
AICSIM_OF_CONSTANTS(operator/, a / b)
AICSIM_OF_CONSTANTS(operator%, a % b)
AICSIM_OF_CONSTANTS(divide, a / b)
AICSIM_OF_CONSTANTS(ceil_division, ceil_division(a, b))
AICSIM_OF_CONSTANTS(ceil_align, ceil_align(a, b))
AICSIM_OF_CONSTANTS(min, min(a, b))
AICSIM_OF_CONSTANTS(max, max(a, b))
#undef AICSIM_OF_CONSTANTS

}  // namespace Std

// The constants are std's, so their arguments do not lead to these.
namespace Te {
using Std::operator+, Std::operator-, Std::operator*, Std::operator/, Std::operator%;
}  // namespace Te

}  // namespace AscendC
