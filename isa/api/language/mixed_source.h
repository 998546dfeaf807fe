// What the driver puts before a source that has code for cube cores, in both of its compilations. The one for the cube
// core has AICSIM_CUBE_SIDE. Both share the prelude, which was compiled for the vector core.
#include "isa/core/kernel_type.h"

#ifdef AICSIM_CUBE_SIDE

#undef ASCEND_IS_AIV
#undef ASCEND_IS_AIC
#undef ASCEND_IS_NOT_AIV
#undef ASCEND_IS_NOT_AIC
#define ASCEND_IS_AIV constexpr(false)
#define ASCEND_IS_AIC constexpr(true)
#define ASCEND_IS_NOT_AIV constexpr(true)
#define ASCEND_IS_NOT_AIC constexpr(false)
inline constexpr int32_t aicsim_cube_core_type = AscendC::AIC;
#define g_coreType aicsim_cube_core_type

#undef __DAV_VEC__
#undef __DAV_C220_VEC__
#undef __DAV_C310_VEC__
#define __DAV_CUBE__ 1
#if __NPU_ARCH__ == 2201
#define __DAV_C220_CUBE__ 1
#else
#define __DAV_C310_CUBE__ 1
#endif

__attribute__((used)) AICSIM_MARK(cube_side) static const char aicsim_cube_side = 0;

#else

__attribute__((used)) AICSIM_MARK(vector_side) static const bool aicsim_vector_side = aicsim::isa::NoteCubeCode();

#endif
