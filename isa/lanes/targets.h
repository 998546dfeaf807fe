// Which instruction sets Highway compiles each loop for. Include it before any of Highway's headers.
//
// Only Highway's headers are used, since its shared library spends 8 ms calibrating a timer whenever it is loaded.
#pragma once

#define HWY_IS_DEBUG_BUILD 0
#define AICSIM_PORTABLE_LANES (HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128)
#ifdef __x86_64__
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_EMU128 | HWY_SCALAR))
#define AICSIM_FOR_TARGET(target, name) \
  ((target) == Target::kAvx512 ? N_AVX3::name : (target) == Target::kAvx2 ? N_AVX2::name : HWY_STATIC_DISPATCH(name))
#else
#define HWY_COMPILE_ONLY_STATIC
#define AICSIM_FOR_TARGET(target, name) (static_cast<void>(target), +HWY_STATIC_DISPATCH(name))
#endif
