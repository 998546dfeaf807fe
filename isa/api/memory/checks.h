// The checks that every call of the memory-based API makes before it touches memory. Users' files do not include this.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "isa/api/memory/operands.h"
#include "isa/api/state/tensor_state.h"
#include "isa/core/core.h"
#include "isa/core/features.h"

namespace aicsim::isa {

constexpr int64_t CeilDiv(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }
constexpr int64_t WholeBlocks(int64_t bytes) { return CeilDiv(bytes, kBlockBytes) * kBlockBytes; }

// The bytes from `low` up to `high`, relative to some address.
struct Extent {
  int64_t low = 0;
  int64_t high = 0;
};

inline Extent ExtentOf(const Region& region) {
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
// Whether two of its runs share a byte.
bool OverlapsItself(const Region& region);

// The top of UB, where the vendor's routines and compiler keep data of their own.
inline constexpr uint32_t kReservedUbBytes = 8192;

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

  // Ends the launch unless the chip has `what`, which is the call itself by default.
  void Require(bool feature, const char* what = nullptr) const {
    if (!feature) NotOnThisChip(what != nullptr ? what : call.api, call.site);
  }
  // Ends the launch: the chip's call does not take `given`, but takes `instead`.
  [[noreturn]] void Refuse(std::string_view given, std::string_view instead) const;
  // Ends the launch unless the running chip's call takes this dtype. An empty set means that the chip lacks the call.
  void RequireDType(DType dtype, DTypeSet on_950, DTypeSet on_910b) const {
    RequireDType(dtype, Offer{.on_910b = on_910b, .on_950 = on_950}.*chip().dtypes);
  }
  void RequireDType(DType dtype, DTypeSet taken) const {
    if (!taken.Has(dtype)) RefuseDType(dtype, taken);
  }
  void RequireCast(DType to, DType from, lanes::Rounding rounding, Roundings CastOffer::* column) const;
  void Report(FaultKind kind, std::string message, std::string fix) const {
    core.Report({kind, call.site, std::move(message), std::move(fix)});
  }
  // For what a page forbids, though its harm is unknown.
  void Warn(FaultKind kind, std::string message, std::string fix) const {
    core.Report({kind, call.site, std::move(message), std::move(fix), {}, Severity::kWarning});
  }
  void Caution(const char* parameter, int64_t value, int64_t lowest, int64_t highest) const {
    if (value < lowest || value > highest) ReportRange(parameter, value, lowest, highest, Severity::kWarning);
  }

  // The call, which has been emitted, keeps so many bytes of its own at the start of the reserved top of UB.
  void UseReservedUb(uint32_t bytes) const {
    if (state.layout.reaches_reserve) UseReservedUbSlowly(bytes);
  }
  // Makes `target` wait for the work that `source` has been given, as the vendor's routines do within themselves.
  void Hand(Pipe source, Pipe target) const;
  // Reports the use of a mode that an earlier kernel left on this core.
  void ReportInherited(const char* mode, Site setter) const;

  const Features& chip() const { return FeaturesOf(core.arch); }

  const Call call;
  Core& core;
  TensorState& state;

 private:
  bool InUbSlowly(const char* operand, UbRef start, Extent extent, uint32_t alignment) const;
  [[noreturn]] void RefuseDType(DType dtype, DTypeSet taken) const;
  void ReportRange(const char* parameter, int64_t value, int64_t lowest, int64_t highest,
                   Severity severity = Severity::kError) const;
  void UseReservedUbSlowly(uint32_t bytes) const;
};

}  // namespace aicsim::isa
