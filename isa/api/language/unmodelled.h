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

// As a first parameter, it takes any argument and picks up the line, which cannot follow the others.
struct AnyAtSite {
  template <class T>
  AnyAtSite(const T&, Site where = Site::Here()) : site(where) {}

  Site site;
};

}  // namespace aicsim::isa

// Template arguments may be types or values.
#define AICSIM_REFUSE(Stop, name, ...)                                             \
  template <__VA_ARGS__, class... Args>                                            \
  aicsim::isa::NoResult name(aicsim::isa::AnyAtSite first, const Args&...) {       \
    aicsim::isa::Stop(#name, first.site);                                          \
  }                                                                                \
  template <__VA_ARGS__>                                                           \
  aicsim::isa::NoResult name(aicsim::isa::Site site = aicsim::isa::Site::Here()) { \
    aicsim::isa::Stop(#name, site);                                                \
  }
#define AICSIM_REFUSE_IN_ASCENDC(Stop, name) \
  namespace AscendC {                        \
  AICSIM_REFUSE(Stop, name, class...)        \
  AICSIM_REFUSE(Stop, name, auto, auto...)   \
  }
#define AICSIM_UNMODELLED_C(name) AICSIM_REFUSE(NotModelled, name, class...)
#define AICSIM_UNMODELLED(name) AICSIM_REFUSE_IN_ASCENDC(NotModelled, name)
#define AICSIM_OF_OLDER_CHIPS(name) AICSIM_REFUSE_IN_ASCENDC(NotOnThisChip, name)
#include "isa/ops/unmodelled.def"
#undef AICSIM_UNMODELLED
#undef AICSIM_UNMODELLED_C
#undef AICSIM_OF_OLDER_CHIPS
#undef AICSIM_REFUSE_IN_ASCENDC
#undef AICSIM_REFUSE

namespace AscendC {
enum class AtomicDtype { ATOMIC_NONE, ATOMIC_F32, ATOMIC_F16, ATOMIC_S16, ATOMIC_S32, ATOMIC_S8, ATOMIC_BF16 };
enum class AtomicOp { ATOMIC_SUM };
}  // namespace AscendC
