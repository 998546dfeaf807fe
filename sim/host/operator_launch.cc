#include "sim/host/operator_launch.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "isa/api/memory/system.h"
#include "isa/record/error.h"
#include "sim/host/operator_macros.h"
#include "sim/host/runtime.h"
#include "sim/io/spelling.h"

namespace aicsim::sim {
namespace {

constexpr uint64_t kUnknownTilingBytes = 1 << 16;

std::vector<TilingLayout*>& Layouts() {
  static std::vector<TilingLayout*> layouts;
  return layouts;
}

const void* tiling_address = nullptr;  // Of the launch that is under way.

[[noreturn]] void RefuseSetting(const TilingSetting& setting, const std::string& why) {
  throw InputError(fmt::format("cannot set the tiling field {} to {}: {}", setting.path, setting.value, why));
}

// A number in a struct.
struct Place {
  const TilingLayout::Field* field = nullptr;
  size_t index = 0;
};

// With no field if the struct has none of that name.
Place PlaceOf(const TilingLayout& layout, const TilingSetting& setting) {
  const size_t dot = setting.path.rfind('.');
  const std::optional<size_t> index = ParseNumber<size_t>(setting.path.substr(dot + 1));
  const std::string path = index && dot != std::string::npos ? setting.path.substr(0, dot) : setting.path;
  std::vector<const TilingLayout::Field*> found;
  for (const TilingLayout::Field& field : layout.fields) {
    if (field.path.ends_with("." + path)) found.push_back(&field);
  }
  if (const auto exact = std::ranges::find(layout.fields, path, &TilingLayout::Field::path);
      exact != layout.fields.end()) {
    found = {&*exact};
  }
  if (found.empty()) return {};
  if (found.size() > 1) RefuseSetting(setting, fmt::format("that could be {} or {}", found[0]->path, found[1]->path));
  if (index.has_value() != (found[0]->count != 0)) {
    RefuseSetting(setting, index ? "the struct has one number there" : "the struct has an array there");
  }
  if (index && *index >= found[0]->count) RefuseSetting(setting, "the array is shorter");
  return {found[0], index.value_or(0)};
}

[[noreturn]] void RefuseUnknown(const TilingSetting& setting, const std::vector<TilingLayout*>& layouts) {
  std::vector<std::string> names;
  for (const TilingLayout* layout : layouts) {
    for (const TilingLayout::Field& field : layout->fields)
      names.push_back(field.path.substr(field.path.rfind('.') + 1));
  }
  if (names.empty()) {
    throw InputError("the kernel reached no GET_TILING_DATA: check its key, or give --tiling-struct if it casts");
  }
  RefuseSetting(setting, fmt::format("the struct has no such member; did you mean {}?", Nearest(setting.path, names)));
}

void RequireAll(const std::vector<TilingSetting>& settings, const std::vector<TilingLayout*>& layouts) {
  for (const TilingSetting& setting : settings) {
    const auto has_it = [&](const TilingLayout* layout) { return PlaceOf(*layout, setting).field != nullptr; };
    if (std::ranges::none_of(layouts, has_it)) RefuseUnknown(setting, layouts);
  }
}

// Which struct the kernel reads shows only when it runs, so each is made ready.
void Prepare(TilingLayout& layout, const OperatorLaunch& launch) {
  layout.was_read = false;
  layout.current = launch.tiling ? *launch.tiling : layout.initial;
  layout.current.resize(layout.initial.size());
  for (const TilingSetting& setting : launch.settings) {
    const auto [field, index] = PlaceOf(layout, setting);
    if (field == nullptr) continue;
    if (!field->type->set(&layout.current[field->offset + index * field->type->bytes],
                          std::strtold(setting.value.c_str(), nullptr))) {
      RefuseSetting(setting, "its type cannot hold that");
    }
  }
}

std::string BytesInGm(const OperatorKernel& kernel, const OperatorLaunch& launch) {
  std::string bytes = launch.tiling.value_or("");
  if (kernel.layout != nullptr) {
    const size_t kept = launch.tiling && !launch.is_planned ? bytes.size() : std::string::npos;
    bytes =
        (kernel.layout->current + bytes.substr(std::min(bytes.size(), kernel.layout->current.size()))).substr(0, kept);
  } else if (!launch.tiling) {
    bytes.resize(kUnknownTilingBytes);
  }
  for (const TilingLayout* layout : Layouts()) {
    if (launch.is_planned || !launch.tiling) bytes.resize(std::max(bytes.size(), layout->current.size()));
  }
  if (launch.is_planned) bytes.resize((bytes.size() + 7) / 8 * 8);
  return bytes;
}

// A row leaves out the zeros at its end.
std::string ValueText(const TilingLayout& layout, const TilingLayout::Field& field) {
  std::vector<std::string> numbers;
  for (size_t i = 0; i < std::max<size_t>(field.count, 1); ++i) {
    const long double value = field.type->get(&layout.current[field.offset + i * field.type->bytes]);
    numbers.push_back(field.type->is_whole     ? fmt::format("{:.0f}", value)
                      : field.type->bytes == 8 ? fmt::format("{}", static_cast<double>(value))
                                               : fmt::format("{}", static_cast<float>(value)));
  }
  while (numbers.size() > 1 && numbers.back() == "0") numbers.pop_back();
  return field.count == 0 ? numbers[0] : "[" + Join(numbers, ",") + "]";
}

Tiling Described(const OperatorLaunch& launch, const std::vector<TilingLayout*>& read) {
  Tiling tiling{.key = launch.key ? std::to_string(*launch.key) : "",
                .workspace_bytes = static_cast<int64_t>(launch.workspace_bytes),
                .bytes = launch.tiling ? std::ssize(*launch.tiling) : 0};
  std::set<std::string> seen;
  for (const TilingLayout* layout : read) {
    std::set<const TilingLayout::Field*> given;
    for (const TilingSetting& setting : launch.settings) given.insert(PlaceOf(*layout, setting).field);
    for (const TilingLayout::Field& field : layout->fields) {
      if (!seen.insert(field.path).second) continue;
      const bool is_missing = !launch.tiling || field.offset >= launch.tiling->size();
      tiling.fields.push_back({field.path, ValueText(*layout, field),
                               given.contains(&field) ? "given"
                               : is_missing           ? "unset"
                                                      : "tiling"});
    }
  }
  return tiling;
}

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

}  // namespace

void TilingLayout::Begin(const void* object, size_t bytes) {
  object_ = static_cast<const char*>(object);
  initial.assign(object_, bytes);
  Layouts().push_back(this);
}

void TilingLayout::Nest(const char* indent, const char* name) {
  path_.resize(depth_ + std::max<size_t>(std::strlen(indent) / 2, 1) - 1);
  path_.emplace_back(name);
}

size_t TilingLayout::Enter(const char* indent, const char* name) {
  Nest(indent, name);
  return std::exchange(depth_, path_.size());
}

void TilingLayout::Leave(size_t depth) { depth_ = depth; }

void TilingLayout::Add(const void* at, size_t count, const NumberType& type) {
  std::vector<std::string> names = path_;
  std::erase(names, "");
  const size_t offset = reinterpret_cast<uintptr_t>(at) - reinterpret_cast<uintptr_t>(object_);
  if (offset < initial.size()) fields.push_back({Join(names, "."), offset, count, &type});
}

void ReadTilingAs(TilingLayout& layout, void* to, const void* from, isa::Site site) {
  CopyTiling(to, from, layout.initial.size(), site);
  if (from != tiling_address || from == nullptr) return;
  std::memcpy(to, layout.current.data(), layout.current.size());
  layout.was_read = true;
}

void* NewBuffer(const std::string& name, uint64_t bytes, const void* content) {
  void* address = ProgramDevice().Allocate(bytes, name);
  if (address == nullptr) throw InputError(fmt::format("the host cannot spare {} bytes for {}", bytes, name));
  return content != nullptr ? std::memcpy(address, content, bytes) : address;
}

// The offset of the pointers, each tensor's rank, index and shape, then the pointers.
void* NewTensorList(const std::vector<void*>& addresses, const std::vector<std::vector<int64_t>>& shapes) {
  std::vector<uint64_t> words = {0};
  for (size_t i = 0; i < shapes.size(); ++i) {
    words.push_back(shapes[i].size() | i << 32);
    words.insert(words.end(), shapes[i].begin(), shapes[i].end());
    if (shapes[i].empty()) words.push_back(1);
  }
  words[0] = words.size() * sizeof(uint64_t);
  for (void* address : addresses) words.push_back(reinterpret_cast<uint64_t>(address));
  return NewBuffer("a tensor list", words.size() * sizeof(uint64_t), words.data());
}

void* WorkspaceArgument(const OperatorKernel& kernel, void* workspace, uint64_t bytes) {
  return static_cast<char*>(workspace) +
         (bytes >= kReservedWorkspaceBytes && !kernel.sets_workspace ? kReservedWorkspaceBytes : 0);
}

void LaunchOperator(const OperatorKernel& kernel, OperatorLaunch launch) {
  if (kernel.key_refusal != nullptr) throw InputError(kernel.key_refusal);
  ProgramDevice device;
  RequireAll(launch.settings, Layouts());
  for (TilingLayout* layout : Layouts()) Prepare(*layout, launch);
  if (kernel.layout != nullptr) kernel.layout->was_read = true;
  launch.arguments.resize(kernel.parameters);
  tiling_address = nullptr;
  if (launch.tiling_index) {
    const std::string bytes = BytesInGm(kernel, launch);
    tiling_address = launch.arguments.at(*launch.tiling_index).address =
        NewBuffer("tiling", bytes.size(), bytes.data());
  }

  const std::function<void()> body = kernel.bind(launch.arguments.data());
  const auto block = [&] {
    SetSysWorkSpacePtr(static_cast<uint8_t*>(launch.workspace));
    if (const isa::Dim3 grid(launch.blocks); launch.block_threads) isa::PrepareThreads(*launch.block_threads, &grid);
    body();
  };
  KernelLaunch(kernel.info, block, launch.blocks, launch.dynamic_ub_bytes, launch.stream)();

  std::vector<TilingLayout*> read = Layouts();
  std::erase_if(read, [](const TilingLayout* layout) { return !layout->was_read; });
  if (launch.tiling_index || launch.key) device->last_launch().tiling = Described(launch, read);
  if (kernel.idle_refusal != nullptr && WroteNothing()) throw InputError(kernel.idle_refusal);
  if (!device->profile().HasErrors()) RequireAll(launch.settings, read);
}

}  // namespace aicsim::sim
