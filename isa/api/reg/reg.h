// The register API of the Ascend 950: AscendC::Reg, also called MicroAPI. docs/register-api.md says what it assumes.
#pragma once

#include "isa/api/reg/access.h"
#include "isa/api/reg/arithmetic.h"
#include "isa/api/reg/control.h"
#include "isa/api/reg/masks.h"
#include "isa/api/reg/permute.h"
