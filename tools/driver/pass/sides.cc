#include "tools/driver/pass/sides.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/xxhash.h>

#include "isa/core/kernel_type.h"

namespace aicsim::pass {
namespace {

using namespace llvm;

// The cube's side defines this beside each kernel that makes the cube's calls.
constexpr char kWorksSuffix[] = ".works";

// Two files may each have a static kernel of one name.
std::string TwinOf(const Function& function) {
  const DISubprogram* source = function.getSubprogram();
  const bool is_static = function.hasLocalLinkage() && source != nullptr;
  return (function.getName() + ".cube" + (is_static ? utohexstr(xxh3_64bits(source->getFilename())) : "")).str();
}

}  // namespace

Sides::Sides(Program& program) : program_(program) {
  if (program.side() == Side::kOnly) return;
  for (Function& function : program.module()) {
    const Marks marks = program.MarksOf(function);
    // Another file may call a device function that is not inline.
    if (function.isDeclaration() || !(marks.kernel || (marks.device && function.hasExternalLinkage()))) continue;
    Survey(entries_.emplace_back(Entry{&function, TwinOf(function), marks.kernel}));
    // The pass must neither drop it as unused nor inline it.
    if (program.side() == Side::kCube) function.setLinkage(GlobalValue::WeakAnyLinkage);
  }
  if (program.side() == Side::kCube) KeepOnlyEntries();
}

void Sides::Survey(Entry& entry) const {
  static const Regex kOfCube("^_ZNK?6aicsim3isa4cube");
  static const Regex kOfVector("VectorOperand|VectorScope|CrossCoreFlag|MatmulClient");
  SetVector<const Function*> reached;
  reached.insert(entry.function);
  for (size_t i = 0; i < reached.size(); ++i) {
    const StringRef name = reached[i]->getName();
    entry.states_type |= name == "aicsim_state_group";
    entry.calls_own_kind |=
        reached[i]->isDeclaration() && (program_.side() == Side::kCube ? kOfCube : kOfVector).match(name);
    for (const Instruction& instruction : instructions(*reached[i])) {
      const auto* call = dyn_cast<CallBase>(&instruction);
      if (call != nullptr && call->getCalledFunction() != nullptr) reached.insert(call->getCalledFunction());
    }
  }
}

// Inline functions have equal names and different bodies on the two sides. Variables are shared, if they can be named.
void Sides::KeepOnlyEntries() {
  Module& module = program_.module();
  for (const char* name : {"llvm.global_ctors", "llvm.global_dtors", "llvm.used", "llvm.compiler.used"}) {
    if (GlobalVariable* list = module.getNamedGlobal(name)) list->eraseFromParent();
  }
  for (GlobalAlias& alias : make_early_inc_range(module.aliases())) {
    alias.replaceAllUsesWith(alias.getAliasee());
    alias.eraseFromParent();
  }
  for (GlobalObject& object : module.global_objects()) {
    object.setComdat(nullptr);
    if (object.isDeclaration() || any_of(entries_, [&](const Entry& entry) { return entry.function == &object; }))
      continue;
    auto* variable = dyn_cast<GlobalVariable>(&object);
    const bool is_shared = variable != nullptr && !variable->isConstant() && !variable->hasLocalLinkage();
    object.setLinkage(is_shared ? GlobalValue::LinkOnceAnyLinkage : GlobalValue::InternalLinkage);
  }
}

void Sides::Join() {
  for (const Entry& entry : entries_) {
    if (program_.side() == Side::kVector) {
      if (!entry.function->isDeclaration()) GoOverToTwin(entry);
      continue;
    }
    entry.function->setName(entry.twin);
    entry.function->setVisibility(GlobalValue::HiddenVisibility);
    if (entry.calls_own_kind)
      GlobalAlias::create(entry.twin + kWorksSuffix, entry.function)->setVisibility(GlobalValue::HiddenVisibility);
  }
}

void Sides::GoOverToTwin(const Entry& entry) {
  Function& function = *entry.function;
  LLVMContext& context = function.getContext();
  const auto declare = [&](const std::string& name) {
    return Function::Create(function.getFunctionType(), GlobalValue::ExternalWeakLinkage, name, program_.module());
  };
  BasicBlock* body = &function.getEntryBlock();
  BasicBlock* start = BasicBlock::Create(context, "", &function, body);
  BasicBlock* on_cube = BasicBlock::Create(context, "", &function, body);
  BasicBlock* has_twin = BasicBlock::Create(context, "", &function, body);
  for (Instruction& instruction : make_early_inc_range(*body)) {
    auto* slot = dyn_cast<AllocaInst>(&instruction);
    if (slot != nullptr && isa_and_nonnull<Constant>(slot->getArraySize())) slot->moveBefore(*start, start->end());
  }

  IRBuilder<> builder(start);
  if (DISubprogram* source = function.getSubprogram())
    builder.SetCurrentDebugLocation(DILocation::get(context, source->getLine(), 0, source));
  Value* calls = builder.getInt32(-1);
  if (entry.is_kernel) {
    const int own =
        (entry.calls_own_kind ? aicsim::isa::kVectorCores : 0) | (entry.states_type ? aicsim::isa::kStatesType : 0);
    calls = builder.CreateSelect(builder.CreateIsNotNull(declare(entry.twin + kWorksSuffix)),
                                 builder.getInt32(own | aicsim::isa::kCubeCores), builder.getInt32(own));
  }
  builder.CreateCondBr(
      builder.CreateIsNotNull(program_.Call(builder, "aicsim_is_cube_core", builder.getInt8Ty(), {calls})), on_cube,
      body);

  Function* twin = declare(entry.twin);
  builder.SetInsertPoint(on_cube);
  builder.CreateCondBr(builder.CreateIsNotNull(twin), has_twin, body);
  builder.SetInsertPoint(has_twin);
  CallInst* call = builder.CreateCall(twin, SmallVector<Value*>(make_pointer_range(function.args())));
  call->setAttributes(function.getAttributes().removeFnAttributes(context));
  function.getReturnType()->isVoidTy() ? builder.CreateRetVoid() : builder.CreateRet(call);
}

}  // namespace aicsim::pass
