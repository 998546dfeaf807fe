// What a plan means for the kernel: the types that it is compiled with, and the buffers that it is given.
#pragma once

#include <string>
#include <vector>

#include "sim/host/framework/plan.h"

namespace aicsim::host {

// For DTYPE_NAME and its like.
struct InstanceType {
  std::string name;  // The OpDef's, in capitals. An output that is in place has _REF after it.
  isa::DType dtype;
  int format;
  bool is_present;
};
std::vector<InstanceType> InstanceTypes(const Signature& signature, const Plan& plan);

// Says how many parameters the kernel should have.
std::string WrongParameters(const Signature& signature, size_t parameters);

// Repeats `element`, unless it is empty.
void FillWith(const std::string& element, std::byte* bytes, uint64_t size);

// The length of the buffer of 64-bit words in which a kernel reports the shapes that depend on data; 0 if none does.
size_t ShapeWords(const Signature& signature);
// Throws InputError for a shape that is larger than the output was made.
std::vector<int64_t> ReportedShape(const Signature& signature, const Plan& plan, size_t output, const void* words);

}  // namespace aicsim::host
