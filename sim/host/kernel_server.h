// What the program that the Python package builds around a kernel is made of. That file includes this: light, and
// C++17.
//
// The program stays alive and launches the kernel on request, so that a launch costs no new process, and a crash costs
// the caller nothing. Its first argument is the number of a socket. Each message there is a line with a length, and
// then so many bytes of JSON:
//
//   sent first   {"name", "parameters": [{"name", "kind", "dtype", "size"}]}
//   a request    {"blocks", "ub_bytes", "is_last", "regions": [{"name", "file", "id", "offset", "bytes"}],
//                 "arguments": [{"region", "offset"} or {"hex"}]}
//   its answer   the launch's profile. After the last request the program just ends, and reports as any other does
//
// A region is part of a file, which stays mapped for as long as each request names its id.
#pragma once

#include <cstring>
#include <functional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "isa/numbers/number_types.h"
#include "sim/host/launch.h"

namespace aicsim::sim {

struct ParameterType {
  const char* kind;   // "pointer", "const pointer", "integer", "real" (which travels as a double) or "struct".
  const char* dtype;  // Of the number, or of what is pointed to; empty if it is none.
  size_t bytes;       // Likewise; 0 for void.
};

struct ServedKernel {
  KernelInfo info;
  std::vector<std::string> names;
  std::vector<ParameterType> types;
  // Takes each argument's bytes, and gives what a block runs.
  std::function<std::function<void()>(const std::vector<std::string>&)> bind;
  bool is_pure_simt;
};

int Serve(const ServedKernel& kernel, int socket);

namespace served {

#ifdef AICSIM_PURE_SIMT
constexpr bool kIsPureSimt = true;
#else
constexpr bool kIsPureSimt = false;
#endif

template <class T>
const char* DTypeName() {
  if constexpr (!std::is_void_v<T> && !std::is_same_v<T, char>) {
    constexpr isa::DType dtype = isa::kDType<T>;  // For a user's struct it is an unsigned integer.
    if (std::is_arithmetic_v<T> || !IsUnsigned(dtype)) return Name(dtype);
  }
  return "";
}

template <class T>
inline constexpr bool kIsReal = std::is_floating_point_v<T> || std::is_same_v<T, half> || std::is_same_v<T, bfloat16_t>;

template <class T>
ParameterType TypeOf() {
  using Target = std::remove_cv_t<std::remove_pointer_t<T>>;
  if constexpr (std::is_pointer_v<T>) {
    return {std::is_const_v<std::remove_pointer_t<T>> ? "const pointer" : "pointer", DTypeName<Target>(),
            std::is_void_v<Target> ? 0 : sizeof(std::conditional_t<std::is_void_v<Target>, char, Target>)};
  } else if constexpr (std::is_enum_v<T>) {
    return TypeOf<std::underlying_type_t<T>>();
  } else if constexpr (std::is_integral_v<T>) {
    return {"integer", std::is_same_v<T, bool> ? "bool" : std::is_signed_v<T> ? "int" : "uint", sizeof(T)};
  } else {
    return {kIsReal<T> ? "real" : "struct", DTypeName<T>(), sizeof(T)};
  }
}

template <class T>
T Unpack(const std::string& bytes) {
  using Sent = std::conditional_t<kIsReal<T>, double, T>;
  alignas(Sent) char storage[sizeof(Sent)] = {};
  std::memcpy(storage, bytes.data(), bytes.size() < sizeof storage ? bytes.size() : sizeof storage);
  return static_cast<T>(*reinterpret_cast<const Sent*>(storage));
}

template <class... Parameters, size_t... kIndex>
ServedKernel Describe(KernelInfo info, std::vector<std::string> names, void (*kernel)(Parameters...),
                      std::index_sequence<kIndex...>) {
  const auto bind = [kernel]([[maybe_unused]] const std::vector<std::string>& bytes) -> std::function<void()> {
    return [kernel, arguments = std::tuple(Unpack<std::decay_t<Parameters>>(bytes.at(kIndex))...)] {
      auto own = arguments;  // Blocks run at once, and a parameter may be a reference.
      std::apply(kernel, own);
    };
  };
  return {info, std::move(names), {TypeOf<std::decay_t<Parameters>>()...}, bind, kIsPureSimt};
}

}  // namespace served

template <class... Parameters>
ServedKernel Served(KernelInfo info, std::vector<std::string> names, void (*kernel)(Parameters...)) {
  return served::Describe(info, std::move(names), kernel, std::index_sequence_for<Parameters...>());
}

}  // namespace aicsim::sim
