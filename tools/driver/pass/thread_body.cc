#include "tools/driver/pass/thread_body.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LowerMemIntrinsics.h>

#include <bit>

#include "isa/api/state/device_code.h"
#include "tools/driver/pass/instrument.h"
#include "tools/driver/pass/passes.h"
#include "tools/driver/pass/survey.h"
#include "tools/driver/pass/variables.h"

namespace aicsim::pass {
namespace {

using namespace llvm;
using isa::ThreadAction;
using isa::ThreadOp;

constexpr uint64_t kWidestAccess = 8;
constexpr uint64_t kMaxPieces = 16;  // A longer copy is a loop.

// Each function's cost, in exponentials.
const StringMap<uint64_t>& MathFunctions() {
  static const StringMap<uint64_t> kFunctions = {
#define AICSIM_MATH(name, cost, ...) {#name, cost},
#include "isa/api/threads/math.def"
  };
  return kFunctions;
}

template <class Kind>
SmallVector<Kind*> AllOf(Function& function) {
  SmallVector<Kind*> all;
  for (Instruction& instruction : instructions(function)) {
    if (auto* one = dyn_cast<Kind>(&instruction)) all.push_back(one);
  }
  return all;
}

// Empty unless it can make an infinity or a NaN of finite numbers.
StringRef NameOfArithmetic(const Instruction& instruction) {
  switch (instruction.getOpcode()) {
    case Instruction::FAdd:
      return "an addition";
    case Instruction::FSub:
      return "a subtraction";
    case Instruction::FMul:
      return "a multiplication";
    case Instruction::FDiv:
      return "a division";
    case Instruction::FPTrunc:
      return "a conversion";
    case Instruction::Call: {
      StringRef name = cast<CallInst>(instruction).getCalledOperand()->getName();
      if (name.starts_with("llvm.fma") || name == "fmaf") return "fmaf";
      return name.consume_front("aicsim_") && MathFunctions().contains(name) ? name : "";
    }
    default:
      return "";
  }
}

class Normaliser {
 public:
  Normaliser(Program& program, Function& thread, const Value& arguments,
             const DenseSet<const Function*>& device_functions, const DenseSet<const Value*>& gm_variables)
      : program_(program),
        thread_(thread),
        arguments_(arguments),
        device_(device_functions),
        gm_variables_(gm_variables) {}

  void Run() {
    Passes passes;
    // Promoting a variable may show which function a pointer calls.
    for (bool is_first = true; InlineCallees() || is_first; is_first = false) {
      for (CallInst* call : AllOf<CallInst>(thread_)) Lower(*call);
      for (MemTransferInst* copy : AllOf<MemTransferInst>(thread_)) Split(*copy);
      passes.Run("sroa<preserve-cfg>", thread_);
    }
    const TargetTransformInfo no_target(thread_.getDataLayout());
    for (MemIntrinsic* bulk : AllOf<MemIntrinsic>(thread_)) {
      auto* copy = dyn_cast<MemTransferInst>(bulk);
      if (IsOwn(bulk->getDest()) && (copy == nullptr || IsOwn(copy->getSource()))) continue;
      if (auto* fill = dyn_cast<MemSetInst>(bulk)) expandMemSetAsLoop(fill);
      if (auto* plain = dyn_cast<MemCpyInst>(bulk)) expandMemCpyAsLoop(plain, no_target);
      if (auto* move = dyn_cast<MemMoveInst>(bulk)) expandMemMoveAsLoop(move, no_target);
      bulk->eraseFromParent();
    }
    for (LoadInst* load : AllOf<LoadInst>(thread_)) {
      const Value* object = getUnderlyingObject(load->getPointerOperand(), 0);
      if (object == &arguments_ || IsCallOf(object, kBuiltinHook)) {
        load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(load->getContext(), {}));
      }
    }
    passes.Run("lower-expect,early-cse<memssa>,sccp,adce,loop-simplify,loop-mssa(licm),early-cse,adce,loop-simplify",
               thread_);
    for (Instruction* instruction : AllOf<Instruction>(thread_)) MakeSite(*instruction);
  }

 private:
  bool IsRecursive(const Function& function) {
    if (const auto known = recursive_.find(&function); known != recursive_.end()) return known->second;
    SmallPtrSet<const Function*, 16> seen;
    for (SmallVector<const Function*> open = {&function}; !open.empty();) {
      for (const Instruction& instruction : instructions(open.pop_back_val())) {
        const auto* call = dyn_cast<CallInst>(&instruction);
        const Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
        if (device_.contains(callee) && seen.insert(callee).second) open.push_back(callee);
      }
    }
    return recursive_[&function] = seen.contains(&function);
  }

  bool InlineCallees() {
    bool any = false;
    for (SmallVector<CallBase*> calls = AllOf<CallBase>(thread_); !calls.empty();) {
      CallBase& call = *calls.pop_back_val();
      const Function* callee = call.getCalledFunction();
      InlineFunctionInfo info;
      if (!device_.contains(callee) || IsRecursive(*callee)) continue;
      any |= InlineFunction(call, info, false, nullptr, /*InsertLifetime=*/false).isSuccess();
      append_range(calls, info.InlinedCallSites);
    }
    return any;
  }

  void Lower(CallInst& call) {
    const StringRef name = call.getCalledOperand()->getName();
    IRBuilder<> builder(&call);
    if (name == "clock") call.replaceAllUsesWith(AddSite(program_, builder, {ThreadOp::kClock}));
    if (name == "aicsim_in_thread") call.replaceAllUsesWith(builder.getTrue());
    if (name == "clock" || name == "aicsim_in_thread" || name == "aicsim_host_call")
      return void(call.eraseFromParent());
    if (name == "sincosf") {
      for (const int i : {1, 2}) {
        CallInst* part =
            program_.Call(builder, i == 1 ? "sinf" : "cosf", builder.getFloatTy(), {call.getArgOperand(0)});
        builder.CreateStore(part, call.getArgOperand(i));
        Lower(*part);
      }
      return void(call.eraseFromParent());
    }
    if (MathFunctions().contains(name)) {
      call.setCalledFunction(program_.module().getOrInsertFunction(("aicsim_" + name).str(), call.getFunctionType()));
    }
    if (MathFunctions().contains(name) || name == kBuiltinHook) {
      call.setDoesNotAccessMemory();
      call.setDoesNotThrow();
      call.addFnAttr(Attribute::WillReturn);
    }
    if (name == kThreadOpHook) call.setConvergent();
    if (name == "modff" || name == "frexpf" || name == "remquof") return StoreResult(call);
    if (llvm::isa<IntrinsicInst>(call)) return;

    // A number that the API takes by reference goes through a variable.
    std::vector<Survey::Access> accesses;
    ListAccesses(call, program_, accesses);
    for (const auto& [use, bytes, flags] : accesses) {
      if (IsOwn(use->get())) continue;
      const Align alignment = call.getParamAlign(use->getOperandNo()).valueOrOne();
      auto* copy = new AllocaInst(builder.getInt8Ty(), 0, bytes, alignment, "", thread_.front().begin());
      builder.SetInsertPoint(&call);
      if ((flags & isa::kRawRead) != 0) builder.CreateMemCpy(copy, alignment, use->get(), alignment, bytes);
      builder.SetInsertPoint(call.getParent(), std::next(call.getIterator()));
      builder.SetCurrentDebugLocation(call.getDebugLoc());
      if ((flags & isa::kRawWrite) != 0) builder.CreateMemCpy(use->get(), alignment, copy, alignment, bytes);
      use->set(copy);
    }
  }

  // Of a function that leaves 4 bytes where its last argument points.
  void StoreResult(CallInst& call) {
    Use& place = call.getArgOperandUse(call.arg_size() - 1);
    if (IsOwn(place)) return;
    IRBuilder<> builder(call.getParent(), std::next(call.getIterator()));
    builder.SetCurrentDebugLocation(call.getDebugLoc());
    auto* result = new AllocaInst(builder.getInt32Ty(), 0, "", thread_.front().begin());
    builder.CreateStore(builder.CreateLoad(builder.getInt32Ty(), result), place);
    place.set(result);
  }

  // The chip copies a struct in pieces no wider than its alignment.
  void Split(MemTransferInst& copy) {
    const auto* length = dyn_cast<ConstantInt>(copy.getLength());
    if (length == nullptr || (IsOwn(copy.getDest()) && IsOwn(copy.getSource()))) return;
    const uint64_t bytes = length->getZExtValue();
    const Align piece = commonAlignment(
        std::min({copy.getDestAlign().valueOrOne(), copy.getSourceAlign().valueOrOne(), Align(kWidestAccess)}), bytes);
    if (bytes > kMaxPieces * piece.value()) return;
    IRBuilder<> builder(&copy);
    const auto at = [&](Value* base, uint64_t index) {
      return builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), base, index * piece.value());
    };
    SmallVector<Value*> pieces;
    for (uint64_t i = 0; i < bytes / piece.value(); ++i) {
      pieces.push_back(builder.CreateAlignedLoad(builder.getIntNTy(8 * piece.value()), at(copy.getSource(), i), piece,
                                                 copy.isVolatile()));
    }
    for (size_t i = 0; i < pieces.size(); ++i)
      builder.CreateAlignedStore(pieces[i], at(copy.getDest(), i), piece, copy.isVolatile());
    copy.eraseFromParent();
  }

  bool IsOwn(const Value* pointer) const {
    SmallVector<const Value*> objects;
    getUnderlyingObjects(pointer, objects, nullptr, 0);
    return all_of(objects, [&](const Value* object) {
      return object == &arguments_ || llvm::isa<AllocaInst, UndefValue>(object) || IsCallOf(object, kBuiltinHook) ||
             (llvm::isa<GlobalValue>(object) && !gm_variables_.contains(object));
    });
  }

  void MakeSite(Instruction& instruction) {
    if (llvm::isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) {
      return program_.Refuse(instruction, "threads have no C++ atomics: use asc_atomic_add and its kin");
    }
    Value* pointer = getLoadStorePointerOperand(&instruction);
    if (pointer == nullptr || IsOwn(pointer)) return;
    Type* type = getLoadStoreType(&instruction);
    const uint64_t bytes = thread_.getDataLayout().getTypeStoreSize(type);
    if (!type->isSingleValueType() || bytes > kWidestAccess || !isPowerOf2_64(bytes)) {
      return program_.Refuse(instruction,
                             "a thread accesses " + Twine(bytes) + " bytes at once, but the chip moves 1, 2, 4 or 8");
    }
    IRBuilder<> builder(&instruction);
    Type* word = builder.getInt64Ty();
    Type* bits = type->isIntegerTy() ? type : builder.getIntNTy(8 * bytes);
    auto* store = dyn_cast<StoreInst>(&instruction);
    ThreadAction action{store != nullptr ? ThreadOp::kStore : ThreadOp::kLoad, static_cast<uint8_t>(bytes)};
    if (instruction.isVolatile()) action.flags |= ThreadAction::kUncached;
    if (getLoadStoreAlignment(&instruction) >= bytes) action.flags |= ThreadAction::kAligned;
    Value* value = store != nullptr
                       ? builder.CreateZExt(builder.CreateBitOrPointerCast(store->getValueOperand(), bits), word)
                       : nullptr;
    Value* result = AddSite(program_, builder, action, builder.CreatePtrToInt(pointer, word), value);
    if (store == nullptr)
      instruction.replaceAllUsesWith(builder.CreateBitOrPointerCast(builder.CreateTrunc(result, bits), type));
    instruction.eraseFromParent();
  }

  Program& program_;
  Function& thread_;
  const Value& arguments_;
  const DenseSet<const Function*>& device_;
  const DenseSet<const Value*>& gm_variables_;
  DenseMap<const Function*, bool> recursive_;
};

}  // namespace

CallInst* AddSite(Program& program, IRBuilder<>& builder, ThreadAction action, Value* a, Value* b) {
  Value* zero = builder.getInt64(0);
  return program.Call(builder, kThreadOpHook, builder.getInt64Ty(),
                      {builder.getInt64(action.bits()), a != nullptr ? a : zero, b != nullptr ? b : zero, zero});
}

ThreadAction ActionOf(const Value& site) {
  return std::bit_cast<ThreadAction>(cast<ConstantInt>(cast<CallInst>(site).getArgOperand(0))->getZExtValue());
}

bool IsCallOf(const Value* value, StringRef name) {
  const auto* call = dyn_cast<CallInst>(value);
  return call != nullptr && call->getCalledOperand()->getName() == name;
}

void NormaliseThread(Program& program, Function& thread, const Value& arguments,
                     const DenseSet<const Function*>& device_functions, const DenseSet<const Value*>& gm_variables) {
  Normaliser(program, thread, arguments, device_functions, gm_variables).Run();
}

// A thread's registers have 32 bits, so wider integers take several instructions.
uint64_t WorkOf(const Instruction& instruction, Program& program) {
  if (const auto* call = dyn_cast<CallInst>(&instruction)) {
    StringRef name = call->getCalledOperand()->getName();
    if (name.consume_front("aicsim_") && MathFunctions().contains(name))
      return MathFunctions().lookup(name) * isa::kThreadFunction;
    if (name == "convert") return 1;
  }
  const std::optional<isa::ScalarClass> kind = ClassOf(instruction, program);
  if (!kind) return 0;
  const bool is_wide = instruction.getType()->isIntegerTy(64) || instruction.getType()->isIntegerTy(128);
  if (kind == isa::ScalarClass::kDivide) {
    return instruction.getType()->isIntegerTy() ? isa::kThreadDivision * (is_wide ? 4 : 1) : isa::kThreadFunction;
  }
  return !is_wide ? 1 : kind == isa::ScalarClass::kMultiply ? 4 : 2;
}

void ShowResults(Program& program, Function& thread, Value* inspected) {
  for (Instruction* result : AllOf<Instruction>(thread)) {
    const StringRef name = NameOfArithmetic(*result);
    if (name.empty() || !(result->getType()->isFloatTy() || result->getType()->isHalfTy())) continue;
    IRBuilder<> builder(SplitBlockAndInsertIfThen(inspected, result->getNextNode(), /*Unreachable=*/false,
                                                  MDBuilder(thread.getContext()).createUnlikelyBranchWeights()));
    builder.SetCurrentDebugLocation(result->getDebugLoc());
    const auto as_float = [&](Value* value) { return builder.CreateFPCast(value, builder.getFloatTy()); };
    SmallVector<Value*> operands;
    for (Value* operand : result->operand_values()) {
      if (operand->getType()->isFloatingPointTy()) operands.push_back(as_float(operand));
    }
    operands.resize(3, ConstantFP::get(builder.getFloatTy(), 0));
    program.Call(
        builder, "aicsim_thread_result", builder.getVoidTy(),
        {program.SiteOf(*result, builder), program.Text(name),
         builder.getInt32(result->getType()->getScalarSizeInBits() / 8), as_float(result),
         builder.getInt32(count_if(result->operand_values(),
                                   [](const Value* operand) { return operand->getType()->isFloatingPointTy(); })),
         operands[0], operands[1], operands[2]});
  }
}

void GuardArithmetic(Program& program, Function& thread) {
  for (Instruction* instruction : AllOf<Instruction>(thread)) {
    IRBuilder<> builder(instruction);
    Type* type = instruction->getType();
    if (llvm::isa<FPToSIInst, FPToUIInst>(instruction) && type->isIntegerTy()) {
      // A narrow integer comes from a conversion to 32 bits.
      const bool is_narrow = type->getIntegerBitWidth() < 32;
      const auto id = is_narrow || llvm::isa<FPToSIInst>(instruction) ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat;
      Value* whole = builder.CreateIntrinsic(is_narrow ? builder.getInt32Ty() : type, id, {instruction->getOperand(0)});
      instruction->replaceAllUsesWith(builder.CreateTrunc(whole, type));
      instruction->eraseFromParent();
    }
  }
  GuardDivisions(program, thread);
}

}  // namespace aicsim::pass
