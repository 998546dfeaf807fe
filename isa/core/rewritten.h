// What the source rewriter's output calls, besides the scopes and loop markers of core_state.h. Light, and C++17.
#pragma once

#include <type_traits>

#include "isa/core/core_state.h"

namespace aicsim::isa {

// The loop mode of `#pragma unroll count`.
constexpr uint8_t Unrolled(int64_t count = LoopMode::kUnrollFully) {
  return count < 1 ? 1 : count < LoopMode::kUnrollFully ? static_cast<uint8_t>(count) : LoopMode::kUnrollFully;
}

void* AllocateUbArray(size_t bytes, const void* key, Site site);

// What a `__ubuf__` object is bound to. The type of the tag stands for its declaration, which has one place in UB.
template <class Reference, class Tag>
Reference UbArray(Tag, Site site = Site::Here()) {
  using Object = std::remove_reference_t<Reference>;
  static char key;
  return *static_cast<Object*>(AllocateUbArray(sizeof(Object), &key, site));
}

// The same for `__cbuf__` and the cube's other memories.
void* AllocateCubeArray(Space space, size_t bytes, const void* key, Site site);

template <Space space, class Reference, class Tag>
Reference CubeArray(Tag, Site site = Site::Here()) {
  using Object = std::remove_reference_t<Reference>;
  static char key;
  return *static_cast<Object*>(AllocateCubeArray(space, sizeof(Object), &key, site));
}

}  // namespace aicsim::isa
