// Copies of commands, with all that they point to, for as long as the store lives.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <memory_resource>
#include <span>

#include "isa/record/command.h"

namespace aicsim::sim {

class CommandStore {
 public:
  const isa::Command& Keep(const isa::Command& command);

  // Of plain items.
  template <class T>
  std::span<T> Keep(std::span<const T> items) {
    if (items.empty()) return {};
    bytes_ += items.size_bytes();
    T* const copy = static_cast<T*>(arena_.allocate(items.size_bytes(), alignof(T)));
    std::uninitialized_copy(items.begin(), items.end(), copy);
    return {copy, items.size()};
  }

  size_t bytes() const { return bytes_; }

 private:
  void Own(isa::VectorFunction& function);

  std::pmr::monotonic_buffer_resource arena_;
  std::map<std::array<uint64_t, 2>, std::span<const isa::Instr>> records_;  // By their function's digest.
  size_t bytes_ = 0;
};

}  // namespace aicsim::sim
