// LLVM's own passes and analyses, set up to know no target.
#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/Passes/PassBuilder.h>

namespace aicsim::pass {

class Passes {
 public:
  Passes() {
    builder_.registerModuleAnalyses(modules_);
    builder_.registerCGSCCAnalyses(components_);
    builder_.registerFunctionAnalyses(functions_);
    builder_.registerLoopAnalyses(loops_);
    builder_.crossRegisterProxies(loops_, functions_, components_, modules_);
  }

  // The function may have changed since the last call.
  void Run(llvm::StringRef pipeline, llvm::Function& function) {
    const auto [entry, is_new] = pipelines_.try_emplace(pipeline);
    if (is_new) llvm::cantFail(builder_.parsePassPipeline(entry->second, pipeline));
    Forget(function);
    entry->second.run(function, functions_);
  }
  template <class Analysis>
  typename Analysis::Result& Get(llvm::Function& function) {
    return functions_.getResult<Analysis>(function);
  }
  void Forget(llvm::Function& function) { functions_.clear(function, ""); }

 private:
  llvm::PassBuilder builder_;
  llvm::LoopAnalysisManager loops_;
  llvm::FunctionAnalysisManager functions_;
  llvm::CGSCCAnalysisManager components_;
  llvm::ModuleAnalysisManager modules_;
  llvm::StringMap<llvm::FunctionPassManager> pipelines_;
};

}  // namespace aicsim::pass
