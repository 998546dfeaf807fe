// What the program that `aicsim launch` writes around a kernel is made of. That file includes this: light, and C++17.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "sim/host/launch.h"
#include "sim/host/operator_tiling.h"

namespace aicsim::sim {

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
auto BoundCall(void (*kernel)(Parameters...), const KernelArgument* arguments, std::index_sequence<index...>) {
  return [kernel](auto... values) {
    return [=] { kernel(values...); };
  }(arguments[index].As<std::decay_t<Parameters>>()...);
}
template <class... Parameters>
std::function<void()> BoundCall(void (*kernel)(Parameters...), const KernelArgument* arguments) {
  return BoundCall(kernel, arguments, std::index_sequence_for<Parameters...>());
}

struct OperatorKernel {
  KernelInfo info;
  std::function<void()> (*bind)(const KernelArgument* arguments);
  size_t parameters;
  const char* key_refusal;   // Null unless the kernel has no instance for its tiling key.
  const char* idle_refusal;  // Null unless only a run can tell that: it then writes nothing.
  TilingLayout* layout;      // Null unless the tiling's struct was named.
  bool sets_workspace;       // It calls SetSysWorkspace with its argument, which must then be the whole workspace.
};

// Each word has a colon before it, so that none is taken for the name of a file.
// The words are the block count, then any of these groups. A ROLE is in, out, or room for an output that need not be
// filled; with [] after it for a member of a list.
//
//   tensor INDEX NAME ROLE FILE SHAPE    the file is mapped, so outputs appear in it
//   same INDEX EARLIER_INDEX
//   number INDEX NAME VALUE              an empty VALUE is a null pointer
//   workspace INDEX BYTES whole|user     which part the argument points to
//   tiling INDEX FILE planned|given      FILE is empty where only fields are given
//   field PATH VALUE                     as in: dims.0.1 64
//   key KEY
//   ub BYTES
//   threads COUNT                        of each block of a pure SIMT kernel
int RunOperator(const OperatorKernel& kernel, std::vector<std::string> words);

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
