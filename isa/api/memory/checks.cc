#include "isa/api/memory/checks.h"

#include <fmt/core.h>

#include <algorithm>

namespace aicsim::isa {

Extent ExtentOf(const Region& region) {
  // No allocation is this large, and five such reaches still fit the sum.
  constexpr int64_t kFar = int64_t{1} << 58;
  Extent extent{0, static_cast<int64_t>(region.run_bytes)};
  for (int i = 0; i < region.rank; ++i) {
    int64_t reach = 0;
    if (__builtin_mul_overflow(region.axes[i].stride_bytes, region.axes[i].count - 1, &reach)) reach = kFar;
    (reach < 0 ? extent.low : extent.high) += std::clamp(reach, -kFar, kFar);
  }
  return extent;
}

UbRef UbRefOf(const void* pointer) {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  const uintptr_t offset =
      address < Core::kMaxUbBytes ? address : address - reinterpret_cast<uintptr_t>(Core::Running().ub);
  return {offset < Core::kMaxUbBytes ? static_cast<uint32_t>(offset) : UbRef::kUnset};
}

bool Checks::InUbSlowly(const char* operand, UbRef start, Extent extent, uint32_t alignment) const {
  const int64_t address = static_cast<int32_t>(start.address);
  const UbBuffer* buffer = start.buffer;
  if (buffer == nullptr && start.address - UbRef::kUnset < Core::kMaxUbBytes) {
    Report(FaultKind::kUbOutOfBounds, fmt::format("{}'s {} has no memory in UB", call.api, operand),
           "take the tensor from a queue, a TBuf or an allocator first");
    return false;
  }

  const bool aligned = (address & (alignment - 1)) == 0;
  if (!aligned) {
    Report(FaultKind::kUbMisaligned,
           fmt::format("{}'s {} starts at UB byte {}, which is not a multiple of {}", call.api, operand, address,
                       alignment),
           fmt::format("start the operand on a {}-byte boundary, padding each row if need be", alignment));
  }

  const int64_t low = address + extent.low;
  const int64_t high = address + extent.high;
  const bool in_ub = low >= 0 && high <= core.ub_bytes;
  if (buffer != nullptr && (low < buffer->address || high > buffer->end())) {
    core.Report({FaultKind::kUbOutOfBounds,
                 call.site,
                 fmt::format("{}'s {} covers bytes {}..{} of a {} that has {}", call.api, operand,
                             low - buffer->address, high - 1 - buffer->address, buffer->what, buffer->bytes),
                 "check the offset and the length, or make the buffer larger",
                 {{buffer->site, fmt::format("the {} is made here", buffer->what)}}});
  } else if (!in_ub) {
    Report(
        FaultKind::kUbOutOfBounds,
        fmt::format("{}'s {} covers UB bytes {}..{}, but UB has {}", call.api, operand, low, high - 1, core.ub_bytes),
        "check the operand's offset and the length");
  }
  return in_ub;
}

void Checks::RefuseDType(DType dtype, DTypeSet taken) const {
  std::string names;
  for (int i = 0; i < kDTypeCount; ++i) {
    if (taken.Has(static_cast<DType>(i))) names += (names.empty() ? "" : ", ") + std::string(kDTypes[i].name);
  }
  if (names.empty()) NotOnThisChip(call.api, call.site);
  core.Refuse(call.site, fmt::format("{} does not take {} on the {}, where it takes {}", call.api, Name(dtype),
                                     Name(core.arch), names));
}

void Checks::ReportRange(const char* parameter, int64_t value, int64_t lowest, int64_t highest) const {
  Report(FaultKind::kParamRange,
         fmt::format("{}'s {} is {}, outside {}..{}", call.api, parameter, value, lowest, highest),
         value > highest ? "split the work into several calls, each within the range" : "pass a value in the range");
}

}  // namespace aicsim::isa
