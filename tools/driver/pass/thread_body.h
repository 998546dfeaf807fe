// Brings one thread's code into the plain form from which its sites are found.
#pragma once

#include <llvm/ADT/DenseSet.h>

#include "isa/record/thread_code.h"
#include "tools/driver/pass/program.h"

namespace aicsim::pass {

inline constexpr char kThreadOpHook[] = "aicsim_thread_op";

// Inlines its callees, splits its copies into the chip's accesses, gives it the chip's math functions, and simplifies
// it by passes that know no target and move no warp operation. Then each access that may reach GM or UB is a call of
// aicsim_thread_op. `arguments` points to what all threads are given.
void NormaliseThread(Program& program, llvm::Function& thread, const llvm::Value& arguments,
                     const llvm::DenseSet<const llvm::Function*>& device_functions,
                     const llvm::DenseSet<const llvm::Value*>& gm_variables);

// What the instruction costs a warp, as a word of isa::Warp::work.
uint64_t WorkOf(const llvm::Instruction& instruction, Program& program);

// Makes divisions and conversions give the same on every host, and never trap.
void GuardArithmetic(Program& program, llvm::Function& thread);

// Has the function show each float that it computes to the runtime, if `inspected` is true.
void ShowResults(Program& program, llvm::Function& thread, llvm::Value* inspected);

llvm::CallInst* AddSite(Program& program, llvm::IRBuilder<>& builder, isa::ThreadAction action,
                        llvm::Value* a = nullptr, llvm::Value* b = nullptr);
isa::ThreadAction ActionOf(const llvm::Value& site);
bool IsCallOf(const llvm::Value* value, llvm::StringRef name);

}  // namespace aicsim::pass
