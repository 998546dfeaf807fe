// What a thread's sites are for, as far as the code shows it.
#pragma once

#include <llvm/ADT/SmallVector.h>

#include "tools/driver/pass/program.h"

namespace aicsim::pass {

// Marks the sites that poll and those that spin. A loop that nothing can end is given a site of its own.
void MarkWaits(Program& program, llvm::Function& thread);

// ThreadCode::written.
llvm::SmallVector<uint32_t> WrittenArguments(llvm::Function& thread, const llvm::Value& arguments);

}  // namespace aicsim::pass
