// The plugin through which clang lets the simulator see the plain C++ of device code. It runs before any optimisation:
//
//   device_functions   finds the device's code, and refuses what the chip could not run
//   variables          places the variables that are declared outside functions
//   threads            compiles each SIMT function whole, for a warp at a time
//   (here)             inlines the small functions, as the vendor's compiler would
//   survey             counts each function's scalar instructions, and lists its accesses through pointers
//   instrument         makes the function report both to the running core
//   sides              joins the two compilations of a source that has code for cube cores
#include <llvm/Analysis/InlineCost.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/PassPlugin.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <map>

#include "tools/driver/pass/device_functions.h"
#include "tools/driver/pass/instrument.h"
#include "tools/driver/pass/sides.h"
#include "tools/driver/pass/threads.h"
#include "tools/driver/pass/variables.h"

namespace aicsim::pass {
namespace {

using namespace llvm;

// In Survey::size. With no limit, a large kernel would take a minute to compile.
constexpr uint32_t kMaxInlinedSize = 40;
constexpr uint32_t kMaxInlinedOnceSize = 400;
constexpr uint64_t kMaxInlinedArrayBytes = 65536;  // A larger one might overflow the stack where it is not even used.

bool HasLargeArray(const Function& function) {
  return any_of(function.getEntryBlock(), [&](const Instruction& instruction) {
    const auto* slot = dyn_cast<AllocaInst>(&instruction);
    return slot != nullptr &&
           function.getDataLayout().getTypeAllocSize(slot->getAllocatedType()) > kMaxInlinedArrayBytes;
  });
}

SmallVector<CallInst*> DirectCalls(Function& function) {
  SmallVector<CallInst*> calls;
  for (Instruction& instruction : instructions(function)) {
    auto* call = dyn_cast<CallInst>(&instruction);
    if (call != nullptr && call->getCalledFunction() != nullptr) calls.push_back(call);
  }
  return calls;
}

class DeviceCode {
 public:
  explicit DeviceCode(Program& program)
      : program_(program),
        functions_(FindDeviceFunctions(program)),
        gm_variables_(PlaceVariables(program, functions_)),
        surveyor_(program, gm_variables_) {
    DenseSet<const Function*> inlinable;
    for (const Function* function : functions_) {
      if (!program.MarksOf(*function).thread_entry) inlinable.insert(function);
    }
    for (Function* function : functions_) {
      if (program.MarksOf(*function).thread_entry) CompileThreads(program, *function, inlinable, gm_variables_);
      entries_[function];
    }
    for (Function* function : functions_) {
      for (const CallInst* call : DirectCalls(*function)) {
        if (const auto callee = entries_.find(call->getCalledFunction()); callee != entries_.end())
          ++callee->second.calls;
      }
    }
  }

  void Run() {
    for (Function* function : functions_) Flatten(*function);
    for (Function* function : reverse(callees_first_)) {
      if (function->use_empty() && function->isDiscardableIfUnused()) {
        function->deleteBody();
        function->setComdat(nullptr);
      } else {
        Instrument(program_, *function, *entries_[function].survey);
      }
    }
  }

 private:
  struct Entry {
    int calls = 0;
    bool begun = false;
    std::optional<Survey> survey;
  };

  // Inlines the function's small callees, and surveys the result.
  void Flatten(Function& function) {
    Entry& entry = entries_[&function];
    if (std::exchange(entry.begun, true)) return;
    for (CallInst* call : DirectCalls(function)) {
      Function& callee = *call->getCalledFunction();
      if (!entries_.contains(&callee)) continue;
      Flatten(callee);
      InlineFunctionInfo info;
      if (IsSmall(callee)) InlineFunction(*call, info);
    }
    entry.survey = surveyor_.Of(function);
    callees_first_.push_back(&function);
  }

  bool IsSmall(Function& callee) {
    const Entry& entry = entries_[&callee];
    const Marks marks = program_.MarksOf(callee);
    const uint32_t limit = entry.calls == 1 && !marks.vector ? kMaxInlinedOnceSize : kMaxInlinedSize;
    return entry.survey && entry.survey->size <= limit && !marks.vector_entry && !callee.isInterposable() &&
           !HasLargeArray(callee) && isInlineViable(callee).isSuccess();
  }

  Program& program_;
  const std::vector<Function*> functions_;
  const DenseSet<const Value*> gm_variables_;
  Surveyor surveyor_;
  std::map<const Function*, Entry> entries_;
  std::vector<Function*> callees_first_;
};

struct DeviceCodePass : PassInfoMixin<DeviceCodePass> {
  static PreservedAnalyses run(Module& module, ModuleAnalysisManager& /*analyses*/) {
    Program program(module);
    Sides sides(program);
    DeviceCode(program).Run();
    sides.Join();
    // Lines that were tracked only for this pass would slow the others.
    if (module.debug_compile_units().empty()) StripDebugInfo(module);
    return PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }
};

}  // namespace
}  // namespace aicsim::pass

extern "C" __attribute__((visibility("default"))) llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "aicsim", "1", [](llvm::PassBuilder& builder) {
            builder.registerPipelineStartEPCallback([](llvm::ModulePassManager& passes, llvm::OptimizationLevel) {
              passes.addPass(aicsim::pass::DeviceCodePass());
            });
          }};
}
