// The header of numpy's .npy format, versions 1 to 3.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "sim/io/npy_header.h"
#include "tools/tensor/tensor.h"

namespace aicsim::tools {

struct NpyHeader {
  isa::DType dtype = isa::DType::kF32;
  Shape shape;
  bool fortran_order = false;
  bool big_endian = false;
};

// `read(n)` gives the file's next n bytes, or fewer at its end. `dtype` names what the file holds where numpy has no
// name for it (bfloat16, complex32); otherwise it must agree with the file.
NpyHeader ReadNpyHeader(const std::function<std::string(size_t)>& read, std::optional<isa::DType> dtype);

}  // namespace aicsim::tools
