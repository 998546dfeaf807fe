#include "tools/driver/pass/device_functions.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Regex.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace aicsim::pass {
namespace {

using namespace llvm;

// What a function needs of the host, from the least to the most.
enum class Need : uint8_t { kNothing, kCLibrary, kStl, kExceptions, kHeap };

Need NeedOfSymbol(StringRef name) {
  static const Regex kHeap("^(_Zn[wa]|_Zd[la]|(malloc|calloc|realloc|free|aligned_alloc|posix_memalign)$)");
  static const Regex kStd("^_ZN?K?S[tabsiod]");
  static const Regex kBuiltIn("^(_|aicsim_|(sqrtf?|l*abs|fabsf?|mem(cpy|move|set|cmp)|printf)$)");
  if (kHeap.match(name)) return Need::kHeap;
  if (name == "__cxa_throw") return Need::kExceptions;
  if (kStd.match(name)) return name.contains("__throw_") || name.contains("_assert") ? Need::kNothing : Need::kStl;
  return kBuiltIn.match(name) ? Need::kNothing : Need::kCLibrary;
}

// In C++17 only these few of the algorithms are constexpr.
bool IsHostAlgorithm(const DISubprogram& function) {
  static const Regex kFiles("^stl_(algo|algobase|heap|numeric)\\.h$");
  static const Regex kConstexpr("^(_|min|max|clamp)");
  return kFiles.match(sys::path::filename(function.getFilename())) && !kConstexpr.match(function.getName());
}

// The compiler may have written it, or it may be a lambda. Such functions run wherever they are called.
bool NeedsNoKeyword(const Function& function) {
  static const Regex kNames("^(operator(\\(\\)|=| )|__invoke)");
  const DISubprogram& source = *function.getSubprogram();
  const std::string name = function.getName().str();
  ItaniumPartialDemangler demangler;
  return source.isArtificial() || kNames.match(source.getName()) ||
         (!demangler.partialDemangle(name.c_str()) && demangler.isCtorOrDtor());
}

// Whether a parameter is a reference or a pointer to a function.
bool TakesReference(const Function& function) {
  const std::string name = function.getName().str();
  ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(name.c_str())) return false;
  const std::unique_ptr<char, decltype(&std::free)> list(demangler.getFunctionParameters(nullptr, nullptr), std::free);
  int depth = 0;
  for (StringRef rest = list.get(); !rest.empty(); rest = rest.drop_front()) {
    depth += (rest[0] == '<') - (rest[0] == '>');
    if (depth == 0 && (rest[0] == '&' || rest.starts_with("(*)("))) return true;
  }
  return false;
}

class Finder {
 public:
  explicit Finder(Program& program) : program_(program) {}

  std::vector<Function*> Find() {
    for (Function& function : program_.module()) {
      const Origin origin = program_.OriginOf(function);
      if (program_.MarksOf(function).device && origin != Origin::kElsewhere && origin != Origin::kApi) {
        found_.push_back(&function);
      }
    }
    for (size_t i = 0; i < found_.size(); ++i) Visit(*found_[i]);  // The list grows meanwhile.
    return found_;
  }

 private:
  void Visit(Function& function) {
    for (BasicBlock& block : function) {
      if (auto* invoke = dyn_cast<InvokeInst>(block.getTerminator())) changeToCall(invoke);
    }
    removeUnreachableBlocks(function);
    const bool is_checked = !program_.allows_host_calls() && program_.OriginOf(function) == Origin::kUser;
    if (is_checked && program_.MarksOf(function).vector_entry && TakesReference(function)) {
      program_.Refuse(function, "the __simd_vf__ function " + PlainName(function) +
                                    " takes a reference or a function, which the chip cannot pass: pass a value");
    }
    for (Instruction& instruction : make_early_inc_range(instructions(function))) {
      auto* call = dyn_cast<CallInst>(&instruction);
      Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
      if (callee == nullptr || program_.MarksOf(*callee).device) continue;
      if (callee->getIntrinsicID() == Intrinsic::var_annotation) {
        call->eraseFromParent();
        continue;
      }
      if (is_checked) Check(*call, *callee);
      const Origin origin = program_.OriginOf(*callee);
      if (origin == Origin::kApi || origin == Origin::kElsewhere || NeedOf(*callee) > Need::kCLibrary) continue;
      call->setCalledFunction(CopyOf(*callee));
    }
  }

  void Check(CallInst& call, Function& callee) {
    const auto refuse = [&](const char* what) {
      const std::pair line(call.getFunction(), call.getDebugLoc() ? call.getDebugLoc().getLine() : 0);
      if (std::exchange(refused_line_, line) == line) return;
      program_.Refuse(call, "device code calls " + PlainName(callee) + ", " + what);
    };
    if (program_.OriginOf(callee) == Origin::kUser) {
      if (program_.MarksOf(callee).anywhere || NeedsNoKeyword(callee)) return;
      return refuse("which is a host function: mark it __aicore__, or __simd_callee__ for vector code");
    }
    switch (NeedOf(callee)) {
      case Need::kNothing:
        return;
      case Need::kCLibrary: {
        IRBuilder<> builder(&call);
        program_.Call(builder, "aicsim_host_call", builder.getVoidTy(),
                      {program_.Text(PlainName(callee)), program_.SiteOf(call, builder)});
        return;
      }
      case Need::kStl:
        return refuse("but the chip has no C++ library");
      case Need::kExceptions:
        return refuse("but the chip has no exceptions");
      case Need::kHeap:
        return refuse("but the chip has no heap: use an array, or a buffer in UB");
    }
  }

  // A user's function answers for its own calls.
  Need NeedOf(const Function& function) {
    if (const auto [known, is_new] = needs_.try_emplace(&function, Need::kNothing); !is_new) return known->second;
    const Origin origin = program_.OriginOf(function);
    if (function.isIntrinsic() || program_.MarksOf(function).device || origin == Origin::kApi) return Need::kNothing;
    if (origin == Origin::kElsewhere) return needs_[&function] = NeedOfSymbol(function.getName());
    if (origin == Origin::kUser) return Need::kNothing;
    const DISubprogram* source = function.getSubprogram();
    Need need = source != nullptr && IsHostAlgorithm(*source) ? Need::kCLibrary : Need::kNothing;
    for (const Instruction& instruction : instructions(function)) {
      const auto* call = dyn_cast<CallBase>(&instruction);
      const Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
      if (callee != nullptr && callee->getName() != "__clang_call_terminate") need = std::max(need, NeedOf(*callee));
    }
    return needs_[&function] = need;
  }

  Function* CopyOf(Function& original) {
    Function*& copy = copies_[&original];
    if (copy != nullptr) return copy;
    ValueToValueMapTy values;
    copy = CloneFunction(&original, values);
    copy->setLinkage(GlobalValue::InternalLinkage);
    copy->setComdat(nullptr);
    found_.push_back(copy);
    return copy;
  }

  Program& program_;
  std::vector<Function*> found_;
  DenseMap<const Function*, Function*> copies_;
  DenseMap<const Function*, Need> needs_;
  std::pair<Function*, unsigned> refused_line_;  // One error is enough for a line.
};

}  // namespace

std::vector<Function*> FindDeviceFunctions(Program& program) { return Finder(program).Find(); }

}  // namespace aicsim::pass
