// What an editor puts before each Ascend C file: the prelude, with no keyword left for a rewriter. See `aicsim clangd`.
#pragma once

#include "sim/host/prelude.h"

#undef __ubuf__
#define __ubuf__
#undef __local_mem__
#define __local_mem__
#undef __cbuf__
#define __cbuf__
#undef __ca__
#define __ca__
#undef __cb__
#define __cb__
#undef __cc__
#define __cc__
#undef __fbuf__
#define __fbuf__
#undef __biasbuf__
#define __biasbuf__
#undef __ssbuf__
#define __ssbuf__
#undef __simd_vf__
#define __simd_vf__
#undef __simd_callee__
#define __simd_callee__
#undef __VEC_SCOPE__
#define __VEC_SCOPE__
#undef __cube__
#define __cube__
#undef __mix__
#define __mix__(cube, vector)
#undef KERNEL_TASK_TYPE_DEFAULT
#define KERNEL_TASK_TYPE_DEFAULT(type)
#undef KERNEL_TASK_TYPE
#define KERNEL_TASK_TYPE(key, type)
#undef __simt_vf__
#define __simt_vf__
#undef __simt_callee__
#define __simt_callee__
#undef REGISTER_TILING_DEFAULT
#define REGISTER_TILING_DEFAULT(...) using __default_tiling_struct = __VA_ARGS__
