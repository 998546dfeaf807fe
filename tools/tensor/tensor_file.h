// Tensors as the command line spells them: FILE.npy, FILE:DTYPE:SHAPE or random:DTYPE:SHAPE.
#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>

#include "sim/io/file.h"
#include "tools/tensor/npy.h"
#include "tools/tensor/tensor.h"

namespace aicsim::tools {

// Opening and loading are separate, so that a run can be refused before any data is read.
class TensorSource {
 public:
  // `dtype` is for .npy files that cannot name theirs. `seed` is for random data.
  explicit TensorSource(const std::string& spelling, std::optional<isa::DType> dtype = {}, uint64_t seed = 0);

  const Tensor& tensor() const { return tensor_; }  // Zeros until Load.
  const Tensor& Load();

 private:
  void OpenFile();
  void OpenNpy(std::optional<isa::DType> dtype);
  std::optional<uint64_t> BytesLeft() const;
  void Read(std::byte* into, uint64_t bytes);
  void ReadColumnMajor();

  std::string path_;
  uint64_t seed_;
  std::shared_ptr<std::FILE> file_;  // Null for random data.
  NpyHeader header_;
  Tensor tensor_;
};

// Fills the tensor from a file of just its bytes.
void ReadRaw(const std::string& path, const Tensor& tensor);

// .npy by its suffix, else raw. The path is tried and reserved at once, and the file appears whole or not at all.
class TensorOutput {
 public:
  explicit TensorOutput(const std::string& path);
  void Write(const Tensor& dense);

 private:
  bool npy_;
  OutputFile file_;
};

}  // namespace aicsim::tools
