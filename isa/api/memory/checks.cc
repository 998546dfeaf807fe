#include "isa/api/memory/checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "isa/record/wording.h"

namespace aicsim::isa {

[[gnu::noinline]] bool OverlapsItself(const Region& region) {
  std::array axes = region.axes;
  for (Region::Axis& axis : axes) axis.stride_bytes = std::abs(axis.stride_bytes);
  const std::span used = std::span(axes).first(region.rank);
  std::ranges::partial_sort(used, used.end(), {}, &Region::Axis::stride_bytes);  // std::sort trips -Warray-bounds
  const auto run_bytes = static_cast<int64_t>(region.run_bytes);
  int64_t span = run_bytes;
  int64_t bytes = run_bytes;
  bool nested = true;
  for (const auto [count, stride_bytes] : used) {
    nested &= count == 1 || stride_bytes >= span;
    span += (count - 1) * stride_bytes;
    if ((bytes *= count) > span) return true;
  }
  if (nested) return false;

  // The axes interleave, which is rare.
  std::vector<int64_t> starts = {0};
  for (const auto [count, stride_bytes] : used) {
    for (size_t i = 0, end = starts.size() * (count - 1); i < end; ++i) starts.push_back(starts[i] + stride_bytes);
  }
  std::ranges::sort(starts);
  return std::ranges::adjacent_find(starts, [&](int64_t a, int64_t b) { return b - a < run_bytes; }) != starts.end();
}

UbRef UbRefOf(const void* pointer) {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  const uintptr_t offset =
      address < Core::kMaxUbBytes ? address : address - reinterpret_cast<uintptr_t>(Core::Running().ub);
  return {offset < Core::kMaxUbBytes ? static_cast<uint32_t>(offset) : UbRef::kUnset};
}

[[gnu::noinline]] bool Checks::InUbSlowly(const char* operand, UbRef start, Extent extent, uint32_t alignment) const {
  const int64_t address = static_cast<int32_t>(start.address);
  const UbBuffer* buffer = start.buffer;
  if (buffer == nullptr && start.address - UbRef::kUnset < Core::kMaxUbBytes) {
    Report(FaultKind::kUbOutOfBounds, fmt::format("{}'s {} has no memory in UB", call.api, operand),
           "take the tensor from a queue, a TBuf or an allocator first");
    return false;
  }

  if (const Space space = SpaceAt(start.address); space != Space::kUb) {
    Report(FaultKind::kWrongPosition,
           fmt::format("{}'s {} is in {}, but must be in UB", call.api, operand, Name(space)),
           "only the cube's copies, loads, Mmad and Fixpipe reach that memory");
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

void RefuseDType(Call call, DType dtype, DTypeSet taken) { Checks(call).Refuse(Name(dtype), Names(taken)); }
void RequireRegisters(Call call) { Checks(call).Require(Checks(call).chip().registers); }
void Refuse(Call call, const char* given, const char* instead) { Checks(call).Refuse(given, instead); }

[[gnu::noinline]] void Checks::Refuse(std::string_view given, std::string_view instead) const {
  core.Refuse(call.site, fmt::format("{} does not take {} on the {}, where it takes {}", call.api, given,
                                     Name(core.arch), instead));
}

[[gnu::noinline]] void Checks::RefuseDType(DType dtype, DTypeSet taken) const {
  Require(!taken.empty());
  Refuse(Name(dtype), Names(taken));
}

void Checks::RequireCast(DType to, DType from, lanes::Rounding rounding, Roundings CastOffer::* column) const {
  static constexpr auto kByPair = [] {
    std::array<std::array<CastOffer, kDTypeCount>, kDTypeCount> offers{};
    for (int pair = 0; pair < kDTypeCount * kDTypeCount; ++pair) {
      offers[pair / kDTypeCount][pair % kDTypeCount] =
          CastOfferOf(static_cast<DType>(pair / kDTypeCount), static_cast<DType>(pair % kDTypeCount));
    }
    return offers;
  }();
  const Roundings taken = kByPair[static_cast<int>(to)][static_cast<int>(from)].*column;
  if (Has(taken, rounding)) return;
  if (taken != kNoCast) {
    Refuse(fmt::format("{} from {} to {}", kRoundingNames[static_cast<int>(rounding)], Name(from), Name(to)),
           Names(taken));
  }
  DTypeSet sources;
  DTypeSet targets;
  for (const CastOffer& offer : kCastOffers) {
    if (offer.*column != kNoCast) sources = sources | offer.from;
    if (offer.*column != kNoCast && offer.from == from) targets = targets | offer.to;
  }
  RequireDType(from, sources);
  Refuse(fmt::format("{} to {}", Name(from), Name(to)), fmt::format("{} to {}", Name(from), Names(targets)));
}

[[gnu::noinline]] void Checks::ReportRange(const char* parameter, int64_t value, int64_t lowest, int64_t highest,
                                           Severity severity) const {
  const bool splits = value > highest && severity == Severity::kError;
  core.Report({.kind = FaultKind::kParamRange,
               .site = call.site,
               .message = fmt::format("{}'s {} is {}, outside {}..{}", call.api, parameter, value, lowest, highest),
               .fix = splits ? "split the work into several calls, each within the range" : "pass a value in the range",
               .severity = severity});
}

void Checks::UseReservedUbSlowly(uint32_t bytes) const {
  const uint32_t address = core.ub_bytes - kReservedUbBytes;
  const auto buffer = std::ranges::find_if(state.layout.buffers, [&](const UbBuffer& candidate) {
    return !candidate.covered && candidate.end() > address && candidate.end() <= core.ub_bytes;
  });
  if (buffer == state.layout.buffers.end()) return;
  core.Report({FaultKind::kScratchMisuse,
               call.site,
               fmt::format("{} keeps data of its own in the top 8 KiB of UB, where a {} lies", call.api, buffer->what),
               fmt::format("keep all buffers below UB byte {}", address),
               {{buffer->site, fmt::format("the {} is made here", buffer->what)}},
               Severity::kWarning});
  core.Spoil(address, bytes, call.api, call.site);
}

void Checks::Hand(Pipe source, Pipe target) const {
  constexpr uint32_t kFlag = 14;  // An id that neither kernels nor queues use.
  core.Emit(Sync{call.site, Sync::Kind::kSet, source, target, Sync::Origin::kLibrary, kFlag});
  core.Emit(Sync{call.site, Sync::Kind::kWait, target, source, Sync::Origin::kLibrary, kFlag});
}

[[gnu::noinline]] void Checks::ReportInherited(const char* mode, Site setter) const {
  core.Report({FaultKind::kStateLeak,
               call.site,
               fmt::format("{} runs under {} that an earlier kernel or block left on this core", call.api, mode),
               "call InitSocState at the start of a kernel that makes no TPipe",
               {{setter, "it is set here"}},
               Severity::kError});
}

}  // namespace aicsim::isa
