// Ascend C, as aicsim models it. It has no guard, so that including it always restores its own `assert`.
#include "isa/api/assertions.h"
#include "isa/api/buffers.h"
#include "isa/api/constants.h"
#include "isa/api/copy.h"
#include "isa/api/debug.h"
#include "isa/api/enums.h"
#include "isa/api/keywords.h"
#include "isa/api/library/library.h"
#include "isa/api/raw/memory.h"
#include "isa/api/reg/reg.h"
#include "isa/api/scalar.h"
#include "isa/api/sync.h"
#include "isa/api/system.h"
#include "isa/api/tensor.h"
#include "isa/api/type_codes.h"
#include "isa/api/unmodelled.h"
#include "isa/api/vector/lanewise.h"
#include "isa/api/vector/rearrange.h"
#include "isa/api/vector/reduce.h"

// Their short global names, such as NORM, are free for other uses on the 910B.
#if __NPU_ARCH__ != 2201
#include "isa/api/raw/registers.h"
#endif
