// What the program that `aicsim launch` writes around a kernel is made of. That file includes this: light, and C++17.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "sim/host/launch.h"

namespace aicsim::sim {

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
    // Rounding is never off by half. Overflow and underflow are.
    const bool is_near = __builtin_fabsl(static_cast<double>(number) - value) <= __builtin_fabsl(value) / 2;
    return is_near || !__builtin_isfinite(value) ? std::optional(number) : std::nullopt;
  }
}

// Becomes whichever pointer or number the kernel takes.
struct KernelArgument {
  void* address = nullptr;
  std::string name;    // Of a number.
  std::string number;  // Empty for a pointer.

  [[noreturn]] void Refuse(const char* why) const;

  template <class T>
  operator T*() const {
    return static_cast<T*>(address);
  }

  template <class T>
  T As() const {
    if constexpr (std::is_pointer_v<T>) {
      if (!number.empty() && number != "0") Refuse("it is a pointer, which takes a tensor or none");
      return static_cast<T>(address);
    } else {
      if (number.empty()) Refuse("it takes a number");
      const std::optional<T> value = Held<T>(std::strtold(number.c_str(), nullptr));
      if (!value) Refuse("its type cannot hold that");
      return *value;
    }
  }
};

// The call, for one block, of a kernel that takes numbers. They are converted once.
template <class... Parameters, size_t... index>
auto Bound(void (*kernel)(Parameters...), const KernelArgument* arguments, std::index_sequence<index...>) {
  return [kernel](auto... values) {
    return [=] { kernel(values...); };
  }(arguments[index].As<std::decay_t<Parameters>>()...);
}
template <class... Parameters>
std::function<void()> Bound(void (*kernel)(Parameters...), const KernelArgument* arguments) {
  return Bound(kernel, arguments, std::index_sequence_for<Parameters...>());
}

struct OperatorKernel {
  KernelInfo info;
  std::function<void()> (*bind)(const KernelArgument* arguments);
  const char* key_refusal;        // Null unless the kernel has no instance for its tiling key.
  const char* idle_refusal;       // Null unless only a run can tell that: it then writes nothing.
  std::string (*tiling_bytes)();  // Null unless the tiling is fields of a struct that was named.
};

// The words are the block count, then any of these groups. A ROLE is in, out, or either with [] for a list.
//
//   tensor INDEX NAME ROLE FILE SHAPE    the file is mapped, so outputs appear in it
//   number INDEX NAME VALUE              an empty VALUE is a null pointer
//   workspace INDEX BYTES
//   tiling INDEX FILE                    FILE is empty where fields follow
//   field PATH VALUE                     as in: dims.0.1 64
int RunOperator(const OperatorKernel& kernel, std::vector<std::string> words);

struct TilingField {
  std::string path;
  std::string value;
};
const std::vector<TilingField>& TilingFields();
[[noreturn]] void RefuseField(const TilingField& field, const char* why);

// Sets the number that `path` leads to in `object`. Members::Visit reaches a struct's members by name.
template <class Members, class T>
void SetField(T& object, std::string_view path, const TilingField& field) {
  const std::string step(path.substr(0, path.find('.')));
  const std::string_view rest = path.substr(std::min(path.size(), step.size() + 1));
  char* end = nullptr;
  if constexpr (std::is_array_v<T>) {
    const uint64_t index = std::strtoull(step.c_str(), &end, 10);
    if (step.empty() || *end != '\0') RefuseField(field, "the struct has an array there");
    if (index >= std::size(object)) RefuseField(field, "the array is shorter");
    SetField<Members>(object[index], rest, field);
  } else if constexpr (std::is_enum_v<T> || (std::is_convertible_v<T, double> && std::is_assignable_v<T&, float>)) {
    if (!path.empty()) RefuseField(field, "the struct has one number there");
    const std::optional<T> value = Held<T>(std::strtold(field.value.c_str(), &end));
    if (!value) RefuseField(field, "its type cannot hold that");
    object = *value;
  } else if (!Members::Visit(object, step, [&](auto& member) { SetField<Members>(member, rest, field); })) {
    RefuseField(field, "the struct has no such member");
  }
}

template <class T, class Reach, class Visitor>
bool VisitMember(T& object, Reach reach, Visitor visit) {
  if constexpr (std::is_invocable_v<Reach, T&>) visit(reach(object));
  return std::is_invocable_v<Reach, T&>;
}
#define AICSIM_MEMBER(member) \
  (name == #member &&         \
   ::aicsim::sim::VisitMember(object, [](auto& s) -> decltype((s.member)) { return s.member; }, visit))

// Fields that were not given are zero, or as the struct initialises them.
template <class Members, class T>
std::remove_const_t<T> TilingOfFields() {
  std::remove_const_t<T> tiling{};
  for (const TilingField& field : TilingFields()) SetField<Members>(tiling, field.path, field);
  return tiling;
}

template <class Members, class T>
std::string TilingBytes() {
  const T tiling = TilingOfFields<Members, T>();
  return {reinterpret_cast<const char*>(&tiling), sizeof tiling};
}

// A tiling key packs a kernel's template arguments from its low bits up.
constexpr uint64_t KeyBits(uint64_t key, int shift, int width) {
  return shift >= 64 ? 0 : width >= 64 ? key >> shift : key >> shift & ((uint64_t{1} << width) - 1);
}

// An argument's values are a list (form 1), or a count of ranges, their ends, and then a list.
using KeyValues = std::initializer_list<uint64_t>;

// The bits of a UINT argument count through its declared values. Past the last, this gives one more than it.
constexpr uint64_t DeclaredValue(uint64_t index, int form, KeyValues declared) {
  const uint64_t* next = declared.begin();
  for (uint64_t ranges = form == 1 ? 0 : *next++; ranges > 0; --ranges, next += 2) {
    if (index <= next[1] - next[0]) return next[0] + index;
    index -= next[1] - next[0] + 1;
  }
  return index < static_cast<uint64_t>(declared.end() - next) ? next[index] : std::max(declared) + 1;
}

constexpr bool IsAmong(uint64_t value, int form, KeyValues values) {
  const uint64_t* next = values.begin();
  for (uint64_t ranges = form == 1 ? 0 : *next++; ranges > 0; --ranges, next += 2) {
    if (value >= next[0] && value <= next[1]) return true;
  }
  while (next != values.end() && *next != value) ++next;
  return next != values.end();
}

}  // namespace aicsim::sim
