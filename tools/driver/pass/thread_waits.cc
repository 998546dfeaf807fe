#include "tools/driver/pass/thread_waits.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>

#include "tools/driver/pass/thread_body.h"
#include "tools/driver/pass/variables.h"

namespace aicsim::pass {
namespace {

using namespace llvm;
using isa::ThreadAction;
using isa::ThreadOp;

bool IsAccess(const Value* value) { return IsCallOf(value, kThreadOpHook) && ActionOf(*value).is_access(); }

// Null for an address that was made from a number.
Value* PointerOf(const Value* access) {
  auto* address = dyn_cast<PtrToIntOperator>(cast<CallInst>(access)->getArgOperand(1));
  return address != nullptr ? address->getPointerOperand() : nullptr;
}

class Waits {
 public:
  Waits(Program& program, Function& thread)
      : program_(program), thread_(thread), dominators_(thread), loops_(dominators_) {
    for (Instruction& instruction : instructions(thread)) {
      if (!IsCallOf(&instruction, kThreadOpHook)) continue;
      sites_.push_back(cast<CallInst>(&instruction));
      if (ActionOf(instruction).op == ThreadOp::kStore) stores_[PointerOf(&instruction)].push_back(sites_.back());
    }
    stores_.erase(nullptr);
  }

  void Mark() {
    Causes decisions;
    Causes compared;
    for (CallInst* site : sites_) {
      const ThreadAction action = ActionOf(*site);
      if (action.op == ThreadOp::kAtomic && action.combine == isa::Combine::kCompare)
        Add(compared, site->getArgOperand(3));
    }
    if (any_of(sites_, [](const CallInst* site) { return ActionOf(*site).op == ThreadOp::kFence; })) {
      for (BasicBlock& block : thread_) Add(decisions, block.getTerminator());
    }
    for (Instruction* cause : Complete(decisions, nullptr, /*by_control=*/true)) {
      if (IsAccess(cause) && ReadsPastCache(*cause)) Flag(*cause, ThreadAction::kPolls);
    }
    // A load that only guesses what a compare-and-swap will find.
    for (Instruction* cause : Complete(compared, nullptr, /*by_control=*/false)) {
      if (!IsAccess(cause) || ActionOf(*cause).op != ThreadOp::kLoad) continue;
      if (any_of(sites_, [&](const CallInst* site) {
            return ActionOf(*site).op == ThreadOp::kAtomic && ObjectOf(site) == ObjectOf(cause);
          }))
        Flag(*cause, ThreadAction::kPolls);
    }
    for (const Loop* loop : loops_.getLoopsInPreorder()) MarkLoop(*loop);
  }

 private:
  using Causes = SetVector<Instruction*>;

  static bool ReadsPastCache(const Instruction& access) {
    const ThreadAction action = ActionOf(access);
    return action.op == ThreadOp::kAtomic || action.Has(ThreadAction::kUncached);
  }
  static const Value* ObjectOf(const Value* access) {
    return PointerOf(access) != nullptr ? getUnderlyingObject(PointerOf(access), 0) : nullptr;
  }
  static void Flag(Instruction& site, uint8_t flag) {
    ThreadAction action = ActionOf(site);
    action.flags |= flag;
    site.setOperand(0, ConstantInt::get(site.getOperand(0)->getType(), action.bits()));
  }
  static void Add(Causes& causes, Value* value) {
    if (auto* instruction = dyn_cast<Instruction>(value)) causes.insert(instruction);
  }

  // The branches on the way from `top` through `block`.
  void AddBranches(Causes& causes, BasicBlock* block, const BasicBlock* top) const {
    for (const DomTreeNode* node = dominators_.getNode(block); node != nullptr; node = node->getIDom()) {
      causes.insert(node->getBlock()->getTerminator());
      if (node->getBlock() == top) return;
    }
  }

  // Adds all that these values are made from, within the loop if there is one. A load is made from the stores through
  // its very pointer, as when one thread passes a flag on to its block, but not from its address.
  Causes& Complete(Causes& causes, const Loop* loop, bool by_control) const {
    for (size_t i = 0; i < causes.size(); ++i) {
      Instruction* cause = causes[i];
      if (loop != nullptr && !loop->contains(cause)) continue;
      if (IsAccess(cause)) {
        if (!by_control) continue;
        for (CallInst* store : stores_.lookup(PointerOf(cause))) Add(causes, store->getArgOperand(2));
        continue;
      }
      for (Value* operand : cause->operand_values()) Add(causes, operand);
      const auto* phi = dyn_cast<PHINode>(cause);
      if (phi == nullptr || !by_control) continue;
      for (BasicBlock* from : phi->blocks())
        AddBranches(causes, from, dominators_.getNode(phi->getParent())->getIDom()->getBlock());
    }
    return causes;
  }

  // Whether the value may come to end the loop while memory stays as it is.
  bool Advances(Instruction& value, const Loop& loop) const {
    if (IsCallOf(&value, kThreadOpHook)) return ActionOf(value).op == ThreadOp::kClock;
    if (value.mayReadOrWriteMemory()) return !value.hasMetadata(LLVMContext::MD_invariant_load);
    if (!llvm::isa<PHINode>(value) || value.getParent() != loop.getHeader()) return false;
    Causes next;
    for (Value* operand : value.operand_values()) Add(next, operand);
    return Complete(next, &loop, /*by_control=*/false).contains(&value) && any_of(next, [&](const Instruction* step) {
             const bool is_flag = step->isBitwiseLogicOp() && step->getType()->isIntegerTy(1);
             return loop.contains(step) && !is_flag && llvm::isa<BinaryOperator, GetElementPtrInst, CallInst>(step) &&
                    !IsAccess(step);
           });
  }

  void MarkLoop(const Loop& loop) {
    SmallVector<BasicBlock*> exits;
    loop.getExitingBlocks(exits);
    Causes causes;
    for (BasicBlock* exit : exits) AddBranches(causes, exit, loop.getHeader());
    Causes all_causes = causes;
    Complete(causes, &loop, /*by_control=*/true).remove_if([&](Instruction* cause) { return !loop.contains(cause); });
    const bool is_bounded = any_of(causes, [&](Instruction* cause) { return Advances(*cause, loop); });
    for (Instruction* cause : causes) {
      if (!IsAccess(cause)) continue;
      const bool stays = PointerOf(cause) != nullptr && loop.isLoopInvariant(PointerOf(cause));
      if (ReadsPastCache(*cause) && (stays || !is_bounded)) Flag(*cause, ThreadAction::kPolls);
      if (!is_bounded && (stays || ReadsPastCache(*cause))) Flag(*cause, ThreadAction::kSpins);
    }
    if (is_bounded || any_of(causes, IsAccess) || loop.getLoopLatch() == nullptr) return;
    IRBuilder<> builder(loop.getLoopLatch()->getTerminator());
    if (const DebugLoc start = loop.getStartLoc()) builder.SetCurrentDebugLocation(start);
    const bool is_dropped = Drop(loop, Complete(all_causes, nullptr, /*by_control=*/false));
    AddSite(program_, builder, {ThreadOp::kSpin, 0, is_dropped ? uint8_t{0} : ThreadAction::kSpins});
  }

  // C++ lets a compiler drop an empty loop that waits with a plain load, and one of the vendor's examples ends only if
  // it does. So such a loop is left after one trip, provided that these threads do write what it waits for.
  bool Drop(const Loop& loop, const Causes& causes) {
    BasicBlock* exiting = loop.getExitingBlock();
    auto* branch = exiting != nullptr ? dyn_cast<BranchInst>(exiting->getTerminator()) : nullptr;
    const auto load = find_if(causes, [&](const Instruction* cause) {
      return IsAccess(cause) && !ReadsPastCache(*cause) && any_of(sites_, [&](const CallInst* site) {
               return IsAccess(site) && ActionOf(*site).op != ThreadOp::kLoad && PointerOf(site) == PointerOf(cause);
             });
    });
    if (branch == nullptr || load == causes.end() ||
        any_of(sites_, [&](const CallInst* site) { return loop.contains(site); }))
      return false;
    Flag(**load, ThreadAction::kPolls);
    IRBuilder<> builder(&loop.getHeader()->front());
    PHINode* again = builder.CreatePHI(builder.getInt1Ty(), 2);
    for (BasicBlock* from : predecessors(loop.getHeader()))
      again->addIncoming(builder.getInt1(loop.contains(from)), from);
    builder.SetInsertPoint(branch);
    branch->setCondition(
        builder.CreateSelect(again, builder.getInt1(!loop.contains(branch->getSuccessor(0))), branch->getCondition()));
    return true;
  }

  Program& program_;
  Function& thread_;
  const DominatorTree dominators_;
  const LoopInfo loops_;
  SmallVector<CallInst*> sites_;
  DenseMap<const Value*, SmallVector<CallInst*, 2>> stores_;  // By pointer.
};

}  // namespace

void MarkWaits(Program& program, Function& thread) { Waits(program, thread).Mark(); }

SmallVector<uint32_t> WrittenArguments(Function& thread, const Value& arguments) {
  SmallSetVector<uint32_t, 8> offsets;
  for (const Instruction& instruction : instructions(thread)) {
    if (!IsAccess(&instruction) || ActionOf(instruction).op == ThreadOp::kLoad) continue;
    if (PointerOf(&instruction) == nullptr) return {isa::ThreadCode::kAnywhere};
    SmallVector<const Value*> objects;
    getUnderlyingObjects(PointerOf(&instruction), objects, nullptr, 0);
    for (const Value* object : objects) {
      if (llvm::isa<AllocaInst, ConstantData>(object) || IsInUb(object)) continue;
      const Value* field = getLoadStorePointerOperand(object);
      int64_t offset = 0;
      if (field == nullptr || GetPointerBaseWithConstantOffset(field, offset, thread.getDataLayout()) != &arguments)
        return {isa::ThreadCode::kAnywhere};
      offsets.insert(offset);
    }
  }
  return {offsets.begin(), offsets.end()};
}

}  // namespace aicsim::pass
