#include "tools/tuner/same_outputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "sim/io/spelling.h"
#include "tools/tensor/output_folder.h"
#include "tools/tensor/tensor_file.h"

namespace aicsim::tools {
namespace {

std::optional<std::string> HowTensorsDiffer(const std::vector<NamedTensor>& outputs,
                                            const std::vector<NamedTensor>& expected, const Closeness& closeness) {
  for (const NamedTensor& right : expected) {
    const auto got = std::ranges::find(outputs, right.name, &NamedTensor::name);
    if (got == outputs.end()) return right.name + " is not written";
    if (got->tensor.shape() != right.tensor.shape()) return right.name + " has another shape";
    const std::vector<bool> wrong = WrongElements(got->tensor, right.tensor, closeness);
    if (!wrong.empty()) return fmt::format("in {}, {}", right.name, DifferenceText(got->tensor, right.tensor, wrong));
  }
  if (outputs.size() > expected.size()) return "it writes more tensors";
  return std::nullopt;
}

// The bytes have no dtype, so they are the same if they are so as any of the usual floats.
std::optional<std::string> HowBytesDiffer(const std::string& file, const std::string& reference, int64_t bytes,
                                          const Closeness& closeness) {
  using enum isa::DType;
  int64_t differing = 0;
  for (const isa::DType dtype : {kF32, kF16, kBF16, kU8}) {
    if (bytes % Bytes(dtype) != 0) continue;
    const Tensor got(dtype, {bytes / Bytes(dtype)});
    const Tensor expected(dtype, got.shape());
    ReadRaw(file, got);
    ReadRaw(reference, expected);
    differing = std::ranges::count(WrongElements(got, expected, dtype == kU8 ? Closeness() : closeness), true);
    if (differing == 0) return std::nullopt;
  }
  return fmt::format("{} of the {} that it copies from the device differ", Grouped(differing), Counted(bytes, "byte"));
}

}  // namespace

std::optional<std::string> HowOutputsDiffer(const std::string& folder, const std::string& reference,
                                            const Closeness& closeness) {
  if (!std::filesystem::exists(reference + "/printed")) {
    return HowTensorsDiffer(ReadOutputFolder(folder + "/outputs"), ReadOutputFolder(reference + "/outputs"), closeness);
  }
  std::error_code none;
  const uintmax_t bytes = std::filesystem::file_size(reference + "/copied", none);
  if (!none && bytes > 0 && bytes == std::filesystem::file_size(folder + "/copied", none)) {
    return HowBytesDiffer(folder + "/copied", reference + "/copied", static_cast<int64_t>(bytes), closeness);
  }
  const std::vector<std::string> lines = Split(ReadFile(folder + "/printed"), '\n');
  const std::vector<std::string> right = Split(ReadFile(reference + "/printed"), '\n');
  if (lines == right) return std::nullopt;
  const auto [ours, theirs] = std::ranges::mismatch(lines, right);
  return fmt::format("it prints '{:.60}' and not '{:.60}'", ours == lines.end() ? "" : *ours,
                     theirs == right.end() ? "" : *theirs);
}

void RemoveOutputs(const std::string& folder) {
  for (const char* name : {"/outputs", "/copied", "/printed"}) std::filesystem::remove_all(folder + name);
}

}  // namespace aicsim::tools
