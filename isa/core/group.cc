#include "isa/core/group.h"

#include <algorithm>

#include "isa/core/core.h"

namespace aicsim::isa {

// The UBs come first, each aligned as a core's own is. The host maps only the pages that are touched.
GroupMemory::GroupMemory(Group group, const BySpace<uint32_t>& bytes) {
  size_t total = (1 + group.vectors) * kUbAlignment;
  for (const Space space : kSpaces) total += IsOfCube(space) ? bytes[space] : 0;
  storage_ = std::make_unique_for_overwrite<std::byte[]>(total);
  starts_[Space::kUb] = storage_.get() + (kUbAlignment - reinterpret_cast<uintptr_t>(storage_.get()) % kUbAlignment);
  for (int core = 0; core < group.vectors; ++core) std::fill_n(Ub(core), bytes[Space::kUb], Core::kJunk);
  std::byte* next = Ub(group.vectors);
  for (const Space space : kSpaces) {
    if (IsOfCube(space)) next = std::fill_n(starts_[space] = next, bytes[space], Core::kJunk);
  }
}

}  // namespace aicsim::isa
