#include "sim/host/framework/instance_types.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "isa/record/error.h"
#include "sim/host/framework/columns.h"
#include "sim/host/include/graph/c_types.h"

#include "sim/io/spelling.h"

namespace aicsim::host {
namespace {

constexpr size_t kWordsPerShape = 9;        // The rank, and then the extents.
constexpr uint64_t kRankMask = 0x7FFFFFFF;  // The bit above marks 64-bit elements.

double Elements(const std::vector<int64_t>& shape) {
  double count = 1;
  for (const int64_t extent : shape) count *= static_cast<double>(static_cast<uint64_t>(extent));
  return count;
}

}  // namespace

std::vector<InstanceType> InstanceTypes(const Signature& signature, const Plan& plan) {
  std::vector<InstanceType> types;
  const auto add = [&](const Parameter& parameter, const std::vector<TensorSpec>& tensors, const char* suffix) {
    const std::string name = Uppercase(parameter.name + suffix);
    const TensorSpec tensor = tensors.empty() ? TensorSpec{DTypeIn(parameter, plan.column), C_FORMAT_ND} : tensors[0];
    if (const auto dtype = DTypeOf(tensor.dtype)) types.push_back({name, *dtype, tensor.format, !tensors.empty()});
  };
  for (size_t i = 0; i < signature.inputs.size(); ++i) add(signature.inputs[i], plan.call.inputs[i], "");
  for (size_t i = 0; i < signature.outputs.size(); ++i) {
    add(signature.outputs[i], plan.call.outputs[i], signature.InPlace(i) >= 0 ? "_REF" : "");
  }
  return types;
}

std::string WrongParameters(const Signature& signature, size_t parameters) {
  std::vector<std::string> names;
  for (const Parameter& input : signature.inputs) names.push_back(input.name);
  for (const Parameter& output : signature.outputs) names.push_back(output.name);
  if (ShapeWords(signature) != 0) names.emplace_back("the output shapes");
  return fmt::format("the kernel has {} parameters, but {}'s OpDef gives it {}: {}, workspace, tiling", parameters,
                     signature.type, names.size() + 2, fmt::join(names, ", "));
}

void FillWith(const std::string& element, std::byte* bytes, uint64_t size) {
  for (uint64_t at = 0; at < size && !element.empty(); ++at)
    bytes[at] = static_cast<std::byte>(element[at % element.size()]);
}

size_t ShapeWords(const Signature& signature) {
  return kWordsPerShape * std::ranges::count(signature.outputs, true, &Parameter::shape_from_kernel);
}

std::vector<int64_t> ReportedShape(const Signature& signature, const Plan& plan, size_t output, const void* words) {
  const auto* own = static_cast<const int64_t*>(words);
  for (size_t i = 0; i < output; ++i) own += signature.outputs[i].shape_from_kernel ? kWordsPerShape : 0;
  const uint64_t rank = own[0] & kRankMask;
  std::vector<int64_t> shape(own + 1, own + 1 + std::min<uint64_t>(rank, kWordsPerShape - 1));
  const std::vector<int64_t>& room = plan.call.outputs[output].at(0).shape;
  if (rank == 0 && !room.empty()) {
    throw InputError(fmt::format("the kernel did not report the shape of {}", signature.outputs[output].name));
  }
  if (rank < kWordsPerShape && Elements(shape) <= Elements(room)) return shape;
  throw InputError(
      fmt::format("the kernel reports that {} has {} axes, [{}], which does not fit the [{}] that it was given",
                  signature.outputs[output].name, rank, fmt::join(shape, ", "), fmt::join(room, ", ")));
}

}  // namespace aicsim::host
