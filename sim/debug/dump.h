// Saves the operands and results of the calls on one line, in one block, as .npy files in the working folder.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "isa/core/inspector.h"

namespace aicsim::sim {

class Dump {
 public:
  static constexpr size_t kMaxBytes = size_t{64} << 20;

  // FILE:LINE, for the first block that gets there, or FILE:LINE@BLOCK. Throws InputError.
  explicit Dump(const std::string& place);

  // Cores may add at the same time.
  void Add(const isa::InspectedCall& call, int64_t block);
  // Says on standard error what it wrote.
  void Write(const std::string& kernel);

 private:
  struct Array {
    isa::DType dtype{};
    std::string bytes;
    int64_t calls = 0;
    bool is_ragged = false;  // Its calls differ in length.
  };

  void Append(const char* api, const isa::InspectedCall::Operand& operand);

  std::string file_;
  int line_ = 0;
  std::optional<int64_t> chosen_block_;

  std::mutex mutex_;
  int64_t block_ = INT64_MAX;
  std::map<std::string, Array> arrays_;  // Of this launch, by the name of the file.
  size_t bytes_ = 0;
  int launches_written_ = 0;
  bool has_warned_ = false;
};

}  // namespace aicsim::sim
