// Finds the code that runs on the device, and holds it to the rules of the vendor's compiler.
#pragma once

#include <vector>

#include "tools/driver/pass/program.h"

namespace aicsim::pass {

// The marked functions, and a private copy of each plain function that they call, such as a lambda or std::min: host
// code may call the original. None of them is left with a way to handle an exception.
//
// A call of a host function, the heap or the STL fails the compilation. One that the vendor's compiler might take, as
// of expf, becomes a warning when it runs.
std::vector<llvm::Function*> FindDeviceFunctions(Program& program);

}  // namespace aicsim::pass
