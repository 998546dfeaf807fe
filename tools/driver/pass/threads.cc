#include "tools/driver/pass/threads.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include <cstddef>

#include "isa/record/thread_code.h"
#include "tools/driver/pass/thread_body.h"
#include "tools/driver/pass/thread_variables.h"
#include "tools/driver/pass/thread_waits.h"
#include "tools/driver/pass/variables.h"

namespace aicsim::pass {
namespace {

using namespace llvm;
using isa::ThreadAction;
using isa::ThreadOp;
using isa::Warp;

constexpr uint32_t kDefaultBound = 1024;
constexpr uint32_t kLastRank = UINT16_MAX;
// So many sites get a loop of their own, if each adds at most so many instructions.
constexpr size_t kMaxOwnLoops = 12;
constexpr size_t kMaxOwnLoopSize = 150;

int OperandsOf(ThreadAction action) {
  if (action.op == ThreadOp::kAtomic) return action.combine == isa::Combine::kCompare ? 3 : 2;
  if (action.op == ThreadOp::kLoad || action.op == ThreadOp::kBallot || action.op == ThreadOp::kReduce) return 1;
  return action.op == ThreadOp::kStore ? 2 : action.op >= ThreadOp::kShuffle ? 3 : 0;
}

// Turns one thread's code into ThreadCode::advance: a loop over lanes, around a jump to the site that they stand at.
class WarpLoop {
 public:
  WarpLoop(Program& program, Function& entry, Function& thread)
      : program_(program), entry_(entry), thread_(thread), builder_(thread.getContext()) {}

  // Gives the ThreadCode.
  Constant* Build(ArrayRef<uint32_t> written, uint32_t argument_bytes) {
    FindSites();
    if (next_rank_ >= kLastRank)
      program_.Refuse(entry_, PlainName(entry_) + " has over 65,000 accesses once it is inlined");
    const SmallVector<std::pair<Instruction*, uint64_t>> work = CountWork();
    Constant* sites = SiteTable();
    AddLoop();
    for (const auto& [before, amount] : work) {
      builder_.SetInsertPoint(before);
      builder_.CreateStore(builder_.CreateAdd(builder_.CreateLoad(word(), work_), builder_.getInt64(amount)), work_);
    }
    for (const auto& [latch, header, rank] : back_edges_) {
      builder_.SetInsertPoint(SplitEdge(latch, header)->getTerminator());
      Value* before = builder_.CreateLoad(builder_.getInt32Ty(), jumped_);
      builder_.CreateStore(builder_.CreateBinaryIntrinsic(Intrinsic::umax, before, builder_.getInt32(rank << 16)),
                           jumped_);
    }
    if (IsDebugged(thread_))
      ShowVariables(thread_, *cast<Instruction>(frame_), *dimensions_,
                    [this](uint64_t bytes) { return Reserve(bytes, Align(8)); });
    GuardArithmetic(program_, thread_);
    builder_.SetInsertPoint(thread_.front().getTerminator());
    ShowResults(program_, thread_,
                builder_.CreateIsNotNull(builder_.CreateLoad(builder_.getInt8Ty(), InWarp(offsetof(Warp, inspected)))));
    Suspend();
    KeepLiveValues();

    const uint32_t frame_bytes = alignTo(frame_bytes_, frame_alignment_);
    frame_offset_->setOperand(1, builder_.getInt64(frame_bytes));
    if (!IsDebugged(thread_)) GiveOwnLoops();
    const uint32_t bound = program_.MarksOf(entry_).bound;
    return Table(ConstantStruct::getAnon({&thread_, sites, Table(ConstantDataArray::get(thread_.getContext(), written)),
                                          builder_.getInt32(sites_.size() + 2), builder_.getInt32(written.size()),
                                          builder_.getInt32(argument_bytes), builder_.getInt32(frame_bytes),
                                          builder_.getInt32(bound != 0 ? bound : kDefaultBound)}));
  }

 private:
  struct Site {
    CallInst* call;
    uint32_t rank;
    uint32_t after;
    uint32_t depth;  // In loops.
  };
  struct BackEdge {
    BasicBlock* latch;
    BasicBlock* header;
    uint32_t rank;
  };

  Type* word() { return builder_.getInt64Ty(); }
  Constant* Table(Constant* value) {
    return new GlobalVariable(program_.module(), value->getType(), true, GlobalValue::PrivateLinkage, value);
  }

  void FindSites() {
    const DominatorTree dominators(thread_);
    const LoopInfo loops(dominators);
    const ReversePostOrderTraversal<Function*> order(&thread_);
    Rank(nullptr, loops, SmallVector<BasicBlock*>(order.begin(), order.end()));
  }

  // In an order that keeps each loop's body together. It also follows which site's result each value needs.
  void Rank(const Loop* loop, const LoopInfo& loops, ArrayRef<BasicBlock*> order) {
    for (BasicBlock* block : order) {
      const Loop* inner = loops.getLoopFor(block);
      if (inner != loop) {
        if (inner != nullptr && inner->getParentLoop() == loop && inner->getHeader() == block)
          Rank(inner, loops, order);
        continue;
      }
      for (Instruction& instruction : *block) {
        uint32_t needs = 0;
        for (const Value* operand : instruction.operand_values()) needs = std::max(needs, needs_.lookup(operand));
        if (instruction.isTerminator()) branch_needs_ = std::max(branch_needs_, needs);
        if (IsCallOf(&instruction, kThreadOpHook)) {
          sites_.push_back({cast<CallInst>(&instruction), next_rank_++,
                            std::max(needs, std::exchange(branch_needs_, 0)), loops.getLoopDepth(block)});
          needs = sites_.size();
        }
        needs_[&instruction] = needs;
      }
    }
    if (loop == nullptr) return;
    SmallVector<BasicBlock*> latches;
    loop->getLoopLatches(latches);
    for (BasicBlock* latch : latches) back_edges_.push_back({latch, loop->getHeader(), next_rank_});
    ++next_rank_;
  }

  SmallVector<std::pair<Instruction*, uint64_t>> CountWork() {
    SmallVector<std::pair<Instruction*, uint64_t>> work;
    uint64_t amount = 0;
    for (Instruction& instruction : instructions(thread_)) {
      amount += WorkOf(instruction, program_);
      const bool stops = instruction.isTerminator() || IsCallOf(&instruction, kThreadOpHook);
      if (stops && amount != 0) work.emplace_back(&instruction, std::exchange(amount, 0));
    }
    return work;
  }

  Constant* SiteTable() {
    SmallVector<Constant*> rows;
    const auto add = [&](std::pair<Constant*, unsigned> place, ThreadAction action, uint32_t rank, uint32_t after) {
      rows.push_back(
          ConstantStruct::getAnon({place.first, builder_.getInt64(action.bits()), builder_.getInt32(place.second),
                                   builder_.getInt16(rank), builder_.getInt16(after)}));
    };
    const auto start = program_.PlaceOf(entry_);
    add(start, {ThreadOp::kStart}, 0, 0);
    for (const auto& [call, rank, after, depth] : sites_) {
      ThreadAction action = ActionOf(*call);
      if (!call->use_empty()) action.flags |= ThreadAction::kResultUsed;
      add(call->getDebugLoc() ? program_.PlaceOf(*call) : start, action, rank, after);
    }
    add(start, {ThreadOp::kReturn}, kLastRank, 0);
    return Table(ConstantArray::get(ArrayType::get(rows[0]->getType(), rows.size()), rows));
  }

  Value* InWarp(uint64_t offset) {
    return builder_.CreateConstInBoundsGEP1_64(builder_.getInt8Ty(), thread_.getArg(0), offset);
  }
  Value* OfLane(uint64_t offset, Type* type) { return builder_.CreateInBoundsGEP(type, InWarp(offset), lane_); }

  uint64_t Reserve(uint64_t bytes, Align alignment) {
    frame_alignment_ = std::max(frame_alignment_, alignment);
    const uint64_t offset = alignTo(frame_bytes_, alignment);
    frame_bytes_ = offset + bytes;
    return offset;
  }
  Value* InFrame(uint64_t offset) { return builder_.CreateConstInBoundsGEP1_64(builder_.getInt8Ty(), frame_, offset); }

  void AddLoop() {
    BasicBlock* start = &thread_.front();
    const auto block = [&] { return BasicBlock::Create(thread_.getContext(), "", &thread_, start); };
    BasicBlock* before = block();
    head_ = block();
    next_lane_ = block();
    BasicBlock* done = block();
    SmallVector<Instruction*> original;
    for (Instruction& instruction : instructions(thread_)) original.push_back(&instruction);

    builder_.SetInsertPoint(before);
    builder_.SetCurrentDebugLocation({});
    work_ = builder_.CreateAlloca(word());
    jumped_ = builder_.CreateAlloca(builder_.getInt32Ty());
    Value* frames = builder_.CreateLoad(builder_.getPtrTy(), InWarp(offsetof(Warp, frames)));
    dimensions_ = builder_.CreateLoad(builder_.getPtrTy(), InWarp(offsetof(Warp, dimensions)));
    auto* arguments =
        cast<Instruction>(*find_if(original, [](Instruction* one) { return IsCallOf(one, "aicsim_arguments"); }));
    arguments->replaceAllUsesWith(builder_.CreateLoad(builder_.getPtrTy(), InWarp(offsetof(Warp, arguments))));
    builder_.CreateBr(head_);

    builder_.SetInsertPoint(head_);
    PHINode* left = builder_.CreatePHI(builder_.getInt32Ty(), 2);
    lane_ = builder_.CreateZExt(builder_.CreateBinaryIntrinsic(Intrinsic::cttz, left, builder_.getTrue()), word());
    frame_offset_ = cast<Instruction>(builder_.CreateMul(lane_, builder_.getInt64(sizeof(isa::ThreadIdentity))));
    frame_ = builder_.CreateInBoundsGEP(builder_.getInt8Ty(), frames, frame_offset_);
    builder_.CreateStore(builder_.getInt64(0), work_);
    builder_.CreateStore(builder_.getInt32(0), jumped_);
    for (Instruction* instruction : original) {
      if (auto* slot = dyn_cast<AllocaInst>(instruction);
          slot != nullptr && llvm::isa<Constant>(slot->getArraySize())) {
        slot->replaceAllUsesWith(InFrame(Reserve(*slot->getAllocationSize(thread_.getDataLayout()), slot->getAlign())));
      } else if (IsCallOf(instruction, kBuiltinHook)) {
        const uint64_t which = cast<ConstantInt>(instruction->getOperand(0))->getZExtValue();
        instruction->replaceAllUsesWith(which == 0
                                            ? frame_
                                            : builder_.CreateConstInBoundsGEP1_64(builder_.getInt8Ty(), dimensions_,
                                                                                  (which - 1) * sizeof(isa::Dim3)));
      } else if (instruction != arguments) {
        continue;
      }
      instruction->eraseFromParent();
    }
    jump_ = builder_.CreateSwitch(thread_.getArg(1), start);

    builder_.SetInsertPoint(next_lane_);
    Value* rest = builder_.CreateAnd(left, builder_.CreateSub(left, builder_.getInt32(1)));
    builder_.CreateCondBr(builder_.CreateIsNull(rest), done, head_);
    left->addIncoming(thread_.getArg(2), before);
    left->addIncoming(rest, next_lane_);
    exit_ = ReturnInst::Create(thread_.getContext(), done);
  }

  // Ends the block: the lane has come to a site.
  void Post(uint32_t index, uint32_t rank) {
    Value* jumped = builder_.CreateLoad(builder_.getInt32Ty(), jumped_);
    Value* key = builder_.CreateOr(
        builder_.CreateBinaryIntrinsic(Intrinsic::umax, jumped, builder_.getInt32(rank << 16)), index);
    builder_.CreateStore(key, OfLane(offsetof(Warp, keys), builder_.getInt32Ty()));
    builder_.CreateStore(builder_.CreateLoad(word(), work_), OfLane(offsetof(Warp, work), word()));
    builder_.CreateBr(next_lane_);
  }

  void Suspend() {
    for (Instruction& instruction : make_early_inc_range(instructions(thread_))) {
      builder_.SetInsertPoint(&instruction);
      const auto* call = dyn_cast<CallInst>(&instruction);
      if (call != nullptr && !IsCallOf(call, kThreadOpHook) && !call->doesNotAccessMemory() &&
          program_.MayEmit(*call)) {
        builder_.CreateStore(builder_.CreateTrunc(lane_, builder_.getInt32Ty()), InWarp(offsetof(Warp, lane)));
      } else if (llvm::isa<ReturnInst>(instruction) && &instruction != exit_) {
        Post(sites_.size() + 1, kLastRank);
        instruction.eraseFromParent();
      }
    }
    for (uint32_t index = 1; const auto& [call, rank, after, depth] : sites_) {
      BasicBlock* arrival = call->getParent();
      BasicBlock* rest = arrival->splitBasicBlock(call);
      arrival->getTerminator()->eraseFromParent();
      builder_.SetInsertPoint(arrival);
      builder_.SetCurrentDebugLocation(call->getDebugLoc());
      const ThreadAction action = ActionOf(*call);
      const int operands = OperandsOf(action);
      for (int i = 0; i < operands; ++i)
        builder_.CreateStore(call->getArgOperand(1 + i), OfLane(i * sizeof(Warp::a), word()));
      Post(index, rank);
      jump_->addCase(builder_.getInt32(index++), rest);
      builder_.SetInsertPoint(call);
      call->replaceAllUsesWith(builder_.CreateLoad(word(), OfLane(offsetof(Warp, a), word())));
      call->eraseFromParent();
    }
  }

  // An argument or a built-in variable is read again where it is needed.
  bool IsConstantForThread(const Value* value) const {
    const auto* instruction = dyn_cast<Instruction>(value);
    if (instruction == nullptr || instruction->getParent() == head_ || instruction->getParent()->isEntryBlock())
      return true;
    const auto* address = dyn_cast<GetElementPtrInst>(instruction);
    return ((address != nullptr && address->hasAllConstantIndices()) || llvm::isa<CastInst>(instruction) ||
            instruction->hasMetadata(LLVMContext::MD_invariant_load)) &&
           IsConstantForThread(instruction->getOperand(0));
  }
  Value* Remake(Value* value) {
    auto* instruction = dyn_cast<Instruction>(value);
    if (instruction == nullptr || instruction->getParent() == head_ || instruction->getParent()->isEntryBlock())
      return value;
    Instruction* copy = instruction->clone();
    copy->setOperand(0, Remake(instruction->getOperand(0)));
    return builder_.Insert(copy);
  }

  // A value that is used beyond a site goes through the thread's frame.
  void KeepLiveValues() {
    const DominatorTree dominators(thread_);
    SmallVector<Instruction*> values;
    for (Instruction& instruction : instructions(thread_)) values.push_back(&instruction);
    const DataLayout& layout = thread_.getDataLayout();
    SmallVector<std::pair<Instruction*, SmallVector<Use*>>> live;
    for (Instruction* value : values) {
      SmallVector<Use*> far;
      for (Use& use : value->uses()) {
        if (!dominators.dominates(value, use)) far.push_back(&use);
      }
      if (!far.empty()) live.emplace_back(value, std::move(far));
    }
    // Those that are remade come first, while their operands are still what they were.
    const auto kept = std::stable_partition(live.begin(), live.end(),
                                            [&](const auto& entry) { return IsConstantForThread(entry.first); });
    for (auto entry = live.begin(); entry != live.end(); ++entry) {
      Instruction* value = entry->first;
      Type* type = value->getType();
      const uint64_t offset = entry < kept ? 0 : Reserve(layout.getTypeAllocSize(type), layout.getABITypeAlign(type));
      if (entry >= kept) {
        builder_.SetInsertPoint(*value->getInsertionPointAfterDef());
        builder_.CreateStore(value, InFrame(offset));
      }
      DenseMap<const Instruction*, Value*> made;  // A phi must get one value from a block, however many edges it has.
      for (Use* use : entry->second) {
        auto* user = cast<Instruction>(use->getUser());
        if (auto* phi = dyn_cast<PHINode>(user)) user = phi->getIncomingBlock(*use)->getTerminator();
        builder_.SetInsertPoint(user);
        Value*& copy = made[user];
        if (copy == nullptr) copy = entry < kept ? Remake(value) : builder_.CreateLoad(type, InFrame(offset));
        use->set(copy);
      }
    }
  }

  // The jump costs a lane about as much as its work does, so the innermost sites make it once for the warp.
  void GiveOwnLoops() {
    SmallVector<uint32_t> indices = to_vector(seq<uint32_t>(1, sites_.size() + 1));
    stable_sort(indices, [&](uint32_t a, uint32_t b) { return sites_[a - 1].depth > sites_[b - 1].depth; });
    indices.truncate(std::min(indices.size(), kMaxOwnLoops));
    BasicBlock& before = thread_.front();
    before.getTerminator()->eraseFromParent();
    SwitchInst* outer = SwitchInst::Create(thread_.getArg(1), head_, indices.size(), &before);
    for (const uint32_t index : indices) {
      BasicBlock* resume = jump_->findCaseValue(builder_.getInt32(index))->getCaseSuccessor();
      SmallSetVector<BasicBlock*, 16> blocks;
      blocks.insert(head_), blocks.insert(next_lane_), blocks.insert(resume);
      size_t size = 0;
      for (size_t i = 2; i < blocks.size(); ++i) {
        size += blocks[i]->sizeWithoutDebug();
        blocks.insert(succ_begin(blocks[i]), succ_end(blocks[i]));
      }
      if (size <= kMaxOwnLoopSize) outer->addCase(builder_.getInt32(index), CopyLoop(blocks.getArrayRef(), resume));
    }
    for (const auto& own : outer->cases()) jump_->removeCase(jump_->findCaseValue(own.getCaseValue()));
    EliminateUnreachableBlocks(thread_);
  }

  // Gives the copy's head.
  BasicBlock* CopyLoop(ArrayRef<BasicBlock*> blocks, BasicBlock* resume) {
    ValueToValueMapTy values;
    SmallVector<BasicBlock*> copies;
    for (BasicBlock* block : blocks) values[block] = copies.emplace_back(CloneBasicBlock(block, values, "", &thread_));
    ReplaceInstWithInst(copies[0]->getTerminator(), BranchInst::Create(resume));
    remapInstructionsInBlocks(copies, values);
    for (BasicBlock* copy : copies) {
      for (PHINode& phi : copy->phis()) {
        phi.removeIncomingValueIf([&](unsigned i) {
          return copy != copies[0] && !is_contained(predecessors(copy), phi.getIncomingBlock(i));
        });
      }
    }
    return copies[0];
  }

  Program& program_;
  Function& entry_;
  Function& thread_;
  IRBuilder<> builder_;

  SmallVector<Site> sites_;  // Site n is at n - 1, since site 0 is the start.
  SmallVector<BackEdge> back_edges_;
  uint32_t next_rank_ = 1;
  DenseMap<const Value*, uint32_t> needs_;
  uint32_t branch_needs_ = 0;

  BasicBlock* head_ = nullptr;
  BasicBlock* next_lane_ = nullptr;
  SwitchInst* jump_ = nullptr;
  Instruction* exit_ = nullptr;
  Instruction* frame_offset_ = nullptr;
  Value* lane_ = nullptr;
  Value* frame_ = nullptr;
  Value* dimensions_ = nullptr;
  Value* work_ = nullptr;
  Value* jumped_ = nullptr;
  uint64_t frame_bytes_ = sizeof(isa::ThreadIdentity);
  Align frame_alignment_{8};
};

Type* PackedType(const Argument& argument) {
  return argument.hasByValAttr() ? argument.getParamByValType() : argument.getType();
}

}  // namespace

void CompileThreads(Program& program, Function& entry, const DenseSet<const Function*>& device_functions,
                    const DenseSet<const Value*>& gm_variables) {
  if (!entry.getReturnType()->isVoidTy())
    return program.Refuse(entry, PlainName(entry) + " starts threads, so it must return void");
  IRBuilder<> builder(entry.getContext());
  SmallVector<Type*> types;
  for (const Argument& argument : entry.args()) types.push_back(PackedType(argument));
  StructType* pack_type = StructType::get(entry.getContext(), types);
  const auto copy = [&](Value* to, Value* from, Type* type) {
    const Align alignment = entry.getDataLayout().getABITypeAlign(type);
    builder.CreateMemCpy(to, alignment, from, alignment, entry.getDataLayout().getTypeAllocSize(type));
  };

  Type* lanes = builder.getInt32Ty();
  Function* thread = Function::Create(FunctionType::get(builder.getVoidTy(), {builder.getPtrTy(), lanes, lanes}, false),
                                      GlobalValue::InternalLinkage, entry.getName() + ".threads", entry.getParent());
  builder.SetInsertPoint(BasicBlock::Create(entry.getContext(), "", thread));
  CallInst* arguments = program.Call(builder, "aicsim_arguments", builder.getPtrTy(), {});
  ValueToValueMapTy values;
  for (Argument& argument : entry.args()) {
    Value* field = builder.CreateStructGEP(pack_type, arguments, argument.getArgNo());
    Type* type = PackedType(argument);
    values[&argument] =
        argument.hasByValAttr() ? static_cast<Value*>(builder.CreateAlloca(type)) : builder.CreateLoad(type, field);
    if (argument.hasByValAttr()) copy(values[&argument], field, type);
  }
  SmallVector<ReturnInst*> returns;
  CloneFunctionInto(thread, &entry, values, CloneFunctionChangeType::LocalChangesOnly, returns);
  thread->setLinkage(GlobalValue::InternalLinkage);
  builder.CreateBr(cast<BasicBlock>(values[&entry.front()]));
  MergeBlockIntoPredecessor(cast<BasicBlock>(values[&entry.front()]));
  NormaliseThread(program, *thread, *arguments, device_functions, gm_variables);
  MarkWaits(program, *thread);
  Constant* code = WarpLoop(program, entry, *thread)
                       .Build(WrittenArguments(*thread, *arguments), entry.getDataLayout().getTypeAllocSize(pack_type));

  for (BasicBlock& block : entry) block.dropAllReferences();
  while (!entry.empty()) entry.front().eraseFromParent();
  builder.SetInsertPoint(BasicBlock::Create(entry.getContext(), "", &entry));
  builder.SetCurrentDebugLocation(DILocation::get(entry.getContext(), 0, 0, entry.getSubprogram()));
  Value* pack = builder.CreateAlloca(pack_type);
  for (Argument& argument : entry.args()) {
    Value* field = builder.CreateStructGEP(pack_type, pack, argument.getArgNo());
    argument.hasByValAttr() ? copy(field, &argument, PackedType(argument))
                            : void(builder.CreateStore(&argument, field));
  }
  program.Call(builder, "aicsim_run_threads", builder.getVoidTy(), {code, pack});
  builder.CreateRetVoid();
}

}  // namespace aicsim::pass
