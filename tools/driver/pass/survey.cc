#include "tools/driver/pass/survey.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/MemorySSA.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include <optional>

#include "isa/api/state/device_code.h"
#include "tools/driver/pass/variables.h"

namespace aicsim::pass {
namespace {

using namespace llvm;
using isa::ScalarClass;

constexpr uint32_t kCallSize = 8;
constexpr uint64_t kLargestNumberBytes = 8;

// How unoptimised code uses an address that it is given, as RawFlags.
uint32_t UsesOf(const Value& address, SmallPtrSetImpl<const Value*>& seen) {
  if (!seen.insert(&address).second) return 0;
  uint32_t flags = 0;
  for (const Use& use : address.uses()) {
    const User* user = use.getUser();
    if (llvm::isa<LoadInst>(user)) {
      flags |= isa::kRawRead;
    } else if (llvm::isa<GetElementPtrInst, PHINode, SelectInst>(user)) {
      flags |= UsesOf(*user, seen);
    } else if (const auto* store = dyn_cast<StoreInst>(user)) {
      if (store->getPointerOperand() == &address) flags |= isa::kRawWrite;
      if (store->getValueOperand() != &address || !llvm::isa<AllocaInst>(store->getPointerOperand())) continue;
      for (const User* reader : store->getPointerOperand()->users()) {
        if (llvm::isa<LoadInst>(reader)) flags |= UsesOf(*reader, seen);
      }
    } else if (llvm::isa<MemIntrinsic>(user)) {
      flags |= use.getOperandNo() == 0 ? isa::kRawWrite : isa::kRawRead;
    } else if (const auto* call = dyn_cast<CallBase>(user)) {
      const Function* callee = call->getCalledFunction();
      if (callee != nullptr && use.getOperandNo() < callee->arg_size()) {
        flags |= UsesOf(*callee->getArg(use.getOperandNo()), seen);
      }
    }
  }
  return flags;
}

// The instructions that lie between the opening of an isa::VectorScope and its end.
DenseSet<const Instruction*> VectorCode(Function& function) {
  DenseSet<const Instruction*> inside;
  DenseMap<const BasicBlock*, int> depths;
  for (const BasicBlock* block : ReversePostOrderTraversal<Function*>(&function)) {
    int depth = depths[block];
    for (const Instruction& instruction : *block) {
      if (depth > 0) inside.insert(&instruction);
      const auto* call = dyn_cast<CallInst>(&instruction);
      StringRef name = call != nullptr ? call->getCalledOperand()->getName() : "";
      if (name.consume_front("_ZN6aicsim3isa11VectorScope")) depth += name.starts_with("C") ? 1 : -1;
    }
    for (const BasicBlock* next : successors(block)) depths.try_emplace(next, depth);
  }
  return inside;
}

}  // namespace

// Moves, integer casts and the kernel's own variables cost nothing, which also hides the host's calling convention.
std::optional<ScalarClass> ClassOf(const Instruction& instruction, Program& program) {
  const auto constant = [&](int operand) { return dyn_cast<ConstantInt>(instruction.getOperand(operand)); };
  const auto is_shift = [&](int operand) { return constant(operand) && constant(operand)->getValue().isPowerOf2(); };
  switch (instruction.getOpcode()) {
    case Instruction::Mul:
      return is_shift(0) || is_shift(1) ? ScalarClass::kSimple : ScalarClass::kMultiply;
    case Instruction::UDiv:
    case Instruction::SDiv:
    case Instruction::URem:
    case Instruction::SRem:
      return is_shift(1) ? ScalarClass::kSimple : constant(1) ? ScalarClass::kMultiply : ScalarClass::kDivide;
    case Instruction::FDiv:
    case Instruction::FRem:
      return ScalarClass::kDivide;
    case Instruction::GetElementPtr:
      if (cast<GetElementPtrInst>(instruction).hasAllConstantIndices()) return std::nullopt;
      return ScalarClass::kSimple;
    case Instruction::Select:
      return ScalarClass::kSimple;
    case Instruction::Br:
      if (cast<BranchInst>(instruction).isUnconditional()) return std::nullopt;
      [[fallthrough]];
    case Instruction::Switch:
      if (llvm::isa<Constant>(instruction.getOperand(0))) return std::nullopt;
      return ScalarClass::kBranch;
    case Instruction::Call: {
      const Function* callee = cast<CallInst>(instruction).getCalledFunction();
      if (callee == nullptr) return ScalarClass::kBranch;
      if (callee->getName().starts_with("sqrt") || callee->getName().starts_with("llvm.sqrt"))
        return ScalarClass::kDivide;
      if (program.IsNumberOperation(*callee)) return ScalarClass::kFloat;
      if (!callee->isIntrinsic() || instruction.getType()->isVoidTy() || instruction.getType()->isPointerTy()) {
        return std::nullopt;
      }
      return instruction.getType()->isFloatingPointTy() ? ScalarClass::kFloat : ScalarClass::kSimple;
    }
    default:
      break;
  }
  if (!llvm::isa<BinaryOperator, UnaryOperator, CmpInst, CastInst>(instruction) ||
      llvm::isa<BitCastInst>(instruction)) {
    return std::nullopt;
  }
  if (instruction.getType()->isFloatingPointTy() || instruction.getOperand(0)->getType()->isFloatingPointTy()) {
    return ScalarClass::kFloat;
  }
  return llvm::isa<CastInst>(instruction) ? std::nullopt : std::optional(ScalarClass::kSimple);
}

void ListAccesses(Instruction& instruction, Program& program, std::vector<Survey::Access>& accesses) {
  using enum isa::RawFlags;
  const DataLayout& layout = program.module().getDataLayout();
  const auto add = [&](unsigned operand, uint64_t bytes, uint32_t flags) {
    Value* size = ConstantInt::get(Type::getInt64Ty(instruction.getContext()), bytes);
    if (flags != 0) accesses.push_back({&instruction.getOperandUse(operand), size, flags});
  };
  if (llvm::isa<LoadInst>(instruction)) {
    add(0, layout.getTypeStoreSize(instruction.getType()), kRawRead);
  } else if (llvm::isa<StoreInst>(instruction)) {
    add(1, layout.getTypeStoreSize(instruction.getOperand(0)->getType()), kRawWrite);
  } else if (llvm::isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) {
    add(0, layout.getTypeStoreSize(instruction.getOperand(1)->getType()), kRawRead | kRawWrite);
  } else if (auto* bulk = dyn_cast<MemIntrinsic>(&instruction)) {
    if (llvm::isa<MemTransferInst>(bulk)) accesses.push_back({&bulk->getOperandUse(1), bulk->getLength(), kRawRead});
    accesses.push_back({&bulk->getOperandUse(0), bulk->getLength(), kRawWrite});
  } else if (auto* call = dyn_cast<CallInst>(&instruction)) {
    const Function* callee = call->getCalledFunction();
    for (unsigned i = 0; i < call->arg_size(); ++i) {
      const uint64_t bytes = call->getParamDereferenceableBytes(i);
      if (call->isByValArgument(i)) {
        add(i, layout.getTypeStoreSize(call->getParamByValType(i)), kRawRead);
      } else if (bytes != 0 && bytes <= kLargestNumberBytes && callee != nullptr && i < callee->arg_size() &&
                 !llvm::isa<AllocaInst>(call->getArgOperand(i)) && program.OriginOf(*callee) == Origin::kApi) {
        SmallPtrSet<const Value*, 16> seen;
        add(i, bytes, UsesOf(*callee->getArg(i), seen));
      }
    }
  }
}

class Surveyor::Twin {
 public:
  Twin(Surveyor& surveyor, Function& function)
      : surveyor_(surveyor),
        program_(surveyor.program_),
        passes_(surveyor.passes_),
        function_(function),
        twin_(Function::Create(function.getFunctionType(), GlobalValue::InternalLinkage, "", function.getParent())),
        is_vector_(program_.MarksOf(function).vector),
        vector_code_(VectorCode(function)) {
    Copy();
  }
  ~Twin() {
    passes_.Forget(*twin_);
    twin_->eraseFromParent();
  }

  Survey Take() {
    std::vector<Survey::Access> accesses;
    for (Instruction& instruction : instructions(function_)) {
      if (!instruction.hasMetadata(LLVMContext::MD_nosanitize)) ListAccesses(instruction, program_, accesses);
    }
    passes_.Run("sroa<preserve-cfg>", *twin_);
    for (Survey::Access& access : accesses) {
      if (MayLeaveStack(access)) survey_.accesses.push_back(access);
    }
    // None of these adds a block or moves an instruction, so what is left still has its place in the function.
    passes_.Run("lower-expect,early-cse<memssa>,sccp,early-cse,adce", *twin_);
    Count();
    return std::move(survey_);
  }

 private:
  // It is never run, so it may pretend that the API touches only what it is given.
  void Copy() {
    twin_->setAttributes(function_.getAttributes().removeFnAttributes(function_.getContext()));
    for (Argument& argument : function_.args()) values_[&argument] = twin_->getArg(argument.getArgNo());
    for (BasicBlock& block : function_) {
      BasicBlock* copy = BasicBlock::Create(function_.getContext(), "", twin_);
      values_[&block] = copy;
      blocks_[copy] = &block;
      for (Instruction& instruction : block) {
        if (llvm::isa<DbgInfoIntrinsic>(instruction) || instruction.isLifetimeStartOrEnd()) continue;
        Instruction* twin = instruction.clone();
        twin->insertInto(copy, copy->end());
        twin->dropUnknownNonDebugMetadata();
        twin->setDebugLoc({});
        values_[&instruction] = twin;
        survivors_[&instruction] = twin;
        auto* call = dyn_cast<CallInst>(twin);
        const Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
        if (callee != nullptr && program_.OriginOf(*callee) == Origin::kApi)
          call->setOnlyAccessesInaccessibleMemOrArgMem();
      }
    }
    for (Instruction& twin : instructions(twin_)) RemapInstruction(&twin, values_, RF_NoModuleLevelChanges);
  }

  // Also notes whether the kernel made the address out of a number.
  bool MayLeaveStack(Survey::Access& access) const {
    Value* base = getUnderlyingObject(access.address->get(), 0);
    if (llvm::isa<AllocaInst>(base)) return false;
    if (!llvm::isa<Constant>(base)) base = values_.lookup(base);
    if (base == nullptr) return false;  // It was a variable, and is now in registers.
    SmallVector<const Value*> objects;
    getUnderlyingObjects(base, objects, nullptr, 0);
    const auto is_number = [](const Value* object) {
      return Operator::getOpcode(object) == Instruction::IntToPtr || llvm::isa<ConstantPointerNull>(object);
    };
    if (all_of(objects, is_number)) access.flags |= isa::kRawFromNumber;
    const bool in_vector_code = is_vector_ || vector_code_.contains(cast<Instruction>(access.address->getUser()));
    return !all_of(objects, [&](const Value* object) {
      if (const auto* argument = dyn_cast<Argument>(object)) {
        // Vector code is hot, and its references are to registers and settings.
        return argument->hasByValAttr() || (in_vector_code && argument->getDereferenceableBytes() != 0);
      }
      if (const auto* call = dyn_cast<CallInst>(object)) return call->getCalledOperand()->getName() == kBlockLocalHook;
      return llvm::isa<AllocaInst, UndefValue>(object) ||
             (llvm::isa<GlobalValue>(object) && !surveyor_.gm_variables_.contains(object));
    });
  }

  // Where each instruction runs once a compiler has moved it out of the loops in which it does not change.
  DenseMap<const Instruction*, BasicBlock*> Homes() {
    const LoopInfo& loops = passes_.Get<LoopAnalysis>(*twin_);
    DenseMap<const Instruction*, BasicBlock*> homes;
    if (loops.empty()) return homes;
    const DominatorTree& dominators = passes_.Get<DominatorTreeAnalysis>(*twin_);
    MemorySSA& memory = passes_.Get<MemorySSAAnalysis>(*twin_).getMSSA();
    const auto changes_in = [&](const Loop& loop, Instruction& instruction) {
      const auto is_inside = [&](const Value* operand) {
        auto* source = dyn_cast<Instruction>(operand);
        return source != nullptr && loop.contains(homes.contains(source) ? homes[source] : source->getParent());
      };
      return any_of(instruction.operand_values(), is_inside) ||
             (instruction.mayReadFromMemory() &&
              loop.contains(memory.getWalker()->getClobberingMemoryAccess(&instruction)->getBlock()));
    };
    for (BasicBlock* block : ReversePostOrderTraversal<Function*>(twin_)) {
      for (Instruction& instruction : *block) {
        if (llvm::isa<PHINode>(instruction) || instruction.isTerminator() || instruction.mayWriteToMemory()) continue;
        for (const Loop* loop = loops.getLoopFor(block); loop != nullptr && !changes_in(*loop, instruction);
             loop = loop->getParentLoop()) {
          homes[&instruction] = dominators.getNode(loop->getHeader())->getIDom()->getBlock();
        }
      }
    }
    return homes;
  }

  void Count() {
    const DenseMap<const Instruction*, BasicBlock*> homes = Homes();
    DenseMap<const Instruction*, Counts> before;
    for (BasicBlock& block : function_) {
      Instruction* next_stop = block.getTerminator();
      for (Instruction& instruction : reverse(block)) {
        const auto* call = dyn_cast<CallInst>(&instruction);
        if (call != nullptr && program_.MayEmit(*call)) {
          next_stop = &instruction;
          survey_.size += kCallSize;
        }
        const auto* twin = cast_or_null<Instruction>(static_cast<Value*>(survivors_.lookup(&instruction)));
        const std::optional<ScalarClass> kind = twin != nullptr ? ClassOf(*twin, program_) : std::nullopt;
        if (!kind) continue;
        ++survey_.size;
        if (is_vector_ || vector_code_.contains(&instruction)) continue;
        const BasicBlock* home = blocks_.lookup(homes.lookup(twin));
        ++before[home != nullptr ? home->getTerminator() : next_stop][static_cast<int>(*kind)];
      }
    }
    for (Instruction& instruction : instructions(function_)) {
      if (before.contains(&instruction)) survey_.work.emplace_back(&instruction, before[&instruction]);
    }
  }

  Surveyor& surveyor_;
  Program& program_;
  Passes& passes_;
  Function& function_;
  Function* twin_;
  const bool is_vector_;
  const DenseSet<const Instruction*> vector_code_;
  ValueToValueMapTy values_;                         // To whatever has taken a twin's place.
  DenseMap<const Instruction*, WeakVH> survivors_;   // To the twin itself, while it lives.
  DenseMap<const BasicBlock*, BasicBlock*> blocks_;  // From the twin's.
  Survey survey_;
};

Survey Surveyor::Of(Function& function) { return Twin(*this, function).Take(); }

}  // namespace aicsim::pass
