// The checks that every call of the memory-based API makes before it touches memory. Users' files do not include this.
#pragma once

#include <cstdint>
#include <optional>

#include "isa/api/memory/operands.h"
#include "isa/core/core.h"
#include "isa/core/tensor_state.h"

namespace aicsim::isa {

constexpr int64_t CeilDiv(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }
constexpr int64_t WholeBlocks(int64_t bytes) { return CeilDiv(bytes, kBlockBytes) * kBlockBytes; }

// The bytes from `low` up to `high`, relative to some address.
struct Extent {
  int64_t low = 0;
  int64_t high = 0;
};

Extent ExtentOf(const Region& region);

// One call in progress on the running core.
class Checks {
 public:
  explicit Checks(Call call) : call(call), core(Core::Running(call.site)), state(core.tensor_state()) {}

  // Whether the access may go ahead. As on the chip, one that overruns only its own buffer does.
  bool InUb(const char* operand, UbRef start, Extent extent, uint32_t alignment = kBlockBytes) const {
    const int64_t address = static_cast<int32_t>(start.address);
    const UbBuffer* buffer = start.buffer;
    return (buffer != nullptr && address + extent.low >= buffer->address && address + extent.high <= buffer->end() &&
            (address & (alignment - 1)) == 0) ||
           InUbSlowly(operand, start, extent, alignment);
  }
  std::optional<uint64_t> InGm(const void* start, Extent extent) const {
    return core.CheckGm(start, extent.low, extent.high, call.api, call.site);
  }

  bool InRange(const char* parameter, int64_t value, int64_t lowest, int64_t highest) const {
    if (value >= lowest && value <= highest) return true;
    ReportRange(parameter, value, lowest, highest);
    return false;
  }
  // What a field of so many bits keeps of the value.
  uint32_t Narrow(const char* parameter, int64_t value, int bits) const {
    const int64_t highest = (int64_t{1} << bits) - 1;
    InRange(parameter, value, 0, highest);
    return value & highest;
  }

  void Require(Arch arch, const char* feature = nullptr) const {
    if (core.arch != arch) NotOnThisChip(feature != nullptr ? feature : call.api, call.site);
  }
  // Ends the launch unless the running chip's call takes this dtype. An empty set means that the chip lacks the call.
  void RequireDType(DType dtype, DTypeSet on_950, DTypeSet on_910b) const {
    const DTypeSet taken = core.arch == Arch::k950 ? on_950 : on_910b;
    if (!taken.Has(dtype)) RefuseDType(dtype, taken);
  }
  void Report(FaultKind kind, std::string message, std::string fix) const {
    core.Report({kind, call.site, std::move(message), std::move(fix)});
  }
  // For what a page forbids, though its harm is unknown.
  void Warn(FaultKind kind, std::string message, std::string fix) const {
    core.Report({kind, call.site, std::move(message), std::move(fix), {}, Severity::kWarning});
  }

  const Call call;
  Core& core;
  TensorState& state;

 private:
  bool InUbSlowly(const char* operand, UbRef start, Extent extent, uint32_t alignment) const;
  [[noreturn]] void RefuseDType(DType dtype, DTypeSet taken) const;
  void ReportRange(const char* parameter, int64_t value, int64_t lowest, int64_t highest) const;
};

}  // namespace aicsim::isa
