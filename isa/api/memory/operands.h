// What the thin templates of the memory-based API hand to its compiled code: operands without their C++ types.
#pragma once

#include <cstdint>

#include "isa/core/core_state.h"
#include "isa/numbers/number_types.h"

// The last parameter of an API function.
#define AICSIM_SITE ::aicsim::isa::Site site = ::aicsim::isa::Site::Here()

namespace aicsim::isa {

struct Call {
  const char* api;
  Site site;
};

// Ends the launch, naming what the call takes instead.
[[noreturn]] void RefuseDType(Call call, DType dtype, DTypeSet taken);
[[noreturn]] void Refuse(Call call, const char* given, const char* instead);
// For the calls that only chips with vector registers have.
void RequireRegisters(Call call);

struct UbBuffer;

struct UbRef {
  static constexpr uint32_t kUnset = 1U << 31;

  uint32_t address = kUnset;   // An offset in UB.
  UbBuffer* buffer = nullptr;  // What bounds it, if more is known than that it lies in UB.
};

// `pointer` is a host address in UB, or a bare offset cast to a pointer.
UbRef UbRefOf(const void* pointer);

struct GmRef {
  const void* pointer = nullptr;
  bool bypass_l2 = false;
};

// Offsets and counts of 4-bit types are in nibbles.
template <class T>
inline constexpr int64_t kElementBits = Bits(kDType<T>) == 4 ? 4 : 8 * sizeof(T);

template <class T>
constexpr int64_t BytesOf(int64_t count) {
  return kElementBits<T> == 4 ? count / 2 : static_cast<int64_t>(static_cast<uint64_t>(count) * sizeof(T));
}

template <class T>
uint64_t BitsOfScalar(const T& value) {
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof(T) < sizeof(bits) ? sizeof(T) : sizeof(bits));
  return bits;
}

template <class T>
T ScalarOfBits(uint64_t bits) {
  T value;
  __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof(T));
  return value;
}

// Keeps a parameter out of template argument deduction, so that its argument converts.
template <class T>
using Exactly = typename std::enable_if<true, T>::type;

}  // namespace aicsim::isa
