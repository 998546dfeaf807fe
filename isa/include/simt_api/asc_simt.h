// The API of the 950's threads, as aicsim models it.
#pragma once

#include "isa/api/simt/older_names.h"

namespace AscendC {
using ::asc_vf_call;
}
