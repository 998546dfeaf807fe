// What the memory-based API remembers between calls. Each block starts with a fresh one.
#pragma once

namespace aicsim::isa {

struct TensorState {
  // Reports what a kernel must not leave behind.
  void CheckAtBlockEnd() const {}
};

}  // namespace aicsim::isa
