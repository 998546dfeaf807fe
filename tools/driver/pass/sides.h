// Joins the two compilations of a source that has code for cube cores.
//
// The cube's side keeps only its kernels, under names of their own, and what they call. Each kernel of the vector's
// side, which also holds the host's code, begins by going over to its twin if it finds itself on a cube core.
#pragma once

#include <llvm/IR/Function.h>

#include <vector>

#include "tools/driver/pass/program.h"

namespace aicsim::pass {

class Sides {
 public:
  // Comes before any other change to the module.
  explicit Sides(Program& program);
  // Comes after them all.
  void Join();

 private:
  struct Entry {
    llvm::Function* function;
    std::string twin;
    bool is_kernel;
    bool states_type = false;
    bool calls_own_kind = false;  // It makes calls that only this side's kind of core carries out.
  };

  void Survey(Entry& entry) const;
  void KeepOnlyEntries();
  void GoOverToTwin(const Entry& entry);

  Program& program_;
  std::vector<Entry> entries_;
};

}  // namespace aicsim::pass
