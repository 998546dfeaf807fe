// Lets a debugger see the variables of the thread that is running.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/IR/Function.h>

namespace aicsim::pass {

// Whether it is compiled with -g and -O0.
bool IsDebugged(const llvm::Function& thread);

// Keeps a copy of each variable in the thread's frame, where `reserve` finds room, and fills in threadIdx and its kin.
// `frame` is computed once for each lane, and `dimensions` is Warp::dimensions.
void ShowVariables(llvm::Function& thread, llvm::Instruction& frame, llvm::Value& dimensions,
                   llvm::function_ref<uint64_t(uint64_t bytes)> reserve);

}  // namespace aicsim::pass
