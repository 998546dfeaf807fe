// Enough of SIMT for a kernel that has both kinds of path to compile. The rewriter empties the SIMT functions
// themselves, and starting one ends the launch with a message.
#pragma once

#include <cstdint>

#include "isa/core/core_state.h"

#define __simt_vf__
#define __simt_callee__
#define __launch_bounds__(...)
#define LAUNCH_BOUND(...)

struct dim3 {
  constexpr dim3(uint32_t x = 1, uint32_t y = 1, uint32_t z = 1) : x(x), y(y), z(z) {}
  uint32_t x, y, z;
};

namespace cce {
using ::dim3;
}

template <auto function, class... Args>
void asc_vf_call(dim3, Args&&...) {
  aicsim::isa::NotModelled("SIMT code (asc_vf_call)", {});
}

namespace AscendC {
using ::asc_vf_call;
}

namespace AscendC::Simt {

using Dim3 = dim3;

template <auto function, class... Args>
void VF_CALL(Dim3, Args&&...) {
  aicsim::isa::NotModelled("SIMT code (Simt::VF_CALL)", {});
}

// For the functions that SIMT code calls but that are not marked as such.
#define AICSIM_SIMT_QUERY(Name)                                       \
  template <int32_t dimension = 0>                                    \
  uint32_t Name(aicsim::isa::Site site = aicsim::isa::Site::Here()) { \
    aicsim::isa::NotModelled("SIMT code (Simt::" #Name ")", site);    \
  }
AICSIM_SIMT_QUERY(GetThreadIdx)
AICSIM_SIMT_QUERY(GetThreadNum)
AICSIM_SIMT_QUERY(GetBlockIdx)
AICSIM_SIMT_QUERY(GetBlockNum)
#undef AICSIM_SIMT_QUERY

}  // namespace AscendC::Simt
