#include "isa/api/state/device_code.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/api/memory/checks.h"
#include "isa/core/rewritten.h"

namespace aicsim::isa {
namespace {

std::vector<GmVariable>& TheGmVariables() {
  static auto* const variables = new std::vector<GmVariable>;  // A launch may come from a destructor.
  return *variables;
}

const char* NameOfAccess(const ScalarRuns::Access& access, bool raw) {
  return !raw ? "operator()" : access.writes ? "a store through a pointer" : "a load through a pointer";
}

UbBuffer* BufferAround(UbLayout& layout, uint64_t address) {
  const auto found = std::ranges::find_if(layout.buffers, [&](const UbBuffer& buffer) {
    return !buffer.covered && address - buffer.address < buffer.bytes;
  });
  return found != layout.buffers.end() ? &*found : nullptr;
}

// A pointer is held to the buffer that it points into, unless it goes backwards: it may be the end of the one before.
void* AccessUb(const ScalarRuns::Access& access, const std::byte* base, bool raw) {
  const Checks checks({NameOfAccess(access, raw), access.site});
  Core& core = checks.core;
  const int64_t offset = access.at - core.ub;
  const auto address = static_cast<uint32_t>(std::clamp<int64_t>(offset, -(1 << 30), 1 << 30));
  UbBuffer* buffer = BufferAround(checks.state.layout, std::min(base, access.at) - core.ub);
  if (buffer == nullptr) buffer = BufferAround(checks.state.layout, offset);
  const auto bytes = static_cast<int64_t>(std::min<uint64_t>(access.bytes, INT32_MAX));
  if (!checks.InUb("element", {address, buffer}, {0, bytes}, 1)) return checks.state.plain.Stray(access.bytes);

  if (core.function_depth == 0) return BeginUbRun(core, access, checks.call.api, raw, buffer);
  if (access.writes) {  // In vector code it is the vector pipe's, and in order with that pipe's other work.
    const Region written{.address = address, .run_bytes = access.bytes};
    core.Emit(TensorOp{.site = access.site,
                       .api = checks.call.api,
                       .op = Op::kDuplicate,
                       .scalar_source = true,
                       .repeats = 1,
                       .writes = {&written, 1}});
  }
  return core.ub + address;
}

[[gnu::noinline]] void* AccessSlowly(Core& core, ScalarRuns::Access access, const std::byte* base, bool from_number) {
  if (Threads* threads = core.tensor_state().threads.running) {
    return AccessFromThread(*threads, const_cast<std::byte*>(access.at), access.bytes, access.writes, access.site);
  }
  const auto is_in_ub = [&](const std::byte* at) { return static_cast<uint64_t>(at - core.ub) < Core::kMaxUbBytes; };
  if (const auto offset = reinterpret_cast<uintptr_t>(access.at); from_number && offset < Core::kMaxUbBytes) {
    base = access.at = core.ub + offset;
    if (core.next == core.first && core.scalar_runs.Lengthen(access)) return core.ub + offset;
  }
  if (access.bytes == 0 || reinterpret_cast<uintptr_t>(access.at) - core.stack_low < core.stack_bytes) {
    return const_cast<std::byte*>(access.at);
  }
  if (is_in_ub(base) || is_in_ub(access.at)) return AccessUb(access, base, !core.scalar_runs.IsReference(base));

  PlainMemory& plain = core.tensor_state().plain;
  const PlainMemory::Window window = plain.WindowOf(access.at, core.memory());
  if (window.bytes != 0 && !window.is_gm && (window.Holds(base) || !plain.WindowOf(base, core.memory()).is_gm)) {
    return const_cast<std::byte*>(access.at);
  }
  const bool raw = !core.scalar_runs.IsReference(base);
  return BeginGmRun(core, access, NameOfAccess(access, raw), raw);
}

}  // namespace

extern "C" {

// What device functions use when host code calls them: all memory counts as its stack.
CoreState aicsim_no_core = {.stack_bytes = UINTPTR_MAX};

void* aicsim_access(void* at, const void* base, uint64_t bytes, uint32_t flags, Site site) {
  constexpr uint32_t kBoth = kRawRead | kRawWrite;
  if ((flags & kBoth) == kBoth) {
    void* const read = aicsim_access(at, base, bytes, flags & ~kRawWrite, site);
    return aicsim_access(read, read == at ? base : read, bytes, flags & ~kRawRead, site);
  }
  Core& core = static_cast<Core&>(*running);
  const ScalarRuns::Access access{site, static_cast<std::byte*>(at), bytes, (flags & kRawWrite) != 0};
  if (core.next == core.first && core.scalar_runs.Lengthen(access)) return at;
  return AccessSlowly(core, access, static_cast<const std::byte*>(base), (flags & kRawFromNumber) != 0);
}

void aicsim_enter_kernel() {
  if (running != nullptr) Core::Running().tensor_state().plain.ForbidHostMemory();
}

void* aicsim_block_local(void* variable, uint64_t bytes) {
  return running != nullptr ? Core::Running().tensor_state().plain.BlockLocal(variable, bytes) : variable;
}

void* aicsim_ub_array(const void* variable, uint64_t bytes, Site site) {
  return AllocateUbArray(bytes, variable, site);
}

void aicsim_gm_variable(void* variable, uint64_t bytes, const char* name) {
  std::vector<GmVariable>& variables = TheGmVariables();
  if (std::ranges::count(variables, variable, &GmVariable::host) == 0) variables.push_back({variable, bytes, name});
}

void aicsim_zero_divisor(Site site) {
  if (running == nullptr || !Core::Running().tensor_state().plain.IsFirstWarningAt(site)) return;
  Checks({"a division", site})
      .Report(FaultKind::kZeroDivisor, "this divides an integer by zero, for which the chip documents no result",
              "test the divisor first");
}

void aicsim_host_call(const char* name, Site site) {
  if (running == nullptr || !Core::Running().tensor_state().plain.IsFirstWarningAt(site)) return;
  Checks({name, site})
      .Warn(FaultKind::kConstraint,
            fmt::format("device code calls {}, which is a function of the host's libraries", name),
            "use a call of Ascend C, or write it as an __aicore__ function");
}
}

const std::vector<GmVariable>& GmVariables() { return TheGmVariables(); }

}  // namespace aicsim::isa
