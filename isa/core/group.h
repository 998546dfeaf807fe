// The memories of a cube core and of the vector cores beside it. They belong to the launch, because one core of a group
// may write another's before that core has started.
#pragma once

#include <cstddef>
#include <memory>

#include "isa/record/units.h"

namespace aicsim::isa {

class GroupMemory {
 public:
  GroupMemory(Group group, const BySpace<uint32_t>& bytes);

  std::byte* Of(Space space) const { return starts_[space]; }
  std::byte* Ub(int vector_core) const { return starts_[Space::kUb] + vector_core * kUbAlignment; }

  // What the group's vector cores have asked of its Matmul server. A core adds to it only while it runs alone.
  std::shared_ptr<void> requests;

  static constexpr size_t kUbAlignment = size_t{1} << 20;

 private:
  std::unique_ptr<std::byte[]> storage_;
  BySpace<std::byte*> starts_{};
};

}  // namespace aicsim::isa
