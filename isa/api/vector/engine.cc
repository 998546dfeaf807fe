#include "isa/api/vector/engine.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace aicsim::isa {
namespace {

using Kind = VectorOperand::Kind;

template <size_t kCount>
std::array<uint64_t, kCount> LeadingBits(uint64_t count) {
  std::array<uint64_t, kCount> words;
  for (uint64_t& word : words) {
    word = count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
    count -= std::min<uint64_t>(count, 64);
  }
  return words;
}

// The lanes from each patch to the next, if they are alike and evenly spaced in streams of whole bytes that adjoin.
int64_t PeriodOf(std::span<const Patch> patches, std::span<const Stream> streams) {
  if (patches.size() < 2) return 0;
  const int64_t period = patches[1].first_lane - patches[0].first_lane;
  const auto breaks = [&](const Patch& a, const Patch& b) {
    return b.first_repeat != a.first_repeat || b.lanes != a.lanes || b.first_lane - a.first_lane != period;
  };
  const auto fits = [&](const Stream& stream) { return stream.Adjoins() && period * stream.lane_bits % 8 == 0; };
  return std::ranges::adjacent_find(patches, breaks) == patches.end() && std::ranges::all_of(streams, fits) ? period
                                                                                                            : 0;
}

VectorModes& ModesToWrite(Site site) {
  VectorModes& modes = Core::Running(site).tensor_state().vector;
  modes.mask_written = true;
  return modes;
}

}  // namespace

SweptCall::SweptCall(Call call, Op op, DType dtype, const Sweep& sweep, int widest_bits, Counter counter,
                     Variant variant)
    : VectorCall(call, op, dtype, variant, sweep.counted),
      sweep_(sweep),
      lanes_(8 * kVectorBytes >> std::countr_zero<unsigned>(widest_bits)) {
  Resolve(counter);
  if (!HasWork(repeats_ * reach_)) repeats_ = 0;
  command.repeats = repeats_ * CeilDiv(lanes_ * widest_bits, 8 * kVectorBytes);
}

void SweptCall::Resolve(Counter counter) {
  VectorModes& modes = state.vector;
  command.sets_mask = std::exchange(modes.mask_written, false) || sweep_.sets_mask;
  if (!sweep_.counted || !(sweep_.sets_mask || chip().registers)) return ResolveMask(counter);
  modes.ResetMask();
  modes.SetCounterMode({});
  Cover(static_cast<int64_t>(sweep_.mask.leading));
}

void SweptCall::Cover(int64_t count) {
  if (!InRange("count", count, 0, INT32_MAX)) return;
  command.counted = true;
  repeats_ = (count + lanes_ - 1) >> std::countr_zero<uint64_t>(lanes_);
  reach_ = lanes_;
  last_reach_ = count - (repeats_ - 1) * lanes_;
}

[[gnu::noinline]] void SweptCall::ResolveMask(Counter counter) {
  VectorModes& modes = state.vector;
  const LaneMask& given = sweep_.mask;
  if (sweep_.sets_mask && given.bits != nullptr) {
    modes.SetMask({given.bits[0], lanes_ > 64 ? given.bits[1] : 0}, call.site);
  } else if (sweep_.sets_mask && modes.counter_mode) {
    modes.SetMask({given.leading, 0}, call.site);
  } else if (sweep_.sets_mask) {
    if (static_cast<int64_t>(given.leading) < -1) Caution("mask", given.leading, 0, lanes_);
    modes.SetMask(LeadingBits<2>(std::min<uint64_t>(given.leading, lanes_)), call.site);
  } else {
    CheckMaskIsOwn(*this);
  }
  if (modes.counter_mode && modes.counter_mode_inherited) ReportInherited("the counter mode", *modes.counter_mode);

  if (modes.counter_mode) {
    const auto count = static_cast<int64_t>(modes.mask[0]);
    Cover(count);
    if (command.counted && counter == Counter::kEachRepeat && !sweep_.counted) {
      lanes_ = reach_ = last_reach_ = count;
      repeats_ = Narrow("repeatTime", sweep_.repeats, sweep_.repeat_bits);
    }
    return;
  }

  repeats_ = Narrow("repeatTime", sweep_.repeats, sweep_.repeat_bits);
  // The mask register has 128 bits, so only a number can reach the later lanes of 8-bit elements.
  const bool by_number = sweep_.sets_mask && given.bits == nullptr;
  const int64_t most = std::min<uint64_t>(by_number ? given.leading : 128, lanes_);
  mask_ = LeadingBits<4>(most);
  reach_ = last_reach_ = by_number ? most : 0;
  if (by_number) return;
  int64_t active = 0;
  for (size_t i = 0; i < mask_.size(); ++i) {
    if (i < modes.mask.size()) mask_[i] &= modes.mask[i];
    if (mask_[i] != 0) reach_ = 64 * i + std::bit_width(mask_[i]);
    active += std::popcount(mask_[i]);
  }
  last_reach_ = reach_;
  has_holes_ = active != reach_;
}

Stream SweptCall::StreamOf(const char* name, const VectorOperand& operand, int slot) const {
  if (operand.kind == Kind::kNone) return {.outside = &operand.bits, .scalar = true};
  Stream stream{name,          operand.at,          operand.kind == Kind::kScalar ? &operand.bits : nullptr,
                operand.dtype, Bits(operand.dtype), operand.kind != Kind::kTensor};
  if (stream.scalar) return stream;
  stream.repeat_stride_bytes = stream.BytesOf(lanes_);
  if (sweep_.counted || slot == kDense) return stream;
  // A stride that is never taken may hold anything.
  const Sweep::Strides strides = sweep_.strides[slot];
  if (stream.BytesOf(reach_) > kBlockBytes)
    stream.block_stride_bytes = int64_t{Narrow("block stride", strides.block, 16)} * kBlockBytes;
  if (repeats_ > 1)
    stream.repeat_stride_bytes = int64_t{Narrow("repeat stride", strides.repeat, sweep_.stride_bits)} * kBlockBytes;
  return stream;
}

Stream SweptCall::BitStream(const char* name, UbRef at) const {
  return {.name = name, .at = at, .dtype = DType::kBool, .lane_bits = 1, .repeat_stride_bytes = lanes_ / 8};
}

bool SweptCall::AreDense(std::span<const Stream> streams) const {
  bool dense = !has_holes_;
#pragma GCC unroll 4
  for (const Stream& stream : streams) {
    dense &= stream.scalar ||
             (stream.Adjoins() &&
              (repeats_ == 1 || (reach_ == lanes_ && stream.repeat_stride_bytes == stream.BytesOf(lanes_))));
  }
  return dense;
}

std::span<const Patch> SweptCall::Patches(std::span<const Stream> streams) const {
  if (!AreDense(streams)) return PatchesByRepeat(streams);
  state.work.patches.assign(1, {0, 1, 0, count()});
  return state.work.patches;
}

[[gnu::noinline]] std::span<const Patch> SweptCall::PatchesByRepeat(std::span<const Stream> streams) const {
  std::vector<Patch>& patches = state.work.patches;
  patches.clear();

  // Where blocks do not adjoin, a patch is whole blocks of every stream, or lies within one block of each.
  int64_t largest = 1;
  int64_t smallest = lanes_;
  for (const Stream& stream : streams) {
    if (stream.Adjoins()) continue;
    largest = std::max(largest, 8 * stream.block_bytes / stream.lane_bits);
    smallest = std::min(smallest, 8 * stream.block_bytes / stream.lane_bits);
  }
  const auto cut = [&](int64_t first_repeat, int64_t repeats, int64_t lane, int64_t end) {
    while (lane < end) {
      const int64_t whole = lane % largest == 0 ? (end - lane) / largest * largest : 0;
      const int64_t lanes = whole > 0 ? whole : std::min(end - lane, smallest - lane % smallest);
      patches.push_back({first_repeat, repeats, lane, lanes});
      lane += lanes;
    }
  };

  const int64_t alike = repeats_ - (last_reach_ != reach_ ? 1 : 0);
  for (int64_t lane = 0, end = 0; lane < reach_ && alike > 0; lane = end + 1) {
    for (end = has_holes_ ? lane : reach_; end < reach_ && (mask_[end / 64] >> end % 64 & 1) != 0;) ++end;
    cut(0, alike, lane, end);
  }
  if (alike != repeats_) cut(alike, 1, 0, last_reach_);
  return patches;
}

Region SweptCall::RegionOf(const Stream& stream, const Patch& patch, int64_t times, int64_t period) {
  if (stream.scalar) return Run(stream.BytesOf(1));
  const int64_t first = patch.first_lane * stream.lane_bits / 8;
  const int64_t bytes = stream.BytesOf(patch.first_lane + patch.lanes) - first;
  const int64_t start = patch.first_repeat * stream.repeat_stride_bytes;
  if (stream.Adjoins()) {
    return Repeated(Repeated(Run(bytes, start + first), times, stream.BytesOf(period)), patch.repeats,
                    stream.repeat_stride_bytes);
  }
  const Region block = Run(std::min(bytes, stream.block_bytes),
                           start + first / stream.block_bytes * stream.block_stride_bytes + first % stream.block_bytes);
  return Repeated(Repeated(block, CeilDiv(bytes, stream.block_bytes), stream.block_stride_bytes), patch.repeats,
                  stream.repeat_stride_bytes);
}

void SweptCall::Describe(const Stream& stream, bool is_destination) {
  const uint32_t block_stride = static_cast<uint64_t>(stream.block_stride_bytes) / kBlockBytes;
  const uint32_t repeat_stride = static_cast<uint64_t>(stream.repeat_stride_bytes) / kBlockBytes;
  if (is_destination) {
    command.destination = {stream.dtype, stream.InUb() ? stream.at.address : 0, block_stride, repeat_stride};
  } else if (stream.scalar) {
    command.scalar_source |= stream.lane_bits != 0;
  } else if (stream.InUb()) {
    DescribeSource(stream.dtype, stream.at, block_stride, repeat_stride);
  }
}

void SweptCall::ReadLanes(const Stream& stream) {
  Describe(stream, false);
  if (AreDense({&stream, 1})) return Read(stream.name, stream.at, Run(DenseBytes(stream)));
  for (const Patch& patch : Patches({&stream, 1})) Read(stream.name, stream.at, RegionOf(stream, patch));
}

void SweptCall::WriteLanes(const Stream& stream) {
  Describe(stream, true);
  if (AreDense({&stream, 1})) return Write(stream.name, stream.at, Run(DenseBytes(stream)));
  for (const Patch& patch : Patches({&stream, 1})) Write(stream.name, stream.at, RegionOf(stream, patch));
}

// Describes each operand of a lane-wise call, and visits (reads or writes, stream, alignment) for those in UB.
void SweptCall::ForEachAccess(std::span<const Stream> streams, const auto& visit) {
  const auto access = [&](const Stream& stream, bool writes) {
    Describe(stream, writes);
    if (!stream.InUb()) return;
    visit(writes ? state.work.writes : state.work.reads, stream,
          stream.scalar ? Bytes(stream.dtype) : stream.block_bytes);
  };
  access(streams.front(), true);
  const size_t count = streams.size();
#pragma GCC unroll 4
  for (size_t i = 1; i < count; ++i) access(streams[i], false);
  if (reads_destination_) access(streams.front(), false);
}

[[gnu::noinline]] void SweptCall::AccessPatches(std::span<const Stream> streams) {
  std::span<const Patch> patches = PatchesByRepeat(streams);
  const int64_t period = PeriodOf(patches, streams);
  const int64_t times = period == 0 ? 1 : std::ssize(patches);
  if (period != 0) patches = patches.first(1);
  ForEachAccess(streams, [&](std::vector<Region>& regions, const Stream& stream, uint32_t alignment) {
    for (const Patch& patch : patches)
      Access(regions, stream.name, stream.at, RegionOf(stream, patch, times, period), alignment);
  });
}

bool SweptCall::IssueLanewise(std::span<const Stream> streams, bool reads_destination) {
  const Stream& destination = streams.front();
  dense_ = AreDense(streams);
  reads_destination_ = reads_destination;
  if (destination.block_stride_bytes == 0) Caution("dstBlkStride", 0, 1, UINT16_MAX);
  if (destination.lane_bits == 4 || streams[1].lane_bits == 4) CheckPairsOfLanes();
  if (dense_) {
    ForEachAccess(streams, [&](std::vector<Region>& regions, const Stream& stream, uint32_t alignment) {
      AccessRun(regions, stream.name, stream.at, 0, DenseBytes(stream), alignment);
    });
  } else {
    AccessPatches(streams);
  }
  command.lanewise = destination.InUb();
  if (!Issue(streams)) return false;
  if (!destination.InUb()) return true;

  const size_t count = streams.size();
#pragma GCC unroll 4
  for (size_t i = 1; i < count; ++i) {
    if (!streams[i].InUb()) continue;
    if (streams[i].scalar) {
      CheckElementOverlap(streams[i]);
    } else if (dense_) {
      CheckDenseOverlap(destination, streams[i]);
    } else {
      CheckOverlap(destination, streams[i], i == 2 && Is(command.op, kAccumulates));
    }
  }
  if (overlaps_ && reads_destination && destination.lane_bits != streams[1].lane_bits) WarnOfNarrowerSource();
  return true;
}

// Two 4-bit elements share a byte, and the chip takes both or neither.
[[gnu::noinline]] void SweptCall::CheckPairsOfLanes() const {
  const auto splits = [](uint64_t word) { return ((word ^ word >> 1) & 0x5555555555555555) != 0; };
  if (last_reach_ % 2 == 0 && std::ranges::none_of(mask_, splits)) return;
  Warn(FaultKind::kParamRange, fmt::format("{} covers only one of two 4-bit elements that share a byte", call.api),
       "give an even count, or a mask whose bits come in equal pairs");
}

void CheckMaskIsOwn(const Checks& checks) {
  const VectorModes& modes = checks.state.vector;
  if (modes.mask_origin == VectorModes::Origin::kInherited) checks.ReportInherited("a partial mask", modes.mask_site);
  if (modes.mask_origin != VectorModes::Origin::kUnknown) return;
  checks.Warn(FaultKind::kStateLeak,
              fmt::format("{} uses the vector mask before any kernel has set it, so it is whatever the core last had",
                          checks.call.api),
              "call InitSocState at the start of a kernel that makes no TPipe, or set the mask first");
}

void SetMaskWords(uint64_t high, uint64_t low, Site site) { ModesToWrite(site).SetMask({low, high}, site); }

void SetLeadingLanes(uint64_t count, Site site) { ModesToWrite(site).SetMask(LeadingBits<2>(count), site); }

}  // namespace aicsim::isa

namespace AscendC {

using namespace aicsim::isa;

void SetMaskCount(Site site) { ModesToWrite(site).SetCounterMode(site); }
void SetMaskNorm(Site site) { ModesToWrite(site).SetCounterMode({}); }
void ResetMask(Site site) { ModesToWrite(site).ResetMask(); }

}  // namespace AscendC
