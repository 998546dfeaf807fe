#include "sim/host/operator_main.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <map>

#include "isa/record/error.h"
#include "sim/host/include/tikicpulib.h"
#include "sim/host/runtime.h"
#include "sim/io/file.h"
#include "sim/io/spelling.h"

uint64_t TILING_KEY_VAR = 0;

void* AscendC::GmAlloc(size_t bytes) { return aicsim::sim::ProgramDevice().Allocate(bytes); }
void AscendC::GmFree(void* address) { aicsim::sim::ProgramDevice().Free(address); }

namespace aicsim::sim {
namespace {

constexpr uint64_t kUnknownTilingBytes = 1 << 16;

std::vector<TilingField> tiling_fields;
std::atomic<bool> fields_were_read = false;

void* NewBuffer(const std::string& name, uint64_t bytes, const void* content = nullptr) {
  void* address = ProgramDevice().Allocate(bytes, name);
  if (address == nullptr) throw InputError(fmt::format("the host cannot spare {} bytes for {}", bytes, name));
  return content != nullptr ? std::memcpy(address, content, bytes) : address;
}

void* MapTensor(const std::string& name, const std::string& path, bool is_output) {
  const int file = open(path.c_str(), O_RDWR | O_CLOEXEC);
  const off_t bytes = lseek(file, 0, SEEK_END);
  ProgramDevice device;
  void* address = device.Allocate(bytes, name, file, is_output);
  if (address == nullptr) throw InputError(fmt::format("cannot map {}: {}", name, std::strerror(errno)));
  close(file);
  if (is_output) device.Spoil(address);
  return address;
}

// As ListTensorDesc reads it: the offset of the pointers, each tensor's rank, index and shape, then the pointers.
struct TensorListWords {
  void Add(void* address, const std::string& shape) {
    const std::vector<std::string> sizes = shape == "scalar" ? std::vector<std::string>{} : Split(shape, 'x');
    shapes.push_back(sizes.size() | pointers.size() << 32);
    for (const std::string& size : sizes) shapes.push_back(std::stoull(size));
    if (sizes.empty()) shapes.push_back(1);
    pointers.push_back(reinterpret_cast<uint64_t>(address));
  }

  void* Finish() {
    shapes[0] = shapes.size() * sizeof(uint64_t);
    shapes.insert(shapes.end(), pointers.begin(), pointers.end());
    return NewBuffer("a tensor list", shapes.size() * sizeof(uint64_t), shapes.data());
  }

  std::vector<uint64_t> shapes = {0};
  std::vector<uint64_t> pointers;
};

// Whether the launch ran to its end with no store to an output, though there is one to fill.
bool WroteNothing() {
  const ProgramDevice device;
  const LaunchProfile& launch = device->profile().launches.back();
  const auto stores = [](const LineTime& line) { return line.api == "SetValue"; };
  if (!launch.timed || launch.distinct_written_bytes != 0 || std::ranges::any_of(launch.lines, stores)) return false;
  bool awaits_data = false;
  for (const isa::GlobalMemory::Range& range : device->memory().ranges()) {
    if (!range.is_output || range.bytes == 0) continue;
    if (std::any_of(range.host, range.host + range.bytes, [](std::byte b) { return b != std::byte{}; })) return false;
    awaits_data = true;
  }
  return awaits_data && !device->profile().HasErrors();
}

struct OperatorCall {
  OperatorCall(const OperatorKernel& kernel, const std::vector<std::string>& words) {
    size_t next = 0;
    const auto take = [&]() -> const std::string& { return words.at(next++); };
    blocks = std::stoll(take());
    std::map<size_t, TensorListWords> lists;
    std::map<size_t, std::string> tilings;
    while (next < words.size()) {
      const std::string& group = take();
      if (group == "field") {
        tiling_fields.push_back({take(), take()});
        continue;
      }
      const size_t index = std::stoul(take());
      arguments.resize(std::max(arguments.size(), index + 1));
      if (group == "workspace") {
        arguments[index].address = workspace = NewBuffer(group, std::stoull(take()));
        ProgramDevice().Spoil(workspace);
      }
      if (group == "number") arguments[index] = {nullptr, take(), take()};
      if (group == "tiling") tilings[index] = take();
      if (group != "tensor") continue;
      const auto [name, role, file, shape] = std::array{take(), take(), take(), take()};
      arguments[index].address = MapTensor(name, file, role.starts_with("out"));
      if (role.ends_with("[]")) lists[index].Add(arguments[index].address, shape);
    }
    for (auto& [index, list] : lists) arguments[index].address = list.Finish();
    for (const auto& [index, file] : tilings) {
      const std::string bytes = !file.empty()                    ? ReadFile(file)
                                : kernel.tiling_bytes != nullptr ? kernel.tiling_bytes()
                                                                 : std::string(kUnknownTilingBytes, '\0');
      arguments[index].address = NewBuffer("tiling", bytes.size(), bytes.data());
    }
  }

  int64_t blocks = 0;
  std::vector<KernelArgument> arguments;
  void* workspace = nullptr;
};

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

const std::vector<TilingField>& TilingFields() {
  fields_were_read = true;
  return tiling_fields;
}

void RefuseField(const TilingField& field, const char* why) {
  throw InputError(fmt::format("cannot set the tiling field {} to {}: {}", field.path, field.value, why));
}

void KernelArgument::Refuse(const char* why) const {
  if (name.empty()) throw InputError("a tensor is given for a parameter that takes a number");
  throw InputError(fmt::format("cannot set the parameter {} to {}: {}", name, number.empty() ? "none" : number, why));
}

int RunOperator(const OperatorKernel& kernel, std::vector<std::string> words) {
  try {
    if (kernel.key_refusal != nullptr) throw InputError(kernel.key_refusal);
    const OperatorCall call(kernel, words);
    const std::function<void()> body = kernel.bind(call.arguments.data());
    const auto block = [&] {
      SetSysWorkSpacePtr(static_cast<uint8_t*>(call.workspace));
      body();
    };
    KernelLaunch(kernel.info, block, call.blocks)();
    if (kernel.idle_refusal != nullptr && WroteNothing()) throw InputError(kernel.idle_refusal);
    if (!tiling_fields.empty() && !fields_were_read) {
      throw InputError("the kernel reached no GET_TILING_DATA: check its key, or give --tiling-struct if it casts");
    }
  } catch (const InputError& error) {
    Refuse(error);
  }
  return 0;
}

}  // namespace aicsim::sim
