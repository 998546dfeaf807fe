// One call of the vector unit: whether the chip has it, the bytes that it touches, and its command.
#include <fmt/core.h>

#include <algorithm>

#include "isa/api/vector/engine.h"
#include "isa/record/wording.h"

namespace aicsim::isa {
namespace {

// The row of each op and variant. A precision mode has none, and takes what its op does where there are registers.
constexpr auto kOfferOf = [] {
  std::array<std::array<Offer, std::size(kVariantNames)>, kOpCount> offers{};
  for (int op = 0; op < kOpCount; ++op) {
    for (Offer& offer : offers[op]) offer = {.on_950 = kOps[op].dtypes, .count_only_on_950 = kOddWidths};
  }
  for (const Offer& offer : kOffers) {
    if (!(offer.on_910b | offer.on_950).empty())
      offers[static_cast<int>(offer.op)][static_cast<int>(offer.variant)] = offer;
  }
  return offers;
}();

[[noreturn, gnu::noinline]] void RefuseCall(const Checks& checks, const Offer& offer, DType dtype) {
  const DTypeSet taken = offer.*checks.chip().dtypes;
  if (taken.Has(dtype)) {
    const DTypeSet by_mask = taken.Without(offer.*checks.chip().count_only_dtypes);
    checks.Refuse(fmt::format("{} with a mask and repeats", Name(dtype)),
                  fmt::format("{} with a count{}{}", Name(dtype), by_mask.empty() ? "" : ", or ", Names(by_mask)));
  }
  if (!taken.empty()) checks.Refuse(Name(dtype), Names(taken));
  const char* form = offer.name == nullptr                ? " in this precision mode"
                     : offer.variant == Variant::kRounded ? kVariantNames[static_cast<int>(offer.variant)]
                     : Is(offer.op, kShifts)              ? " by a tensor"
                                                          : "";
  NotOnThisChip(fmt::format("{}{}", checks.call.api, form).c_str(), checks.call.site);
}

bool Intersect(const Region& a, const Region& b) {
  const Extent first = ExtentOf(a);
  const Extent second = ExtentOf(b);
  const int64_t distance = b.address - a.address;
  return first.low < distance + second.high && distance + second.low < first.high;
}

Region& AppendRun(std::vector<Region>& regions, uint64_t address, uint64_t bytes) {
  static constexpr Region kEmpty;  // Copying it is quicker than the string instruction that would clear a new one.
  Region& region = regions.emplace_back(kEmpty);
  region.address = address;
  region.run_bytes = bytes;
  return region;
}

}  // namespace

bool Touches(std::span<const Region> regions, int64_t address, int64_t bytes) {
  return std::ranges::any_of(regions, [&](const Region& region) { return Intersect(region, Run(bytes, address)); });
}

VectorCall::VectorCall(Call call, Op op, DType dtype, Variant variant, bool counted)
    : Checks(call), emitted_(std::in_place_type<TensorOp>, call.site, call.api, op) {
  const Offer& offer = kOfferOf[static_cast<int>(op)][static_cast<int>(variant)];
  const auto count_only = chip().count_only_dtypes;
  if (!(offer.*chip().dtypes).Has(dtype) || (!counted && count_only != nullptr && (offer.*count_only).Has(dtype)))
    RefuseCall(*this, offer, dtype);
  if (chip().coarse_reciprocals && op == Op::kReciprocal) command.op = Op::kReciprocalCoarse;
  if (chip().coarse_reciprocals && op == Op::kRsqrt) command.op = Op::kRsqrtCoarse;
  state.work.reads.clear();
  state.work.writes.clear();
}

[[gnu::noinline]] void VectorCall::RefuseResult(DType to, DType from, DTypeSet taken) const {
  Refuse(fmt::format("{} to {}", Name(from), Name(to)), fmt::format("{} to {}", Name(from), Names(taken)));
}

[[gnu::noinline]] void VectorCall::UseReserveSlowly(uint32_t bytes) const {
  const uint32_t address = core.ub_bytes - kReservedUbBytes;
  if (Touches(state.work.reads, address, bytes)) {
    return Report(FaultKind::kScratchMisuse,
                  fmt::format("{} overwrites its own source, which lies in the reserved top 8 KiB of UB", call.api),
                  fmt::format("keep all buffers below UB byte {}", address));
  }
  UseReservedUb(Touches(state.work.writes, address, bytes) ? 0 : bytes);
}

[[gnu::noinline]] void VectorCall::AccessRuns(std::vector<Region>& regions, const char* operand, UbRef start,
                                              const Region& region, uint32_t alignment) {
  const int64_t offset = region.address;
  const Extent extent = ExtentOf(region);
  in_bounds_ = in_bounds_ && InUb(operand, start, {offset + extent.low, offset + extent.high}, alignment);
  CopyAxes(AppendRun(regions, static_cast<int32_t>(start.address) + offset, region.run_bytes), region);
}

void VectorCall::AccessRun(std::vector<Region>& regions, const char* operand, UbRef start, int64_t offset,
                           int64_t bytes, uint32_t alignment) {
  in_bounds_ = in_bounds_ && InUb(operand, start, {offset, offset + bytes}, alignment);
  AppendRun(regions, static_cast<int32_t>(start.address) + offset, bytes);
}

void VectorCall::RequireDisjoint() const {
  for (const Region& write : state.work.writes) {
    if (std::ranges::any_of(state.work.reads, [&](const Region& read) { return Intersect(read, write); })) {
      return Report(FaultKind::kOperandOverlap, fmt::format("{}'s destination overlaps its source", call.api),
                    "give the result a buffer of its own: this call does not work in place");
    }
  }
}

void VectorCall::DescribeSource(DType dtype, UbRef at, uint32_t block_stride, uint32_t repeat_stride) {
  state.work.sources[command.sources.size()] = {dtype, at.address, block_stride, repeat_stride};
  command.sources = {state.work.sources.data(), command.sources.size() + 1};
}

bool VectorCall::Issue(std::span<const Stream> streams) {
  if (!in_bounds_) return false;
  command.reads = state.work.reads;
  command.writes = state.work.writes;
  core.Emit(emitted_);
  if (core.inspector != nullptr) [[unlikely]]
    BeginInspection(streams);
  return true;
}

const VectorModes& AwaitVectorUnit(Site site) {
  const Checks checks({"", site});
  checks.Hand(Pipe::kVector, Pipe::kScalar);
  return checks.state.vector;
}

std::byte* VectorCall::Scratch(int index, size_t bytes) const {
  std::vector<std::byte>& scratch = state.work.scratch[index];
  if (scratch.size() < bytes + lanes::kLoopBytes) scratch.resize(bytes + lanes::kLoopBytes);
  return scratch.data();
}

[[gnu::noinline]] void VectorCall::WarnOfNoWork() const {
  if (!chip().registers) return;
  Warn(FaultKind::kParamRange,
       fmt::format("{} is given no elements, and the 950 does not promise that it then does nothing", call.api),
       "skip the call when there is no work");
}

}  // namespace aicsim::isa
