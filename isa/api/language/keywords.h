// The language extensions of Ascend C that a macro or a variable can stand for, and the names that need no include.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "isa/core/core_state.h"

#ifndef __NPU_ARCH__
#define __NPU_ARCH__ 3510
#endif

// Whatever depends on the chip lives in this inline namespace, so that one program can hold kernels for both.
#if __NPU_ARCH__ == 2201
#define AICSIM_ARCH ascend910b
#else
#define AICSIM_ARCH ascend950
#endif

// The pass that compiles device code reads these marks. The first tells it where aicsim's headers are.
#ifdef AICSIM_PASS
#define AICSIM_MARK(word) __attribute__((annotate("aicsim." #word)))
#define __BLOCK_LOCAL__ __attribute__((section("aicsim.block_local")))
__attribute__((used)) AICSIM_MARK(keywords) static const char aicsim_keywords = 0;
#ifdef AICSIM_ALLOW_HOST_CALLS
__attribute__((used)) AICSIM_MARK(host_calls_allowed) static const char aicsim_host_calls_allowed = 0;
#endif
#else
#define AICSIM_MARK(word)
#endif

// Where a function runs.
#define __global__ AICSIM_MARK(kernel)
#define __aicore__ AICSIM_MARK(device)
#define __host__
#define __host_aicore__ __aicore__
#define __vector__
#define __cube__
#define __mix__(cube, vector)
#define __schedmode__(mode)
#define __simd_vf__ AICSIM_MARK(vector_entry)
#define __simd_callee__ AICSIM_MARK(vector)
#define __no_simd_vf_fusion__

// Where a pointer points. Pointers are plain host pointers, and their values tell the spaces apart.
#define __gm__
#define __ubuf__
#define __local_mem__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__
#define __ssbuf__
#ifndef GM_ADDR
#define GM_ADDR uint8_t*
#endif

#define __VEC_SCOPE__ if (::aicsim::isa::VectorScope aicsim_vector_scope; true)

#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#endif
#ifndef unlikely
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

// As on a vector core. mixed_source.h changes them for a cube core's compilation.
#define ASCEND_IS_AIV constexpr(true)
#define ASCEND_IS_AIC constexpr(false)
#define ASC_IS_AIV ASCEND_IS_AIV
#define ASC_IS_AIC ASCEND_IS_AIC
#define ASCEND_IS_NOT_AIV constexpr(false)
#define ASCEND_IS_NOT_AIC constexpr(true)

namespace AscendC {
inline constexpr int32_t MIX = 0;
inline constexpr int32_t AIC = 1;
inline constexpr int32_t AIV = 2;
}  // namespace AscendC

inline constexpr int32_t g_coreType = AscendC::AIV;

namespace aicsim::isa {

// Reads as a field of the running core. It is no macro, because kernels give their own variables the same names.
template <int64_t CoreState::* field>
struct CoreVariable {
  operator int64_t() const { return running->*field; }
};

}  // namespace aicsim::isa

inline constexpr aicsim::isa::CoreVariable<&aicsim::isa::CoreState::block_index> block_idx;
inline constexpr aicsim::isa::CoreVariable<&aicsim::isa::CoreState::block_count> block_num;
