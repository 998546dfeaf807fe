#include "tools/driver/pass/variables.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

namespace aicsim::pass {
namespace {

using namespace llvm;

constexpr char kUbArrayHook[] = "aicsim_ub_array";
constexpr char kDynamicUbHook[] = "_ZN6aicsim3sim9DynamicUbENS_3isa4SiteE";  // sim::DynamicUb

// The instructions that use an address, or one inside the same object.
void CollectUses(Value& address, SmallVectorImpl<Use*>& uses) {
  for (Use& use : address.uses()) {
    if (llvm::isa<GEPOperator>(use.getUser())) {
      CollectUses(*use.getUser(), uses);
    } else if (llvm::isa<Instruction>(use.getUser())) {
      uses.push_back(&use);
    }
  }
}

class Placer {
 public:
  Placer(Program& program, ArrayRef<Function*> device_functions)
      : program_(program), module_(program.module()), device_(device_functions.begin(), device_functions.end()) {}

  DenseSet<const Value*> Place() {
    SmallVector<GlobalVariable*> in_gm;
    for (GlobalVariable& variable : make_early_inc_range(module_.globals())) {
      if (variable.getSection().starts_with("aicsim.")) {
        Move(variable);
      } else if (!variable.isConstant() && !variable.isDeclaration() && variable.hasName() &&
                 !variable.getName().starts_with("_ZGV") && IsUsedOnDevice(variable)) {
        in_gm.push_back(&variable);
      }
    }
    if (!in_gm.empty()) Register(in_gm);
    return {in_gm.begin(), in_gm.end()};
  }

 private:
  uint64_t BytesOf(const GlobalVariable& variable) const {
    return module_.getDataLayout().getTypeAllocSize(variable.getValueType());
  }

  // Each device function asks once where the variable is.
  void Move(GlobalVariable& variable) {
    const std::string section = variable.getSection().str();
    variable.setSection("");
    convertUsersOfConstantsToInstructions({&variable});
    MapVector<Function*, SmallVector<Use*>> uses;
    for (Use& use : variable.uses()) {
      auto* user = dyn_cast<Instruction>(use.getUser());
      if (user != nullptr && device_.contains(user->getFunction())) uses[user->getFunction()].push_back(&use);
      if (user == nullptr && !llvm::isa<ConstantArray>(use.getUser())) {
        module_.getContext().emitError("the address of " + PlainName(variable) +
                                       " differs from block to block, so it cannot initialise a variable");
      }
    }
    for (auto& [function, in_function] : uses) {
      IRBuilder<> builder(&function->getEntryBlock(), function->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
      Value* site = program_.SiteOf(*cast<Instruction>(in_function.back()->getUser()), builder);
      Value* bytes = builder.getInt64(BytesOf(variable));
      Type* pointer = builder.getPtrTy();
      Value* place = nullptr;
      if (section == "aicsim.block_local") {
        place = program_.Call(builder, kBlockLocalHook, pointer, {&variable, bytes});
      } else if (section == "aicsim.ub") {
        place = program_.Call(builder, kUbArrayHook, pointer, {&variable, bytes, site});
      } else if (section == "aicsim.dynamic_ub") {
        place = program_.Call(builder, kDynamicUbHook, pointer, {site});
      } else {  // threadIdx and its kin, by their number.
        place = program_.Call(builder, kBuiltinHook, pointer, {builder.getInt32(section.back() - '0')});
      }
      for (Use* use : in_function) use->set(place);
    }
  }

  // The host has its own copy on a real machine, so neither side may expect to see what the other has stored.
  bool IsUsedOnDevice(GlobalVariable& variable) {
    SmallVector<Use*> uses;
    CollectUses(variable, uses);
    const Instruction* on_device = nullptr;
    bool on_host = false;
    bool changes = false;
    for (const Use* use : uses) {
      const auto* user = cast<Instruction>(use->getUser());
      const Function& function = *user->getFunction();
      if (function.getSection() == ".text.startup") continue;  // Its initialiser.
      changes |= llvm::isa<StoreInst>(user) && use->getOperandNo() == StoreInst::getPointerOperandIndex();
      if (device_.contains(&function)) {
        on_device = user;
      } else {
        on_host |= !function.use_empty() || !function.isDiscardableIfUnused();
      }
    }
    if (on_device != nullptr && on_host && changes && !program_.allows_host_calls()) {
      program_.Refuse(*on_device, "host and device code both use the variable " + PlainName(variable) +
                                      ", but each has its own copy of it: pass it to the kernel, or keep it in GM");
    }
    return on_device != nullptr;
  }

  void Register(ArrayRef<GlobalVariable*> variables) {
    IRBuilder<> builder(module_.getContext());
    Function* constructor = Function::Create(FunctionType::get(builder.getVoidTy(), false),
                                             GlobalValue::InternalLinkage, "aicsim.variables", module_);
    builder.SetInsertPoint(BasicBlock::Create(module_.getContext(), "", constructor));
    for (GlobalVariable* variable : variables) {
      program_.Call(builder, "aicsim_gm_variable", builder.getVoidTy(),
                    {variable, builder.getInt64(BytesOf(*variable)), program_.Text(PlainName(*variable))});
    }
    builder.CreateRetVoid();
    appendToGlobalCtors(module_, constructor, /*Priority=*/101);
  }

  Program& program_;
  Module& module_;
  DenseSet<const Function*> device_;
};

}  // namespace

DenseSet<const Value*> PlaceVariables(Program& program, ArrayRef<Function*> device_functions) {
  return Placer(program, device_functions).Place();
}

bool IsInUb(const Value* object) {
  const auto* call = dyn_cast<CallInst>(object);
  return call != nullptr &&
         is_contained({StringRef(kUbArrayHook), StringRef(kDynamicUbHook)}, call->getCalledOperand()->getName());
}

}  // namespace aicsim::pass
