// Makes a device function tell the running core what its survey found.
#pragma once

#include "tools/driver/pass/survey.h"

namespace aicsim::pass {

// Its counts are added to the core's, and each access that is not to the kernel's stack goes to the address that
// aicsim_access gives for it.
void Instrument(Program& program, llvm::Function& function, const Survey& survey);

// The chip does not trap on an integer division, so one that would trap on the host divides by 1 instead.
void GuardDivisions(Program& program, llvm::Function& function);

}  // namespace aicsim::pass
