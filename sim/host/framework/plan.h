// From a call of an operator to its launch: the operator's own code matches the dtypes, infers the shapes and tiles.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "isa/numbers/dtype.h"
#include "sim/host/framework/signature.h"

namespace aicsim::host {

// What is left open is worked out.
struct TensorSpec {
  static constexpr int kOpen = -1;

  int dtype = kOpen;
  int format = kOpen;
  bool has_shape = false;
  std::vector<int64_t> shape;
  bool is_wanted = true;  // False for an optional output that the caller takes only if it has a shape.
  std::string file;       // Of an input's bytes, for another process to map.
  const void* data = nullptr;
};

// Each declared input and output has a list of tensors, which is empty if it is absent.
struct Call {
  std::string type;
  std::vector<std::vector<TensorSpec>> inputs;
  std::vector<std::vector<TensorSpec>> outputs;
  std::vector<Value> attributes;
};

struct Plan {
  Call call;  // With nothing open. An output whose shape comes from the kernel has the largest that it can get.
  size_t column = 0;
  bool launches = true;                     // False if all outputs are empty.
  std::vector<std::string> initial_values;  // For each declared output: bytes to repeat over it first, or none.

  uint64_t key = 0;
  int64_t blocks = 0;
  std::string tiling;
  uint64_t workspace_bytes = 0;  // The library's reserved part is in this.
  uint64_t dynamic_ub_bytes = 0;
};

// For ThePlatform. Throws InputError, with the operator's own reason where it logs one.
Plan MakePlan(const Signature& signature, Call call);

int CodeOf(isa::DType dtype);
std::optional<isa::DType> DTypeOf(int code);
std::string DTypeName(int code);  // As the command line spells it, where it can.

// Gives false, and stores nothing, if the dtype cannot hold the value. A complex number gets it as its real part.
bool StoreNumber(isa::DType dtype, long double value, std::byte* at);

}  // namespace aicsim::host
