// What the driver puts before each Ascend C file, as the vendor's compiler also has names that need no include.
// It is precompiled, so it also holds the standard headers that host code most often includes.

#if __NPU_ARCH__ == 2201
#define __CCE_AICORE__ 220
#define __DAV_C220_VEC__ 1
#else
#define __CCE_AICORE__ 310
#define __DAV_C310__ 1
#define __DAV_C310_VEC__ 1
#endif
#define __DAV_VEC__ 1
#define ASC_DEVKIT_MAJOR 9
#define ASC_DEVKIT_MINOR 1
#define ASC_DEVKIT_PATCH 0
#define ASC_DEVKIT_VERSION_NUM 90100000

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <limits>
#include <map>
#include <memory>
#include <numeric>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include "acl/acl.h"
#include "c_api/asc_simd.h"
#include "kernel_operator.h"
#include "sim/host/launch.h"
#include "sim/host/operator_macros.h"
#include "simt_api/asc_simt.h"

// Built into the vendor's compiler. Wherever std's or the user's own also fit, those are the better match.
template <class A, class B, class = std::enable_if_t<std::is_arithmetic_v<A> && std::is_arithmetic_v<B>>>
constexpr std::common_type_t<A, B> min(A a, B b) {
  return std::min<std::common_type_t<A, B>>(a, b);
}
template <class A, class B, class = std::enable_if_t<std::is_arithmetic_v<A> && std::is_arithmetic_v<B>>>
constexpr std::common_type_t<A, B> max(A a, B b) {
  return std::max<std::common_type_t<A, B>>(a, b);
}

namespace aicsim::sim {
static const bool kEnrolled = Enrol(__NPU_ARCH__);
}  // namespace aicsim::sim

// The rewriter must see these keywords, so from here on they stand for themselves.
#undef __ubuf__
#define __ubuf__ __ubuf__
#undef __local_mem__
#define __local_mem__ __local_mem__
#undef __cbuf__
#define __cbuf__ __cbuf__
#undef __ca__
#define __ca__ __ca__
#undef __cb__
#define __cb__ __cb__
#undef __cc__
#define __cc__ __cc__
#undef __fbuf__
#define __fbuf__ __fbuf__
#undef __biasbuf__
#define __biasbuf__ __biasbuf__
#undef __ssbuf__
#define __ssbuf__ __ssbuf__
#undef __simd_vf__
#define __simd_vf__ __simd_vf__
#undef __simd_callee__
#define __simd_callee__ __simd_callee__
#undef __VEC_SCOPE__
#define __VEC_SCOPE__ __VEC_SCOPE__
#undef __cube__
#define __cube__ __cube__
#undef __mix__
#define __mix__ __mix__
#undef KERNEL_TASK_TYPE_DEFAULT
#define KERNEL_TASK_TYPE_DEFAULT KERNEL_TASK_TYPE_DEFAULT
#undef KERNEL_TASK_TYPE
#define KERNEL_TASK_TYPE(key, type) __aicsim_task_type(TILING_KEY_VAR == (key), type)
