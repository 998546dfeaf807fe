// The macros with which an operator's kernel reads its tiling and its key, and declares how it is to be built.
// The vendor's build generates code for them. Users' files include this: light, and C++17.
#pragma once

#include <cstdint>
#include <type_traits>

#include "isa/api/language/type_codes.h"
#include "isa/core/core_state.h"
#include "isa/numbers/number_types.h"
#include "sim/host/include/tiling/template_argument.h"

namespace aicsim::sim {

// Tiling that starts in a device allocation must end in it.
void CopyTiling(void* to, const void* from, uint64_t bytes, isa::Site site);

template <class T>
T ReadTiling(const void* from, isa::Site site = isa::Site::Here()) {
  std::remove_const_t<T> tiling{};
  CopyTiling(&tiling, from, sizeof tiling, site);
  return tiling;
}

}  // namespace aicsim::sim

// `aicsim launch` replaces this one when it is given fields rather than bytes.
#define AICSIM_READ_TILING(T, from) ::aicsim::sim::ReadTiling<T>(from)

#define GET_TILING_DATA_WITH_STRUCT(T, name, from) [[maybe_unused]] auto name = AICSIM_READ_TILING(T, from)
#define GET_TILING_DATA_MEMBER(T, member, name, from) [[maybe_unused]] auto name = AICSIM_READ_TILING(T, from).member
#define GET_TILING_DATA_PTR_WITH_STRUCT(T, name, from) \
  auto name##_copy = AICSIM_READ_TILING(T, from);      \
  [[maybe_unused]] auto* name = &name##_copy
#define COPY_TILING_WITH_STRUCT(T, member, name) const T* name = reinterpret_cast<const T*>(&(member))
#define COPY_TILING_WITH_ARRAY(T, count, member, name) const T(*name)[count] = &(member)
#define __tiling_data_ptr__

// The rewriter drops the registration, and puts the struct that it names wherever the placeholder stands.
#define REGISTER_TILING_DEFAULT(...) __aicsim_register_tiling(__VA_ARGS__)
#define GET_TILING_DATA(name, from) [[maybe_unused]] auto name = AICSIM_READ_TILING(__default_tiling_struct, from)
#define REGISTER_TILING_FOR_TILINGKEY(...)
#define REGISTER_NONE_TILING

// A variable, for kernel tests to set, unless the build defines it as a macro.
extern uint64_t TILING_KEY_VAR;
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#define TILING_KEY_LIST(a, b) (TILING_KEY_IS(a) || TILING_KEY_IS(b))

// Every block runs on a vector core.
#define KERNEL_TASK_TYPE_DEFAULT(type)
#define KERNEL_TASK_TYPE(key, type)

namespace aicsim::sim {

// The type that a DT_ code stands for. Kernel tests bring their own, so only `aicsim launch` makes this name global.
template <int code>
struct TypeFromId {
  using type = void;
};

}  // namespace aicsim::sim

#define AICSIM_TYPE_CODE(code, T)        \
  template <>                            \
  struct aicsim::sim::TypeFromId<code> { \
    using type = T;                      \
  };
AICSIM_TYPE_CODE(DT_BOOL, bool)
AICSIM_TYPE_CODE(DT_INT4, int4b_t)
AICSIM_TYPE_CODE(DT_INT8, int8_t)
AICSIM_TYPE_CODE(DT_UINT8, uint8_t)
AICSIM_TYPE_CODE(DT_INT16, int16_t)
AICSIM_TYPE_CODE(DT_UINT16, uint16_t)
AICSIM_TYPE_CODE(DT_INT32, int32_t)
AICSIM_TYPE_CODE(DT_UINT32, uint32_t)
AICSIM_TYPE_CODE(DT_INT64, int64_t)
AICSIM_TYPE_CODE(DT_UINT64, uint64_t)
AICSIM_TYPE_CODE(DT_FLOAT4_E2M1, fp4x2_e2m1_t)
AICSIM_TYPE_CODE(DT_FLOAT4_E1M2, fp4x2_e1m2_t)
AICSIM_TYPE_CODE(DT_FLOAT8_E4M3FN, fp8_e4m3fn_t)
AICSIM_TYPE_CODE(DT_FLOAT8_E5M2, fp8_e5m2_t)
AICSIM_TYPE_CODE(DT_FLOAT8_E8M0, fp8_e8m0_t)
AICSIM_TYPE_CODE(DT_HIFLOAT8, hifloat8_t)
AICSIM_TYPE_CODE(DT_FLOAT16, half)
AICSIM_TYPE_CODE(DT_BF16, bfloat16_t)
AICSIM_TYPE_CODE(DT_FLOAT, float)
AICSIM_TYPE_CODE(DT_DOUBLE, double)
AICSIM_TYPE_CODE(DT_COMPLEX32, complex32)
AICSIM_TYPE_CODE(DT_COMPLEX64, complex64)
#undef AICSIM_TYPE_CODE
