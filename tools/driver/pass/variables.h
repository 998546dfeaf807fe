// Gives the variables outside functions their places on the chip.
#pragma once

#include <llvm/ADT/DenseSet.h>

#include "tools/driver/pass/program.h"

namespace aicsim::pass {

inline constexpr char kBlockLocalHook[] = "aicsim_block_local";
inline constexpr char kBuiltinHook[] = "aicsim_builtin";

// Each block gets its own copy of a [[block_local]] variable, and a __ubuf__ object its place in UB. Any other
// variable that device code may change lies in GM, where all blocks share it. Gives those.
llvm::DenseSet<const llvm::Value*> PlaceVariables(Program& program, llvm::ArrayRef<llvm::Function*> device_functions);

// Whether the value is the place of a __ubuf__ variable.
bool IsInUb(const llvm::Value* object);

}  // namespace aicsim::pass
