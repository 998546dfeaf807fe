// Numbers values from 1, in the order in which they first appear.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>

namespace aicsim::isa {

class Ranks {
 public:
  uint32_t Of(uint32_t value) {
    for (uint32_t i = 0; i < count_; ++i) {
      if (first_[i] == value) return i + 1;
    }
    if (count_ == first_.size()) return later_.try_emplace(value, count_ + later_.size() + 1).first->second;
    first_[count_] = value;
    return ++count_;
  }

 private:
  std::array<uint32_t, 16> first_;  // Most functions have no more.
  uint32_t count_ = 0;
  std::unordered_map<uint32_t, uint32_t> later_;
};

}  // namespace aicsim::isa
