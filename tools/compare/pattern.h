// Says where a tensor's wrong elements lie, and what stored them. That usually points at the fault.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tools/tensor/tensor.h"

namespace aicsim::tools {

// Which store wrote each element of a tensor last.
struct Stores {
  struct Store {
    std::string place;  // "DataCopy at add.asc:48".
    int core = 0;
    int64_t block = 0;
    int64_t run = 0;  // In elements.
  };
  static constexpr int32_t kNever = -1;

  // From the text of sim::StoreLog.
  static Stores Read(std::string_view log, const std::string& allocation, const Tensor& tensor);

  std::vector<Store> stores;
  std::vector<int32_t> by_element;  // Empty if nothing is known.
};

// Sentences, each of which holds.
std::vector<std::string> PatternOf(const Tensor& got, const std::vector<bool>& wrong, const Stores& stores);

}  // namespace aicsim::tools
