#include "tools/driver/pass/instrument.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "tools/driver/pass/layout.h"

namespace aicsim::pass {
namespace {

using namespace llvm;

// A function never moves to another core, so it asks once. Host code may call it too.
Value* RunningCore(Module& module, IRBuilder<>& builder) {
  auto* running = cast<GlobalVariable>(module.getOrInsertGlobal("_ZN6aicsim3isa7runningE", builder.getPtrTy()));
  running->setThreadLocalMode(GlobalValue::InitialExecTLSModel);
  Value* core = builder.CreateLoad(builder.getPtrTy(), builder.CreateThreadLocalAddress(running));
  return builder.CreateSelect(builder.CreateIsNull(core),
                              module.getOrInsertGlobal("aicsim_no_core", builder.getInt8Ty()), core);
}

Value* Field(IRBuilder<>& builder, Value* core, uint64_t offset) {
  return builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), core, offset);
}

void AddWork(IRBuilder<>& builder, Value* core, const Counts& counts) {
  for (size_t kind = 0; kind < counts.size(); ++kind) {
    if (counts[kind] == 0) continue;
    Value* counter = Field(builder, core, kCoreLayout.scalar_work + kind * sizeof(uint64_t));
    Value* count = builder.CreateLoad(builder.getInt64Ty(), counter);
    builder.CreateStore(builder.CreateAdd(count, builder.getInt64(counts[kind])), counter);
  }
}

}  // namespace

void Instrument(Program& program, Function& function, const Survey& survey) {
  IRBuilder<> builder(&function.getEntryBlock(), function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  builder.SetCurrentDebugLocation({});
  if (program.MarksOf(function).kernel) program.Call(builder, "aicsim_enter_kernel", builder.getVoidTy(), {});
  if (survey.work.empty() && survey.accesses.empty()) return;
  // A variable's slot must stay in the first block, which is about to be split.
  for (Instruction& instruction : make_early_inc_range(make_range(builder.GetInsertPoint(), function.front().end()))) {
    auto* slot = dyn_cast<AllocaInst>(&instruction);
    if (slot != nullptr && slot->isStaticAlloca()) slot->moveBefore(function.front(), function.front().begin());
  }
  Type* word = builder.getInt64Ty();
  Value* core = RunningCore(program.module(), builder);
  Value* stack_low = builder.CreateLoad(word, Field(builder, core, kCoreLayout.stack_low));
  Value* stack_bytes = builder.CreateLoad(word, Field(builder, core, kCoreLayout.stack_bytes));

  for (const auto& [instruction, counts] : survey.work) {
    builder.SetInsertPoint(instruction);
    AddWork(builder, core, counts);
  }
  // The test is of the pointer that the address was reached from, so that accesses to one object share it.
  for (const auto& [use, bytes, flags] : survey.accesses) {
    auto* instruction = cast<Instruction>(use->getUser());
    Value* address = use->get();
    Value* base = getUnderlyingObject(address, 0);
    BasicBlock* on_stack = instruction->getParent();
    builder.SetInsertPoint(instruction);
    Value* is_outside =
        builder.CreateICmpUGE(builder.CreateSub(builder.CreatePtrToInt(base, word), stack_low), stack_bytes);
    builder.SetInsertPoint(SplitBlockAndInsertIfThen(is_outside, instruction, /*Unreachable=*/false));
    CallInst* checked = program.Call(builder, "aicsim_access", builder.getPtrTy(),
                                     {address, base, builder.CreateZExt(bytes, word), builder.getInt32(flags),
                                      program.SiteOf(*instruction, builder)});
    builder.SetInsertPoint(instruction);
    PHINode* chosen = builder.CreatePHI(builder.getPtrTy(), 2);
    chosen->addIncoming(address, on_stack);
    chosen->addIncoming(checked, checked->getParent());
    use->set(chosen);
  }
  if (!program.MarksOf(function).thread_entry) GuardDivisions(program, function);
}

void GuardDivisions(Program& program, Function& function) {
  SmallVector<Instruction*> divisions;
  for (Instruction& instruction : instructions(function)) {
    if (instruction.isIntDivRem() && instruction.getType()->isIntegerTy() &&
        !isSafeToSpeculativelyExecute(&instruction)) {
      divisions.push_back(&instruction);
    }
  }
  for (Instruction* division : divisions) {
    IRBuilder<> builder(division);
    Type* type = division->getType();
    Value* divisor = division->getOperand(1);
    Value* is_zero = builder.CreateIsNull(divisor);
    Value* is_bad = is_zero;
    if (division->getOpcode() == Instruction::SDiv || division->getOpcode() == Instruction::SRem) {
      Value* least = builder.getInt(APInt::getSignedMinValue(type->getIntegerBitWidth()));
      Value* is_least = builder.CreateICmpEQ(division->getOperand(0), least);
      Value* is_minus_one = builder.CreateICmpEQ(divisor, Constant::getAllOnesValue(type));
      is_bad = builder.CreateOr(is_zero, builder.CreateAnd(is_least, is_minus_one));
    }
    division->setOperand(1, builder.CreateSelect(is_bad, ConstantInt::get(type, 1), divisor));
    builder.SetInsertPoint(SplitBlockAndInsertIfThen(is_zero, division, /*Unreachable=*/false));
    program.Call(builder, "aicsim_zero_divisor", builder.getVoidTy(), {program.SiteOf(*division, builder)});
  }
}

}  // namespace aicsim::pass
