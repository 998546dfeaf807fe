#include "isa/api/library/contract.h"

#include <fmt/core.h>

#include <algorithm>
#include <exception>

namespace aicsim::isa::library {
namespace {

bool IsEmpty(Extent bytes) { return bytes.low >= bytes.high; }
bool Meet(Extent a, Extent b) { return std::max(a.low, b.low) < std::min(a.high, b.high); }

}  // namespace

void RequireFunction(const Request& request, DType dtype) { const Contract contract(request, dtype); }

Contract::Contract(const Request& request, DType dtype)
    : Checks({InfoOf(request.function).name, request.site}), request(request), table{core.arch}, dtype_(dtype) {
  const FunctionInfo& info = InfoOf(request.function);
  if (on_910b() && info.instead != nullptr) {
    core.Refuse(call.site, fmt::format("{} does not exist on the {}, only on the {}: use {}", call.api, Name(core.arch),
                                       Name(Arch::k950), info.instead));
  }
  RequireDType(dtype, info.on_950, info.on_910b);
}

// ---- Rules

void Contract::RequireDTypeOf(const char* operand, DType dtype, DTypeSet taken) const {
  if (taken.Has(dtype)) return;
  const std::string name = fmt::format("{}'s {}, beside {} data,", call.api, operand, Name(dtype_));
  Checks({name.c_str(), call.site}).RequireDType(dtype, taken, taken);
}

void Contract::Expect(bool holds, const char* rule) const {
  if (holds) return;
  Warn(FaultKind::kConstraint, fmt::format("{}'s page asks that {}", call.api, rule),
       "keep to it: the chip's result is not promised otherwise");
}

void Contract::ExpectMultiple(const char* parameter, int64_t value, int64_t multiple) const {
  if (multiple == 0 || value % multiple == 0) return;
  Warn(FaultKind::kConstraint,
       fmt::format("{}'s {} is {}, and its page asks for a multiple of {}", call.api, parameter, value, multiple),
       "pad the data to such a length");
}

void Contract::RequireWholeBlocks(const char* parameter, int64_t pitch, const Operand& tensor, int64_t rows) const {
  const int64_t block = 8 * kBlockBytes / Bits(tensor.dtype);
  if (pitch % block == 0) return;
  if (!on_910b() || rows <= 1) return ExpectMultiple(parameter, pitch, block);
  Report(FaultKind::kUbMisaligned,
         fmt::format("{}'s {} is {}, so its rows of {} do not start on 32-byte boundaries", call.api, parameter, pitch,
                     Name(tensor.dtype)),
         fmt::format("pad each row to a multiple of {} elements", block));
}

// ---- Operands

Contract& Contract::Add(const char* name, const Operand& operand, bool written, bool bulk) {
  last_was_added_ = operand.kind == Operand::Kind::kTensor;
  if (!last_was_added_) return *this;
  const int64_t address = static_cast<int32_t>(operand.at.address);
  tensors_.at(count_++) = {name, address, operand.dtype, written};
  if (address % kBlockBytes == 0 || (!bulk && may_be_unaligned)) return *this;
  core.Report({FaultKind::kUbMisaligned,
               call.site,
               fmt::format("{}'s {} starts at UB byte {}, which is not a multiple of 32", call.api, name, address),
               "start the operand on a 32-byte boundary, padding each row if need be",
               {},
               bulk ? Severity::kError : Severity::kWarning});
  return *this;
}

Contract& Contract::Source(const char* name, const Operand& operand, std::optional<InPlace> in_place,
                           const Operand* result) {
  Add(name, operand, false, true);
  if (!last_was_added_) return *this;
  Tensor& source = tensors().back();
  source.in_place = OnThisChip(in_place.value_or(InfoOf(request.function).in_place));
  source.partner = result != nullptr ? result->at.address : tensors_[0].address;
  return *this;
}

Contract& Contract::GivenUpIf(bool destroyed) {
  if (last_was_added_) tensors().back().given_up = destroyed;
  return *this;
}

const char* Contract::Reaches(UbRef start, bool writes, Extent extent) {
  const char* name = nullptr;
  for (Tensor& tensor : tensors()) {
    if (tensor.address != start.address || tensor.written != writes) continue;
    const Extent bytes{tensor.address + extent.low, tensor.address + extent.high};
    tensor.bytes = IsEmpty(tensor.bytes)
                       ? bytes
                       : Extent{std::min(tensor.bytes.low, bytes.low), std::max(tensor.bytes.high, bytes.high)};
    if (name == nullptr) name = tensor.name;
  }
  return name != nullptr ? name : writes ? "dst" : "src";
}

InPlace Contract::OnThisChip(InPlace rule) const {
  const auto breaks_if = [&](bool condition) { return on_910b() && condition ? InPlace::kBreaks : InPlace::kWorks; };
  switch (rule) {
    case InPlace::kBreaksOn910B:
      return breaks_if(true);
    case InPlace::kOnlyHalfOn910B:
      return breaks_if(dtype_ != DType::kF16);
    case InPlace::kBreaksIfReused:
      return breaks_if(reuses_floats());
    default:
      return rule;
  }
}

void Contract::CheckOverlap(const Tensor& result, const Tensor& other) const {
  if (!Meet(result.bytes, other.bytes)) return;
  const bool coincide = result.address == other.address;
  const bool are_partners = coincide && other.partner == result.address && Bits(result.dtype) <= Bits(other.dtype);
  if (are_partners && other.in_place == InPlace::kWorks) return;
  // A result that stays behind what has been read may do no harm. Nor need two results, if one is not used.
  const bool trails = result.bytes.low <= other.bytes.low && result.bytes.high <= other.bytes.high;
  const bool breaks =
      other.written ? &result == tensors_.data() : other.in_place == InPlace::kBreaks || !(are_partners || trails);
  core.Report({FaultKind::kOperandOverlap,
               call.site,
               fmt::format("{}'s {} {} its {}, which {} on the {}", call.api, result.name,
                           coincide ? "lies over" : "partly overlaps", other.name,
                           breaks ? "gives wrong results" : "is not promised to work", Name(core.arch)),
               fmt::format("give {} a buffer of its own", result.name),
               {},
               breaks ? Severity::kError : Severity::kWarning});
}

// ---- Scratch

// All that lies above TPipe's buffers, the reserved top of UB included.
Workspace Contract::FreeUb() const {
  const AscendC::TBuffAddr free = FreeSpace(AscendC::TPosition::VECCALC, call.site);
  uint32_t start = free.bufferAddr;
  if (state.layout.pipe == nullptr) {
    Expect(false, "a kernel with no TPipe, from whose free UB it takes its scratch, pass a sharedTmpBuffer");
    for (const UbBuffer& buffer : state.layout.buffers) start = std::max<uint32_t>(start, WholeBlocks(buffer.end()));
  }
  const int64_t end = state.layout.high_array_bytes != 0 ? free.bufferAddr + free.dataLen : core.ub_bytes;
  return {{start}, std::max<int64_t>(end - start, 0)};
}

Contract& Contract::Takes(const Scratch& scratch, int64_t planned_bytes) {
  int64_t needed = scratch.needed;
  int64_t written = scratch.written;
  if (needed <= 0 && written <= 0) return *this;
  int64_t slack = 0;
  // The 910B works through as many rows at a time as its tiling says, whatever room it is given.
  if (on_910b() && planned_bytes > 0 && needed > 0) {
    if (planned_bytes < needed) {
      Report(FaultKind::kScratchMisuse,
             fmt::format("{}'s tiling was made for {} bytes of scratch, but the call needs at least {}", call.api,
                         planned_bytes, needed),
             "give the tiling function no less than the minimum that the size function gives");
    }
    written = std::min(written, planned_bytes);
    // The figures are a little generous, and one of the vendor's examples is short by a part of its last row.
    if (written >= 2 * needed) slack = needed - 1;
    needed = std::max(needed, written / needed * needed);
  }

  const bool given = request.workspace.bytes != Workspace::kNotGiven;
  const Workspace room = given ? request.workspace : FreeUb();
  if (room.bytes + slack < needed) {
    Report(given ? FaultKind::kScratchMisuse : FaultKind::kUbOverflow,
           fmt::format("{} needs {} bytes of scratch on the {}{}, but {} {}", call.api, needed, Name(core.arch),
                       needed > scratch.needed ? " with this tiling" : "",
                       given ? "its sharedTmpBuffer has" : "InitBuffer has left only", room.bytes),
           given ? "make the buffer that large; the function's TmpSize function gives the figure on the host"
                 : "leave that much of UB free, or pass a sharedTmpBuffer");
  }
  written = std::min(written, room.bytes);
  if (written > 0 && (!given || InUb("sharedTmpBuffer", room.at, {0, written}))) {
    scratch_ = {room.at.address, room.at.address + written};
  }
  return *this;
}

void Contract::SpoilAroundResults(Extent bytes, std::span<const Tensor> others) {
  if (IsEmpty(bytes)) return;
  if (others.empty()) return core.Spoil(bytes.low, bytes.high - bytes.low, call.api, call.site);
  const Tensor& next = others.front();
  if (!next.written || !Meet(bytes, next.bytes)) return SpoilAroundResults(bytes, others.subspan(1));
  SpoilAroundResults({bytes.low, next.bytes.low}, others.subspan(1));
  SpoilAroundResults({next.bytes.high, bytes.high}, others.subspan(1));
}

Contract::~Contract() noexcept(false) {
  if (std::uncaught_exceptions() != 0) return;
  for (const Tensor& tensor : tensors()) {
    for (const Tensor& other : tensors()) {
      if (tensor.written && (!other.written || &tensor < &other)) CheckOverlap(tensor, other);
    }
    if (!Meet(scratch_, tensor.bytes)) continue;
    const bool given = request.workspace.bytes != Workspace::kNotGiven;
    Report(FaultKind::kScratchMisuse,
           fmt::format("{}'s {} lies in {}, which the call overwrites", call.api, tensor.name,
                       given ? "its sharedTmpBuffer" : "the free UB that it takes as scratch"),
           "pass a sharedTmpBuffer that holds nothing else");
  }
  SpoilAroundResults(scratch_, tensors());
  SpoilAroundResults(spoilt_, tensors());
  for (const Tensor& tensor : tensors()) {
    if (tensor.given_up) SpoilAroundResults(tensor.bytes, tensors());
  }
}

}  // namespace aicsim::isa::library
