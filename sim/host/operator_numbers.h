// Numbers that a user gives for a kernel's parameters and tiling. Users' files include this: light, and C++17.
#pragma once

#include <limits>
#include <optional>
#include <type_traits>

namespace aicsim::sim {

// Rounding is never off by half. Overflow and underflow are.
inline bool IsRounding(long double value, double held) {
  return !__builtin_isfinite(value) || __builtin_fabsl(held - value) <= __builtin_fabsl(value) / 2;
}

template <class T>
inline constexpr bool kIsNumber =
    std::is_enum_v<T> || (std::is_convertible_v<T, double> && std::is_assignable_v<T&, float>);

// The value as a T, or nothing if it would change by more than rounding.
template <class T>
std::optional<T> Held(long double value) {
  if constexpr (std::is_enum_v<T>) {
    const auto number = Held<std::underlying_type_t<T>>(value);
    return number ? std::optional(static_cast<T>(*number)) : std::nullopt;
  } else if constexpr (std::is_integral_v<T>) {
    const bool fits = value >= std::numeric_limits<T>::min() && value <= std::numeric_limits<T>::max();
    return fits && static_cast<T>(value) == value ? std::optional(static_cast<T>(value)) : std::nullopt;
  } else {
    const T number = static_cast<T>(static_cast<double>(value));
    return IsRounding(value, static_cast<double>(number)) ? std::optional(number) : std::nullopt;
  }
}

}  // namespace aicsim::sim
