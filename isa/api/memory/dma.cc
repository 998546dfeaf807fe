#include "isa/api/memory/dma.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "isa/lanes/lanes.h"

namespace aicsim::isa {
namespace {

using Way = CopyEnds::Way;

// An allocation this large is taken not to fit the host's caches.
constexpr uint64_t kUncachedBytes = 8 << 20;

}  // namespace

void DescribeSide(Region& region, const Transfer& transfer, int64_t Transfer::Axis::* stride) {
  region.run_bytes = transfer.run_bytes;
  region.rank = transfer.rank;
  for (int i = 0; i < transfer.rank; ++i) region.axes[i] = {transfer.axes[i].count, transfer.axes[i].*stride};
}

void JoinRuns(Region& region) {
  region.run_bytes *= region.axes[0].count;
  std::shift_left(region.axes.begin(), region.axes.begin() + region.rank--, 1);
}

bool IsEmpty(const Transfer& transfer) {
  return transfer.run_bytes == 0 ||
         std::ranges::count(std::span(transfer.axes).first(transfer.rank), 0, &Transfer::Axis::count) > 0;
}

CopyEnds Advanced(CopyEnds ends, int64_t to_bytes, int64_t from_bytes) {
  ends.ub_to.address += to_bytes;
  ends.ub_from.address += from_bytes;
  ends.gm.pointer = static_cast<const std::byte*>(ends.gm.pointer) + (ends.way == Way::kIn ? from_bytes : to_bytes);
  return ends;
}

Dma::Dma(Call call, const CopyEnds& ends)
    : Checks(call),
      ends_(ends),
      allocation_(ends.way == Way::kWithinUb ? nullptr : core.memory().Before(ends.gm.pointer)),
      emitted_(std::in_place_type<Copy>, call.site, call.api, pipe()) {}

Pipe Dma::pipe() const {
  return ends_.way == Way::kIn ? Pipe::kMte2 : ends_.way == Way::kOut ? Pipe::kMte3 : Pipe::kVector;
}

void Dma::ClipToAllocation(Transfer& transfer) const {
  if (transfer.rank > 0 || allocation_ == nullptr || !allocation_->Holds(ends_.gm.pointer, 1)) return;
  const int64_t inside = allocation_->host + allocation_->bytes - static_cast<const std::byte*>(ends_.gm.pointer);
  if (transfer.run_bytes > inside && !InGm(ends_.gm.pointer, {0, transfer.run_bytes})) transfer.run_bytes = inside;
}

void Dma::AddLoops(Transfer& transfer) {
  if (ends_.way == Way::kWithinUb) return;
  const auto& loops = ends_.way == Way::kIn ? state.dma.loops_in : state.dma.loops_out;
  if (!loops) return;
  if (loops->inherited) ReportInherited("a loop mode", loops->site);
  for (const DmaModes::Loop& loop : loops->levels) {
    transfer.AddAxis(loop.count, loop.destination_stride_bytes, loop.source_stride_bytes);
  }
  CheckGmAlignment(kBlockBytes, "in loop mode");
  loops_ = true;
}

void Dma::CheckGmAlignment(uint32_t alignment, const char* when) const {
  if (allocation_ == nullptr || (allocation_->DeviceAddress(ends_.gm.pointer) & (alignment - 1)) == 0 ||
      !std::has_single_bit(alignment) || !allocation_->Holds(ends_.gm.pointer, 1)) {
    return;
  }
  Warn(FaultKind::kConstraint,
       fmt::format("{}'s address in GM is not a multiple of {}, as it must be {}", call.api, alignment, when),
       "align it; only DataCopyPad outside loop mode starts at any byte");
}

void Dma::ReportOverlap() const {
  Report(FaultKind::kOperandOverlap, fmt::format("{}'s loops write some bytes more than once", call.api),
         "make each loop's destination stride at least as long as what the loops within it write");
}

Copy& Dma::Describe(const Transfer& transfer) {
  const AtomicMode mode = ends_.way == Way::kOut ? AtomicMode::Of(core.control) : AtomicMode();
  Copy& copy = std::get<Copy>(emitted_);
  DescribeSide(copy.source, transfer, &Transfer::Axis::from_stride_bytes);
  DescribeSide(copy.destination, transfer, &Transfer::Axis::to_stride_bytes);
  copy.element_bytes = ends_.element_bytes;
  copy.atomic = mode.IsOn();
  copy.bypass_l2 = ends_.gm.bypass_l2;
  if (mode.IsOn() && AtomicMode::kOps[mode.operation] == Op::kAdd) copy.summed = AtomicMode::kDTypes[mode.type - 1];
  return copy;
}

inline std::byte* Dma::Locate(const char* operand, Region& region, Extent extent, bool in_gm, UbRef ub,
                              uint32_t alignment) const {
  if (!in_gm) {
    region.address = ub.address;
    return InUb(operand, ub, extent, alignment) ? core.ub + ub.address : nullptr;
  }
  auto* const start = static_cast<std::byte*>(const_cast<void*>(ends_.gm.pointer));
  const bool is_inside = allocation_ != nullptr && allocation_->Holds(start + extent.low, extent.high - extent.low);
  const std::optional<uint64_t> address = is_inside ? allocation_->DeviceAddress(start) : InGm(start, extent);
  region.space = Space::kGm;
  region.address = address.value_or(0);
  return address ? start : nullptr;
}

bool Dma::Issue(uint32_t ub_alignment) {
  if (core.kind == CoreKind::kCube) return false;
  Copy& copy = std::get<Copy>(emitted_);
  Extent written = ExtentOf(copy.destination);
  written.high += copy.left_pad_bytes + copy.right_pad_bytes;
  from = Locate("source", copy.source, ExtentOf(copy.source), ends_.way == Way::kIn, ends_.ub_from, ub_alignment);
  to = Locate("destination", copy.destination, written, ends_.way == Way::kOut, ends_.ub_to, ub_alignment);
  if (from == nullptr || to == nullptr) return false;
  if (loops_ && !copy.atomic && OverlapsItself(copy.destination)) ReportOverlap();
  if (copy.atomic && (state.control.inherited & AtomicMode::kBits) != 0)
    ReportInherited("an atomic mode", state.dma.atomic_site);
  copy.destination.address += copy.left_pad_bytes;
  to += copy.left_pad_bytes;
  core.Emit(emitted_);
  return !core.rehearsing;
}

void Dma::MoveBytes(const Transfer& transfer) const {
  if (ends_.way == Way::kWithinUb) return MoveWithinUb(transfer);
  const bool large = allocation_->bytes >= kUncachedBytes;
  if (ends_.way == Way::kIn && large) {
    if (const Transfer simple = Simplified(transfer); simple.rank == 0)
      core.read_ahead.Filled(to, to - core.ub, from, simple.run_bytes);
  }
  if (ends_.way == Way::kIn) return Move(transfer, to, from, large ? Uncached::kSource : Uncached::kNeither);
  if (const AtomicMode mode = AtomicMode::Of(core.control); mode.IsOn()) return Combine(transfer, mode);
  Move(transfer, to, from, large ? Uncached::kDestination : Uncached::kNeither);
}

void Dma::Run(Transfer& transfer) {
  if (IsEmpty(transfer)) return;
  ClipToAllocation(transfer);
  Describe(transfer);
  if (Issue()) MoveBytes(transfer);
}

void Dma::MoveWithinUb(const Transfer& transfer) const {
  if (to > from && to < from + transfer.run_bytes) {
    Warn(FaultKind::kOperandOverlap, fmt::format("{} overwrites bytes of its source before it reads them", call.api),
         "copy through another buffer");
  }
  transfer.ForEach(to, from,
                   [&](std::byte* run, const std::byte* source) { std::memmove(run, source, transfer.run_bytes); });
}

void Dma::Combine(const Transfer& transfer, AtomicMode mode) const {
  const DType dtype = AtomicMode::kDTypes[mode.type - 1];
  core.host().TakeTurn();
  transfer.ForEach(to, from, [&](std::byte* run, const std::byte* source) {
    lanes::Compute(AtomicMode::kOps[mode.operation], dtype, {core.control}, run, run, source, nullptr,
                   transfer.run_bytes / Bytes(dtype));
  });
}

}  // namespace aicsim::isa
