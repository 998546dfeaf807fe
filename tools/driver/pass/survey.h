// Works out what a device function asks of the scalar unit: its instructions, and its accesses to UB and GM.
//
// The function itself is not changed. A twin of it is simplified by a fixed list of passes that know no target, and
// what survives there is counted. So the counts are the same for every host and at any -O, and a debugger still finds
// every line and variable.
#pragma once

#include <llvm/ADT/DenseSet.h>

#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "isa/record/scalar_work.h"
#include "tools/driver/pass/passes.h"
#include "tools/driver/pass/program.h"

namespace aicsim::pass {

using Counts = std::array<uint32_t, isa::kScalarClassCount>;

struct Survey {
  // One that may reach beyond the kernel's own stack.
  struct Access {
    llvm::Use* address;
    llvm::Value* bytes;
    uint32_t flags;  // Of isa::RawFlags.
  };

  std::vector<Access> accesses;
  std::vector<std::pair<llvm::Instruction*, Counts>> work;  // What has been done on reaching each instruction.
  uint32_t size = 0;                                        // In counted instructions, and a few for each call.
};

// What the vendor's compiler is assumed to make of an instruction; nothing if it is free.
std::optional<isa::ScalarClass> ClassOf(const llvm::Instruction& instruction, Program& program);
// Every access that the instruction makes. The API reads some numbers through references, and that counts as well.
void ListAccesses(llvm::Instruction& instruction, Program& program, std::vector<Survey::Access>& accesses);

class Surveyor {
 public:
  Surveyor(Program& program, const llvm::DenseSet<const llvm::Value*>& gm_variables)
      : program_(program), gm_variables_(gm_variables) {}

  Survey Of(llvm::Function& function);

 private:
  class Twin;

  Program& program_;
  const llvm::DenseSet<const llvm::Value*>& gm_variables_;
  Passes passes_;
};

}  // namespace aicsim::pass
