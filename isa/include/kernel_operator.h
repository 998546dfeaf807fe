// Ascend C, as aicsim models it.
#pragma once

#include "isa/api/buffers.h"
#include "isa/api/constants.h"
#include "isa/api/copy.h"
#include "isa/api/enums.h"
#include "isa/api/keywords.h"
#include "isa/api/reg/reg.h"
#include "isa/api/sync.h"
#include "isa/api/system.h"
#include "isa/api/tensor.h"
#include "isa/api/type_codes.h"
