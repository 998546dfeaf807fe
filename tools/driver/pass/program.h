// One translation unit as the pass sees it: how its functions are marked, whose they are, and where their lines lie.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <cstdint>
#include <string>

namespace aicsim::pass {

// What the keywords say of a function. isa/api/language/keywords.h turns them into annotations.
struct Marks {
  bool device = false;        // Any of the next four, or __aicore__.
  bool kernel = false;        // __global__
  bool vector_entry = false;  // __simd_vf__
  bool vector = false;        // That, or __simd_callee__.
  bool thread_entry = false;  // __simt_vf__, or a kernel under --enable-simt.
  uint32_t bound = 0;         // Its __launch_bounds__.
  bool anywhere = false;      // constexpr, which needs no keyword.
};

enum class Origin : uint8_t {
  kUser,
  kApi,      // It stands for what the chip does, and records that by itself.
  kLibrary,  // aicsim's plain C++: the schedules, and scalar functions such as AlignUp.
  kSystem,
  kElsewhere,  // Only declared here.
};

// Which of a source's compilations it is. Only one with code for cube cores has two.
enum class Side : uint8_t { kOnly, kVector, kCube };

class Program {
 public:
  // Takes the annotations out of the module, where they would keep every marked function alive.
  explicit Program(llvm::Module& module);

  llvm::Module& module() const { return module_; }
  // As in a kernel test, which the vendor's CPU mode builds with a host compiler.
  bool allows_host_calls() const { return allows_host_calls_; }

  Side side() const { return side_; }

  Marks MarksOf(const llvm::Function& function) const { return marks_.lookup(&function); }
  Origin OriginOf(const llvm::Function& function);
  // Whether it is an operation on one of the number formats that C++ lacks.
  bool IsNumberOperation(const llvm::Function& function);
  // Whether the call may make a command.
  bool MayEmit(const llvm::CallBase& call);

  // The isa::Site of the user's line that the instruction comes from.
  llvm::Value* SiteOf(const llvm::Instruction& instruction, llvm::IRBuilder<>& builder);
  // The same as the name of a file, and a line.
  std::pair<llvm::Constant*, unsigned> PlaceOf(const llvm::Instruction& instruction);
  std::pair<llvm::Constant*, unsigned> PlaceOf(const llvm::Function& function);
  llvm::Constant* Text(llvm::StringRef text);
  // Calls a function of the runtime: see isa/api/state/device_code.h.
  llvm::CallInst* Call(llvm::IRBuilder<>& builder, llvm::StringRef name, llvm::Type* result,
                       llvm::ArrayRef<llvm::Value*> arguments);

  // These fail the compilation.
  void Refuse(const llvm::Instruction& instruction, const llvm::Twine& message);
  void Refuse(const llvm::Function& function, const llvm::Twine& message);

 private:
  struct File {
    Origin origin = Origin::kUser;
    bool holds_numbers = false;
    std::string name;  // As __builtin_FILE spells it.
  };

  void ReadAnnotations();
  const File& FileOf(const llvm::DIFile* file);
  const llvm::DILocation* UserLocation(const llvm::Instruction& instruction);
  void Refuse(const llvm::DIFile* file, unsigned line, const llvm::Twine& message);

  llvm::Module& module_;
  bool allows_host_calls_ = false;
  Side side_ = Side::kOnly;
  std::string root_;  // The folder that holds isa/.
  llvm::DenseMap<const llvm::Function*, Marks> marks_;
  llvm::DenseMap<const llvm::Function*, bool> emits_;
  llvm::DenseMap<const llvm::DIFile*, File> files_;
  llvm::StringMap<llvm::Constant*> texts_;
};

// With no parameters, and no template arguments of its own.
std::string PlainName(const llvm::GlobalValue& value);

}  // namespace aicsim::pass
