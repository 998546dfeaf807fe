// Ascend C, as aicsim models it.
#pragma once

#include "isa/api/enums.h"
#include "isa/api/keywords.h"
