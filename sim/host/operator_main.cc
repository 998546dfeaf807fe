#include "sim/host/operator_main.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <map>

#include "isa/record/error.h"
#include "sim/host/include/tikicpulib.h"
#include "sim/host/operator_launch.h"
#include "sim/host/runtime.h"
#include "sim/io/file.h"
#include "sim/io/spelling.h"

uint64_t TILING_KEY_VAR = 0;

void* AscendC::GmAlloc(size_t bytes) { return aicsim::sim::ProgramDevice().Allocate(bytes); }
void AscendC::GmFree(void* address) { aicsim::sim::ProgramDevice().Free(address); }

namespace aicsim::sim {
namespace {

void* MapTensor(const std::string& name, const std::string& path, const std::string& role) {
  const int file = open(path.c_str(), O_RDWR | O_CLOEXEC);
  const off_t bytes = lseek(file, 0, SEEK_END);
  ProgramDevice device;
  void* address = device.Allocate(bytes, name, file, role.starts_with("out"));
  if (address == nullptr) throw InputError(fmt::format("cannot map {}: {}", name, std::strerror(errno)));
  close(file);
  if (!role.starts_with("in")) device.Spoil(address);
  return address;
}

// The launch that RunOperator's words describe.
OperatorLaunch LaunchOf(const OperatorKernel& kernel, const std::vector<std::string>& words) {
  size_t next = 0;
  const auto take = [&]() -> const std::string& { return words.at(next++); };
  OperatorLaunch launch{.blocks = std::stoll(take()), .arguments = std::vector<KernelArgument>(kernel.parameters)};
  std::map<size_t, std::pair<std::vector<void*>, std::vector<std::vector<int64_t>>>> lists;
  std::map<size_t, size_t> repeats;
  while (next < words.size()) {
    const std::string& group = take();
    if (group == "field") launch.settings.push_back({take(), take()});
    if (group == "key") launch.key = std::stoull(take());
    if (group == "ub") launch.dynamic_ub_bytes = std::stoull(take());
    if (group == "threads") launch.block_threads = std::stoul(take());
    if (group == "field" || group == "key" || group == "ub" || group == "threads") continue;

    const size_t index = std::stoul(take());
    KernelArgument& argument = launch.arguments.at(index);
    if (group == "same") {
      repeats[index] = std::stoul(take());
    } else if (group == "number") {
      argument = {nullptr, take(), take()};
    } else if (group == "workspace") {
      launch.workspace_bytes = std::stoull(take());
      launch.workspace = NewBuffer(group, launch.workspace_bytes);
      ProgramDevice().Spoil(launch.workspace);
      argument.address =
          take() == "user" ? WorkspaceArgument(kernel, launch.workspace, launch.workspace_bytes) : launch.workspace;
    } else if (group == "tiling") {
      launch.tiling_index = index;
      if (const std::string& file = take(); !file.empty()) launch.tiling = ReadFile(file);
      launch.is_planned = take() == "planned";
    } else {
      const auto [name, role, file, shape] = std::array{take(), take(), take(), take()};
      argument.address = MapTensor(name, file, role);
      if (!role.ends_with("[]")) continue;
      lists[index].first.push_back(argument.address);
      std::vector<int64_t>& extents = lists[index].second.emplace_back();
      for (const std::string& extent : shape == "scalar" ? std::vector<std::string>() : Split(shape, 'x'))
        extents.push_back(std::stoll(extent));
    }
  }
  for (const auto& [index, list] : lists) launch.arguments[index].address = NewTensorList(list.first, list.second);
  for (const auto& [index, earlier] : repeats) launch.arguments[index] = launch.arguments.at(earlier);
  return launch;
}

}  // namespace

void CopyTiling(void* to, const void* from, uint64_t bytes, isa::Site site) {
  isa::Core& core = isa::Core::Running(site);
  const isa::GlobalMemory::Range* range = core.memory().Before(from);
  if (from == nullptr || (range != nullptr && range->Holds(from, 0))) {
    if (!core.CheckGm(from, 0, static_cast<int64_t>(bytes), "GET_TILING_DATA", site)) {
      bytes = from == nullptr ? 0 : range->host + range->bytes - static_cast<const std::byte*>(from);
    }
  }
  std::copy_n(static_cast<const char*>(from), bytes, static_cast<char*>(to));
}

void KernelArgument::Refuse(const char* why) const {
  if (name.empty()) throw InputError("a tensor is given for a parameter that takes a number");
  throw InputError(fmt::format("cannot set the parameter {} to {}: {}", name, number.empty() ? "none" : number, why));
}

int RunOperator(const OperatorKernel& kernel, std::vector<std::string> words) {
  for (std::string& word : words) word.erase(0, 1);
  try {
    LaunchOperator(kernel, LaunchOf(kernel, words));
  } catch (const InputError& error) {
    Refuse(error);
  }
  return 0;
}

}  // namespace aicsim::sim
