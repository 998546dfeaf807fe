// Declares the functions of isa/ops/unmodelled.def so that they take any arguments, and stop the kernel by name.
#pragma once

#include "isa/core/core_state.h"

namespace aicsim::isa {

// Stands for whatever such a function returns.
struct NoResult {
  template <class T>
  operator T() const {
    return {};
  }
};

}  // namespace aicsim::isa

// Template arguments may be types or values.
#define AICSIM_REFUSE(name, ...)               \
  template <__VA_ARGS__, class... Args>        \
  aicsim::isa::NoResult name(const Args&...) { \
    aicsim::isa::NotModelled(#name, {});       \
  }
#define AICSIM_UNMODELLED_C(name) AICSIM_REFUSE(name, class...)
#define AICSIM_UNMODELLED(name)      \
  namespace AscendC {                \
  AICSIM_REFUSE(name, class...)      \
  AICSIM_REFUSE(name, auto, auto...) \
  }
#include "isa/ops/unmodelled.def"
#undef AICSIM_UNMODELLED
#undef AICSIM_UNMODELLED_C
#undef AICSIM_REFUSE

namespace AscendC {
enum class AtomicDtype { ATOMIC_NONE, ATOMIC_F32, ATOMIC_F16, ATOMIC_S16, ATOMIC_S32, ATOMIC_S8, ATOMIC_BF16 };
enum class AtomicOp { ATOMIC_SUM };
}  // namespace AscendC
