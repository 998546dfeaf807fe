#include "tools/driver/pass/program.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <cstdlib>

#include "tools/driver/pass/layout.h"

namespace aicsim::pass {
namespace {

using namespace llvm;

StringRef TextAt(const Value* pointer) {
  StringRef text;
  getConstantStringInfo(pointer, text);
  return text;
}

std::string RealPath(const Twine& path) {
  SmallString<256> real;
  return sys::fs::real_path(path, real) ? path.str() : real.str().str();
}

}  // namespace

Program::Program(Module& module) : module_(module) {
  ReadAnnotations();
  for (GlobalVariable& global : module.globals()) {
    const auto* data = global.hasInitializer() ? dyn_cast<ConstantDataArray>(global.getInitializer()) : nullptr;
    if (data != nullptr && data->isCString() && global.hasPrivateLinkage() && !global.hasSection()) {
      texts_.try_emplace(data->getAsCString(), &global);
    }
  }
}

void Program::ReadAnnotations() {
  GlobalVariable* table = module_.getNamedGlobal("llvm.global.annotations");
  if (table == nullptr) return;
  for (const Use& row : table->getInitializer()->operands()) {
    const auto* entry = cast<Constant>(row);
    StringRef word = TextAt(entry->getOperand(1));
    if (!word.consume_front("aicsim.")) continue;
    allows_host_calls_ |= word == "host_calls_allowed";
    if (word.ends_with("_side")) side_ = word == "cube_side" ? Side::kCube : Side::kVector;
    if (word == "keywords") {
      root_ = RealPath(TextAt(entry->getOperand(2)));
      root_.resize(StringRef(root_).rfind("isa/api/"));
    }
    const auto* function = dyn_cast<Function>(entry->getOperand(0));
    if (function == nullptr) continue;
    Marks& marks = marks_[function];
    marks.anywhere |= word == "anywhere";
    marks.device |= word != "anywhere";
    marks.thread_entry |= word == "thread_entry";
    if (word == "bound") {
      const Constant* values = cast<GlobalVariable>(entry->getOperand(4))->getInitializer();
      marks.bound = cast<ConstantInt>(values->getAggregateElement(0U))->getZExtValue();
    }
    marks.kernel |= word == "kernel";
    marks.vector_entry |= word == "vector_entry";
    marks.vector |= word.starts_with("vector");
  }
  table->eraseFromParent();
  for (Function& function : module_) function.removeDeadConstantUsers();
}

// Debug information splits an absolute path where it leaves the working folder, so a name may have either spelling.
const Program::File& Program::FileOf(const DIFile* file) {
  const auto [entry, is_new] = files_.try_emplace(file);
  File& known = entry->second;
  if (!is_new) return known;
  SmallString<256> whole(file->getFilename());
  sys::fs::make_absolute(file->getDirectory(), whole);
  const auto* unit = cast<DICompileUnit>(module_.getNamedMetadata("llvm.dbg.cu")->getOperand(0));
  const bool in_working_folder = file->getDirectory() == unit->getDirectory();
  known.name = in_working_folder && !texts_.contains(whole) ? file->getFilename() : whole.str();

  const std::string real = RealPath(whole);
  if (StringRef path = real; !root_.empty() && path.consume_front(root_)) {
    const bool is_plain = path.ends_with("/scalar.h") || path.ends_with("/prelude.h") || path.ends_with("/securec.h") ||
                          path.starts_with("isa/api/simt/");
    known.holds_numbers = path.starts_with("isa/numbers/");
    if (path.starts_with("isa/") || path.starts_with("sim/")) known.origin = is_plain ? Origin::kLibrary : Origin::kApi;
    if (path.starts_with("kernels/") || path.starts_with("tiling/")) known.origin = Origin::kLibrary;
  } else if (path.starts_with("/usr/include/") || path.contains("/include/c++/") || path.contains("/lib/clang/")) {
    known.origin = Origin::kSystem;
  }
  return known;
}

Origin Program::OriginOf(const Function& function) {
  if (function.isDeclaration() || function.hasAvailableExternallyLinkage()) return Origin::kElsewhere;
  return function.getSubprogram() == nullptr ? Origin::kSystem : FileOf(function.getSubprogram()->getFile()).origin;
}

bool Program::IsNumberOperation(const Function& function) {
  return OriginOf(function) == Origin::kApi && FileOf(function.getSubprogram()->getFile()).holds_numbers;
}

bool Program::MayEmit(const CallBase& call) {
  const Function* callee = call.getCalledFunction();
  if (callee == nullptr) return true;
  if (callee->isDeclaration()) return !callee->isIntrinsic();
  if (const auto [known, is_new] = emits_.try_emplace(callee, true); !is_new) return known->second;
  const bool emits = any_of(instructions(callee), [this](const Instruction& instruction) {
    return llvm::isa<CallBase>(instruction) && MayEmit(cast<CallBase>(instruction));
  });
  return emits_[callee] = emits;
}

// The innermost line that is the user's, as that of a call of std::min which has been inlined.
const DILocation* Program::UserLocation(const Instruction& instruction) {
  const DILocation* location = instruction.getDebugLoc();
  while (location != nullptr && location->getInlinedAt() != nullptr &&
         FileOf(location->getFile()).origin != Origin::kUser) {
    location = location->getInlinedAt();
  }
  return location;
}

Value* Program::SiteOf(const Instruction& instruction, IRBuilder<>& builder) {
  const DILocation* location = UserLocation(instruction);
  if (location == nullptr) return builder.getInt64(0);
  Value* file = builder.CreatePtrToInt(Text(FileOf(location->getFile()).name), builder.getInt64Ty());
  return builder.CreateOr(file, SiteBits(location->getLine()));
}

std::pair<Constant*, unsigned> Program::PlaceOf(const Instruction& instruction) {
  const DILocation* location = UserLocation(instruction);
  return {Text(FileOf(location->getFile()).name), location->getLine()};
}

std::pair<Constant*, unsigned> Program::PlaceOf(const Function& function) {
  return {Text(FileOf(function.getSubprogram()->getFile()).name), function.getSubprogram()->getLine()};
}

Constant* Program::Text(StringRef text) {
  Constant*& global = texts_[text];
  if (global == nullptr) global = IRBuilder<>(module_.getContext()).CreateGlobalString(text, "", 0, &module_);
  return global;
}

CallInst* Program::Call(IRBuilder<>& builder, StringRef name, Type* result, ArrayRef<Value*> arguments) {
  SmallVector<Type*> types;
  for (const Value* argument : arguments) types.push_back(argument->getType());
  return builder.CreateCall(module_.getOrInsertFunction(name, FunctionType::get(result, types, false)), arguments);
}

void Program::Refuse(const Instruction& instruction, const Twine& message) {
  const DILocation* location = UserLocation(instruction);
  if (location == nullptr) return Refuse(*instruction.getFunction(), message);
  Refuse(location->getFile(), location->getLine(), message);
}

void Program::Refuse(const Function& function, const Twine& message) {
  Refuse(function.getSubprogram()->getFile(), function.getSubprogram()->getLine(), message);
}

void Program::Refuse(const DIFile* file, unsigned line, const Twine& message) {
  module_.getContext().emitError(FileOf(file).name + ":" + Twine(line) + ": " + message);
}

std::string PlainName(const GlobalValue& value) {
  const std::string mangled = value.getName().str();
  ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(mangled.c_str()) || !demangler.isFunction()) return demangle(mangled);
  const std::unique_ptr<char, decltype(&std::free)> name(demangler.getFunctionName(nullptr, nullptr), std::free);
  if (StringRef(name.get()).contains("operator")) return name.get();
  std::string plain;
  int depth = 0;
  for (const char c : StringRef(name.get())) {
    depth += c == '<';
    if (depth == 0) plain += c;
    depth -= c == '>';
  }
  return plain;
}

}  // namespace aicsim::pass
