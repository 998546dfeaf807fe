#include "isa/api/state/plain_memory.h"

#include <link.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "isa/api/state/tensor_state.h"
#include "isa/core/core.h"

namespace aicsim::isa {
namespace {

using Window = PlainMemory::Window;

constexpr uint64_t kMaxStrayBytes = uint64_t{16} << 20;

// The part of a loaded program that holds constants, if the address is in one.
Window ConstantsAround(const void* at) {
  Window window{reinterpret_cast<uintptr_t>(at)};
  dl_iterate_phdr(
      [](dl_phdr_info* module, size_t, void* result) {
        Window& found = *static_cast<Window*>(result);
        for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
          const Window candidate{module->dlpi_addr + segment.p_vaddr, segment.p_memsz};
          const bool is_constant =
              segment.p_type == PT_GNU_RELRO || (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) == 0);
          if (!is_constant || found.low - candidate.low >= candidate.bytes) continue;
          found = candidate;
          return 1;
        }
        return 0;
      },
      &window);
  return window;
}

// A core that has its turn keeps it until its next command, and so for as long as the run grows.
void BeginRun(Core& core, const ScalarRuns::Access& access, const ScalarRuns::Place& place) {
  if (core.finish_threads != nullptr) ServeThreads(core, access.at, access.writes);
  const bool is_alone = core.next != core.first || core.function_depth != 0;  // It must not pass the vector code.
  is_alone ? core.Emit(ScalarRuns::Describe(access, place))
           : core.scalar_runs.MakeRoom(core.host(), core.may_scatter());
  if (place.in_gm && access.writes) core.host().TakeTurn();
  if (!is_alone) core.scalar_runs.Begin(access, place);
}

}  // namespace

Window PlainMemory::Discover(const void* at, const GlobalMemory& memory) {
  if (const Window constants = ConstantsAround(at); constants.bytes != 0) return windows_.emplace_back(constants);
  const GlobalMemory::Range* before = memory.Before(at);
  const auto start = [](const GlobalMemory::Range& range) { return reinterpret_cast<uintptr_t>(range.host); };
  if (before != nullptr && before->Holds(at, 1)) return windows_.emplace_back(start(*before), before->bytes, true);
  if (!reaches_host_) return {};
  const size_t next = before != nullptr ? before - memory.ranges().data() + 1 : 0;
  const uintptr_t low = before != nullptr ? start(*before) + before->bytes : 0;
  return windows_.emplace_back(low, (next < memory.ranges().size() ? start(memory.ranges()[next]) : UINTPTR_MAX) - low);
}

void PlainMemory::ForbidHostMemory() {
  if (!std::exchange(reaches_host_, false)) return;
  windows_.clear();
  for (const std::vector<Line>& lines : allocations_) {
    windows_.emplace_back(reinterpret_cast<uintptr_t>(lines.data()), std::span(lines).size_bytes());
  }
}

void* PlainMemory::Allocate(uint64_t bytes) {
  std::vector<Line>& lines = allocations_.emplace_back(bytes / sizeof(Line) + 1);
  windows_.emplace_back(reinterpret_cast<uintptr_t>(lines.data()), std::span(lines).size_bytes());
  return lines.data();
}

void* PlainMemory::Stray(uint64_t bytes) {
  if (bytes > kMaxStrayBytes) Core::Running().host().Stop("");  // The access has been reported.
  if (bytes > stray_bytes_) stray_ = Allocate(stray_bytes_ = 2 * bytes);
  return std::memset(stray_, 0, bytes);
}

void* PlainMemory::BlockLocal(const void* variable, uint64_t bytes) {
  for (const auto& [original, copy] : block_locals_) {
    if (original == variable) return copy;
  }
  return block_locals_.emplace_back(variable, std::memcpy(Allocate(bytes), variable, bytes)).second;
}

bool PlainMemory::IsFirstWarningAt(Site site) {
  if (std::ranges::count(warned_, site) != 0) return false;
  warned_.push_back(site);
  return true;
}

void* BeginUbRun(Core& core, const ScalarRuns::Access& access, const char* api, bool raw, const UbBuffer* buffer) {
  BeginRun(core, access,
           {api, /*in_gm=*/false, raw, static_cast<uint64_t>(access.at - core.ub),
            core.ub + (buffer != nullptr ? buffer->address : 0),
            core.ub + (buffer != nullptr ? buffer->end() : core.ub_bytes)});
  return const_cast<std::byte*>(access.at);
}

void* BeginGmRun(Core& core, const ScalarRuns::Access& access, const char* api, bool raw) {
  const std::optional<uint64_t> address =
      core.CheckGm(access.at, 0, static_cast<int64_t>(access.bytes), api, access.site);
  if (!address) return core.tensor_state().plain.Stray(access.bytes);
  const GlobalMemory::Range& range = *core.memory().Before(access.at);
  BeginRun(core, access, {api, /*in_gm=*/true, raw, *address, range.host, range.host + range.bytes});
  return const_cast<std::byte*>(access.at);
}

}  // namespace aicsim::isa
