#include "tools/tensor/output_folder.h"

#include <fmt/core.h>

#include <filesystem>
#include <list>

#include "sim/io/json_field.h"
#include "sim/io/outputs.h"
#include "sim/io/spelling.h"
#include "sim/profile/json.h"
#include "tools/tensor/tensor_file.h"

namespace aicsim::tools {

void WriteOutputFolder(const std::string& folder, const std::vector<NamedTensor>& outputs) {
  std::error_code reported_below;
  std::filesystem::create_directories(folder, reported_below);
  ReserveOutput(folder + "/outputs.json");
  std::list<TensorOutput> files;  // All are tried before any is written.
  for (const NamedTensor& output : outputs) files.emplace_back(fmt::format("{}/{}.npy", folder, output.name));
  std::vector<std::string> entries;
  for (const auto& [name, tensor, allocation] : outputs) {
    files.front().Write(tensor);
    files.pop_front();
    entries.push_back(fmt::format(R"({{"name": {}, "dtype": "{}"}})", sim::JsonString(name), Name(tensor.dtype())));
  }
  WriteFile(folder + "/outputs.json", fmt::format("{{\"format\": 1, \"outputs\": [{}]}}\n", Join(entries)));
}

std::vector<NamedTensor> ReadOutputFolder(const std::string& folder) {
  const std::string list = folder + "/outputs.json";
  if (!std::filesystem::exists(list)) return {};
  std::vector<NamedTensor> outputs;
  for (const JsonField& entry : JsonField::Parse(ReadFile(list), list)["outputs"].Items()) {
    const std::string& name = entry["name"].Text();
    outputs.push_back(
        {name, TensorSource(fmt::format("{}/{}.npy", folder, name), ParseDType(entry["dtype"].Text())).Load()});
  }
  return outputs;
}

}  // namespace aicsim::tools
