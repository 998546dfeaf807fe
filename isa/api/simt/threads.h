// SIMT: the keywords, the built-in variables, starting threads, barriers and warp operations.
//
// The pass takes this folder for part of the kernel, and inlines it into the threads.
#pragma once

#include <cstdint>
#include <type_traits>

#include "isa/api/language/keywords.h"
#include "isa/api/memory/operands.h"
#include "isa/record/thread_code.h"

#define __simt_vf__ AICSIM_MARK(thread_entry)
#define __simt_callee__ AICSIM_MARK(device)
#define __callee__ AICSIM_MARK(device)
#define __align__(bytes) __attribute__((aligned(bytes)))
#ifdef AICSIM_PASS
#define __launch_bounds__(threads, ...) __attribute__((annotate("aicsim.bound", static_cast<uint32_t>(threads))))
#define AICSIM_BUILTIN(which) __attribute__((section("aicsim.builtin." #which))) inline
#else
#define __launch_bounds__(...)
#define AICSIM_BUILTIN(which) inline
#endif
#define LAUNCH_BOUND(...) __launch_bounds__(__VA_ARGS__)
#define __maxnreg__(registers) \
  __launch_bounds__((registers) > 64 ? 256 : (registers) > 32 ? 512 : (registers) > 16 ? 1024 : 2048)

using dim3 = aicsim::isa::Dim3;
namespace cce {
using ::dim3;
}

// Variables, since kernels give their own the same names.
AICSIM_BUILTIN(0) dim3 threadIdx;
AICSIM_BUILTIN(1) dim3 blockDim;
AICSIM_BUILTIN(2) dim3 blockIdx;
AICSIM_BUILTIN(3) dim3 gridDim;
#undef AICSIM_BUILTIN
inline constexpr int32_t warpSize = aicsim::isa::kWarpLanes;

namespace aicsim::isa {

extern "C" bool aicsim_in_thread();
extern "C" int aicsim_space_of(const void* pointer);  // A Space, or -1 for a thread's own memory.

template <uint64_t action>
uint64_t AtSite(uint64_t a = 0, uint64_t b = 0, uint64_t c = 0) {
  return aicsim_thread_op(action, a, b, c);
}
template <ThreadOp op>
inline constexpr uint64_t kBare = ThreadAction{op}.bits();
template <ThreadOp op>
inline constexpr uint64_t kNear = ThreadAction{op, 0, ThreadAction::kNear}.bits();

template <class T>
using WordOf = std::conditional_t<
    sizeof(T) == 8, uint64_t,
    std::conditional_t<sizeof(T) == 4, uint32_t, std::conditional_t<sizeof(T) == 2, uint16_t, uint8_t>>>;
template <class T>
uint64_t ToWord(T value) {
  return __builtin_bit_cast(WordOf<T>, value);
}
template <class T>
T FromWord(uint64_t word) {
  return __builtin_bit_cast(T, static_cast<WordOf<T>>(word));
}

// The element of a short vector, or else the type itself.
template <class T, class = void>
struct PartOfVector {
  using Type = T;
};
template <class T>
struct PartOfVector<T, std::void_t<decltype(T::x)>> {
  using Type = decltype(T::x);
};

template <class T, ThreadOp op, Combine combine, DType dtype = kDType<typename PartOfVector<T>::Type>>
inline constexpr uint64_t kCombining = ThreadAction{op, sizeof(T), ThreadAction::kAligned, combine,
                                                    dtype == DType::kF32    ? ThreadNumber::kFloat
                                                    : dtype == DType::kF16  ? ThreadNumber::kHalves
                                                    : dtype == DType::kBF16 ? ThreadNumber::kBFloats
                                                    : std::is_signed_v<T>   ? ThreadNumber::kSigned
                                                                            : ThreadNumber::kUnsigned}
                                           .bits();

}  // namespace aicsim::isa

template <auto function, class... Args>
void asc_vf_call(dim3 threads, Args&&... args) {
  aicsim::isa::PrepareThreads(threads, nullptr);
  function(args...);
}

inline void asc_syncthreads() { aicsim::isa::AtSite<aicsim::isa::kBare<aicsim::isa::ThreadOp::kBarrier>>(); }
inline void asc_threadfence() { aicsim::isa::AtSite<aicsim::isa::kBare<aicsim::isa::ThreadOp::kFence>>(); }
inline void asc_threadfence_block() { aicsim::isa::AtSite<aicsim::isa::kNear<aicsim::isa::ThreadOp::kFence>>(); }
inline void asc_nop() {}
inline void __syncthreads() { asc_syncthreads(); }
inline void __threadfence() { asc_threadfence(); }

inline int32_t laneid() { return reinterpret_cast<const aicsim::isa::ThreadIdentity&>(threadIdx).number % warpSize; }
inline int32_t lanemask_eq() { return 1U << laneid(); }
inline int32_t lanemask_lt() { return (1U << laneid()) - 1; }
inline int32_t lanemask_le() { return lanemask_lt() | lanemask_eq(); }
inline int32_t lanemask_gt() { return ~lanemask_le(); }
inline int32_t lanemask_ge() { return ~lanemask_lt(); }

inline uint32_t asc_ballot(int32_t predicate) {
  return aicsim::isa::AtSite<aicsim::isa::kBare<aicsim::isa::ThreadOp::kBallot>>(predicate != 0);
}
inline uint32_t asc_activemask() { return asc_ballot(1); }
inline int32_t asc_any(int32_t predicate) { return asc_ballot(predicate) != 0; }
inline int32_t asc_all(int32_t predicate) { return asc_ballot(predicate == 0) == 0; }

#define AICSIM_SHUFFLE(name, op)                                                    \
  template <class T>                                                                \
  T name(T value, uint32_t operand, int32_t width = warpSize) {                     \
    using namespace aicsim::isa;                                                    \
    return FromWord<T>(AtSite<kBare<ThreadOp::op>>(ToWord(value), operand, width)); \
  }
AICSIM_SHUFFLE(asc_shfl, kShuffle)
AICSIM_SHUFFLE(asc_shfl_up, kShuffleUp)
AICSIM_SHUFFLE(asc_shfl_down, kShuffleDown)
AICSIM_SHUFFLE(asc_shfl_xor, kShuffleXor)
#undef AICSIM_SHUFFLE

#define AICSIM_REDUCTION(name, combine)                                                            \
  template <class T>                                                                               \
  T name(T value) {                                                                                \
    using namespace aicsim::isa;                                                                   \
    return FromWord<T>(AtSite<kCombining<T, ThreadOp::kReduce, Combine::combine>>(ToWord(value))); \
  }
AICSIM_REDUCTION(asc_reduce_add, kAdd)
AICSIM_REDUCTION(asc_reduce_max, kMax)
AICSIM_REDUCTION(asc_reduce_min, kMin)
#undef AICSIM_REDUCTION
