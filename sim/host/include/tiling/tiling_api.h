// The host side of tiling: platform queries, and the sizes and tilings that the high-level library asks for.
#pragma once

#include "tiling/matmul_tiling.h"
#include "tiling/platform/platform_ascendc.h"

#if __has_include("tiling/library_tiling.h")
#include "tiling/library_tiling.h"
#endif
