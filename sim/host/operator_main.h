// What the program that `aicsim launch` writes around a kernel is made of. That file includes this: light, and C++17.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <iterator>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "sim/host/launch.h"

namespace aicsim::sim {

// Becomes whichever pointer the kernel takes.
struct KernelArgument {
  void* address = nullptr;

  template <class T>
  operator T*() const {
    return static_cast<T*>(address);
  }
};

struct OperatorKernel {
  KernelInfo info;
  void (*call)(const KernelArgument* arguments);
  std::string (*tiling_bytes)();  // Null unless the tiling is fields of a struct that was named.
};

// The words are the block count, then any of these groups. A ROLE is in, out, or either with [] for a list.
//
//   tensor INDEX NAME ROLE FILE SHAPE    the file is mapped, so outputs appear in it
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
  } else if constexpr (std::is_enum_v<T>) {
    SetField<Members>(reinterpret_cast<std::underlying_type_t<T>&>(object), path, field);
  } else if constexpr (std::is_convertible_v<T, double> && std::is_assignable_v<T&, float>) {
    if (!path.empty()) RefuseField(field, "the struct has one number there");
    const long double value = std::strtold(field.value.c_str(), &end);
    if constexpr (std::is_integral_v<T>) {
      const bool fits = value >= std::numeric_limits<T>::min() && value <= std::numeric_limits<T>::max();
      if (!fits || static_cast<T>(value) != value) RefuseField(field, "its type cannot hold that");
      object = static_cast<T>(value);
    } else {
      object = static_cast<T>(static_cast<double>(value));
    }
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
  return shift >= 64 ? 0 : width >= 64 ? key : key >> shift & ((uint64_t{1} << width) - 1);
}

void TilingKeyNamesNoDeclaredValue();  // Never defined: calling it fails the constant evaluation, under this name.

// The bits of a UINT argument count through its declared values: a list, or ranges and then a list.
constexpr uint64_t DeclaredValue(uint64_t index, int form, std::initializer_list<uint64_t> declared) {
  const uint64_t* next = declared.begin();
  for (uint64_t ranges = form == 1 ? 0 : *next++; ranges > 0; --ranges, next += 2) {
    if (index <= next[1] - next[0]) return next[0] + index;
    index -= next[1] - next[0] + 1;
  }
  if (index >= static_cast<uint64_t>(declared.end() - next)) TilingKeyNamesNoDeclaredValue();
  return next[index];
}

}  // namespace aicsim::sim
