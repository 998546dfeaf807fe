// Shows a register call's lanes to the core's inspector. Users' files do not include this.
#pragma once

#include <functional>

#include "isa/api/reg/execute.h"

namespace aicsim::isa::reg {

// `compute` carries the call out. `b` is null where the op is unary or has a scalar.
void Inspected(InstrHead call, const Register* dst, const Register* a, const Register* b, uint64_t scalar,
               const Mask& mask, const std::function<void()>& compute);

}  // namespace aicsim::isa::reg
