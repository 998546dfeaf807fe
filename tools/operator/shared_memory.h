// Bytes that this process and the programs that it starts hold once between them.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "tools/process/memory_file.h"
#include "tools/tensor/tensor.h"

namespace aicsim::launch {

class SharedBytes {
 public:
  explicit SharedBytes(std::string_view bytes = "");
  // Takes over the storage of a tensor that is still all zeros. It, and its copies, are these bytes from then on.
  explicit SharedBytes(const tools::Tensor& zeros);

  // What another process opens, for as long as this one lives.
  std::string path() const;

 private:
  std::shared_ptr<tools::MemoryFile> file_ = std::make_shared<tools::MemoryFile>();
};

}  // namespace aicsim::launch
