#include "sim/host/capture.h"

#include "sim/host/runtime.h"

namespace aicsim::sim {

Profile ProfileOf(const std::function<void()>& work) { return ProgramDevice()->Capture(work); }

}  // namespace aicsim::sim
