// Ascend C, as aicsim models it. It has no guard, so that including it always restores its own `assert`.
#include "isa/api/cube/cube.h"
#include "isa/api/language/addresses.h"
#include "isa/api/language/constants.h"
#include "isa/api/language/enums.h"
#include "isa/api/language/keywords.h"
#include "isa/api/language/type_codes.h"
#include "isa/api/language/undocumented.h"
#include "isa/api/language/unmodelled.h"
#include "isa/api/library/library.h"
#include "isa/api/matmul/tiling.h"
#include "isa/api/memory/assertions.h"
#include "isa/api/memory/buffers.h"
#include "isa/api/memory/copy.h"
#include "isa/api/memory/debug.h"
#include "isa/api/memory/scalar.h"
#include "isa/api/memory/sync.h"
#include "isa/api/memory/system.h"
#include "isa/api/memory/tensor.h"
#include "isa/api/raw/memory.h"
#include "isa/api/reg/reg.h"
#include "isa/api/vector/lanewise.h"
#include "isa/api/vector/rearrange.h"
#include "isa/api/vector/reduce.h"

// Their short global names, such as NORM, are free for other uses on the 910B.
#if __NPU_ARCH__ != 2201
#include "isa/api/raw/registers.h"
#endif
