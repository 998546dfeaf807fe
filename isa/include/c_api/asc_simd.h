// The C API (asc_*), as aicsim models it. Like kernel_operator.h, it has no guard.
#include "isa/api/c/copy.h"
#include "isa/api/c/cube.h"
#include "isa/api/c/memory_vector.h"
#include "isa/api/c/system.h"
#include "kernel_operator.h"

#if __NPU_ARCH__ != 2201
#include "isa/api/c/conversions.h"
#include "isa/api/c/registers.h"
#endif
