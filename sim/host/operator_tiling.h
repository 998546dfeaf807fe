// The fields of the tiling structs that a launched kernel reads, so that they can be shown and set by name. The program
// that `aicsim launch` writes includes this: light, and C++17.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstring>
#include <string>
#include <type_traits>
#include <vector>

#include "isa/record/site.h"
#include "sim/host/operator_numbers.h"

namespace aicsim::sim {

struct NumberType {
  size_t bytes;
  bool is_whole;
  long double (*get)(const void* at);
  bool (*set)(void* at, long double value);  // False if the type cannot hold it.
};

template <class T>
inline constexpr NumberType kNumberType = {sizeof(T), std::is_integral_v<T> || std::is_enum_v<T>,
                                           [](const void* at) {
                                             T number;
                                             std::memcpy(&number, at, sizeof number);
                                             if constexpr (std::is_integral_v<T> || std::is_enum_v<T>)
                                               return static_cast<long double>(number);
                                             return static_cast<long double>(static_cast<double>(number));
                                           },
                                           [](void* at, long double value) {
                                             const std::optional<T> number = Held<T>(value);
                                             if (number) std::memcpy(at, &*number, sizeof(T));
                                             return number.has_value();
                                           }};

// It is made before main, and lasts.
class TilingLayout {
 public:
  // A number, or a row of them.
  struct Field {
    std::string path;  // As in inner.dims.0.
    size_t offset;
    size_t count;  // 0 for a number on its own.
    const NumberType* type;
  };

  template <class T>
  explicit TilingLayout(const T& initial) {
    Begin(&initial, sizeof initial);
    Describe(initial);
  }

  std::vector<Field> fields;
  std::string initial;  // As the struct initialises itself.

  // For the launch that is under way.
  std::string current;
  std::atomic<bool> was_read = false;

 private:
  // clang calls Note as it would printf, with the members themselves among the arguments.
  template <class T>
  void Describe(const T& value) {
    using Element = std::remove_cv_t<std::remove_extent_t<T>>;
    if constexpr (kIsNumber<Element>) {
      Add(&value, std::extent_v<T>, kNumberType<Element>);
    } else if constexpr (std::is_array_v<T>) {
      for (size_t i = 0; i < std::extent_v<T>; ++i) {
        const size_t depth = Enter("", std::to_string(i).c_str());
        Describe(value[i]);
        Leave(depth);
      }
    } else if constexpr (std::is_class_v<T> || std::is_union_v<T>) {
#ifdef __clang__
      __builtin_dump_struct(&value, Note, this);
#endif
    }
  }

  template <class... Rest>
  static void Note(TilingLayout*, const char*, Rest...) {}
  static void Note(TilingLayout* self, const char*, const char* indent, const char* /*base*/) {
    self->Nest(indent, "");
  }
  static void Note(TilingLayout* self, const char*, const char* indent, const char* /*type*/, const char* name) {
    self->Nest(indent, name);
  }
  template <class T>
  static void Note(TilingLayout* self, const char* format, const char* indent, const char*, const char* name,
                   const T& member) {
    const size_t depth = self->Enter(indent, name);
    if constexpr (!std::is_pointer_v<T>) {
      self->Describe(member);
    } else if constexpr (std::is_object_v<std::remove_pointer_t<T>>) {
      if (std::strstr(format, "*%p") != nullptr) self->Describe(*member);  // What printf cannot print comes by address.
    }
    self->Leave(depth);
  }

  void Begin(const void* object, size_t bytes);
  // A member's indent, of two blanks a level, tells how deep it lies in the struct that is being described.
  void Nest(const char* indent, const char* name);
  size_t Enter(const char* indent, const char* name);
  void Leave(size_t depth);
  void Add(const void* at, size_t count, const NumberType& type);

  const char* object_ = nullptr;
  std::vector<std::string> path_;
  size_t depth_ = 0;  // Of the path to the struct that is being described.
};

template <class T>
inline TilingLayout kTilingLayout{T{}};

void ReadTilingAs(TilingLayout& layout, void* to, const void* from, isa::Site site);

template <class T>
T ReadDescribedTiling(const void* from, isa::Site site = isa::Site::Here()) {
  std::remove_const_t<T> tiling{};
  ReadTilingAs(kTilingLayout<std::remove_const_t<T>>, &tiling, from, site);
  return tiling;
}

}  // namespace aicsim::sim
