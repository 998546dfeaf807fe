// Atomics, cache hints and address spaces. Threads and the scalar unit share the atomics' names.
#pragma once

#include "isa/api/memory/system.h"
#include "isa/api/simt/threads.h"

namespace aicsim::isa {

template <Combine combine, class T>
T ScalarAtomicOfC(const char* api, T* address, T value, T expected, Site site) {
  // Unlike AtomicExch and AtomicCas, these take signed integers and float as well.
  const auto swap = [&](T from, T to) { return Atomically({api, site}, Op::kMove, kAtomicDTypes, address, to, &from); };
  if constexpr (!std::is_arithmetic_v<T>) {
    NotModelled("a scalar atomic on this type", site);
  } else if constexpr (combine == Combine::kAdd || combine == Combine::kSub) {
    return AscendC::AtomicAdd(address, combine == Combine::kAdd ? value : -value, site);
  } else if constexpr (combine == Combine::kMax || combine == Combine::kMin) {
    return combine == Combine::kMax ? AscendC::AtomicMax(address, value, site)
                                    : AscendC::AtomicMin(address, value, site);
  } else if constexpr (combine == Combine::kExchange) {
    return Atomically({api, site}, Op::kMove, kAtomicDTypes, address, value);
  } else if constexpr (combine == Combine::kCompare) {
    return swap(expected, value);
  } else {  // The rest retry a compare-and-swap until it finds the value that it assumed.
    for (T old = 0;;) {
      const T found =
          swap(old, FromWord<T>(Combined({ThreadOp::kAtomic, sizeof(T), 0, combine}, ToWord(old), ToWord(value), 0)));
      if (found == old) return old;
      old = found;
    }
  }
}

template <Combine combine, class T>
T Atomic(const char* api, volatile T* address, T value, T expected, Site site) {
  if (!aicsim_in_thread()) return ScalarAtomicOfC<combine>(api, const_cast<T*>(address), value, expected, site);
  return FromWord<T>(AtSite<kCombining<T, ThreadOp::kAtomic, combine>>(reinterpret_cast<uintptr_t>(address),
                                                                       ToWord(value), ToWord(expected)));
}

// The chip moves at most 8 bytes at once.
template <class T>
struct Pieces {
  using Word = std::conditional_t<(sizeof(T) > 8), uint64_t, WordOf<T>>;
  static constexpr size_t kCount = sizeof(T) / sizeof(Word);
  Word words[kCount];
};

}  // namespace aicsim::isa

#define AICSIM_ATOMIC(name, combine)                                                               \
  template <class T>                                                                               \
  T name(volatile T* address, aicsim::isa::Exactly<T> value, AICSIM_SITE) {                        \
    return aicsim::isa::Atomic<aicsim::isa::Combine::combine>(#name, address, value, value, site); \
  }
AICSIM_ATOMIC(asc_atomic_add, kAdd)
AICSIM_ATOMIC(asc_atomic_sub, kSub)
AICSIM_ATOMIC(asc_atomic_max, kMax)
AICSIM_ATOMIC(asc_atomic_min, kMin)
AICSIM_ATOMIC(asc_atomic_and, kAnd)
AICSIM_ATOMIC(asc_atomic_or, kOr)
AICSIM_ATOMIC(asc_atomic_xor, kXor)
AICSIM_ATOMIC(asc_atomic_exch, kExchange)
AICSIM_ATOMIC(asc_atomic_inc, kIncrement)
AICSIM_ATOMIC(asc_atomic_dec, kDecrement)
#undef AICSIM_ATOMIC

template <class T>
T asc_atomic_cas(volatile T* address, aicsim::isa::Exactly<T> expected, aicsim::isa::Exactly<T> value, AICSIM_SITE) {
  return aicsim::isa::Atomic<aicsim::isa::Combine::kCompare>("asc_atomic_cas", address, value, expected, site);
}

template <class T>
T asc_ldca(const T* address) {
  return *address;
}
template <class T>
void asc_stwt(T* address, aicsim::isa::Exactly<T> value) {
  *address = value;
}
template <class T>
T asc_ldcg(const volatile T* address) {
  aicsim::isa::Pieces<T> pieces;
  const auto* words = reinterpret_cast<const volatile typename decltype(pieces)::Word*>(address);
  for (size_t i = 0; i < pieces.kCount; ++i) pieces.words[i] = words[i];
  return __builtin_bit_cast(T, pieces);
}
template <class T>
void asc_stcg(volatile T* address, aicsim::isa::Exactly<T> value) {
  const auto pieces = __builtin_bit_cast(aicsim::isa::Pieces<T>, value);
  auto* words = reinterpret_cast<volatile typename aicsim::isa::Pieces<T>::Word*>(address);
  for (size_t i = 0; i < pieces.kCount; ++i) words[i] = pieces.words[i];
}

inline void asc_dcci_entire(const void* = nullptr) {
  aicsim::isa::AtSite<aicsim::isa::kBare<aicsim::isa::ThreadOp::kRefresh>>();
}
inline void asc_dcci_single(const void* line, AICSIM_SITE) {
  aicsim::isa::aicsim_in_thread() ? asc_dcci_entire() : FlushCache(line, false, site);
}
template <class... Arguments>
void __builtin_cce_dcci(Arguments...) {
  asc_dcci_entire();
}

inline uint32_t __isGlobal(const void* pointer) { return aicsim::isa::aicsim_space_of(pointer) == 1; }
inline uint32_t __isUbuf(const void* pointer) { return aicsim::isa::aicsim_space_of(pointer) == 0; }
inline uint32_t __isLocal(const void* pointer) { return aicsim::isa::aicsim_space_of(pointer) < 0; }
inline size_t __cvta_generic_to_global(const void* pointer) { return reinterpret_cast<size_t>(pointer); }
inline size_t __cvta_generic_to_local(const void* pointer) { return reinterpret_cast<size_t>(pointer); }
inline size_t __cvta_generic_to_ubuf(const void* pointer) { return aicsim::isa::UbRefOf(pointer).address; }
inline void* __cvta_global_to_generic(size_t bits) { return reinterpret_cast<void*>(bits); }
inline void* __cvta_local_to_generic(size_t bits) { return reinterpret_cast<void*>(bits); }
inline void* __cvta_ubuf_to_generic(size_t offset) { return aicsim::isa::UbAt(offset); }
