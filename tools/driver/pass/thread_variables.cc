#include "tools/driver/pass/thread_variables.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "isa/record/thread_code.h"

namespace aicsim::pass {

using namespace llvm;

bool IsDebugged(const Function& thread) {
  const DISubprogram* source = thread.getSubprogram();
  return source != nullptr && !source->isOptimized() &&
         source->getUnit()->getEmissionKind() == DICompileUnit::FullDebug;
}

void ShowVariables(Function& thread, Instruction& frame, Value& dimensions, function_ref<uint64_t(uint64_t)> reserve) {
  IRBuilder<> builder(frame.getNextNode());
  builder.SetCurrentDebugLocation({});
  const auto at = [&](Value* base, uint64_t offset) {
    return builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), base, offset);
  };
  auto* shown_frame = new AllocaInst(builder.getPtrTy(), 0, "", thread.front().begin());
  builder.CreateStore(&frame, shown_frame);
  for (const auto [which, name] : enumerate(std::array{"threadIdx", "blockDim", "blockIdx", "gridDim"})) {
    GlobalVariable* builtin = thread.getParent()->getNamedGlobal(name);
    if (builtin == nullptr) continue;
    builtin->setConstant(false);
    builtin->setLinkage(GlobalValue::InternalLinkage);
    builtin->setComdat(nullptr);
    builder.CreateMemCpy(builtin, {}, which == 0 ? &frame : at(&dimensions, (which - 1) * sizeof(isa::Dim3)), {},
                         sizeof(isa::Dim3));
  }

  MapVector<std::pair<DILocalVariable*, DILocation*>, SmallVector<DbgVariableRecord*>> variables;
  for (Instruction& instruction : instructions(thread)) {
    for (DbgVariableRecord& record : filterDbgVars(instruction.getDbgRecordRange()))
      variables[{record.getVariable(), record.getDebugLoc().getInlinedAt()}].push_back(&record);
  }
  for (const auto& [key, records] : variables) {
    const auto is_plain = [](DbgVariableRecord* record) {
      return record->isDbgValue() && !record->hasArgList() && !record->getExpression()->isComplex();
    };
    int64_t offset = 0;
    if (all_of(records, is_plain) && key.first->getSizeInBits()) {
      offset = static_cast<int64_t>(reserve(divideCeil(*key.first->getSizeInBits(), 8) + sizeof(uint64_t)));
      for (DbgVariableRecord* record : records) {
        if (record->isKillLocation()) continue;
        const auto part = record->getExpression()->getFragmentInfo();
        builder.SetInsertPoint(record->getMarker()->MarkedInstr);
        builder.SetCurrentDebugLocation({});  // Before a breakpoint on the next line.
        builder.CreateAlignedStore(record->getVariableLocationOp(0),
                                   at(&frame, offset + (part ? part->OffsetInBits / 8 : 0)), Align());
      }
    } else if (records.size() != 1 || !records[0]->isDbgDeclare() || records[0]->isKillLocation() ||
               records[0]->getExpression()->getNumElements() != 0 ||
               GetPointerBaseWithConstantOffset(records[0]->getAddress(), offset, thread.getDataLayout()) != &frame) {
      continue;
    }
    DIExpression* place = DIExpression::get(
        thread.getContext(), {dwarf::DW_OP_deref, dwarf::DW_OP_plus_uconst, static_cast<uint64_t>(offset)});
    thread.front().insertDbgRecordBefore(
        DbgVariableRecord::createDVRDeclare(shown_frame, key.first, place, records[0]->getDebugLoc()),
        thread.front().getTerminator()->getIterator());
    for (DbgVariableRecord* record : records) record->eraseFromParent();
  }
}

}  // namespace aicsim::pass
