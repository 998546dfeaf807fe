// Compiles SIMT functions into the form that isa/record/thread_code.h describes.
#pragma once

#include <llvm/ADT/DenseSet.h>

#include "tools/driver/pass/program.h"

namespace aicsim::pass {

// Makes `entry` pack its arguments and start its threads. Their code is a new function, into which all that they call
// among `device_functions` is inlined.
void CompileThreads(Program& program, llvm::Function& entry,
                    const llvm::DenseSet<const llvm::Function*>& device_functions,
                    const llvm::DenseSet<const llvm::Value*>& gm_variables);

}  // namespace aicsim::pass
