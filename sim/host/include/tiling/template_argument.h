// The macros that declare a kernel's template arguments, and pack their values into a tiling key.
#pragma once

#include <cstdint>

#include "sim/host/include/graph/c_types.h"

#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2
#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7
#define ASCENDC_TPL_AICORE 8
#define ASCENDC_TPL_VECTORCORE 9
#define ASCENDC_TPL_MIX_AICORE 10
#define ASCENDC_TPL_MIX_VECTOR_CORE 11
#define ASCENDC_TPL_INPUT(index) (100000000 + (index))
#define ASCENDC_TPL_OUTPUT(index) (900000000 + (index))

// These list the instances for the vendor's build to make. `aicsim launch` reads them from the kernel's source.
#define ASCENDC_TPL_SEL(...)
#define ASCENDC_TPL_ARGS_SEL(...)
#define ASCENDC_TPL_SEL_PARAM(context, ...)                   \
  do {                                                        \
    (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__)); \
  } while (false)

#ifdef __NPU_ARCH__

#define ASCENDC_TPL_ARGS_DECL(...)
#define GET_TPL_TILING_KEY(...) \
  (::aicsim::isa::NotModelled("GET_TPL_TILING_KEY in a file with kernels", {}), uint64_t{0})

#else

#include <initializer_list>
#include <vector>

namespace AscendC {}  // namespace AscendC

inline constexpr uint64_t INVALID_TILING_KEY = UINT64_MAX;

namespace aicsim::host {

struct KeyArgument {
  const char* name;
  int bits;
  std::vector<uint64_t> declared;  // Of a UINT: its form, then its values. Any other kind is packed as it stands.
};

struct KeyValue {
  template <class T>
  KeyValue(T number) : value(static_cast<uint64_t>(number)) {}

  uint64_t value;
};

// From bit 0 up. Logs an error and gives INVALID_TILING_KEY for a value that is not declared.
uint64_t PackKey(const std::vector<KeyArgument>& arguments, std::initializer_list<KeyValue> values);

}  // namespace aicsim::host

#define ASCENDC_TPL_ARGS_DECL(op, ...) \
  static const std::vector<::aicsim::host::KeyArgument> g_tilingDeclareParams { __VA_ARGS__ }
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) \
  ::aicsim::host::KeyArgument {                \
    #name, bits, { __VA_ARGS__ }               \
  }
#define ASCENDC_TPL_BOOL_DECL(name, ...) \
  ::aicsim::host::KeyArgument {          \
    #name, 1, {}                         \
  }
#define ASCENDC_TPL_DTYPE_DECL(name, ...) \
  ::aicsim::host::KeyArgument {           \
    #name, 8, {}                          \
  }
#define ASCENDC_TPL_DATATYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_FORMAT_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_KERNEL_TYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define GET_TPL_TILING_KEY(...) ::aicsim::host::PackKey(g_tilingDeclareParams, {__VA_ARGS__})

#endif
