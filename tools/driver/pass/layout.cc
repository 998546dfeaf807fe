#include "tools/driver/pass/layout.h"

#include <cstddef>

#include "isa/core/core_state.h"

namespace aicsim::pass {

const CoreLayout kCoreLayout = {offsetof(isa::CoreState, stack_low), offsetof(isa::CoreState, stack_bytes),
                                offsetof(isa::CoreState, scalar_work)};

uint64_t SiteBits(unsigned line) { return isa::Site::Here(nullptr, line).bits(); }

}  // namespace aicsim::pass
