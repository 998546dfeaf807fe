// Shows a library call to the core's inspector as one call, and hides the instructions that it expands to.
#pragma once

#include <map>
#include <vector>

#include "isa/api/library/contract.h"
#include "isa/core/inspector.h"

namespace aicsim::isa::library {

class Inspection {
 public:
  Inspection(Core& core, Call call);
  ~Inspection();

  // Before the elements are read or written.
  void Note(const Operand& operand, int64_t first, int64_t step, int64_t count, bool writes);
  void Finish(Contract& contract);

 private:
  struct Elements {
    UbRef start;
    DType dtype{};
    std::map<int64_t, std::array<std::byte, 16>> values;  // By address.
  };

  Core& core_;
  const Call call_;
  Inspector* const inspector_;
  std::map<std::pair<bool, uint32_t>, Elements> operands_;  // By whether it is written, and its address.
  std::vector<bool> written_;                               // By address.
};

}  // namespace aicsim::isa::library
